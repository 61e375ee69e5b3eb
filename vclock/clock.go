package vclock

import (
	"errors"
	"fmt"
	"sync"
)

// ErrForked means that a vector knows of more events of this process than it
// has had. It has restarted from an older state, or another has its id.
var ErrForked = errors.New("vclock: a vector is ahead of this process's own counter")

// A Clock issues the vectors of one process. It is safe for concurrent use.
type Clock struct {
	id  string
	mu  sync.Mutex
	now Vector
}

// NewClock returns the clock of the process id, going on from start. After a
// restart, give it the last vector that it issued, or a new id.
func NewClock(id string, start Vector) (*Clock, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	return &Clock{id: id, now: start}, nil
}

// Now returns the vector of the latest event.
func (c *Clock) Now() Vector {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Tick records a local event, and returns its vector.
func (c *Clock) Tick() (Vector, error) { return c.Receive(Vector{}) }

// Send records the sending of a message, and returns the vector to put on it.
func (c *Clock) Send() (Vector, error) { return c.Tick() }

// Receive records the receipt of a message, and returns the receipt's vector,
// which is after sent. It refuses a vector with [ErrForked], or one that would
// take the clock past [MaxEntries]. An error leaves the clock as it was.
func (c *Clock) Receive(sent Vector) (Vector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	own := c.now.Get(c.id)
	if claimed := sent.Get(c.id); claimed > own {
		return Vector{}, fmt.Errorf("%w: %s is at %d, not %d", ErrForked, c.id, own, claimed)
	}
	next, err := c.now.Merge(sent).raise(c.id, own)
	if err != nil {
		return Vector{}, err
	} else if next.Len() > MaxEntries {
		return Vector{}, errTooMany
	}
	c.now = next
	return next, nil
}
