package faults

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
)

// flip changes one stored value in a copy of a closed store, and returns the copy's folder.
func flip(t *testing.T, dir, file, value string) string {
	stored := Must(os.ReadFile(filepath.Join(dir, file)))
	Want(t, "the store has the value", bytes.Contains(stored, []byte(value)), true)
	damaged := t.TempDir()
	OK(os.WriteFile(filepath.Join(damaged, file), bytes.ReplaceAll(stored, []byte(value), bytes.ToUpper([]byte(value))), 0o600))
	return damaged
}

func TestDamagedEditHoldsUpNoOther(t *testing.T) {
	w, ctx := New(t), t.Context()
	a, b := w.Device("A"), w.Device("B")
	a.Write("first", "1")
	a.Write("middle", `"precious"`)
	a.Write("last", "3")
	OK(a.Close())
	a = w.Open("A", flip(t, a.Dir, "device.db", "precious"), client.Options{})

	WantErr(t, Err(a.Get(ctx, Space, "middle")), client.ErrDamaged)
	var exported []string
	for e, err := range a.Outbox(ctx) {
		exported = append(exported, fmt.Sprint(e.Key, errors.Is(err, client.ErrDamaged)))
	}
	Want(t, "the export", fmt.Sprint(exported), "[firstfalse true lastfalse]")
	WantErr(t, Err(a.Sync(ctx)), client.ErrDamaged, "kolar/middle")
	b.MustSync()
	Want(t, "B's records", b.Shows("first")+b.Shows("middle")+b.Shows("last"), "13")
}

func TestDamagedVersionIsNotServed(t *testing.T) {
	w, ctx := New(t), t.Context()
	a, b := w.Device("A"), w.Device("B")
	backup := w.Backup()
	a.Write("r", `"precious"`)
	a.MustSync()
	w.Restore(flip(t, w.Backup(), "server.db", "precious"))
	WantErr(t, Err(b.Sync(ctx)), nil, "the server's store is damaged")
	Want(t, "B's records", b.Count(Space), 0)

	w.Restore(backup)
	w.Settle()
	Want(t, "B's record", b.Shows("r"), `"precious"`)
}
