// Package hlc provides hybrid logical time: readings that stay close to the
// wall clock and yet never repeat or go back, even when the wall clock does.
//
// Like a Lamport time, a hybrid time puts a cause before its effect, and cannot
// tell order from concurrency. A [Clock] issues them, from memory or durably
// from a file.
package hlc

import (
	"errors"
	"math"
	"time"

	"github.com/causeway/causeway/internal/lease"
)

var (
	// ErrExhausted means that the time is at [Max]. It never wraps.
	ErrExhausted = errors.New("hlc: time is at its maximum")

	// ErrTooFar means that a received time is too far ahead of the wall clock.
	ErrTooFar = errors.New("hlc: time is too far ahead")

	// ErrDamaged means that the file of a durable clock cannot be trusted.
	ErrDamaged = lease.ErrDamaged

	// ErrInUse means that another clock, in any process, has the file open.
	ErrInUse = lease.ErrInUse
)

// Time is a hybrid time: nanoseconds since 1970 UTC, with the low 16 bits given
// to a counter. Times compare as integers. The wall part has steps of about
// 66 µs; a full counter carries into it. The zero Time is the start of 1970.
type Time uint64

// Max is the latest Time, in the year 2262. Every Time up to it fits an int64.
const Max Time = math.MaxInt64

const counterMask = 1<<16 - 1

// FromTime returns the first Time in the step that holds wall. A wall time
// before 1970 gives the first step, and one after 2262 the last.
func FromTime(wall time.Time) Time {
	sinceEpoch := wall.Sub(time.Unix(0, 0)) // saturates where UnixNano is undefined
	return Time(max(sinceEpoch, 0)) &^ counterMask
}

// Next returns the time of an event that follows t while the wall clock reads
// wall. It is above t whatever the wall clock says. With [ErrExhausted] it
// returns t.
func (t Time) Next(wall time.Time) (Time, error) {
	if t >= Max {
		return t, ErrExhausted
	}
	return max(t+1, FromTime(wall)), nil
}

// Wall returns the wall part of t, in UTC.
func (t Time) Wall() time.Time { return time.Unix(0, int64(t&^counterMask)).UTC() }

// Counter returns the part of t that orders events within one step of the wall part.
func (t Time) Counter() uint16 { return uint16(t & counterMask) }
