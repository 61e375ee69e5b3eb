package dvv

import (
	"bytes"
	"database/sql/driver"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

const binaryVersion = 1

var (
	errTooLarge = fmt.Errorf("dvv: more than %d servers, %d siblings or %d bytes", MaxServers, MaxSiblings, MaxBytes)
	errBinary   = errors.New("dvv: the bytes are not in format 1")
	errObject   = errors.New("dvv: the text is not a JSON object of the right form")
)

// set stores entries from outside in s, if they are valid.
func (s *Set[V]) set(entries []entry[V]) error {
	slices.SortFunc(entries, func(a, b entry[V]) int { return strings.Compare(a.id, b.id) })
	for i, e := range entries {
		if err := checkID(e.id); err != nil {
			return err
		} else if i > 0 && entries[i-1].id == e.id {
			return fmt.Errorf("dvv: id %q appears twice", e.id)
		} else if uint64(len(e.values)) > e.count {
			return fmt.Errorf("dvv: %q has more values than writes", e.id)
		}
	}
	s.entries = slices.DeleteFunc(entries, func(e entry[V]) bool { return e.count == 0 })
	return nil
}

// fit returns an encoding of s, unless it could not be read back.
func (s Set[V]) fit(data []byte, err error) ([]byte, error) {
	if len(data) > MaxBytes || len(s.entries) > MaxServers || len(s.Values()) > MaxSiblings {
		return nil, errTooLarge
	}
	return data, err
}

// String returns s as JSON, or why its values have no such form.
func (s Set[V]) String() string {
	text, err := s.MarshalJSON()
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// MarshalBinary returns the format's version and the number of servers and then,
// for each, its id, its counter, the number of its values and each value as JSON.
// Numbers are unsigned varints, and one gives the length of each id and value.
func (s Set[V]) MarshalBinary() ([]byte, error) {
	data := binary.AppendUvarint([]byte{binaryVersion}, uint64(len(s.entries)))
	for _, e := range s.entries {
		data = append(binary.AppendUvarint(data, uint64(len(e.id))), e.id...)
		data = binary.AppendUvarint(binary.AppendUvarint(data, e.count), uint64(len(e.values)))
		for _, value := range e.values {
			text, err := json.Marshal(&value)
			if err != nil {
				return nil, err
			}
			data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
		}
	}
	return s.fit(data, nil)
}

// A reader takes the binary form apart. After an error it gives only zeros.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.err = nil, io.ErrUnexpectedEOF
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) bytes() (field []byte) {
	if n := r.number(); n > uint64(len(r.rest)) {
		r.rest, r.err = nil, io.ErrUnexpectedEOF
	} else {
		field, r.rest = r.rest[:n], r.rest[n:]
	}
	return field
}

// UnmarshalBinary reads the form of [Set.MarshalBinary]. An error leaves s as it was.
func (s *Set[V]) UnmarshalBinary(data []byte) error { return s.readBinary(data, MaxSiblings) }

func (s *Set[V]) readBinary(data []byte, room int) error {
	r := reader{rest: data}
	version, servers := r.number(), r.number()
	if version != binaryVersion {
		return errBinary
	} else if servers > MaxServers || len(data) > MaxBytes {
		return errTooLarge
	}
	var entries []entry[V]
	for ; servers > 0 && r.err == nil; servers-- {
		e := entry[V]{id: string(r.bytes()), count: r.number()}
		for n := r.number(); n > 0 && r.err == nil; n-- {
			var value V
			if room--; room < 0 {
				return errTooLarge
			}
			text := r.bytes()
			dec := json.NewDecoder(bytes.NewReader(text))
			dec.UseNumber()
			if err := dec.Decode(&value); err != nil || !json.Valid(text) {
				return errors.Join(errBinary, err)
			}
			e.values = append(e.values, value)
		}
		entries = append(entries, e)
	}
	if r.err != nil || len(r.rest) > 0 {
		return errBinary
	}
	return s.set(entries)
}

// Value stores s in a text or JSON column.
func (s Set[V]) Value() (driver.Value, error) {
	text, err := s.MarshalJSON()
	return string(text), err
}

// Scan reads a column in the text or the binary form.
func (s *Set[V]) Scan(column any) error { return scan(column, s) }

type unmarshaler interface {
	encoding.TextUnmarshaler
	encoding.BinaryUnmarshaler
}

func scan(column any, into unmarshaler) error {
	data, ok := column.([]byte)
	if text, isText := column.(string); isText {
		data = []byte(text)
	} else if !ok {
		return fmt.Errorf("dvv: cannot read a column of type %T", column)
	}
	if bytes.HasPrefix(data, []byte{binaryVersion}) {
		return into.UnmarshalBinary(data)
	}
	return into.UnmarshalText(data)
}

// LogValue logs the context and the number of siblings, and never a value.
func (s Set[V]) LogValue() slog.Value {
	return slog.GroupValue(slog.Any("context", s.Context()), slog.Int("siblings", len(s.Values())))
}

// String returns c as a JSON object of counters, which package vclock also reads.
func (c Context) String() string {
	text, _ := c.MarshalJSON()
	return string(text)
}

// MarshalJSON returns the form of [Context.String]. It never fails.
func (c Context) MarshalJSON() ([]byte, error) { return json.Marshal(maps.Collect(c.All())) }

// UnmarshalJSON reads the form of [Context.String]. An error leaves c as it was.
func (c *Context) UnmarshalJSON(text []byte) error {
	return c.history.readObject(text, readCount)
}

// MarshalText is [Context.MarshalJSON].
func (c Context) MarshalText() ([]byte, error) { return c.MarshalJSON() }

// UnmarshalText is [Context.UnmarshalJSON].
func (c *Context) UnmarshalText(text []byte) error { return c.UnmarshalJSON(text) }

// MarshalBinary returns the form of a [Set] with no values.
func (c Context) MarshalBinary() ([]byte, error) { return c.history.MarshalBinary() }

// UnmarshalBinary reads the form of [Context.MarshalBinary]. An error leaves c as it was.
func (c *Context) UnmarshalBinary(data []byte) error {
	return c.history.readBinary(data, 0)
}

// Value stores c in a text or JSON column.
func (c Context) Value() (driver.Value, error) { return c.String(), nil }

// Scan reads a column in the text or the binary form.
func (c *Context) Scan(column any) error { return scan(column, c) }

// LogValue logs the form of [Context.String].
func (c Context) LogValue() slog.Value { return slog.StringValue(c.String()) }
