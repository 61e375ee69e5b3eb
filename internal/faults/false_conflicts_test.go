package faults

import (
	"fmt"
	"testing"

	. "github.com/causeway/causeway/internal/testbed"
)

func TestThousandsOfOfflineEditsAreNoConflict(t *testing.T) {
	const n = 2000
	w, a, b := pair(t, "0")
	notes := Notes(n, 1)
	for i := range notes {
		notes[i].Key = "r"
	}
	a.WriteAll(notes)
	w.Settle()
	Want(t, "B's record", b.Shows("r"), string(notes[n-1].Value))
	Want(t, "vector", b.Read("r").Vector().Get("A"), n+1)
	Want(t, "conflicts ever", len(Collect(w.ConflictLog(t.Context()))), 0)
}

func TestManyEditingInTurnAreNoConflict(t *testing.T) {
	w := New(t)
	var d *Device
	for i := range 12 {
		d = w.Device(fmt.Sprint("P", i))
		d.Write("r", fmt.Sprint(i))
		d.MustSync()
	}
	w.Settle()
	Want(t, "entries in the vector", d.Read("r").Vector().Len(), 12)
	Want(t, "conflicts ever", len(Collect(w.ConflictLog(t.Context()))), 0)
}

func TestEqualValuesAreNoConflictEvenPastTheCap(t *testing.T) {
	w := New(t)
	var devices []*Device
	for i, value := range []string{`{"a":1,"b":"é"}`, `{"b":"é","a":1}`, `{"a":1,"b":"\u00e9"}`, `{ "a": 1, "b": "é" }`, `{"a":1,"b":"é"}`} {
		devices = append(devices, w.Device(fmt.Sprint("P", i)))
		devices[i].Write("r", value)
	}
	w.Settle()
	first := devices[0]
	Want(t, "conflicts", first.Stands().Conflicts, 0)
	Must(first.Put(t.Context(), first.Read("r"), 2))
	first.MustSync()
	devices[4].MustSync()
	Want(t, "versions after one edit", len(devices[4].Read("r").Versions), 1)
	Want(t, "conflicts ever", len(Collect(w.ConflictLog(t.Context()))), 0)
}
