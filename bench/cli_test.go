package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/causeway/causeway/internal/testbed"
)

func BenchmarkImport(b *testing.B) {
	sizes(b, func(b *testing.B, notes []testbed.Note, _ float64) {
		r, file := newRig(b), filepath.Join(b.TempDir(), "notes.jsonl")
		check(b, os.WriteFile(file, jsonLines(notes), 0o600))
		for b.Loop() {
			b.StopTimer()
			d := r.device()
			b.StartTimer()
			causeway(b, "--dir", d.dir, "import", space, file, "--key", "id")
		}
	})
}

// BenchmarkCommand times whole processes on a full device and server.
func BenchmarkCommand(b *testing.B) {
	sizes(b, func(b *testing.B, notes []testbed.Note, _ float64) {
		r, d := filled(b, notes)
		check(b, d.Close()) // so that each command is the store's only user, as it usually is
		name := space + "/" + notes[len(notes)/2].Key
		for _, args := range [][]string{
			{"get", name},
			{"sync"},
			{"set", name, "bp=120/80"},
			{"status"},
			{"list", space, "--json"},
			{"history", name},
			{"conflicts"},
			{"log", space, "--json"},
		} {
			b.Run(args[0], func(b *testing.B) {
				for b.Loop() {
					causeway(b, append(args, "--dir", d.dir, "--data", r.data)...)
				}
			})
		}
	})
}
