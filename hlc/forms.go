package hlc

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"
)

// String returns the wall part in RFC 3339 form, a slash and the counter, such
// as "2027-01-02T09:29:59.999967232Z/3".
func (t Time) String() string {
	return t.Wall().Format(time.RFC3339Nano) + "/" + strconv.Itoa(int(t.Counter()))
}

// MarshalText returns the form of [Time.String]. JSON uses it too, because
// JavaScript's numbers cannot hold a Time.
func (t Time) MarshalText() ([]byte, error) {
	return []byte(t.String()), t.check()
}

// UnmarshalText reads the form of [Time.String]. An error leaves t as it was.
func (t *Time) UnmarshalText(text []byte) error {
	wallText, counterText, _ := strings.Cut(string(text), "/")
	wall, wallErr := time.Parse(time.RFC3339Nano, wallText)
	counter, counterErr := strconv.ParseUint(counterText, 10, 16)
	if len(text) > 64 || wallErr != nil || counterErr != nil || !FromTime(wall).Wall().Equal(wall) {
		return fmt.Errorf("hlc: %.64q is not a hybrid time", text)
	}
	*t = FromTime(wall) | Time(counter)
	return nil
}

func (t Time) check() error {
	if t > Max {
		return fmt.Errorf("hlc: %d is above the maximum time", uint64(t))
	}
	return nil
}

// set stores parsed in t, if it is valid.
func (t *Time) set(parsed Time) error {
	err := parsed.check()
	if err == nil {
		*t = parsed
	}
	return err
}

// MarshalBinary returns eight bytes that sort as times do.
func (t Time) MarshalBinary() ([]byte, error) {
	return binary.BigEndian.AppendUint64(nil, uint64(t)), t.check()
}

// UnmarshalBinary reads the form of [Time.MarshalBinary]. An error leaves t as it was.
func (t *Time) UnmarshalBinary(data []byte) error {
	if len(data) != 8 {
		return fmt.Errorf("hlc: a time is 8 bytes, not %d", len(data))
	}
	return t.set(Time(binary.BigEndian.Uint64(data)))
}

// Value stores t in a BIGINT column.
func (t Time) Value() (driver.Value, error) { return int64(t), t.check() }

// Scan reads a BIGINT column, or one in the text form.
func (t *Time) Scan(column any) error {
	switch column := column.(type) {
	case int64:
		return t.set(Time(column))
	case []byte:
		return t.Scan(string(column))
	case string:
		if n, err := strconv.ParseUint(column, 10, 64); err == nil { // as some drivers give a BIGINT
			return t.set(Time(n))
		}
		return t.UnmarshalText([]byte(column))
	}
	return fmt.Errorf("hlc: a column of type %T is not a hybrid time", column)
}

// LogValue logs the form of [Time.String].
func (t Time) LogValue() slog.Value { return slog.StringValue(t.String()) }

// NTP counts seconds from 1900 in 32 bits, and so wraps in 2036. By RFC 4330 a
// timestamp with its top bit clear is after that, which serves until 2104.
const (
	ntpEpoch = 2_208_988_800 // 1970, in NTP's seconds
	ntpEnd   = 1<<32 + 1<<31
)

// NTP returns t as a 64-bit NTP timestamp, within 66 µs of its wall part and
// with the counter in the low bits, so that [FromNTP] gives t back. It fails
// for a time after February 2104.
func (t Time) NTP() (uint64, error) {
	seconds, nanos := uint64(t)/1e9+ntpEpoch, uint64(t)%1e9
	if seconds >= ntpEnd {
		return 0, fmt.Errorf("hlc: %s is too late for an NTP timestamp", t)
	}
	return seconds<<32 | (nanos<<32+1e9-1)/1e9, nil
}

// FromNTP returns the Time of a 64-bit NTP timestamp. It fails for 1968 and 1969.
func FromNTP(timestamp uint64) (Time, error) {
	seconds := timestamp >> 32
	if seconds < 1<<31 {
		seconds += 1 << 32
	} else if seconds < ntpEpoch {
		return 0, fmt.Errorf("hlc: the NTP timestamp %#x is before 1970", timestamp)
	}
	return Time((seconds-ntpEpoch)*1e9 + uint64(uint32(timestamp))*1e9>>32), nil
}
