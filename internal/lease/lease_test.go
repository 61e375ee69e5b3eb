package lease

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

func TestEveryDamageIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clock")
	f := Must(Open(path, "lamport"))
	if err := errors.Join(f.Extend(1234), f.Extend(5), f.Close()); err != nil {
		t.Fatal(err)
	}
	good := Must(os.ReadFile(path))
	// The released format: it must open in every later release.
	if want := "causeway-clock 1 lamport 00000000000000001234 6ea76d06\n"; string(good) != want {
		t.Fatalf("got %q, want %q", good, want)
	}
	damaged := [][]byte{append(bytes.Clone(good), 0), line("hlc", 1234), make([]byte, len(good))}
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1
		damaged = append(damaged, good[:i], flipped)
	}
	for _, content := range damaged {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path, "lamport"); !errors.Is(err, ErrDamaged) || !bytes.Equal(Must(os.ReadFile(path)), content) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestOnlyOneOfManyOpensANewFile(t *testing.T) {
	dir := t.TempDir()
	var opened atomic.Int64
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if f, err := Open(filepath.Join(dir, "clock"), "hlc"); err == nil {
				opened.Add(1)
				t.Cleanup(func() { _ = f.Close() })
			} else if !errors.Is(err, ErrInUse) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if files := len(Must(os.ReadDir(dir))); opened.Load() != 1 || files != 1 {
		t.Errorf("%d opened it, and there are %d files", opened.Load(), files)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(line("hlc", 7))
	f.Fuzz(func(t *testing.T, text []byte) {
		if limit, err := parse(text, "hlc"); (err == nil) != bytes.Equal(text, line("hlc", limit)) {
			t.Fatalf("%q reads as %d: %v", text, limit, err)
		}
	})
}
