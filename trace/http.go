package trace

import (
	"io"
	"net/http"

	"github.com/felixge/httpsnoop"
)

// Middleware takes in the stamp of each request, and puts this process's on the
// reply as its header is sent. A request with no good stamp is served all the
// same, and its reply gets none, so outsiders do not learn the names of hosts.
func (t *Tracer) Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !t.Receive(r.Header.Get(Header)) {
			next.ServeHTTP(w, r)
			return
		}
		sent := false
		stamp := func(final bool) {
			if !sent {
				w.Header().Set(Header, t.Send())
				sent = final
			}
		}
		defer stamp(true) // for a handler that writes nothing
		next.ServeHTTP(httpsnoop.Wrap(w, httpsnoop.Hooks{
			WriteHeader: func(next httpsnoop.WriteHeaderFunc) httpsnoop.WriteHeaderFunc {
				return func(status int) { stamp(status >= http.StatusOK); next(status) }
			},
			Write: func(next httpsnoop.WriteFunc) httpsnoop.WriteFunc {
				return func(p []byte) (int, error) { stamp(true); return next(p) }
			},
			ReadFrom: func(next httpsnoop.ReadFromFunc) httpsnoop.ReadFromFunc {
				return func(source io.Reader) (int64, error) { stamp(true); return next(source) }
			},
			Flush: func(next httpsnoop.FlushFunc) httpsnoop.FlushFunc {
				return func() { stamp(true); next() }
			},
		}), r)
	})
}

// Transport puts this process's stamp on each request, and takes in that of the
// reply. Nil means [http.DefaultTransport]. A stamp has the names of hosts in
// it, so use this for your own services only.
func (t *Tracer) Transport(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return transport{t, next}
}

type transport struct {
	tracer *Tracer
	next   http.RoundTripper
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set(Header, t.tracer.Send())
	reply, err := t.next.RoundTrip(r)
	if err == nil {
		t.tracer.Receive(reply.Header.Get(Header))
	}
	return reply, err
}
