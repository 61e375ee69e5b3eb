package lamport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/causeway/causeway/internal/lease"
)

// Defaults for [Options].
const (
	DefaultMaxJump = 1 << 32
	DefaultLease   = 1 << 20
)

// Options adjusts a clock. The zero Options is right for most.
type Options struct {
	// Scope goes into each stamp. Stamps of any other are refused.
	Scope Scope

	// Above makes every stamp later than this time. Give the highest time seen
	// elsewhere when a node's past is lost, or when it joins a system whose time
	// is past MaxJump.
	Above Time

	// MaxJump bounds how far one received stamp may move the clock.
	MaxJump uint64

	// Lease is how many times a durable clock sets aside with each fsync. A
	// restart skips the rest of them, so keep it far below the others' MaxJump.
	Lease uint64
}

// A Clock issues the stamps of one node, each later than the last. It is safe
// for concurrent use, and allocates only to report an error.
type Clock struct {
	// state is the time, above a few bits that count the receives that advanced
	// it. So a receive moves the clock and counts in one atomic step.
	state atomic.Uint64
	limit atomic.Uint64 // times up to this may leave; 0 once closed

	node           string
	scope          Scope
	maxJump, lease uint64

	carried atomic.Uint64 // the count of advances, less what state holds
	refused atomic.Uint64

	mu       sync.Mutex
	file     *lease.File // nil for a clock in memory
	covered  Time        // limit, even once closed
	closed   bool
	advanced uint64 // as last reported
}

const (
	countBits = 5
	countMask = 1<<countBits - 1
)

// New returns a clock in memory. After a restart it would repeat its stamps,
// unless it is given a new node name or [Options.Above]; see [Open].
func New(node string, options Options) (*Clock, error) {
	if node == "" {
		return nil, errors.New("lamport: a clock needs the name of its node")
	} else if err := (Stamp{Node: node, Scope: options.Scope}).check(); err != nil {
		return nil, err
	} else if options.Above > Max {
		return nil, ErrExhausted
	}
	c := &Clock{
		node: node, scope: options.Scope, covered: Max,
		maxJump: cmp.Or(options.MaxJump, DefaultMaxJump), lease: min(cmp.Or(options.Lease, DefaultLease), uint64(Max)),
	}
	c.state.Store(uint64(options.Above) << countBits)
	c.limit.Store(uint64(Max))
	return c, nil
}

// Open returns a durable clock, whose file at path it creates if there is none.
// No stamp leaves it before the disk covers that stamp, so after a crash at any
// point it never repeats or goes back. It fails with [ErrDamaged] or [ErrInUse]
// rather than start again from zero.
func Open(path, node string, options Options) (*Clock, error) {
	c, err := New(node, options)
	if err != nil {
		return nil, err
	}
	if c.file, err = lease.Open(path, "lamport"); err != nil {
		return nil, fmt.Errorf("lamport: %w", err)
	}
	c.covered = min(max(options.Above, Time(c.file.Limit())), Max)
	if err := c.file.Extend(uint64(c.covered)); err != nil {
		return nil, errors.Join(fmt.Errorf("lamport: %w", err), c.file.Close())
	}
	c.state.Store(uint64(c.covered) << countBits)
	c.limit.Store(uint64(c.covered))
	return c, nil
}

// Tick records a local event, and returns its stamp.
func (c *Clock) Tick() (Stamp, error) { return c.tick((*Clock).issue) }

// tick takes its slow path as an argument, which is what lets the compiler
// inline it. A call would cost a third as much again as the atomic step.
func (c *Clock) tick(slow func(*Clock, uint64) (Stamp, error)) (Stamp, error) {
	t := c.state.Add(1<<countBits) >> countBits
	if t > c.limit.Load() {
		return slow(c, t)
	}
	return Stamp{Time(t), c.node, c.scope}, nil
}

func (c *Clock) issue(t uint64) (Stamp, error) {
	if err := c.cover(Time(t)); err != nil {
		return Stamp{}, err
	}
	return Stamp{Time(t), c.node, c.scope}, nil
}

// Send records the sending of a message, and returns the stamp to put on it.
func (c *Clock) Send() (Stamp, error) { return c.Tick() }

// Receive records the receipt of a message, and returns the receipt's stamp,
// which is later than sent. It refuses a stamp with [ErrScope] or [ErrTooFar],
// and then leaves the time as it was.
func (c *Clock) Receive(sent Stamp) (Stamp, error) {
	state := c.state.Load()
	now := Time(state >> countBits)
	switch {
	case sent.Scope != c.scope:
		return c.refuse(fmt.Errorf("%w: %.40q, not %q", ErrScope, sent.Scope, c.scope))
	case sent.Time <= now:
		return c.Tick()
	case uint64(sent.Time-now) > c.maxJump || uint64(sent.Time) >= c.limit.Load():
		return c.receiveFar(now, sent)
	}
	// Until here nothing needs saving on the stack, which would slow the atomic step.
	count := (state + 1) & countMask
	if !c.state.CompareAndSwap(state, uint64(sent.Time+1)<<countBits|count) {
		return c.Receive(sent)
	}
	if count == 0 {
		c.carried.Add(countMask + 1)
	}
	return Stamp{sent.Time + 1, c.node, c.scope}, nil
}

func (c *Clock) refuse(err error) (Stamp, error) {
	c.refused.Add(1)
	return Stamp{}, err
}

// receiveFar is Receive for a stamp that is past the bound or past the lease.
func (c *Clock) receiveFar(now Time, sent Stamp) (Stamp, error) {
	next, err := now.Witness(sent.Time, c.maxJump)
	if err == nil {
		next, err = next.Next()
	}
	if err == nil {
		err = c.cover(next)
	}
	if err != nil {
		return c.refuse(err)
	}
	return c.Receive(sent)
}

// cover returns nil once t may leave the clock.
func (c *Clock) cover(t Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case t > Max:
		// Each failed tick has added one, and enough of them would wrap.
		c.state.Store(uint64(Max)<<countBits | c.state.Load()&countMask)
		return ErrExhausted
	case c.closed:
		return fmt.Errorf("lamport: %w", fs.ErrClosed)
	case t <= c.covered:
		return nil
	}
	limit := min(t+Time(c.lease)-1, Max)
	if err := c.file.Extend(uint64(limit)); err != nil {
		return fmt.Errorf("lamport: %w", err)
	}
	c.covered = limit
	c.limit.Store(uint64(limit))
	return nil
}

// Now returns a stamp that is no earlier than any issued so far. It records no event.
func (c *Clock) Now() Stamp {
	t := Time(c.state.Load() >> countBits)
	if uint64(t) > c.limit.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
		t = min(t, c.covered)
	}
	return Stamp{t, c.node, c.scope}
}

// Stats is a clock's counters, for expvar, Prometheus or a log. None ever falls.
type Stats struct {
	Time     Time   `json:"time"`
	Advanced uint64 `json:"advanced"` // received stamps that were ahead of the clock
	Refused  uint64 `json:"refused"`  // received stamps that were ahead too far, or of another scope
}

// Stats returns the counters since the clock was made or opened.
func (c *Clock) Stats() Stats {
	now := c.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	// The carry lags the bits that it comes from, so a sum can be short for a moment.
	c.advanced = max(c.advanced, c.carried.Load()+c.state.Load()&countMask)
	return Stats{now.Time, c.advanced, c.refused.Load()}
}

// Close ends the clock, and lets go of its file if it has one. It is safe never
// to call it.
func (c *Clock) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	c.limit.Store(0)
	if c.covered = min(c.covered, Time(c.state.Load()>>countBits)); c.file == nil {
		return nil
	}
	return c.file.Close()
}
