package vclock

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// Compare says how v stands to other.
func (v Vector) Compare(other Vector) Order {
	if v.ids == other.ids {
		return compareCounts(v.counts, other.counts)
	}
	order := Equal
	for order != Concurrent && len(v.counts) > 0 && len(other.counts) > 0 {
		size, n := sharedIDs(v.ids, other.ids)
		order |= compareCounts(v.counts[:n], other.counts[:n])
		v, other = v.skip(size, n), other.skip(size, n)
		switch {
		case len(v.counts) == 0 || len(other.counts) == 0:
		case v.ids < other.ids:
			order, v = order|After, v.skip(v.firstSize(), 1)
		default:
			order, other = order|Before, other.skip(other.firstSize(), 1)
		}
	}
	return order | orderOf(uint64(len(other.counts)), uint64(len(v.counts)))
}

// Merge returns the vector with the larger of the two counters for each id. If
// they have the same ids and one covers the other, it allocates nothing.
func (v Vector) Merge(other Vector) Vector {
	if v.ids != other.ids {
		return v.union(other)
	}
	switch compareCounts(v.counts, other.counts) {
	case Before:
		return other
	case Concurrent:
		v.counts = slices.Clone(v.counts)
		raiseCounts(v.counts, other.counts)
	}
	return v
}

// union merges vectors whose ids differ. It copies the runs that they share whole.
func (v Vector) union(other Vector) Vector {
	if len(v.counts) == 0 {
		return other
	} else if len(other.counts) == 0 {
		return v
	}
	// Vectors that meet mostly have few ids that the other lacks.
	room := func(a, b int) int { return min(a+b, max(a, b)*9/8+min(a, b)/min(len(v.counts), len(other.counts))) }
	var ids strings.Builder
	ids.Grow(room(len(v.ids), len(other.ids)))
	counts := make([]uint64, 0, room(len(v.counts), len(other.counts)))
	for len(v.counts) > 0 && len(other.counts) > 0 {
		size, n := sharedIDs(v.ids, other.ids)
		if n > 0 {
			ids.WriteString(v.ids[:size])
			for i, count := range v.counts[:n] {
				counts = append(counts, max(count, other.counts[i]))
			}
			v, other = v.skip(size, n), other.skip(size, n)
			if len(v.counts) == 0 || len(other.counts) == 0 {
				break
			}
		}
		if other.ids < v.ids {
			v, other = other, v
		}
		size = v.firstSize()
		ids.WriteString(v.ids[:size])
		counts, v = append(counts, v.counts[0]), v.skip(size, 1)
	}
	if len(v.counts) == 0 {
		v = other
	}
	ids.WriteString(v.ids)
	return Vector{ids.String(), append(counts, v.counts...)}
}

// skip returns v without its first n entries, whose ids take size bytes.
func (v Vector) skip(size, n int) Vector { return Vector{v.ids[size:], v.counts[n:]} }

func (v Vector) firstSize() int { return strings.IndexByte(v.ids, end) + 1 }

// sharedIDs returns the bytes and the number of the ids with which both lists
// begin. It takes eight bytes at a time.
func sharedIDs(a, b string) (size, n int) {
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
			return size, n
		}
	}
	for ; i < limit && a[i] == b[i]; i++ {
		if a[i] == end {
			size, n = i+1, n+1
		}
	}
	return size, n
}

// orderOf turns "some counter is lower" and "some is higher" into an Order.
func orderOf(lower, higher uint64) (order Order) {
	if lower != 0 {
		order = Before
	}
	if higher != 0 {
		order |= After
	}
	return order
}

// compareCounts compares the counters of the same ids. Once one differs, only
// a difference the other way can change the answer.
func compareCounts(a, b []uint64) Order {
	b = b[:len(a)]
	for i, count := range a {
		switch {
		case count < b[i]:
			return Before | orderOf(0, anyAbove(a[i:], b[i:]))
		case count > b[i]:
			return After | orderOf(anyAbove(b[i:], a[i:]), 0)
		}
	}
	return Equal
}

// anyAbove returns 1 if some counter of a is above that of b, and otherwise 0.
func anyAbove(a, b []uint64) uint64 {
	for len(a) >= 4 && len(b) >= 4 {
		if a[0] > b[0] || a[1] > b[1] || a[2] > b[2] || a[3] > b[3] {
			return 1
		}
		a, b = a[4:], b[4:]
	}
	for i, count := range a {
		if count > b[i] {
			return 1
		}
	}
	return 0
}

// raiseCounts sets each counter of a to at least that of b, and says how a stood to b.
func raiseCounts(a, b []uint64) Order {
	var lower, higher uint64
	b = b[:len(a)]
	for i, count := range a {
		larger := max(count, b[i])
		a[i], lower, higher = larger, lower|(larger^count), higher|(larger^b[i])
	}
	return orderOf(lower, higher)
}

// A Builder is a vector that changes in place, for merging many with no
// allocation. The zero Builder is empty. It is not safe for concurrent use, and
// must not be copied.
type Builder struct {
	own Vector // nothing else refers to its counts
}

// Merge raises b to cover v, and says how b stood to v before that.
func (b *Builder) Merge(v Vector) Order {
	if b.own.ids == v.ids {
		return raiseCounts(b.own.counts, v.counts)
	}
	order := b.own.Compare(v)
	if len(b.own.counts) == 0 {
		b.Reset(v)
	} else if order != After {
		b.own = b.own.union(v)
	}
	return order
}

// Reset makes b equal to v, in the memory that it has.
func (b *Builder) Reset(v Vector) { b.own = Vector{v.ids, append(b.own.counts[:0], v.counts...)} }

// Vector returns a copy of b as it is now.
func (b *Builder) Vector() Vector { return Vector{b.own.ids, slices.Clone(b.own.counts)} }
