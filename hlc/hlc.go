// Package hlc provides hybrid logical time: readings that stay close to the
// wall clock and yet never repeat or go back, even when the wall clock does.
package hlc

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ErrExhausted means that the time is at [Max]. It never wraps.
var ErrExhausted = errors.New("hlc: time is at its maximum")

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

// String returns the wall part in RFC 3339 form, a slash and the counter, such
// as "2027-01-02T09:29:59.999967232Z/3".
func (t Time) String() string {
	return t.Wall().Format(time.RFC3339Nano) + "/" + strconv.Itoa(int(t.Counter()))
}

// MarshalText returns the form of [Time.String]. JSON uses it too, because
// JavaScript's numbers cannot hold a Time.
func (t Time) MarshalText() ([]byte, error) {
	if t > Max {
		return nil, fmt.Errorf("hlc: %d is above the maximum time", uint64(t))
	}
	return []byte(t.String()), nil
}

// UnmarshalText reads the form of [Time.String]. An error leaves t as it was.
func (t *Time) UnmarshalText(text []byte) error {
	wallText, counterText, _ := strings.Cut(string(text), "/")
	wall, wallErr := time.Parse(time.RFC3339Nano, wallText)
	counter, counterErr := strconv.ParseUint(counterText, 10, 16)
	if wallErr != nil || counterErr != nil || !FromTime(wall).Wall().Equal(wall) {
		return fmt.Errorf("hlc: %.64q is not a hybrid time", text)
	}
	*t = FromTime(wall) | Time(counter)
	return nil
}
