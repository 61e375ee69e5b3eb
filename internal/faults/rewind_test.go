package faults

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

func TestRestoredServerGetsEverythingBack(t *testing.T) {
	w, a, b := pair(t, "0")
	c := w.Device("C")
	backup := w.Backup()
	a.Write("r", "1")
	a.Write("r", "2")
	a.MustSync()
	b.Write("from-b", "3")
	b.MustSync()
	a.MustSync()
	b.Wipe() // only A has B's edit now

	w.Restore(backup)
	c.WriteAll(Notes(10, 1)) // the log grows past the old head
	c.MustSync()
	Want(t, "spaces rewound", fmt.Sprint(a.MustSync().Rewound), "[kolar]")
	w.Settle()
	Want(t, "C's records", c.Shows("r")+c.Shows("from-b"), "23")
	Want(t, "A's records", a.Count(Space), 12)
	Want(t, "versions of r", len(Collect(w.History(t.Context(), Space, "r"))), 3)
	returned := Collect(w.History(t.Context(), Space, "from-b"))[0]
	Want(t, "author and deliverer", returned.Author+returned.Via, "BA")
	Want(t, "conflicts ever", len(Collect(w.ConflictLog(t.Context()))), 0)
}

func TestRewindAppliesNothingAndShowsTheSame(t *testing.T) {
	w, a, b := pair(t, "0")
	backup := w.Backup()
	a.Write("r", "1")
	w.Settle()
	b.Write("r", "2")
	w.Settle()
	b.Write("r", "3")
	w.Settle() // A holds its own 1 and B's 3, and nothing that links them
	a.Write("new", "4")

	w.Restore(backup)
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		w.Inject(LoseRequest)
		s.ServeHTTP(rw, r)
	})
	WantErr(t, Err(a.Sync(t.Context())), client.ErrUnreachable)
	Want(t, "versions on the server", len(Collect(w.Log(t.Context(), Space))), 1)
	Want(t, "A's records", a.Shows("r")+a.Shows("new"), "34")
	Want(t, "A's counts", a.Stands().Counts, client.Counts{Pending: 4})

	// Until B returns, the version between them is missing.
	w.Inject(nil)
	a.MustSync()
	Want(t, "kind", onlyConflict(t, w).Kind, record.Gap)
	Want(t, "the suggestion", string(a.Read("r").Suggestion.Value), "3")
	w.Settle()
	Want(t, "the record", a.Shows("r"), "3")
}

func TestRestoreBetweenPagesIsNoticed(t *testing.T) {
	w := New(t)
	a, b := w.Device("A"), w.Device("B")
	a.WriteAll(Bulky(OverAPage))
	a.MustSync()
	backup := w.Backup()

	// B's edit is acknowledged far beyond the position that it has scanned.
	b.Write("r", "1")
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		defer Deliver(rw, Answer(r, s), Whole)
		w.Restore(backup)
	})
	Want(t, "spaces rewound", len(b.MustSync().Rewound), 1)
	w.Settle()
	Want(t, "A's record", a.Shows("r"), "1")
}

func TestRestoreThatForgetsAGrantLosesNothing(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A", "hosur")
	backup := w.Backup()
	OK(a.Join(ctx, w.Link("A")))
	OK(w.Grant(ctx, "A", Space, server.Write))
	a.Write("r", "1")
	a.MustSync()

	w.Restore(backup)
	WantErr(t, Err(a.Sync(ctx)), client.ErrShutOut, "restored")
	OK(a.Join(ctx, w.Link("A", "hosur")))
	w.Settle()
	Want(t, "the edit in review", string(Collect(w.Reviews(ctx))[0].Value), "1")
}

func TestRestoreThatForgetsAReviewGetsItAgain(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	a.Write("r", "1")
	OK(w.Ungrant(ctx, "A", Space))
	backup := w.Backup()
	a.MustSync()
	w.Restore(backup)
	w.Settle()
	Want(t, "reviews", len(Collect(w.Reviews(ctx))), 1)
}

func TestAnotherServerAtTheAddress(t *testing.T) {
	w, a, b := pair(t, "0")
	ctx := t.Context()
	b.Write("from-b", "1")
	w.Settle()
	b.Wipe()
	a.Write("unsent", "2")

	w.Restore(t.TempDir())
	WantErr(t, Err(a.Sync(ctx)), client.ErrOtherServer)
	link := w.Link("A")
	WantErr(t, a.Join(ctx, link), client.ErrOtherServer)
	WantErr(t, Err(a.Sync(ctx)), client.ErrOtherServer)
	Want(t, "A's records", a.Count(Space), 3)
	Want(t, "versions uploaded", len(Collect(w.Log(ctx, Space))), 0)

	OK(a.Move(ctx, link))
	w.Settle()
	Want(t, "records of a new device", w.Device("C").Count(Space), 3)
}
