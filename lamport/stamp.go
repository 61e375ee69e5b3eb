package lamport

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"unicode"
	"unicode/utf8"
	"unique"
)

// MaxNameBytes is the longest name of a node or a scope.
const MaxNameBytes = 255

// A Scope is a set of clocks that hear of each other, such as those of one
// tenant or one shard. Times of different scopes have nothing to do with each
// other. A system with only one uses the zero Scope. Scopes compare with ==.
type Scope struct {
	name unique.Handle[string] // one word, so that a Stamp fits in registers
}

// ScopeOf returns the scope with a name, which has no "@".
func ScopeOf(name string) Scope {
	if name == "" {
		return Scope{}
	}
	return Scope{unique.Make(name)}
}

// String returns the scope's name.
func (s Scope) String() string {
	if s == (Scope{}) {
		return ""
	}
	return s.name.Value()
}

// MarshalText returns the scope's name.
func (s Scope) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a scope's name. An error leaves s as it was.
func (s *Scope) UnmarshalText(name []byte) error {
	parsed := Stamp{Scope: ScopeOf(string(name))}
	err := parsed.check()
	if err == nil {
		*s = parsed.Scope
	}
	return err
}

// A Stamp is a time and the node that issued it. The zero Stamp sorts first.
type Stamp struct {
	Time  Time
	Node  string
	Scope Scope
}

// Compare returns -1, 0 or +1 as s sorts before, with or after other: by time,
// then by the bytes of the node. The order is total, and puts no effect before
// its cause. It orders concurrent events too, arbitrarily.
//
// Stamps of different scopes sort by scope, and so never interleave.
func (s Stamp) Compare(other Stamp) int {
	switch {
	case s.Scope != other.Scope:
		return strings.Compare(s.Scope.String(), other.Scope.String())
	case s.Time != other.Time:
		return cmp.Compare(s.Time, other.Time)
	}
	return strings.Compare(s.Node, other.Node)
}

// CannotPrecede reports whether the stamps prove that s's event did not happen
// before other's. That is all that they can prove: false says nothing, and true
// leaves open whether s came after or was concurrent.
func (s Stamp) CannotPrecede(other Stamp) bool {
	return s.Scope == other.Scope && s.Time >= other.Time
}

func (s Stamp) check() error {
	for _, name := range [...]string{s.Node, s.Scope.String()} {
		if len(name) > MaxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("lamport: the name %.40q is not UTF-8 text of up to %d bytes with no control characters", name, MaxNameBytes)
		}
	}
	if strings.Contains(s.Scope.String(), "@") {
		return fmt.Errorf("lamport: the scope %q has an @", s.Scope)
	}
	return nil
}

// set stores parsed in s, if it is valid.
func (s *Stamp) set(parsed Stamp) error {
	err := parsed.check()
	if err == nil {
		*s = parsed
	}
	return err
}

// String returns "42@node" or, with a scope, "scope/42@node".
func (s Stamp) String() string {
	if s.Scope == (Scope{}) {
		return s.Time.String() + "@" + s.Node
	}
	return s.Scope.String() + "/" + s.Time.String() + "@" + s.Node
}

// Parse reads the form of [Stamp.String].
func Parse(text string) (Stamp, error) {
	var s Stamp
	err := s.UnmarshalText([]byte(text))
	return s, err
}

// MarshalText returns the form of [Stamp.String]. JSON uses it too.
func (s Stamp) MarshalText() ([]byte, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return []byte(s.String()), nil
}

// UnmarshalText reads the form of [Stamp.String]. An error leaves s as it was.
func (s *Stamp) UnmarshalText(text []byte) error {
	head, node, ok := bytes.Cut(text, []byte("@"))
	slash := bytes.LastIndexByte(head, '/')
	var t Time
	if !ok || slash == 0 || len(text) > 3*MaxNameBytes || t.UnmarshalText(head[slash+1:]) != nil {
		return fmt.Errorf("lamport: %.60q is not a stamp, such as 42@node or scope/42@node", text)
	}
	return s.set(Stamp{t, string(node), ScopeOf(string(head[:max(slash, 0)]))})
}

const binaryVersion = 1

// AppendBinary appends bytes that sort as [Stamp.Compare] does: the format's
// version, the scope, a zero, the time in eight bytes, and the node.
func (s Stamp) AppendBinary(data []byte) ([]byte, error) {
	if err := s.check(); err != nil {
		return data, err
	}
	data = append(append(append(data, binaryVersion), s.Scope.String()...), 0)
	return append(binary.BigEndian.AppendUint64(data, uint64(s.Time)), s.Node...), nil
}

// MarshalBinary returns the form of [Stamp.AppendBinary].
func (s Stamp) MarshalBinary() ([]byte, error) {
	return s.AppendBinary(make([]byte, 0, 10+len(s.Scope.String())+len(s.Node)))
}

// UnmarshalBinary reads the form of [Stamp.AppendBinary]. An error leaves s as it was.
func (s *Stamp) UnmarshalBinary(data []byte) error {
	rest, known := bytes.CutPrefix(data, []byte{binaryVersion})
	scope, rest, _ := bytes.Cut(rest, []byte{0})
	if !known || len(rest) < 8 || len(data) > 3*MaxNameBytes {
		return errors.New("lamport: the bytes are not a stamp in format 1")
	}
	return s.set(Stamp{Time(binary.BigEndian.Uint64(rest)), string(rest[8:]), ScopeOf(string(scope))})
}

// Value stores s in a BLOB or BYTEA column, so that ORDER BY follows [Stamp.Compare].
func (s Stamp) Value() (driver.Value, error) { return s.MarshalBinary() }

// Scan reads a column in the binary or the text form.
func (s *Stamp) Scan(column any) error {
	switch column := column.(type) {
	case string:
		return s.Scan([]byte(column))
	case []byte:
		if len(column) > 0 && column[0] == binaryVersion {
			return s.UnmarshalBinary(column)
		}
		return s.UnmarshalText(column)
	}
	return fmt.Errorf("lamport: a column of type %T is not a stamp", column)
}

// LogValue logs the form of [Stamp.String].
func (s Stamp) LogValue() slog.Value { return slog.StringValue(s.String()) }
