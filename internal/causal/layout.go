package causal

import (
	"cmp"
	"slices"
	"strings"
)

// A Layout is an execution as rows of a diagram, causes above their effects.
type Layout struct {
	Label   string
	Lamport bool
	Hosts   []string // those with events, by name
	Rows    []Row
	Edges   [][2]int // the rows of a send and its receive
}

// A Row is one event.
type Row struct {
	Event
	Column int
	Lines  string // as written
	Fault  string // what is wrong with it, if anything
}

// Events returns how many events x has.
func (x *Execution) Events() int { return x.events }

// Layout puts the events in the order of [Merge]. The execution must have been
// read with its text, and checked.
func (x *Execution) Layout() Layout {
	type item struct {
		key   sortKey
		host  *host
		event *event
		index int // among the host's events, or -1
	}
	out := Layout{Label: x.Label, Lamport: x.Lamport}
	items := make([]item, 0, x.events)
	columns, rowOf := make([]int, len(x.hosts)), make([][]int, len(x.hosts))
	for _, h := range slices.SortedFunc(slices.Values(x.hosts), byName) {
		if len(h.events)+len(h.extra) == 0 {
			continue
		}
		columns[h.index], rowOf[h.index], out.Hosts = len(out.Hosts), make([]int, len(h.events)), append(out.Hosts, h.name)
		for i := range h.events {
			items = append(items, item{x.keyOf(h, &h.events[i]), h, &h.events[i], i})
		}
		for i := range h.extra {
			items = append(items, item{x.keyOf(h, &h.extra[i]), h, &h.extra[i], -1})
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Or(a.key.compare(b.key), a.event.compare(b.event.place)) })

	faults := map[place]string{}
	for _, f := range x.faults {
		faults[f.place] = strings.TrimPrefix(faults[f.place]+"; "+f.Message, "; ")
	}
	for row, it := range items {
		if it.index >= 0 {
			rowOf[it.host.index][it.index] = row
		}
		out.Rows = append(out.Rows, Row{x.event(it.host, it.event), columns[it.host.index], x.texts[it.event.place].Lines, faults[it.event.place]})
	}
	l := linker{Execution: x}
	for row, it := range items {
		if it.index >= 0 {
			for _, cause := range l.causes(ref{it.host.index, it.index}) {
				out.Edges = append(out.Edges, [2]int{rowOf[cause.host][cause.index], row})
			}
		}
	}
	return out
}

// byName puts h2 before h10.
func byName(a, b *host) int {
	stem := func(h *host) string { return strings.TrimRight(h.name, "0123456789") }
	return cmp.Or(strings.Compare(stem(a), stem(b)), cmp.Compare(len(a.name), len(b.name)), strings.Compare(a.name, b.name))
}

func (x *Execution) keyOf(h *host, e *event) sortKey {
	key := sortKey{height: e.count, name: h.name, counter: e.count}
	for _, known := range x.vector(e) {
		key.height += known.count()
	}
	key.late = arrivesLate(e.count, x.receipts[e.place])
	return key
}
