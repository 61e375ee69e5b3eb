package lamport

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"log/slog"
	"math"
	"strconv"
)

// Time is a reading of a Lamport clock. The zero Time is before every event.
//
// A program that keeps its clock in a database transaction needs only Time and
// its methods. Any other uses a [Clock].
type Time uint64

// Max is the latest time that a clock issues: 45 years of 200 million events a
// second. A Time above it can be stored and compared, but no clock follows it.
const Max Time = 1<<58 - 1

// Next returns the time of the event after t. With [ErrExhausted] it returns t.
func (t Time) Next() (Time, error) {
	if t >= Max {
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

// String returns t in decimal.
func (t Time) String() string { return strconv.FormatUint(uint64(t), 10) }

// MarshalText returns t in decimal.
func (t Time) MarshalText() ([]byte, error) { return strconv.AppendUint(nil, uint64(t), 10), nil }

// UnmarshalText reads a decimal number. An error leaves t as it was.
func (t *Time) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil || len(text) > len("18446744073709551615") {
		return fmt.Errorf("lamport: %.40q is not a whole number from 0 to 2^64-1", text)
	}
	*t = Time(n)
	return nil
}

// MarshalJSON returns t as a number.
func (t Time) MarshalJSON() ([]byte, error) { return t.MarshalText() }

// UnmarshalJSON reads a number, or the string that a Time is as the key of a map.
func (t *Time) UnmarshalJSON(text []byte) error {
	if n := len(text); n > 2 && text[0] == '"' && text[n-1] == '"' {
		text = text[1 : n-1]
	}
	return t.UnmarshalText(text)
}

// MarshalBinary returns eight bytes that sort as times do.
func (t Time) MarshalBinary() ([]byte, error) {
	return binary.BigEndian.AppendUint64(nil, uint64(t)), nil
}

// UnmarshalBinary reads the form of [Time.MarshalBinary].
func (t *Time) UnmarshalBinary(data []byte) error {
	if len(data) != 8 {
		return fmt.Errorf("lamport: a time is 8 bytes, not %d", len(data))
	}
	*t = Time(binary.BigEndian.Uint64(data))
	return nil
}

// Value stores t in a BIGINT column.
func (t Time) Value() (driver.Value, error) {
	if t > math.MaxInt64 {
		return nil, fmt.Errorf("lamport: %d does not fit a BIGINT", t)
	}
	return int64(t), nil
}

// Scan reads a column that is not negative or NULL.
func (t *Time) Scan(column any) error {
	if n, ok := column.(int64); ok && n >= 0 {
		*t = Time(n)
		return nil
	} else if text, ok := column.([]byte); ok {
		return t.UnmarshalText(text)
	}
	return t.UnmarshalText(fmt.Append(nil, column))
}

// LogValue logs t as a number.
func (t Time) LogValue() slog.Value { return slog.Uint64Value(uint64(t)) }
