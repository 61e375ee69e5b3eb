// Package lamport provides Lamport's logical time: one counter that gives a
// cause a smaller time than its effect.
//
// The reverse does not hold. A smaller time does not show that an event came
// first, only that it did not come after. To tell order from concurrency, use
// package vclock.
package lamport

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

var (
	// ErrExhausted means that the time is at its maximum. It never wraps.
	ErrExhausted = errors.New("lamport: time is at its maximum")

	// ErrTooFar means that a time from elsewhere is implausibly far ahead.
	ErrTooFar = errors.New("lamport: time is too far ahead")
)

// Time is a reading of a Lamport clock. The zero Time is before every event.
//
// A program that keeps its clock in a database transaction needs only Time and
// its methods. One that keeps it in memory uses a [Clock].
type Time uint64

// Next returns the time of the event after t. With [ErrExhausted] it returns t.
func (t Time) Next() (Time, error) {
	if t == math.MaxUint64 {
		return t, ErrExhausted
	}
	return t + 1, nil
}

// Witness returns the later of t and seen. If seen is more than maxJump ahead,
// it returns t and [ErrTooFar], so that one faulty sender cannot use up the
// clocks of everyone who hears it.
func (t Time) Witness(seen Time, maxJump uint64) (Time, error) {
	if seen > t && uint64(seen-t) > maxJump {
		return t, fmt.Errorf("%w: %d is more than %d above %d", ErrTooFar, seen, maxJump, t)
	}
	return max(t, seen), nil
}

// A Stamp is a time and the node that issued it. The zero Stamp sorts first.
type Stamp struct {
	Time Time
	Node string
}

// Compare returns -1, 0 or +1 as s sorts before, with or after other: by time,
// then by the bytes of the node. The order is total, and puts no effect before
// its cause. It orders concurrent events too, arbitrarily.
func (s Stamp) Compare(other Stamp) int {
	return cmp.Or(cmp.Compare(s.Time, other.Time), cmp.Compare(s.Node, other.Node))
}
