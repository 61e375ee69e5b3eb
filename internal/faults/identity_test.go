package faults

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

func onlyConflict(t *testing.T, w *World) server.Conflict {
	t.Helper()
	conflicts := Collect(w.Conflicts(t.Context()))
	Want(t, "open conflicts", len(conflicts), 1)
	return conflicts[0]
}

func TestCopiedFolderForks(t *testing.T) {
	for edits := 1; edits <= 2; edits++ { // equal vectors, then ordered ones
		w := New(t)
		a := w.Device("A")
		a.Write("r", "0")
		a.MustSync()
		twin := a.Clone()
		a.Write("r", `"a"`)
		for range edits {
			twin.Write("r", `"twin"`)
		}
		w.Settle()
		Want(t, "the record", a.Shows("r"), `"a" "twin"`)
		Want(t, "kind", onlyConflict(t, w).Kind, record.Forked)
		Want(t, "logged kind", Collect(w.ConflictLog(t.Context()))[0].Kind, record.Forked)
		Want(t, "the server's log says so", strings.Contains(w.Logged(), "kind=forked"), true)
	}
}

func TestDevicePutBackToAnOlderCopy(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	a.Write("r", "1")
	a.MustSync()
	older := a.Clone()
	a.Write("r", "2")
	a.Write("r", "3")
	a.MustSync()
	a.Wipe()

	older.Write("r", "4") // {A:2}, which {A:3} seems to have replaced
	w.Settle()
	Want(t, "the record", older.Shows("r"), "3 4")
	Want(t, "vector", older.Read("r").Vector().String(), `{"A":3}`)
}

func TestDeviceWipedAndJoinedAgain(t *testing.T) {
	w, ctx := New(t), t.Context()
	old := w.Device("A")
	old.Write("r", "1")
	old.Write("s", "1")
	old.MustSync()
	old.Wipe()

	a := w.Open("A", t.TempDir(), client.Options{})
	OK(a.Join(ctx, w.Link("A")))
	a.Write("r", "2") // before its first sync
	a.MustSync()
	a.Write("s", "2")
	w.Settle()
	Want(t, "the record written blind", a.Shows("r"), "1 2")
	Want(t, "its vector", a.Read("r").Vector().String(), `{"A":1}`)
	Want(t, "the other's vector", a.Read("s").Vector().String(), `{"A":2}`)
	WantErr(t, Err(old.Sync(ctx)), client.ErrShutOut, "joined again")
}

func TestTwoUsersOfOneStore(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	const each = 20
	var group sync.WaitGroup
	for i, d := range []*Device{a, w.Open("A", a.Dir, client.Options{})} {
		group.Go(func() {
			for j := range each {
				Must(d.Set(ctx, Space, "r", record.Field{Name: fmt.Sprint(i, "-", j), Value: []byte("1")}))
				if j%5 == 0 {
					d.MustSync()
				}
			}
		})
	}
	group.Wait()
	w.Settle()
	Want(t, "fields", len(Must(record.Fields(Must(a.Read("r").Value())))), 2*each)
	Want(t, "vector", a.Read("r").Vector().Get("A"), 2*each)
}
