package faults

import (
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
)

func TestDeleteAgainstEditIsAConflictInEitherOrder(t *testing.T) {
	for _, deleteFirst := range []bool{true, false} {
		w, a, b := pair(t, `{"bp":0}`)
		a.Write("r", Deleted)
		b.Write("r", `{"bp":1}`)
		if !deleteFirst {
			b.MustSync()
		}
		w.Settle()
		for _, d := range []*Device{a, b} {
			Want(t, "the record", d.Shows("r"), `deleted {"bp":1}`)
			Want(t, "records listed", d.Count(Space), 1)
			WantErr(t, Err(d.Read("r").Merge(client.Choice{})), client.ErrNoMerge, "as a whole")
		}
	}
}

func TestRecordMadeAgainWhileAnotherSleeps(t *testing.T) {
	w, a, b := pair(t, "0")
	a.Write("r", Deleted)
	a.MustSync()
	Want(t, "records listed", a.Count(Space), 0)
	a.Write("r", "1")
	w.Settle()
	Want(t, "B's record", b.Shows("r"), "1")
	Want(t, "vector", b.Read("r").Vector().String(), `{"A":3}`)
}
