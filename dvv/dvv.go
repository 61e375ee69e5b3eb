// Package dvv provides dotted version vector sets: the siblings of one key in a
// store where clients write through a few servers.
//
// A plain vector with an entry for each server cannot tell two clients of one
// server apart, and one with an entry for each client grows without end. A [Set]
// gives each value a dot, the server and its count of writes, and keeps one
// entry for each server. A write replaces exactly the values that its client read.
//
// It assumes that a server never forks: each keeps its sets durably, applies
// the puts to one key in turn, and takes a new id if it loses them.
//
// The structure is from Almeida, Baquero, Gonçalves, Preguiça and Fonte,
// "Scalable and Accurate Causality Tracking for Eventually Consistent Stores".
package dvv

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits. A set that is past them cannot be encoded, and so is never unreadable.
const (
	MaxIDBytes  = 1024
	MaxServers  = 1 << 16
	MaxSiblings = 1 << 16
	MaxBytes    = 64 << 20 // of a set or a context, in any form
)

var (
	// ErrExhausted means that a counter is at its maximum. It never wraps.
	ErrExhausted = errors.New("dvv: counter is at its maximum")

	// ErrForked means that a context knows of more writes by a server than that
	// server has made. It is for another key, or the server has lost data.
	ErrForked = errors.New("dvv: the context is ahead of the server's own counter")
)

// A Set is the siblings of one key, and the history that they cover. It is an
// immutable value, as far as its values of type V are. The zero Set is empty.
type Set[V any] struct {
	entries []entry[V] // by id
}

// An entry is the writes of one server. values[i] has the dot (id, count-i);
// those with lower dots have been replaced.
type entry[V any] struct {
	id     string
	count  uint64
	values []V
}

// A Context is what a client has read: a counter for each server. It is an
// immutable value. With the zero Context, a put replaces nothing.
type Context struct {
	history Set[struct{}] // with no values
}

// All yields each server and its counter, in order of the ids' bytes.
func (c Context) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for _, e := range c.history.entries {
			if !yield(e.id, e.count) {
				return
			}
		}
	}
}

// historyOf returns s with its values replaced by nothing.
func historyOf[To, From any](s Set[From]) Set[To] {
	entries := make([]entry[To], len(s.entries))
	for i, e := range s.entries {
		entries[i] = entry[To]{id: e.id, count: e.count}
	}
	return Set[To]{entries}
}

// Context returns what to hand a client along with [Set.Values], for its next put.
func (s Set[V]) Context() Context { return Context{historyOf[struct{}](s)} }

// Values returns the siblings: by server, and the newest of each first.
func (s Set[V]) Values() []V {
	var values []V
	for _, e := range s.entries {
		values = append(values, e.values...)
	}
	return values
}

func (s Set[V]) find(id string) (int, bool) {
	return slices.BinarySearchFunc(s.entries, id, func(e entry[V], id string) int { return strings.Compare(e.id, id) })
}

func (s Set[V]) count(id string) uint64 {
	if i, ok := s.find(id); ok {
		return s.entries[i].count
	}
	return 0
}

// Put returns s after a client's write through the given server, which holds s.
// The value replaces those that the client read, and is a sibling of any others.
// With an error it returns s.
func (s Set[V]) Put(read Context, server string, value V) (Set[V], error) {
	own := s.count(server)
	if err := checkID(server); err != nil {
		return s, err
	} else if claimed := read.history.count(server); claimed > own {
		return s, fmt.Errorf("%w: %s is at %d, not %d", ErrForked, server, own, claimed)
	} else if own == math.MaxUint64 {
		return s, ErrExhausted
	}
	next := s.Join(historyOf[V](read.history)) // its slice of entries is its own
	i, ok := next.find(server)
	if !ok {
		next.entries = slices.Insert(next.entries, i, entry[V]{id: server})
	}
	if len(next.entries) > MaxServers {
		return s, errTooLarge
	}
	next.entries[i] = entry[V]{server, own + 1, append([]V{value}, next.entries[i].values...)}
	return next, nil
}

func checkID(id string) error {
	if id == "" || len(id) > MaxIDBytes || !utf8.ValidString(id) {
		return fmt.Errorf("dvv: id %.40q is not UTF-8 text of 1 to %d bytes", id, MaxIDBytes)
	}
	return nil
}

// Join returns what two replicas of a key hold together: each value that the
// other has not replaced. It is commutative, associative and idempotent.
func (s Set[V]) Join(other Set[V]) Set[V] {
	a, b := s.entries, other.entries
	joined := make([]entry[V], 0, max(len(a), len(b))+1)
	for len(a) > 0 && len(b) > 0 {
		if a[0].id > b[0].id || a[0].id == b[0].id && a[0].count < b[0].count {
			a, b = b, a
		}
		e := a[0]
		if a = a[1:]; e.id == b[0].id {
			// Only the dots above those that the older entry has replaced are left.
			if left := e.count - (b[0].count - uint64(len(b[0].values))); left < uint64(len(e.values)) {
				e.values = slices.Clone(e.values[:left]) // so that the rest can be freed
			}
			b = b[1:]
		}
		joined = append(joined, e)
	}
	return Set[V]{append(append(joined, a...), b...)}
}

// Reconcile returns s with its siblings replaced by what merge makes of them,
// as a new write through the given server. With fewer than two, it returns s.
func (s Set[V]) Reconcile(server string, merge func(siblings []V) V) (Set[V], error) {
	siblings := s.Values()
	if len(siblings) < 2 {
		return s, nil
	}
	return s.Put(s.Context(), server, merge(siblings))
}
