package lamport

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
)

// The reasons, besides [ErrScope] and [ErrTooFar], for which a [Gate] drops an update.
var (
	ErrRepeat = errors.New("lamport: update is a repeat")
	ErrOwner  = errors.New("lamport: update is not from the stream's owner")

	// ErrBackwards means that the update was overtaken on its way or, if it
	// keeps happening, that the owner has restarted without a durable clock. All
	// of its updates are then dropped until its time passes the old one.
	ErrBackwards = errors.New("lamport: sender has gone backwards")
)

// A Gate guards a stream of updates that one node owns, where the newest makes
// all older ones needless. With several writers it would drop concurrent edits,
// so it refuses any but the first that it hears.
//
// The zero Gate is ready to use. To go on after a restart, admit the last stamp
// that was applied, even if that is the zero Stamp. It is safe for concurrent use, but the caller must apply
// updates in the order in which they were admitted.
type Gate struct {
	// MaxJump bounds the step from one update to the next, so that a wild stamp
	// cannot shut the gate for good. The first is taken on trust. Zero means [DefaultMaxJump].
	MaxJump uint64

	mu       sync.Mutex
	newest   Stamp
	previous Time // of the owner's latest update, admitted or not
	stats    GateStats
}

// GateStats is a gate's counters. None ever falls.
type GateStats struct {
	Time        Time   `json:"time"` // of the newest update
	Admitted    uint64 `json:"admitted"`
	Dropped     uint64 `json:"dropped"`
	Regressions uint64 `json:"regressions"` // times that the owner's stamps stepped down
}

// Admit returns nil if the update with this stamp is the newest so far, and
// otherwise why it must be dropped.
func (g *Gate) Admit(s Stamp) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if s == (Stamp{}) && g.stats.Admitted == 0 {
		return nil // nothing has been applied yet
	}
	if err := g.judge(s); err != nil {
		g.stats.Dropped++
		return err
	}
	g.newest, g.previous, g.stats.Time = s, s.Time, s.Time
	g.stats.Admitted++
	return nil
}

func (g *Gate) judge(s Stamp) error {
	switch {
	case s.Time > Max:
		return fmt.Errorf("%w: no clock issues %d", ErrTooFar, s.Time)
	case g.stats.Admitted == 0:
		return nil
	case s.Scope != g.newest.Scope:
		return fmt.Errorf("%w: %.40q, not %q", ErrScope, s.Scope, g.newest.Scope)
	case s.Node != g.newest.Node:
		return fmt.Errorf("%w: %.40q, not %q", ErrOwner, s.Node, g.newest.Node)
	case s.Time > g.newest.Time:
		_, err := g.newest.Time.Witness(s.Time, cmp.Or(g.MaxJump, DefaultMaxJump))
		return err
	}
	if s.Time < g.previous {
		g.stats.Regressions++
	}
	if g.previous = s.Time; s.Time == g.newest.Time {
		return ErrRepeat
	}
	return fmt.Errorf("%w: %s after %s", ErrBackwards, s, g.newest)
}

// Stats returns the gate's counters.
func (g *Gate) Stats() GateStats {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stats
}
