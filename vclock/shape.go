package vclock

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// A shape is what vectors share if their counters line up one for one, and so
// can be taken in a dense loop. It never changes.
type shape struct {
	ids  string // in order, each followed by end
	n    int32
	lane lane
}

// end sorts before every byte of an id, so that lists of ids compare as their
// first ids do.
const end = 0

// recent interns shapes, so that vectors with the same ids mostly share one
// copy of them, which a comparison of pointers can tell. Nothing depends on a
// hit. A newcomer takes its slot from any other, so it never holds more than
// 8 MiB. Package unique would hold nothing, but takes 2 µs for each new shape.
var (
	recent     [256]atomic.Pointer[shape]
	recentSeed = maphash.MakeSeed()
)

const maxRecentBytes = 32 << 10

// intern returns the shape of n ids. Unless it has met them lately, it asks
// valid, if that is not nil, and returns nil for ids that are not.
func intern(ids []byte, n int, l lane, valid func(ids string, n int) bool) *shape {
	slot := &recent[(maphash.Bytes(recentSeed, ids)+uint64(l))%uint64(len(recent))]
	if s := slot.Load(); s != nil && s.lane == l && int(s.n) == n && s.ids == string(ids) {
		return s
	}
	s := &shape{string(ids), int32(n), l}
	if valid != nil && !valid(s.ids, n) {
		return nil
	}
	if len(ids) <= maxRecentBytes {
		slot.Store(s)
	}
	return s
}

// linesUp reports whether two vectors have the same shape.
func (v Vector) linesUp(other Vector) bool {
	return v.shape == other.shape || v.shape != nil && other.shape != nil && *v.shape == *other.shape
}

// open returns the shape of v.
func (v Vector) open() shape {
	if v.shape == nil {
		return shape{}
	}
	return *v.shape
}

// find bisects the text of the ids.
func (s shape) find(id string) (index int, ok bool) {
	for low, high := 0, len(s.ids); low < high; {
		start := strings.LastIndexByte(s.ids[:(low+high)/2], end) + 1
		stop := start + strings.IndexByte(s.ids[start:], end)
		switch c := strings.Compare(s.ids[start:stop], id); {
		case c < 0:
			low = stop + 1
		case c > 0:
			high = start
		default:
			return strings.Count(s.ids[:start], string(rune(end))), true
		}
	}
	return 0, false
}
