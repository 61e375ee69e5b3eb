package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/server"
)

func TestEditForALostSpaceWaitsForReview(t *testing.T) {
	for _, accept := range []bool{true, false} {
		w, ctx := New(t), t.Context()
		a, b := w.Device("A"), w.Device("B")
		b.Write("r", "1")
		b.Write("other", "1")
		w.Settle()
		a.Write("r", "2")
		OK(w.Ungrant(ctx, "A", Space))

		w.Once(LoseRequest)
		WantErr(t, Err(a.Sync(ctx)), client.ErrUnreachable)
		Want(t, "A's record before the server has the edit", a.Shows("r"), "2")

		Want(t, "spaces lost", fmt.Sprint(a.MustSync().Lost), "[kolar]")
		Want(t, "A's counts", a.Stands().Counts, client.Counts{Review: 1, Complete: true})
		WantErr(t, Err(a.Get(ctx, Space, "other")), client.ErrNoAccess)
		w.Settle()
		Want(t, "B's records", b.Shows("r")+b.Shows("other"), "11")

		reviews := Collect(w.Reviews(ctx))
		Want(t, "reviews", len(reviews), 1)
		if accept {
			OK(w.Accept(ctx, reviews...))
			w.Settle()
			Want(t, "B's record", b.Shows("r"), "2")
			Want(t, "A's spaces", len(a.Stands().Spaces), 0)
		} else {
			OK(w.Reject(ctx, reviews...))
			w.Settle()
			Want(t, "B's record", b.Shows("r"), "1")
			Want(t, "A's counts", a.Stands().Counts, client.Counts{Rejected: 1, Complete: true})
			Want(t, "A's copy", string(Collect(a.Outbox(ctx))[0].Value), "2")
		}
	}
}

func TestEditAfterLosingWriteAccessShowsUntilRejected(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	a.Write("r", "1")
	a.MustSync()
	edit := a.Write("r", "2").Versions[0]
	OK(w.Grant(ctx, "A", Space, server.Read))
	a.MustSync()
	Want(t, "state", a.Read("r").State(edit.ID), client.Review)
	WantErr(t, Err(a.TrySave(a.Read("r"), "3")), client.ErrReadOnly)

	OK(w.Reject(ctx, Collect(w.Reviews(ctx))...))
	a.MustSync()
	Want(t, "the record", a.Shows("r"), "1")

	// The coordinator thinks again.
	OK(w.Accept(ctx, Collect(w.Reviews(ctx))...))
	w.Settle()
	Want(t, "the record", a.Shows("r"), "2")
	Want(t, "state", a.Read("r").State(edit.ID), client.Stored)
	Want(t, "A's counts", a.Stands().Counts, client.Counts{Complete: true})
}

func TestRejectionThatNoLongerHoldsIsNoticed(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	a.Write("new", "1")
	OK(w.Ungrant(ctx, "A", Space))
	backup := w.Backup()
	for _, undo := range []func(){
		func() { w.Restore(backup) },
		func() { OK(w.Accept(ctx, Collect(w.Reviews(ctx))...)) },
	} {
		a.MustSync()
		OK(w.Reject(ctx, Collect(w.Reviews(ctx))...))
		a.MustSync()
		Want(t, "rejected", a.Stands().Rejected, 1)
		undo()
		w.Settle()
		Want(t, "rejected", a.Stands().Rejected, 0)
	}
}

func TestEveryDecisionReachesADeviceWithManyInReview(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	const n = 2*wire.MaxWaiting + 50
	a.WriteAll(Notes(n, 1))
	OK(w.Ungrant(ctx, "A", Space))
	a.MustSync()
	reviews := Collect(w.Reviews(ctx))
	OK(w.Reject(ctx, reviews[:10]...))
	for range 3 {
		a.MustSync()
	}
	Want(t, "rejected", a.Stands().Rejected, 10)
	OK(w.Accept(ctx, reviews[10:]...))
	a.MustSync()
	Want(t, "A's counts", a.Stands().Counts, client.Counts{Rejected: 10, Complete: true})
}

func TestRevokedDeviceDeliversAfterANewJoin(t *testing.T) {
	w, ctx := New(t), t.Context()
	a, b := w.Device("A"), w.Device("B")
	a.Write("r", "1")
	OK(w.Revoke(ctx, "A"))
	WantErr(t, Err(a.Sync(ctx)), client.ErrShutOut, "revoked")
	Want(t, "pending", a.Stands().Pending, 1)
	Want(t, "status says why", strings.Contains(a.Stands().Problem, "revoked"), true)

	OK(a.Join(ctx, w.Link("A")))
	w.Settle()
	Want(t, "B's record", b.Shows("r"), "1")
}

func TestGrantBeforeDuringOrAfterAPullBringsAll(t *testing.T) {
	const n = OverAPage
	w, ctx := New(t), t.Context()
	b := w.Device("B", Space, "hosur")
	b.WriteAll(Bulky(n))
	Must(b.Put(ctx, Must(b.Get(ctx, "hosur", "r")), 1))
	b.MustSync()

	for _, when := range []string{"before", "during", "after"} {
		a := w.Open(when, t.TempDir(), client.Options{})
		OK(a.Join(ctx, w.Link(when)))
		grant := func() { OK(w.Grant(ctx, when, "hosur", server.Read)) }
		switch when {
		case "before":
			grant()
		case "during":
			w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
				reply := Answer(r, s)
				grant()
				Deliver(rw, reply, Whole)
			})
		case "after":
			a.MustSync()
			grant()
		}
		a.MustSync()
		Want(t, "records with a grant "+when, a.Count(Space)+a.Count("hosur"), n+1)
	}
}

func TestSpaceThatComesBackIsWhole(t *testing.T) {
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	a.Write("r", "1")
	a.MustSync()
	a.Write("s", "2")
	OK(w.Ungrant(ctx, "A", Space))
	a.MustSync()
	OK(w.Grant(ctx, "A", Space, server.Write))
	a.MustSync()
	Want(t, "A's records", a.Shows("r")+a.Shows("s"), "12")
	a.Write("s", "3")
	a.MustSync()
	OK(w.Accept(ctx, Collect(w.Reviews(ctx))...))
	w.Settle()
	Want(t, "A's record", a.Shows("s"), "3")
}
