package faults

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/record"
)

func TestLostReplyThenAnotherEdit(t *testing.T) {
	w, a, b := pair(t, "0")
	a.Write("r", "1")
	w.Once(LoseReply)
	WantErr(t, Err(a.Sync(t.Context())), client.ErrUnreachable)
	Want(t, "pending", a.Stands().Pending, 1)
	a.Write("r", "2")
	w.Settle()
	Want(t, "B's record", b.Shows("r"), "2")
	Want(t, "history", len(Collect(w.History(t.Context(), Space, "r"))), 3)
	Want(t, "conflicts ever", len(Collect(w.ConflictLog(t.Context()))), 0)
}

// narrow lets through only requests of up to limit bytes.
func narrow(limit int64, refuse func(http.ResponseWriter)) Fault {
	return func(w http.ResponseWriter, r *http.Request, s http.Handler) {
		if r.ContentLength > limit {
			Must(io.Copy(io.Discard, r.Body))
			refuse(w)
		} else {
			s.ServeHTTP(w, r)
		}
	}
}

var refusals = map[string]func(http.ResponseWriter){
	"413":   func(w http.ResponseWriter) { w.WriteHeader(http.StatusRequestEntityTooLarge) },
	"502":   func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
	"reset": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
}

func TestBatchesShrinkAndDrain(t *testing.T) {
	for name, refuse := range refusals {
		t.Run(name, func(t *testing.T) {
			w := New(t)
			a := w.Device("A")
			a.WriteAll(Notes(500, 1))
			w.Inject(narrow(8<<10, refuse))
			w.Requests.Store(0)
			Want(t, "sent", a.MustSync().Sent, 500)
			if n := w.Requests.Load(); n > 40 {
				t.Errorf("%d requests", n)
			}
		})
	}
}

func TestOneEditTooLargeToPassHoldsUpNoOther(t *testing.T) {
	for name, refuse := range refusals {
		t.Run(name, func(t *testing.T) {
			w, a, b := pair(t, "0")
			b.Write("r", "1")
			b.MustSync()
			a.Write("large", string(Must(json.Marshal(Notes(300, 1)))))
			a.Write("small", "2")
			w.Inject(narrow(8<<10, refuse))
			WantErr(t, Err(a.Sync(t.Context())), client.ErrUndelivered, "kolar/large")
			b.MustSync()
			Want(t, "what got through", a.Shows("r")+b.Shows("small"), "12")
			Want(t, "pending", a.Stands().Pending, 1)
			w.Settle()
		})
	}
}

func TestPagesShrinkWhenRepliesAreCutShort(t *testing.T) {
	w := New(t)
	a, b := w.Device("A"), w.Device("B")
	a.WriteAll(Notes(500, 1))
	a.MustSync()
	w.Inject(func(rw http.ResponseWriter, r *http.Request, s http.Handler) { Deliver(rw, Answer(r, s), 16<<10) })
	Want(t, "received", b.MustSync().Received, 500)
}

func TestBatchesShrinkWhenLargeOnesStall(t *testing.T) {
	w, a, b := pair(t, "0")
	a.Write("large", string(Must(json.Marshal(Notes(100, 1)))))
	a.Write("small", "2")
	w.Inject(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		if r.ContentLength < 8<<10 {
			s.ServeHTTP(rw, r)
		} else if _, err := io.Copy(io.Discard, r.Body); err == nil {
			<-r.Context().Done()
		}
	})
	hasty := w.Open("A", a.Dir, client.Options{Timeout: time.Second})
	hasty.Wipe()
	WantErr(t, Err(hasty.Sync(t.Context())), client.ErrUndelivered, "kolar/large", "no answer")
	b.MustSync()
	Want(t, "what got through", b.Shows("small"), "2")
	w.Settle()
}

func TestOneLostRequestDoesNotMarkAnEditTooLarge(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	a.WriteAll(Bulky(1))
	w.Once(LoseRequest)
	Want(t, "sent", a.MustSync().Sent, 1)
}

func TestOutageCostsOneUpload(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	a.WriteAll(Bulky(8))
	w.Inject(narrow(0, refusals["502"]))
	w.Requests.Store(0)
	WantErr(t, Err(a.Sync(t.Context())), client.ErrUnreachable, "502")
	Want(t, "requests, the probe included", w.Requests.Load(), 2)
}

// rewrite changes the JSON of each request on its way.
func rewrite(old, changed string) Fault {
	return func(w http.ResponseWriter, r *http.Request, s http.Handler) {
		body := Must(wire.ReadBody(r.Body, r.Header.Get("Content-Encoding"), wire.MaxRequestBytes))
		r.Header.Del("Content-Encoding")
		r.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(old), []byte(changed), 1)))
		s.ServeHTTP(w, r)
	}
}

func TestInvalidVersionIsKeptAndTheRestFlow(t *testing.T) {
	for _, then := range []string{"discard", "retry"} {
		w, a, b := pair(t, "0")
		ctx := t.Context()
		a.Write("before", "1")
		bad := Must(a.Put(ctx, a.Read("r"), "precious")).Versions[0]
		a.Write("after", "2")
		w.Inject(rewrite(`{"A":2}`, `{"A":7}`))
		WantErr(t, Err(a.Sync(ctx)), client.ErrUndelivered, "kolar/r", "false vector")
		w.Inject(nil)
		WantErr(t, Err(a.Sync(ctx)), client.ErrUndelivered)
		b.MustSync()
		Want(t, "B's records", b.Shows("r")+b.Shows("before")+b.Shows("after"), "012")
		Want(t, "A's record", a.Shows("r"), `"precious"`)
		kept := Collect(a.Outbox(ctx))
		Want(t, "A's outbox", fmt.Sprint(len(kept), kept[0].State, kept[0].Same(bad)), fmt.Sprint(1, client.Refused, true))

		want := "0"
		if then == "discard" {
			OK(a.Discard(ctx, bad.ID))
		} else {
			OK(a.Retry(ctx, bad.ID))
			want = `"precious"`
		}
		a.MustSync()
		b.MustSync()
		Want(t, "both records after "+then, a.Shows("r")+b.Shows("r"), want+want)
	}
}

func TestRefusedEditStaysReplaced(t *testing.T) {
	w := New(t)
	a, b := w.Device("A"), w.Device("B")
	a.Write("r", "1")
	w.Once(rewrite(`{"A":1}`, `{"A":7}`))
	WantErr(t, Err(a.Sync(t.Context())), client.ErrUndelivered)
	a.Write("r", "2")
	w.Settle()
	b.Write("r", "3")
	w.Settle()
	Want(t, "A's record", a.Shows("r"), "3")
	Want(t, "refused", a.Stands().Refused, 1)
}

func TestLargeConflictsDoNotOverfillAReply(t *testing.T) {
	w := New(t)
	a, b := w.Device("A"), w.Device("B")
	const n = 6
	for i := range n {
		a.Write(fmt.Sprint(i), "1")
		b.Write(fmt.Sprint(i), `"`+strings.Repeat("x", record.MaxValueBytes-2)+`"`)
	}
	b.MustSync()
	w.Inject(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		r.Header.Del("Accept-Encoding")
		reply := Answer(r, s)
		if size := reply.Body.Len(); size > (n-1)*record.MaxValueBytes+1<<20 {
			t.Errorf("a reply of %d bytes", size)
		}
		Deliver(rw, reply, Whole)
	})
	Want(t, "sent", a.MustSync().Sent, n)
	Want(t, "conflicts", a.Stands().Conflicts, n)
}
