package server

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/causeway/causeway/internal/store"
	"github.com/causeway/causeway/internal/wire"
)

const (
	maxOpenRequests = 256 // of one caller
	lookupTurns     = 2
	callerMemory    = time.Hour // how long an idle caller is remembered, at least
)

// A caller is a token that worked when it was last looked up. That decides only
// which limits apply: each handler still checks the token itself.
type caller struct {
	tokenHash string
	rate      *rate.Limiter
	share     *semaphore.Weighted // its part of the turns

	open int // requests
	seen time.Time
}

type callers struct {
	mu     sync.Mutex
	byHash map[string]*caller
	swept  time.Time
}

// arrive counts a request against its caller, who must then leave. It returns
// nil for a stranger.
func (s *Server) arrive(r *http.Request, t *turn) (*caller, error) {
	g, hash := s.gate, bearerHash(r)
	if hash == "" || r.URL.Path == metricsPath { // a scrape must work while the store does not
		return nil, nil
	}
	if c, err := g.callers.enter(hash, nil); c != nil || err != nil {
		return c, err
	}
	// Guesses wait here, and so cannot crowd out the reads of known callers.
	if err := t.queue(r.Context(), g.lookups, 1); err != nil {
		return nil, err
	}
	defer g.lookups.Release(1)
	var works bool
	if err := s.store.Read(r.Context(), func(tx store.Tx) (err error) {
		works, err = s.tokenWorks(tx, hash)
		return err
	}); err != nil || !works {
		return nil, err
	}
	return g.callers.enter(hash, &caller{
		tokenHash: hash, rate: rate.NewLimiter(rate.Limit(g.Rate), g.Rate), share: semaphore.NewWeighted(g.share()),
	})
}

func (s *Server) tokenWorks(tx store.Tx, hash string) (bool, error) {
	if device, found, err := tx.Holder(hash); err != nil || found {
		return found && !device.Revoked, err
	}
	in, found, err := tx.SignIn(hash, s.now().UnixMilli())
	return found && in.Kind == store.Session, err
}

// enter returns the caller with a hash. If there is none it remembers fresh,
// which may be nil.
func (cs *callers) enter(hash string, fresh *caller) (*caller, error) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	now := time.Now()
	c := cs.byHash[hash]
	switch {
	case c == nil && fresh == nil:
		return nil, nil
	case c == nil:
		if now.Sub(cs.swept) > callerMemory {
			maps.DeleteFunc(cs.byHash, func(_ string, c *caller) bool { return c.open == 0 && now.Sub(c.seen) > callerMemory })
			cs.swept = now
		}
		c, cs.byHash[hash] = fresh, fresh
	case c.open == maxOpenRequests:
		return nil, refusal(wire.TooMany, "too many requests with this token; the limit is %d at once", maxOpenRequests)
	}
	c.open, c.seen = c.open+1, now
	return c, nil
}

// leave ends a request. A caller whose token was refused is looked up again.
func (cs *callers) leave(c *caller, refused bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c.open--; refused {
		delete(cs.byHash, c.tokenHash)
	}
}
