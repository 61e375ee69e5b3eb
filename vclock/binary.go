package vclock

import (
	"database/sql/driver"
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"unicode/utf8"
)

const binaryVersion = 1

var (
	errBinary  = errors.New("vclock: the bytes are not a vector in format 1")
	errTooMany = fmt.Errorf("vclock: more than %d entries or %d bytes", MaxEntries, MaxBytes)
)

// AppendBinary appends the format's version, the number of entries and each
// counter as unsigned varints, and then the ids in order, each followed by a
// zero. Equal vectors give equal bytes. It never fails.
func (v Vector) AppendBinary(data []byte) ([]byte, error) {
	s := v.open()
	data = binary.AppendUvarint(append(data, binaryVersion), uint64(s.n))
	for i := range int(s.n) {
		data = binary.AppendUvarint(data, s.lane.get(v.words, i))
	}
	return append(data, s.ids...), nil
}

// MarshalBinary returns the form of [Vector.AppendBinary].
func (v Vector) MarshalBinary() ([]byte, error) {
	return v.AppendBinary(make([]byte, 0, 4+10*len(v.words)+len(v.open().ids)))
}

// UnmarshalBinary reads the form of [Vector.AppendBinary]. An error leaves v as it was.
func (v *Vector) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != binaryVersion {
		return errBinary
	}
	n, size := binary.Uvarint(data[1:])
	if n > MaxEntries || len(data) > MaxBytes {
		return errTooMany
	} else if size <= 0 || 3*n > uint64(len(data)) { // an entry takes three bytes at the least
		return errBinary
	}
	data = data[1+size:]
	counts := slices.Grow(make([]uint64, 0, 32), int(n))[:n] // on the stack, if they are few
	for i := range counts {
		if counts[i], size = binary.Uvarint(data); counts[i] == 0 {
			return errBinary
		}
		data = data[size:]
	}
	parsed := pack(data, counts, validIDs)
	if parsed.shape == nil && (n > 0 || len(data) > 0) {
		return errBinary
	}
	*v = parsed
	return nil
}

func validIDs(ids string, n int) bool {
	rest, previous := ids, ""
	for range n {
		stop := strings.IndexByte(rest, end)
		if stop < 0 || stop > MaxIDBytes || rest[:stop] <= previous {
			return false
		}
		previous, rest = rest[:stop], rest[stop+1:]
	}
	return rest == "" && utf8.ValidString(ids)
}

// Value stores v in a text or JSON column.
func (v Vector) Value() (driver.Value, error) { return v.String(), nil }

// Scan reads a column in the text or the binary form.
func (v *Vector) Scan(column any) error { return scan(column, v) }

type unmarshaler interface {
	encoding.TextUnmarshaler
	encoding.BinaryUnmarshaler
}

func scan(column any, into unmarshaler) error {
	switch column := column.(type) {
	case string:
		return into.UnmarshalText([]byte(column))
	case []byte:
		if len(column) > 0 && column[0] == binaryVersion {
			return into.UnmarshalBinary(column)
		}
		return into.UnmarshalText(column)
	}
	return fmt.Errorf("vclock: a column of type %T is not a vector", column)
}

// LogValue logs v as a group, with an attribute for each id.
func (v Vector) LogValue() slog.Value {
	attrs := make([]slog.Attr, 0, v.Len())
	for id, count := range v.All() {
		attrs = append(attrs, slog.Uint64(id, count))
	}
	return slog.GroupValue(attrs...)
}
