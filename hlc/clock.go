package hlc

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/causeway/causeway/internal/lease"
)

// Defaults for [Options].
const (
	DefaultMaxOffset = time.Second
	DefaultLease     = 250 * time.Millisecond
)

// Options adjusts a clock. The zero Options is right for most.
type Options struct {
	// MaxOffset bounds how far ahead of this wall clock a received time may be.
	MaxOffset time.Duration

	// Above makes every time later than this one. Give the highest time seen
	// elsewhere when a node's past is lost.
	Above Time

	// Lease is how far ahead a durable clock sets times aside with each fsync. A
	// restart may put it that far ahead, so keep it below the others' MaxOffset.
	Lease time.Duration

	// Wall stands in for [time.Now]. It must be safe for concurrent use.
	Wall func() time.Time
}

// A Clock issues hybrid times, each later than the last. It is safe for
// concurrent use, and allocates only to report an error.
type Clock struct {
	last  atomic.Uint64
	limit atomic.Uint64 // times up to this may leave; 0 once closed

	// time.Now reads two clocks. Reading only the monotonic one, and looking at
	// the wall clock once in a while, takes half as long.
	began   time.Time
	offset  atomic.Int64 // the wall clock less the time since began
	recheck atomic.Int64 // when to look again, in time since began

	options Options

	mu     sync.Mutex
	file   *lease.File // nil for a clock in memory
	closed bool
}

const (
	wallCheck = time.Millisecond // a step of the wall clock is noticed within this
	minLease  = 1 << 20          // for a clock that is ahead of the wall, and so moves by its counter alone
)

// New returns a clock in memory. If the wall clock is set back over a restart,
// its times go back too; see [Open].
func New(options Options) (*Clock, error) {
	if options.MaxOffset < 0 || options.Lease < 0 {
		return nil, errors.New("hlc: MaxOffset and Lease cannot be negative")
	} else if err := options.Above.check(); err != nil {
		return nil, err
	}
	options.MaxOffset, options.Lease = cmp.Or(options.MaxOffset, DefaultMaxOffset), cmp.Or(options.Lease, DefaultLease)
	c := &Clock{options: options, began: time.Now()}
	c.last.Store(uint64(options.Above))
	c.limit.Store(uint64(Max))
	return c, nil
}

// Open returns a durable clock, whose file at path it creates if there is none.
// No time leaves it before the disk covers that time, so after a crash at any
// point it never repeats or goes back, whatever the wall clock does. It fails
// with [ErrDamaged] or [ErrInUse] rather than start afresh.
func Open(path string, options Options) (*Clock, error) {
	c, err := New(options)
	if err != nil {
		return nil, err
	}
	if c.file, err = lease.Open(path, "hlc"); err != nil {
		return nil, fmt.Errorf("hlc: %w", err)
	}
	if err := c.file.Extend(uint64(options.Above)); err != nil {
		return nil, errors.Join(fmt.Errorf("hlc: %w", err), c.file.Close())
	}
	start := min(c.file.Limit(), uint64(Max))
	c.last.Store(start)
	c.limit.Store(start)
	return c, nil
}

// wall returns the first Time of the wall clock's current step.
func (c *Clock) wall() Time {
	if c.options.Wall != nil {
		return FromTime(c.options.Wall())
	}
	elapsed := int64(time.Since(c.began))
	if elapsed >= c.recheck.Load() {
		now := time.Now()
		c.offset.Store(int64(max(now.Sub(time.Unix(0, 0)), 0) - now.Sub(c.began)))
		c.recheck.Store(elapsed + int64(wallCheck))
	}
	return c.wallAt(elapsed)
}

func (c *Clock) wallAt(elapsed int64) Time {
	return Time(max(elapsed+c.offset.Load(), 0)) &^ counterMask
}

// Now records a local event or a send, and returns its time.
func (c *Clock) Now() (Time, error) {
	// The usual case, with no call but the one that reads the clock.
	if elapsed := int64(time.Since(c.began)); elapsed < c.recheck.Load() {
		last := c.last.Load()
		if t := max(last+1, uint64(c.wallAt(elapsed))); t <= c.limit.Load() && c.last.CompareAndSwap(last, t) {
			return Time(t), nil
		}
	}
	return c.next(c.wall())
}

// Receive records the receipt of a message, and returns the receipt's time,
// which is later than sent. If sent would move the clock more than MaxOffset
// ahead of the wall clock, it fails with [ErrTooFar] and changes nothing.
func (c *Clock) Receive(sent Time) (Time, error) {
	wall := c.wall()
	if sent > wall && uint64(sent) > c.last.Load() && uint64(sent&^counterMask-wall) > uint64(c.options.MaxOffset) {
		return 0, fmt.Errorf("%w: %s is more than %s after %s", ErrTooFar, sent, c.options.MaxOffset, wall)
	} else if sent >= Max {
		return 0, ErrExhausted
	}
	return c.next(max(wall, sent+1))
}

// next issues a time that is at least floor.
func (c *Clock) next(floor Time) (Time, error) {
	for {
		last := c.last.Load()
		t := max(last+1, uint64(floor))
		if t > c.limit.Load() {
			if err := c.cover(Time(t), floor); err != nil {
				return 0, err
			}
		}
		if c.last.CompareAndSwap(last, t) {
			return Time(t), nil
		}
	}
}

// cover returns nil once t may leave the clock. The lease runs from floor and
// not from t, or each quick restart would push the clock a lease further ahead.
// It stops at MaxOffset, so that after a restart others still take the clock's times.
func (c *Clock) cover(t, floor Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
		return fmt.Errorf("hlc: %w", fs.ErrClosed)
	case t > Max:
		return ErrExhausted
	case uint64(t) <= c.limit.Load():
		return nil
	}
	ahead := min(floor+Time(c.options.Lease), c.wall()+Time(max(c.options.Lease, c.options.MaxOffset)))
	limit := uint64(min(max(ahead, t+minLease), Max))
	if err := c.file.Extend(limit); err != nil {
		return fmt.Errorf("hlc: %w", err)
	}
	c.limit.Store(limit)
	return nil
}

// Close ends the clock, and lets go of its file if it has one. It is safe never
// to call it.
func (c *Clock) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	open := !c.closed && c.file != nil
	c.closed = true
	c.limit.Store(0)
	if !open {
		return nil
	}
	return c.file.Close()
}
