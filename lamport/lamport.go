// Package lamport provides Lamport's logical time: one counter that gives a
// cause a smaller time than its effect.
//
// The reverse does not hold. A smaller time does not show that an event came
// first, only that it did not come after; see [Stamp.CannotPrecede]. To tell
// order from concurrency, use package vclock.
//
// A [Clock] issues stamps, from memory or durably from a file. A [Gate] drops
// stale updates, and [Stamp.Token] carries order through a phone call.
package lamport

import (
	"errors"

	"github.com/causeway/causeway/internal/lease"
)

var (
	// ErrExhausted means that the time is at [Max]. It never wraps.
	ErrExhausted = errors.New("lamport: time is at its maximum")

	// ErrTooFar means that a time from elsewhere is implausibly far ahead.
	ErrTooFar = errors.New("lamport: time is too far ahead")

	// ErrScope means that a stamp belongs to another scope.
	ErrScope = errors.New("lamport: stamp is from another scope")

	// ErrDamaged means that the file of a durable clock cannot be trusted.
	ErrDamaged = lease.ErrDamaged

	// ErrInUse means that another clock, in any process, has the file open.
	ErrInUse = lease.ErrInUse
)
