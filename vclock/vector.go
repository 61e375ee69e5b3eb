// Package vclock provides version vectors: a counter for each writer, from
// which anyone can tell whether two events are ordered or concurrent.
//
// A vector assumes that each id writes one line of history. If an id forks,
// as a cloned or restored machine does, two different events can get ordered
// or equal vectors.
//
// A [Vector] is a value, and a [Clock] issues those of one process. A [Builder]
// merges many in place, and a [Truncated] trades accuracy for a bounded size.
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
	MaxIDBytes = 1024     // the length of an id
	MaxEntries = 1 << 20  // the entries of a vector that is read from outside
	MaxBytes   = 64 << 20 // its size in any form
)

// ErrExhausted means that a counter is at its maximum. It never wraps.
var ErrExhausted = errors.New("vclock: counter is at its maximum")

// A Vector maps ids to counters; an id that it lacks counts as 0. It is an
// immutable value, safe to copy and share. The zero Vector is empty, and before
// every other.
type Vector struct {
	shape *shape   // nil for the empty vector
	words []uint64 // the counters, none of them 0; see lane
}

type entry struct {
	id    string
	count uint64
}

// FromMap returns the vector with the given counters. An id is UTF-8 text of 1
// to [MaxIDBytes] bytes, with no NUL.
func FromMap(counts map[string]uint64) (Vector, error) {
	entries := make([]entry, 0, len(counts))
	for id, count := range counts {
		entries = append(entries, entry{id, count})
	}
	return fromEntries(entries)
}

// fromEntries sorts entries in place.
func fromEntries(entries []entry) (Vector, error) {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.id, b.id) })
	size := 0
	for i, e := range entries {
		if err := checkID(e.id); err != nil {
			return Vector{}, err
		}
		if size += len(e.id) + 1; i > 0 && entries[i-1].id == e.id {
			return Vector{}, fmt.Errorf("vclock: id %q appears twice", e.id)
		}
	}
	ids, counts := make([]byte, 0, size), make([]uint64, 0, len(entries))
	for _, e := range entries {
		if e.count > 0 {
			ids, counts = append(append(ids, e.id...), end), append(counts, e.count)
		}
	}
	return pack(ids, counts, nil), nil
}

func checkID(id string) error {
	if id == "" || len(id) > MaxIDBytes || strings.IndexByte(id, end) >= 0 || !utf8.ValidString(id) {
		return fmt.Errorf("vclock: id %.40q is not UTF-8 text of 1 to %d bytes with no NUL", id, MaxIDBytes)
	}
	return nil
}

// Len returns the number of ids whose counter is above 0.
func (v Vector) Len() int { return int(v.open().n) }

// Get returns the counter of id.
func (v Vector) Get(id string) uint64 {
	s := v.open()
	if i, ok := s.find(id); ok {
		return s.lane.get(v.words, i)
	}
	return 0
}

// All yields each id whose counter is above 0, in order of the ids' bytes.
func (v Vector) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		s := v.open()
		for i := range int(s.n) {
			size := firstSize(s.ids)
			if !yield(s.ids[:size-1], s.lane.get(v.words, i)) {
				return
			}
			s.ids = s.ids[size:]
		}
	}
}

// Tick returns v with one added to the counter of id. With an error it returns v.
func (v Vector) Tick(id string) (Vector, error) { return v.raise(id, v.Get(id)) }

// raise returns v with the counter of id at one more than from, which is not
// below its own.
func (v Vector) raise(id string, from uint64) (Vector, error) {
	if from == math.MaxUint64 {
		return v, ErrExhausted
	}
	s := v.open()
	if i, ok := s.find(id); ok && laneFor(from+1) <= s.lane {
		v.words = slices.Clone(v.words)
		s.lane.add(v.words, i, from+1-s.lane.get(v.words, i))
		return v, nil
	}
	if err := checkID(id); err != nil {
		return v, err
	}
	return v.Merge(pack(append([]byte(id), end), []uint64{from + 1}, nil)), nil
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
