package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
)

// stall holds the next request, or its reply, until release is called.
func stall(w *World, afterCommit bool) (arrived chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	w.Once(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		if afterCommit {
			defer Deliver(rw, Answer(r, s), Whole)
		} else {
			defer s.ServeHTTP(rw, r)
		}
		close(arrived)
		<-released
	})
	return arrived, func() { close(released) }
}

// during runs meanwhile while a sync of d is stalled.
func during(w *World, d *Device, afterCommit bool, meanwhile func()) {
	arrived, release := stall(w, afterCommit)
	var syncing sync.WaitGroup
	syncing.Go(func() { d.MustSync() })
	<-arrived
	meanwhile()
	release()
	syncing.Wait()
}

func TestStalledUploadIsNotSkipped(t *testing.T) {
	w := New(t)
	a, b, c := w.Device("A"), w.Device("B"), w.Device("C")
	a.Write("slow", "1")
	during(w, a, false, func() {
		c.Write("quick", "2")
		c.MustSync()
		b.MustSync()
	})
	b.MustSync()
	Want(t, "B's records", b.Shows("slow")+b.Shows("quick"), "12")
}

func TestPagesSurviveAClockGoingBackAndRestarts(t *testing.T) {
	const n = 2 * OverAPage
	w, ctx := New(t), t.Context()
	a, dir := w.Device("A"), w.Device("B").Dir
	notes := Bulky(n)
	a.WriteAll(notes[:n/2])
	a.MustSync()
	w.Clock.Shift(-24 * time.Hour)
	a.WriteAll(notes[n/2:])
	a.MustSync()

	// Each life of B gets one page.
	received := 0
	for life := 1; ; life++ {
		once, stop := context.WithCancel(ctx)
		b := w.Open("B", dir, client.Options{Progress: func(client.Report) { stop() }})
		report, _ := b.Sync(once)
		received += report.Received
		if b.Stands().Complete {
			Want(t, "B's records", b.Count(Space), n)
			Want(t, "records sent, in more than one life", fmt.Sprint(received, life > 1), fmt.Sprint(n, true))
			return
		}
		if life == 5 {
			t.Fatalf("only %d records in %d requests", received, life)
		}
	}
}

func TestUnknownFieldsAndDigitsSurviveAnOldClient(t *testing.T) {
	const rest = `"id":12345678901234567890123,"dose":0.10,"big":1E+400,"home":{"lat":13.100000000000000001,"street":`
	w, a, b := pair(t, `{"bp":"1",`+rest+`"old"}}`)
	type home struct {
		Street string `json:"street"`
	}
	type oldNote struct {
		BP   string `json:"bp"`
		Home home   `json:"home"`
	}
	Must(b.Update(t.Context(), b.Read("r"), oldNote{"2", home{"new"}}))
	a.Write("r", `{"bp":"1",`+rest+`"old"},"n":9007199254740993}`)
	b.MustSync()
	a.MustSync()
	a.Save(a.Read("r"), string(Must(a.Read("r").Merge(client.Choice{})).(json.RawMessage)))
	w.Settle()
	Want(t, "the merged record", b.Shows("r"), `{"bp":"2",`+rest+`"new"},"n":9007199254740993}`)
}
