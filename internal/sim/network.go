package sim

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing/iotest"

	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/internal/wire"
)

// maxRequests is far more than any one sync needs in so small a world.
const maxRequests = 500

// holdsBack marks a reply in which the cap may take away a sibling that a device has shown.
const holdsBack = "Holds-Back"

// A network carries requests by calling the server's handler.
type network struct {
	current *flight   // the sync that is running; nil for a join
	delayed []*flight // those that wait for a message
	copies  []message // requests that will arrive again
}

// A flight is one sync. If a message of its will be delayed, it runs as a
// coroutine, so that it can wait while the history goes on.
type flight struct {
	from     *machine
	step     step
	requests int
	pause    func(struct{}) bool
	resume   func() (struct{}, bool)
	stop     func()

	// stale says that it is applying a reply from before its server went back.
	stale bool
}

type message struct {
	to     *site
	path   string
	token  string
	body   []byte
	sentAt int // its row in the story
}

var errCut = errors.New("the connection broke")

// fly runs a sync until it ends or waits.
func (w *world) fly(from *machine, s step, sync func()) {
	f := &flight{from: from, step: s}
	if s.trouble == delayRequest || s.trouble == delayReply {
		f.resume, f.stop = iter.Pull(func(pause func(struct{}) bool) {
			f.pause = pause
			sync()
		})
	} else {
		f.resume = func() (_ struct{}, waiting bool) { sync(); return }
	}
	w.stumbling(from, s, func() { w.advance(f) })
}

func (w *world) advance(f *flight) {
	w.current = f
	if _, waiting := f.resume(); waiting {
		w.delayed = append(w.delayed, f)
	}
	w.current = nil
	if f.stale {
		w.takeStock(true)
	}
}

// stumbling runs fn under the step's trouble, if that is with m's own disk.
func (w *world) stumbling(m *machine, s step, fn func()) {
	if s.trouble != failDisk && s.trouble != crash {
		fn()
	} else if m.stumble(s.n, s.trouble == crash, fn) {
		w.recoverFrom(m, s.trouble == crash)
	}
}

func (w *world) recoverFrom(m *machine, crashed bool) {
	if crashed {
		w.tell(m, "crashes, and starts again")
		m.restart()
	} else {
		w.tell(m, "has a disk error")
	}
}

func (w *world) abandonSyncs() { w.abandonSyncsOf(nil) }

// abandonSyncsOf ends the delayed syncs of m, or of all if it is nil.
func (w *world) abandonSyncsOf(m *machine) {
	all := w.delayed
	w.delayed = nil
	for _, f := range all {
		if m == nil || f.from == m {
			_ = catch(f.stop) // it is ended by a panic, so that it does nothing more
		} else {
			w.delayed = append(w.delayed, f)
		}
	}
}

func (f *flight) wait() {
	if !f.pause(struct{}{}) {
		breakf(Failed, "abandoned")
	}
}

// RoundTrip delivers a request and its reply, or does to them what the current step says.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	m := message{
		to: w.servers[slices.Index(serverNames, r.URL.Host)], path: r.URL.Path, token: r.Header.Get("Authorization"),
		body: must(wire.ReadBody(r.Body, r.Header.Get("Content-Encoding"), wire.MaxRequestBytes)),
	}
	f := w.current
	if f == nil {
		return w.deliver(m), nil
	}
	if f.requests++; f.requests > maxRequests {
		breakf(Diverged, "%s's sync does not end", f.from.host)
	}
	if f.from.offline {
		return nil, errCut
	}
	m.sentAt = w.story.event(f.from, -1, func() string { return "sends " + w.describeRequest(m.body) })

	// Half of the troubles spare the first round trips, to strike in the middle of a recovery.
	trouble := f.step.trouble
	if trouble != smallPages && trouble != smallBatches && f.requests != 1+max(0, f.step.what%4-1) {
		trouble = none
	}
	switch trouble {
	case loseRequest:
		w.tell(f.from, "loses its request")
		return nil, errCut
	case delayRequest:
		w.tell(f.from, "has its request delayed")
		f.wait()
	case repeatRequest:
		w.copies = append(w.copies, m)
	case smallBatches:
		if bytes.Count(m.body, []byte(`"author"`)) > 1 {
			return &http.Response{StatusCode: http.StatusRequestEntityTooLarge, Body: http.NoBody}, nil
		}
	}
	// Small pages also meet the other troubles, so that a sync stops between two.
	if trouble == smallPages || f.step.trouble != none && f.step.n%3 == 0 {
		m.body = slices.Concat(m.body[:len(m.body)-1], []byte(`,"page":1}`))
	}
	rewound := m.to.rewound
	reply, err := w.answer(m, trouble, f.step)
	if err != nil {
		return nil, err
	}
	answeredAt := w.story.last()
	switch trouble {
	case loseReply:
		w.tell(f.from, "loses the reply")
		return nil, errCut
	case cutReply:
		w.tell(f.from, "gets half of the reply")
		reply.Body = io.NopCloser(io.MultiReader(io.LimitReader(reply.Body, reply.ContentLength/2), iotest.ErrReader(errCut)))
	case delayReply:
		w.tell(f.from, "has the reply delayed")
		f.wait()
	}
	if m.to.rewound != rewound {
		w.takeStock(false)
		f.stale = true
	}
	for _, d := range w.devices {
		if &d.machine == f.from && reply.Header.Get(holdsBack) != "" {
			d.shown = set{}
		}
	}
	w.story.event(f.from, answeredAt, func() string { return "gets the reply" })
	return reply, nil
}

// answer delivers m to a server that may have trouble of its own.
func (w *world) answer(m message, trouble trouble, s step) (reply *http.Response, err error) {
	switch trouble {
	case failServerDisk, crashServer:
		if m.to.stumble(s.n, trouble == crashServer, func() { reply = w.deliver(m) }) { //nolint:bodyclose // the caller gets it
			if w.recoverFrom(&m.to.machine, trouble == crashServer); trouble == crashServer {
				return nil, errCut
			}
		}
		return reply, nil
	case failOver:
		if m.to.full {
			break
		}
		defer func() { m.to.disk.Fault = nil }()
		m.to.disk.Fault = func(moment sqldb.Moment) error {
			if moment == sqldb.Committed {
				w.goBack(m.to, s.n)
			}
			return nil
		}
	}
	return w.deliver(m), nil
}

func (w *world) deliver(m message) *http.Response {
	w.seen.Requests++
	request := must(http.NewRequestWithContext(background, http.MethodPost, m.path, bytes.NewReader(m.body)))
	request.Header.Set("Authorization", m.token)
	reply := httptest.NewRecorder()
	m.to.ServeHTTP(reply, request)
	if m.path == wire.SyncPath {
		w.story.event(&m.to.machine, m.sentAt, func() string { return "answers " + w.describeReply(reply.Body.Bytes()) })
	}
	response := reply.Result()
	if bytes.Contains(reply.Body.Bytes(), []byte(`"held"`)) {
		response.Header.Set(holdsBack, "yes")
	}
	return response
}
