package faults

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/record"
)

func TestEditSavedDuringASyncStaysPendingUntilItsOwnVerdict(t *testing.T) {
	w, a, _ := pair(t, "0")
	a.Write("r", "1")
	var late record.ID
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		late = a.Write("r", "2").Versions[0].ID
		w.Inject(LoseRequest)
		s.ServeHTTP(rw, r)
	})
	WantErr(t, Err(a.Sync(t.Context())), client.ErrUnreachable)
	w.Inject(nil)
	Want(t, "pending", a.Stands().Pending, 1)
	Want(t, "the record", a.Shows("r"), "2")
	Want(t, "its state", a.Read("r").State(late), client.Pending)
	w.Settle()
	Want(t, "its state", a.Read("r").State(late), client.Stored)
}

func TestPendingFallsOnlyOnTheServersWord(t *testing.T) {
	w, a, _ := pair(t, "0")
	var earlier *httptest.ResponseRecorder
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		earlier = Answer(r, s)
		Deliver(rw, earlier, Whole)
	})
	a.Write("r", "1")
	a.MustSync()
	a.Write("r", "2")

	answer := func(status int, body string) Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	hasty := w.Open("A", a.Dir, client.Options{Timeout: 500 * time.Millisecond})
	hasty.Wipe()
	for name, fault := range map[string]Fault{
		"a sign-in page":  answer(200, "<html>Welcome to the hotel</html>"),
		"an empty object": answer(200, "{}"),
		"an empty body":   answer(200, ""),
		"no content":      answer(204, ""),
		"a redirect":      answer(307, ""),
		"a proxy's error": answer(503, `{"error":"busy"}`),
		"a cached reply":  func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) { Deliver(rw, earlier, Whole) },
		"silence": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			Must(io.ReadAll(r.Body))
			<-r.Context().Done()
		},
	} {
		w.Once(fault) // so a redirect that was followed would succeed
		WantErr(t, Err(hasty.Sync(t.Context())), client.ErrUnreachable)
		status := a.Stands()
		Want(t, "pending and a problem after "+name, fmt.Sprint(status.Pending, status.Problem != ""), "1 true")
	}
	w.Settle()
	Want(t, "the problem", a.Stands().Problem, "")
}

func TestFirstSyncThatIsCutOffSaysSoAndResumes(t *testing.T) {
	const n = OverAPage
	w, ctx := New(t), t.Context()
	a := w.Device("A")
	a.WriteAll(Bulky(n))
	a.MustSync()
	b := w.Open("B", t.TempDir(), client.Options{})
	OK(b.Join(ctx, w.Link("B")))
	Want(t, "complete before any sync", b.Stands().Complete, false)

	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		w.Inject(LoseRequest)
		s.ServeHTTP(rw, r)
	})
	first, err := b.Sync(ctx)
	WantErr(t, err, client.ErrUnreachable)
	Want(t, "complete, or ever synced", b.Stands().Complete || !b.Stands().LastSync.IsZero(), false)
	Want(t, "records so far", b.Count(Space), first.Received)

	w.Inject(nil)
	Want(t, "the rest", b.MustSync().Received, n-first.Received)
	Want(t, "complete, in two parts", b.Stands().Complete && first.Received > 0, true)
}

func TestEmptySpaceIsCompleteAfterASync(t *testing.T) {
	Want(t, "complete", New(t).Device("A").Stands().Complete, true)
}

func TestLateReplyNeverShowsLess(t *testing.T) {
	w, a, b := pair(t, "0")
	b.Write("r", "1")
	b.MustSync()
	var shown []string
	slow := w.Open("A", a.Dir, client.Options{Progress: func(client.Report) { shown = append(shown, a.Shows("r")) }})
	during(w, slow, true, func() { // its reply has 1
		a.MustSync()
		a.Write("r", "2")
		a.MustSync()
	})
	Want(t, "the record after each reply applied", fmt.Sprint(shown), "[2]")
}

func TestServerShowsWhatALostDeviceHadPending(t *testing.T) {
	const n = OverAPage
	w := New(t)
	a := w.Device("A")
	a.WriteAll(Bulky(n))
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		w.Inject(LoseRequest)
		s.ServeHTTP(rw, r)
	})
	began := time.Now().Truncate(time.Millisecond)
	report, err := a.Sync(t.Context())
	WantErr(t, err, client.ErrUnreachable)
	known := Must(w.Devices(t.Context()))[0]
	Want(t, "pending", known.Pending, n-report.Sent)
	Want(t, "last sync is this one", !known.LastSync.Before(began) && known.Pending > 0, true)
}
