package causal

import (
	"cmp"
	"slices"
	"time"
)

// arrange puts a host's events in order of their counters, and sets aside those
// that use a counter again.
func (x *Execution) arrange(h *host) {
	rising := true
	for i := 1; i < len(h.events) && rising; i++ {
		rising = h.events[i-1].count < h.events[i].count
	}
	if !rising {
		x.findRepeats(h)
		slices.SortStableFunc(h.events, func(a, b event) int { return cmp.Compare(a.count, b.count) })
		kept := h.events[:1]
		for _, e := range h.events[1:] {
			if e.count == kept[len(kept)-1].count {
				h.extra = append(h.extra, e)
			} else {
				kept = append(kept, e)
			}
		}
		h.events = kept
	}
	n := len(h.events)
	h.dense = n == 0 || h.events[0].count == 1 && h.events[n-1].count == uint64(n)
}

// findRepeats goes through a host's events as they are written. A step down is
// only lines out of order, unless something shows that the counter started again.
// All that follows from one reset is one fault.
func (x *Execution) findRepeats(h *host) {
	steps := 0
	for i := 1; i < len(h.events); i++ {
		if h.events[i].count < h.events[i-1].count {
			steps++
		}
	}
	seen, lowest := make(map[uint64]place, len(h.events)), h.events[0].count
	noted := false
	var life map[uint64]bool // the counters since a reset
	for i, e := range h.events {
		before := h.events[max(0, i-1)]
		first, repeated := seen[e.count]
		down := e.count < before.count
		// A new life may use no counter of the old one: a Lamport clock skips, and a
		// log's start may be gone. Then the wall clock tells, if there is one.
		restarted := down && e.wall != 0 && before.wall != 0 && e.wall-before.wall > int64(time.Second) ||
			x.Lamport && e.count < lowest && e.wall|before.wall == 0 && e.file == before.file && steps <= 1+len(h.events)/100 && i > 2
		switch {
		case restarted || down && repeated && (e.count <= lowest || i+1 < len(h.events) && h.events[i+1].count <= before.count):
			x.fault("reset", e.place, h.name, "its counter goes back from %d to %d", before.count, e.count)
			life, h.reset = map[uint64]bool{}, true
		case repeated && (life == nil || life[e.count]):
			x.fault("repeat", e.place, h.name, "its counter %d is also that of %s", e.count, x.where(first))
		case down && !noted && life == nil && e.file == before.file:
			x.notice("order", e.place, h.name, "its counter steps down from %d to %d; this and any like it are taken as lines out of order", before.count, e.count)
			noted = true
		}
		if lowest = min(lowest, e.count); !repeated {
			seen[e.count] = e.place
		}
		if life != nil {
			life[e.count] = true
		}
	}
}
