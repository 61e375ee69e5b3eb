package faults

import (
	"fmt"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/record"
)

// pair returns two devices that both show r with the given value.
func pair(t *testing.T, value string) (w *World, a, b *Device) {
	w = New(t)
	a, b = w.Device("A"), w.Device("B")
	a.Write("r", value)
	w.Settle()
	return w, a, b
}

func TestSaveAfterASyncBroughtAnotherEdit(t *testing.T) {
	w, a, b := pair(t, "0")
	form := a.Read("r")
	b.Write("r", `"b"`)
	w.Settle()
	Want(t, "the open form", string(Must(form.Value())), "0")

	a.Save(form, `"a"`)
	Want(t, "A's record at once", a.Shows("r"), `"a" "b"`)
	Want(t, "A's conflicts at once", a.Stands().Conflicts, 1)
	w.Settle()
	Want(t, "B's record", b.Shows("r"), `"a" "b"`)
	Want(t, "kind", onlyConflict(t, w).Kind, record.Concurrent)
}

func TestTwoOpenFormsOnOneDevice(t *testing.T) {
	w, a, b := pair(t, "0")
	first, second := a.Read("r"), a.Read("r")
	a.Save(first, "1")
	a.Save(second, "2")
	w.Settle()
	Want(t, "B's record", b.Shows("r"), "1 2")
	Want(t, "kind", onlyConflict(t, w).Kind, record.Forked)
}

func TestMergeWhileAnotherEditsOneSibling(t *testing.T) {
	w, a, b := pair(t, "0")
	a.Write("r", "1")
	mine := b.Write("r", "2")
	w.Settle()
	a.Write("r", `"merged"`)
	b.Save(mine, "3")
	w.Settle()
	Want(t, "the record", a.Shows("r"), `"merged" 3`)
}

func TestTwoMergesThatDisagreeClash(t *testing.T) {
	w, a, b := pair(t, `{"bp":0}`)
	a.Write("r", `{"bp":1}`)
	b.Write("r", `{"bp":2}`)
	w.Settle()
	a.Write("r", `{"bp":1}`)
	b.Write("r", `{"bp":2}`)
	w.Settle()
	Want(t, "the record", a.Shows("r"), `{"bp":1} {"bp":2}`)
	WantErr(t, Err(a.Read("r").Merge(client.Choice{})), client.ErrNoMerge, "bp")
}

func TestHeldSiblingsMoveUp(t *testing.T) {
	w := New(t)
	var devices []*Device
	for i := range 6 {
		devices = append(devices, w.Device(fmt.Sprint("P", i)))
	}
	for i, d := range devices {
		d.Write("r", fmt.Sprint(i))
	}
	w.Settle()
	first, last := devices[0], devices[5]
	Want(t, "the first device", fmt.Sprint(first.Shows("r"), " +", first.Read("r").Held), "0 1 2 +3")
	Want(t, "the last device", fmt.Sprint(last.Shows("r"), " +", last.Read("r").Held), "0 1 2 5 +2")
	conflict := onlyConflict(t, w)
	Want(t, "the coordinator", fmt.Sprint(len(conflict.Versions), conflict.Flagged), "6 true")

	first.Write("r", "9")
	Want(t, "in conflict with one shown", first.Read("r").InConflict(), true)
	w.Settle()
	Want(t, "after one merge", fmt.Sprint(first.Shows("r"), " +", first.Read("r").Held), "3 4 9 +1")
	Want(t, "the first place", string(last.Read("r").Versions[0].Value), "9")
}
