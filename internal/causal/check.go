package causal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxComparisons bounds events² × hosts, the work of comparing pairs one by one.
// That is the only way to count them when the clocks are at fault.
const maxComparisons = 1e9

// A Report is what [Execution.Check] found.
type Report struct {
	Label  string `json:"label"`
	Clock  string `json:"clock"` // "vector" or "lamport"
	Hosts  int    `json:"hosts"`
	Events int    `json:"events"`

	// The pairs are unknown for Lamport stamps, and for a long log with faults.
	OrderedPairs    *uint64 `json:"ordered_pairs"`
	ConcurrentPairs *uint64 `json:"concurrent_pairs"`

	MessageEdges int `json:"message_edges"`
	Receives     int `json:"receives"` // events that received a message, even if its sender is unknown

	Faults  []Finding `json:"faults"`
	Notices []Finding `json:"notices"`
}

// Check finds every fault, and counts the pairs. Call it, or [Execution.Faults], once.
func (x *Execution) Check() Report { return x.check(true) }

// Faults is [Execution.Check] without the count of pairs, which is slow if there are any.
func (x *Execution) Faults() []Finding { return x.check(false).Faults }

func (x *Execution) check(pairs bool) Report {
	report := Report{Label: x.Label, Clock: "vector", Events: x.events}
	c := checker{Execution: x, latest: make([]uint64, len(x.hosts)), mentioned: make([]place, len(x.hosts)), skews: map[[2]int]*skew{}}
	x.walk(func(r ref, causes []ref) {
		report.MessageEdges += len(causes)
		report.Receives += min(len(causes), 1)
		c.visit(r, causes)
	}, c.cycle)
	c.noteSkews()
	for _, h := range x.hosts {
		report.Hosts += min(len(h.events)+len(h.extra), 1)
		if x.Lamport {
			c.checkReceipts(h)
		} else {
			c.noteHoles(h)
		}
	}

	if x.Lamport {
		report.Clock, report.Receives = "lamport", len(x.receipts)
	} else if len(x.faults) == 0 || pairs && float64(x.events)*float64(x.events)*float64(len(x.hosts)) <= maxComparisons {
		if len(x.faults) > 0 {
			c.ordered = x.comparePairs()
		}
		n := uint64(x.events)
		report.OrderedPairs, report.ConcurrentPairs = &c.ordered, new(n*(max(n, 1)-1)/2-c.ordered)
	}
	byPlace := func(findings []Finding) []Finding {
		slices.SortStableFunc(findings, func(a, b Finding) int { return a.place.compare(b.place) })
		return append([]Finding{}, findings...)
	}
	report.Faults, report.Notices = byPlace(x.faults), byPlace(x.notices)
	return report
}

type checker struct {
	*Execution
	ordered   uint64   // pairs
	latest    []uint64 // for each host, the highest counter that another knows
	mentioned []place  // and where
	skews     map[[2]int]*skew
}

func (c *checker) visit(r ref, causes []ref) {
	e, h := c.at(r), c.hosts[r.host]
	// In a sound log, the events before this one are exactly those that its clock covers.
	c.ordered += uint64(r.index)
	for _, known := range c.vector(e) {
		c.ordered += uint64(c.hosts[known.host()].rank(known.count()))
		if known.count() > c.latest[known.host()] {
			c.latest[known.host()], c.mentioned[known.host()] = known.count(), e.place
		}
	}
	if r.index > 0 {
		before := ref{r.host, r.index - 1}
		c.compareWalls(before, r)
		for _, had := range c.lacks(r, before) {
			c.fault("falls", e.place, h.name, "its entry for %s falls from %d to %d since %s",
				c.hosts[had.host()].name, had.count(), c.knows(e, had.host()), c.cite(before))
		}
	}
	for _, cause := range causes {
		c.compareWalls(cause, r)
		for _, had := range c.lacks(r, cause) {
			c.fault("omits", e.place, h.name, "its cause %s knew %s:%d, and its own clock has only %d",
				c.cite(cause), c.hosts[had.host()].name, had.count(), c.knows(e, had.host()))
		}
	}
}

// lacks returns the entries of earlier's vector that r's does not cover, apart
// from that for r's own host, which would be a cycle.
func (c *checker) lacks(r, earlier ref) (lacking []entry) {
	if c.at(r).vector == c.at(earlier).vector {
		return nil
	}
	has := c.vector(c.at(r))
	for _, had := range c.vector(c.at(earlier)) {
		if len(has) > 0 && has[0].host() < had.host() {
			if has = has[1:]; len(has) > 0 && has[0].host() < had.host() {
				i, _ := slices.BinarySearch(has, entry(had.host())<<countBits)
				has = has[i:]
			}
		}
		if had.host() != r.host && (len(has) == 0 || has[0].host() != had.host() || has[0] < had) {
			lacking = append(lacking, had)
		}
	}
	return lacking
}

func (c *checker) cycle(ring []ref) {
	var names []string
	for _, r := range ring[1:] {
		names = append(names, c.cite(r))
	}
	r, cause := ring[0], ring[1]
	if back := c.knows(c.at(cause), r.host); back >= c.at(r).count && !c.Lamport {
		c.fault("cycle", c.at(r).place, c.hosts[r.host].name, "it is not above its send %s, which already knows %s:%d, so each comes after the other",
			c.cite(cause), c.hosts[r.host].name, back)
		return
	}
	c.fault("cycle", c.at(r).place, c.hosts[r.host].name, "it comes after itself, by way of %s", strings.Join(names, ", "))
}

func (c *checker) checkReceipts(h *host) {
	for _, events := range [][]event{h.events, h.extra} {
		for _, e := range events {
			for _, sent := range c.receipts[e.place] {
				if e.count <= sent.Count {
					c.fault("receive", e.place, h.name, "its time %d is not above %d, that of the message that it receives", e.count, sent.Count)
				}
			}
		}
	}
}

func (c *checker) noteHoles(h *host) {
	missing := func(from, to uint64) string {
		if from == to {
			return fmt.Sprintf("its event %d is", from)
		}
		return fmt.Sprintf("its events %d to %d are", from, to)
	}
	var last uint64
	for _, e := range h.events {
		if e.count > last+1 {
			c.notice("hole", e.place, h.name, "%s missing before this one", missing(last+1, e.count-1))
		}
		last = e.count
	}
	if c.latest[h.index] > last {
		c.notice("hole", c.mentioned[h.index], h.name, "%s missing, though this line knows of them", missing(last+1, c.latest[h.index]))
	}
}

// A skew is the effects on one host that are dated before their causes on another.
type skew struct {
	times         int
	worst         time.Duration
	cause, effect ref
}

func (c *checker) compareWalls(cause, effect ref) {
	from, to := c.at(cause).wall, c.at(effect).wall
	if from == 0 || to == 0 || from <= to || cause.host == effect.host && from-to < int64(100*time.Millisecond) { // threads race between reading the two clocks
		return
	}
	s := c.skews[[2]int{cause.host, effect.host}]
	if s == nil {
		s = &skew{}
		c.skews[[2]int{cause.host, effect.host}] = s
	}
	if s.times++; time.Duration(from-to) > s.worst {
		s.worst, s.cause, s.effect = time.Duration(from-to), cause, effect
	}
}

func (c *checker) noteSkews() {
	for _, s := range slices.SortedFunc(maps.Values(c.skews), func(a, b *skew) int { return cmp.Compare(a.cause.host, b.cause.host) }) {
		others := ""
		if s.times > 1 {
			others = fmt.Sprintf("; that is the worst of %d such from %s", s.times, c.hosts[s.cause.host].name)
		}
		c.notice("wall", c.at(s.effect).place, c.hosts[s.effect.host].name, "its wall time is %s before that of its cause %s%s", rounded(s.worst), c.cite(s.cause), others)
	}
}

func rounded(d time.Duration) time.Duration {
	if d > 100*time.Millisecond {
		return d.Round(time.Millisecond)
	}
	return d
}

// comparePairs counts the pairs in which one vector is below the other.
func (x *Execution) comparePairs() (ordered uint64) {
	var vectors [][]entry
	for _, h := range x.hosts {
		for _, e := range slices.Concat(h.events, h.extra) {
			whole := slices.Clone(x.vector(&e))
			if e.count > 0 {
				whole = append(whole, entry(h.index)<<countBits|entry(e.count))
			}
			slices.Sort(whole)
			vectors = append(vectors, whole)
		}
	}
	for i, a := range vectors {
		for _, b := range vectors[:i] {
			if covers(a, b) != covers(b, a) {
				ordered++
			}
		}
	}
	return ordered
}

func covers(a, b []entry) bool {
	for _, want := range b {
		for len(a) > 0 && a[0].host() < want.host() {
			a = a[1:]
		}
		if len(a) == 0 || a[0].host() != want.host() || a[0] < want {
			return false
		}
	}
	return true
}
