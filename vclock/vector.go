// Package vclock provides version vectors: a counter for each writer, from
// which anyone can tell whether two events are ordered or concurrent.
//
// A vector assumes that each id writes one line of history. If an id forks,
// as a cloned or restored machine does, two different events can get ordered
// or equal vectors.
package vclock

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a vector.
const (
	MaxIDBytes = 1024    // the length of an id
	MaxEntries = 1 << 20 // the entries of a vector that is read from outside
)

// ErrExhausted means that a counter is at its maximum. It never wraps.
var ErrExhausted = errors.New("vclock: counter is at its maximum")

// A Vector maps ids to counters; an id that it lacks counts as 0. It is an
// immutable value, safe to copy and share. The zero Vector is empty, and before
// every other.
type Vector struct {
	entries []entry // sorted by id; no count is 0
}

type entry struct {
	id    string
	count uint64
}

// FromMap returns the vector with the given counters. An id is UTF-8 text of 1
// to [MaxIDBytes] bytes.
func FromMap(counts map[string]uint64) (Vector, error) {
	entries := make([]entry, 0, len(counts))
	for id, count := range counts {
		entries = append(entries, entry{id, count})
	}
	return fromEntries(entries)
}

// fromEntries takes ownership of entries, which may be in any order.
func fromEntries(entries []entry) (Vector, error) {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.id, b.id) })
	for i, e := range entries {
		if err := checkID(e.id); err != nil {
			return Vector{}, err
		}
		if i > 0 && entries[i-1].id == e.id {
			return Vector{}, fmt.Errorf("vclock: id %q appears twice", e.id)
		}
	}
	return Vector{slices.DeleteFunc(entries, func(e entry) bool { return e.count == 0 })}, nil
}

func checkID(id string) error {
	if id == "" || len(id) > MaxIDBytes || !utf8.ValidString(id) {
		return fmt.Errorf("vclock: id %.40q is not UTF-8 text of 1 to %d bytes", id, MaxIDBytes)
	}
	return nil
}

// Len returns the number of ids whose counter is above 0.
func (v Vector) Len() int { return len(v.entries) }

// Get returns the counter of id.
func (v Vector) Get(id string) uint64 {
	if i, ok := v.find(id); ok {
		return v.entries[i].count
	}
	return 0
}

func (v Vector) find(id string) (int, bool) {
	return slices.BinarySearchFunc(v.entries, id, func(e entry, id string) int { return strings.Compare(e.id, id) })
}

// All yields each id whose counter is above 0, in order of the ids' bytes.
func (v Vector) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for _, e := range v.entries {
			if !yield(e.id, e.count) {
				return
			}
		}
	}
}

// Tick returns v with one added to the counter of id. With an error it returns v.
func (v Vector) Tick(id string) (Vector, error) {
	if err := checkID(id); err != nil {
		return v, err
	}
	count := v.Get(id)
	if count == math.MaxUint64 {
		return v, ErrExhausted
	}
	return v.Merge(Vector{[]entry{{id, count + 1}}}), nil
}

// Merge returns the vector with the larger of the two counters for each id.
func (v Vector) Merge(other Vector) Vector {
	a, b := v.entries, other.entries
	if len(a) == 0 {
		return other
	}
	merged := make([]entry, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		switch c := strings.Compare(a[0].id, b[0].id); {
		case c < 0:
			merged, a = append(merged, a[0]), a[1:]
		case c > 0:
			merged, b = append(merged, b[0]), b[1:]
		default:
			merged = append(merged, entry{a[0].id, max(a[0].count, b[0].count)})
			a, b = a[1:], b[1:]
		}
	}
	return Vector{append(append(merged, a...), b...)}
}

// Compare says how v stands to other.
func (v Vector) Compare(other Vector) Order {
	a, b := v.entries, other.entries
	order := Equal
	for len(a) > 0 && len(b) > 0 && order != Concurrent {
		switch c := strings.Compare(a[0].id, b[0].id); {
		case c < 0:
			order, a = order|After, a[1:]
		case c > 0:
			order, b = order|Before, b[1:]
		default:
			if a[0].count > b[0].count {
				order |= After
			} else if a[0].count < b[0].count {
				order |= Before
			}
			a, b = a[1:], b[1:]
		}
	}
	if len(a) > 0 {
		order |= After
	}
	if len(b) > 0 {
		order |= Before
	}
	return order
}

// An Order is how one vector stands to another.
type Order uint8

// The four orders.
const (
	Equal      Order = 0              // every counter is the same
	Before     Order = 1              // some counter is lower, and none higher
	After      Order = 2              // some counter is higher, and none lower
	Concurrent Order = Before | After // some are lower and some higher
)

// String returns "equal", "before", "after" or "concurrent".
func (o Order) String() string {
	return [...]string{"equal", "before", "after", "concurrent"}[o&Concurrent]
}
