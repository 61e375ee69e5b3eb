package lamport

import "sync/atomic"

// DefaultMaxJump is how far one message may move a [Clock], unless it says
// otherwise.
const DefaultMaxJump = 1 << 32

// A Clock is a Lamport clock in memory. The zero Clock is at time 0 and ready
// to use. It is safe for concurrent use, and must not be copied after first use.
type Clock struct {
	// MaxJump bounds how far one received time may move the clock. Zero means
	// [DefaultMaxJump]. Set it before first use.
	MaxJump uint64

	now atomic.Uint64
}

// Now returns the time of the latest event.
func (c *Clock) Now() Time { return Time(c.now.Load()) }

// Tick records a local event or a send, and returns its time.
func (c *Clock) Tick() (Time, error) { return c.Receive(0) }

// Receive records the receipt of a message that was sent at the given time,
// and returns the time of the receipt. An error leaves the clock as it was.
func (c *Clock) Receive(sent Time) (Time, error) {
	maxJump := c.MaxJump
	if maxJump == 0 {
		maxJump = DefaultMaxJump
	}
	for {
		now := c.Now()
		next, err := now.Witness(sent, maxJump)
		if err == nil {
			next, err = next.Next()
		}
		if err != nil {
			return 0, err
		}
		if c.now.CompareAndSwap(uint64(now), uint64(next)) {
			return next, nil
		}
	}
}
