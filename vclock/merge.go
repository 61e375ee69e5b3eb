package vclock

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// Compare says how v stands to other.
func (v Vector) Compare(other Vector) Order {
	if v.linesUp(other) {
		return v.open().lane.compare(v.words, other.words)
	}
	return v.compareApart(other)
}

// compareApart compares vectors of different shapes.
func (v Vector) compareApart(other Vector) Order {
	a, b := v.open(), other.open()
	order, i, j := Equal, 0, 0
	for a.ids != "" && b.ids != "" && order != Concurrent {
		size, n, first := align(a.ids, b.ids)
		for ; n > 0; n, i, j = n-1, i+1, j+1 {
			x, y := a.lane.get(v.words, i), b.lane.get(other.words, j)
			order |= orderOf(x < y, x > y)
		}
		switch a.ids, b.ids = a.ids[size:], b.ids[size:]; {
		case first < 0:
			order, a.ids, i = order|After, a.ids[firstSize(a.ids):], i+1
		case first > 0:
			order, b.ids, j = order|Before, b.ids[firstSize(b.ids):], j+1
		}
	}
	return order | orderOf(b.ids != "", a.ids != "")
}

// Merge returns the vector with the larger of the two counters for each id. If
// they have the same ids and one covers the other, it seldom allocates.
func (v Vector) Merge(other Vector) Vector {
	if !v.linesUp(other) {
		return v.union(other)
	}
	l := v.open().lane
	switch l.compare(v.words, other.words) {
	case Before:
		return other
	case Concurrent:
		merged := make([]uint64, len(v.words))
		l.merge(merged, v.words, other.words)
		v.words = merged
	}
	return v
}

// union merges vectors of different shapes. It copies the runs of ids that they
// share whole.
func (v Vector) union(other Vector) Vector {
	if len(v.words) == 0 {
		return other
	} else if len(other.words) == 0 {
		return v
	}
	a, b := v.open(), other.open()
	l := max(a.lane, b.lane)
	words := make([]uint64, l.words(int(a.n+b.n)))
	ids := slices.Grow(make([]byte, 0, 512), max(len(a.ids), len(b.ids))*9/8) // on the stack, if they are few
	i, j, k := 0, 0, 0
	for a.ids != "" || b.ids != "" {
		size, n, first := align(a.ids, b.ids)
		for ; n > 0; n, i, j, k = n-1, i+1, j+1, k+1 {
			l.add(words, k, max(a.lane.get(v.words, i), b.lane.get(other.words, j)))
		}
		ids = append(ids, a.ids[:size]...)
		switch a.ids, b.ids = a.ids[size:], b.ids[size:]; {
		case first < 0 || b.ids == "" && a.ids != "":
			size = firstSize(a.ids)
			l.add(words, k, a.lane.get(v.words, i))
			ids, a.ids, i, k = append(ids, a.ids[:size]...), a.ids[size:], i+1, k+1
		case b.ids != "":
			size = firstSize(b.ids)
			l.add(words, k, b.lane.get(other.words, j))
			ids, b.ids, j, k = append(ids, b.ids[:size]...), b.ids[size:], j+1, k+1
		}
	}
	words = words[:l.words(k)]
	switch {
	case k == int(a.n) && l == a.lane:
		return Vector{v.shape, words}
	case k == int(b.n) && l == b.lane:
		return Vector{other.shape, words}
	}
	return Vector{intern(ids, k, l, nil), words}
}

func firstSize(ids string) int { return strings.IndexByte(ids, end) + 1 }

// align returns the bytes and the number of the ids with which both lists begin.
// first is negative if the next id of a sorts first, positive if that of b does,
// and 0 if either list has run out. It takes eight bytes at a time.
func align(a, b string) (size, n, first int) {
	const low7 = 0x7f7f7f7f7f7f7f7f
	i, limit := 0, min(len(a), len(b))
	for ; i+8 <= limit; i += 8 {
		word := binary.LittleEndian.Uint64([]byte(a[i : i+8]))
		differs := word ^ binary.LittleEndian.Uint64([]byte(b[i:i+8]))
		ends := ^(word&low7 + low7 | word | low7) // the top bit of each zero byte
		ends &= differs&-differs - 1              // of those before the first difference
		if ends != 0 {
			size, n = i+bits.Len64(ends)/8, n+bits.OnesCount64(ends)
		}
		if differs != 0 {
			i += bits.TrailingZeros64(differs) / 8
			return size, n, int(a[i]) - int(b[i])
		}
	}
	for ; i < limit; i++ {
		if a[i] != b[i] {
			return size, n, int(a[i]) - int(b[i])
		} else if a[i] == end {
			size, n = i+1, n+1
		}
	}
	return size, n, 0
}

// A Builder is a vector that changes in place, for merging many. While their
// ids are the same it allocates nothing. The zero Builder is empty. It is not safe for concurrent use, and
// must not be copied.
type Builder struct {
	own Vector // nothing else refers to its words
}

// Merge raises b to cover v, and says how b stood to v before that.
func (b *Builder) Merge(v Vector) Order {
	if b.own.linesUp(v) {
		return v.open().lane.merge(b.own.words, b.own.words, v.words)
	}
	order := b.own.compareApart(v)
	switch order {
	case Before:
		b.Reset(v)
	case Concurrent:
		b.own = b.own.union(v)
	}
	return order
}

// Reset makes b equal to v, in the memory that it has.
func (b *Builder) Reset(v Vector) {
	b.own.shape = v.shape
	b.own.words = append(b.own.words[:0], v.words...)
}

// Vector returns a copy of b as it is now.
func (b *Builder) Vector() Vector { return Vector{b.own.shape, slices.Clone(b.own.words)} }
