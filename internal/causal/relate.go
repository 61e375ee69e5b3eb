package causal

import (
	"fmt"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/causeway/causeway/internal/logfile"
)

// An Event is one event, as people are shown it.
type Event struct {
	Host    string `json:"host"`
	Count   uint64 `json:"counter"` // or its Lamport time
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (e Event) String() string { return fmt.Sprint(e.Host, ":", e.Count) }

func (x *Execution) event(h *host, e *event) Event {
	return Event{h.name, e.count, x.files[e.file].Path, int(e.line), x.texts[e.place].Message}
}

func (x *Execution) eventAt(r ref) Event { return x.event(x.hosts[r.host], x.at(r)) }

// A Relation is how one event stands to another.
type Relation struct {
	// Order is "before", "after", "concurrent" or "same". With Lamport stamps it
	// may be only "not after", "not before" or, if they are at fault, "unknown".
	Order string `json:"relation"`
	From  Event  `json:"from"`
	To    Event  `json:"to"`

	// Chain is the messages that lead from the earlier to the later. Between two
	// of them, events follow each other on one host.
	Chain []Message `json:"chain"`
	Why   string    `json:"why"`
}

// A Message is a link between two hosts.
type Message struct {
	Send    Event `json:"send"`
	Receive Event `json:"receive"`
}

// Relate says how two events relate. Each is named as HOST:COUNTER, as FILE:LINE,
// or by text that only it has. The execution must have been read with its text,
// and checked.
func (x *Execution) Relate(from, to string) (Relation, error) {
	a, err := x.find(from)
	if err != nil {
		return Relation{}, err
	}
	b, err := x.find(to)
	if err != nil {
		return Relation{}, err
	}
	r := Relation{From: x.eventAt(a), To: x.eventAt(b), Chain: []Message{}}
	forward, leads := x.chain(a, b)
	backward, trails := x.chain(b, a)
	switch ea, eb := x.at(a), x.at(b); {
	case a == b:
		r.Order, r.Why = "same", "they are one event"
	case leads && trails, x.hosts[a.host].reset || x.hosts[b.host].reset, x.Lamport && !leads && !trails && len(x.faults) > 0:
		r.Order, r.Why = "unknown", "the clocks in this log are at fault, and prove nothing here"
	case leads || trails:
		r.Order, r.Chain, r.Why = "before", append(r.Chain, forward...), "these messages lead from one to the other"
		if trails {
			r.Order, r.Chain = "after", append(r.Chain[:0], backward...)
		}
		if a.host == b.host {
			r.Why = "they are on one host"
		}
	case !x.Lamport:
		r.Order, r.Why = "concurrent", x.horizon(b, a.host)+", and "+x.horizon(a, b.host)
	case ea.count == eb.count:
		r.Order, r.Why = "concurrent", "their Lamport times are equal"
	default:
		r.Order, r.Why = "not after", "it came before or was concurrent; Lamport times cannot tell which, and no logged messages link the two"
		if ea.count > eb.count {
			r.Order, r.Why = "not before", strings.Replace(r.Why, "before", "after", 1)
		}
	}
	return r, nil
}

// horizon puts into words how much an event knows of a host.
func (x *Execution) horizon(r ref, host int) string {
	if count := x.knows(x.at(r), host); count > 0 {
		return fmt.Sprintf("%s knows %s only up to %d", x.name(r), x.hosts[host].name, count)
	}
	return fmt.Sprintf("%s knows nothing of %s", x.name(r), x.hosts[host].name)
}

// chain returns messages that lead from a to b, and whether a came before b.
func (x *Execution) chain(a, b ref) (chain []Message, ok bool) {
	if a.host == b.host || !x.Lamport && !x.follows(b, a) {
		return nil, a.host == b.host && a.index < b.index
	}
	if x.Lamport {
		return x.search(a, b)
	}
	l := linker{Execution: x}
	// Each turn goes back to where the host first heard of a. A sound log passes no host twice.
	for range x.hosts {
		first := ref{b.host, sort.Search(b.index, func(i int) bool { return x.follows(ref{b.host, i}, a) })}
		causes := l.causes(first)
		b = a
		if i := slices.IndexFunc(causes, func(c ref) bool { return x.follows(c, a) }); i >= 0 {
			b = causes[i]
		}
		if chain = append(chain, Message{x.eventAt(b), x.eventAt(first)}); b.host == a.host {
			break
		}
	}
	slices.Reverse(chain)
	return chain, true
}

// search goes back from b through the causes that Lamport events name.
func (x *Execution) search(a, b ref) ([]Message, bool) {
	type link struct {
		send, receive ref
		later         *link
	}
	l := linker{Execution: x}
	done := make([]int, len(x.hosts)) // how many of each host's events have been looked at
	for queue := []*link{{send: b}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.send.host == a.host && at.send.index >= a.index {
			var chain []Message
			for ; at.later != nil; at = at.later {
				chain = append(chain, Message{x.eventAt(at.send), x.eventAt(at.receive)})
			}
			return chain, true
		}
		for ; done[at.send.host] <= at.send.index; done[at.send.host]++ {
			r := ref{at.send.host, done[at.send.host]}
			for _, cause := range l.causes(r) {
				queue = append(queue, &link{cause, r, at})
			}
		}
	}
	return nil, false
}

func (x *Execution) find(name string) (ref, error) {
	colon := strings.LastIndexByte(name, ':')
	prefix := name[:max(colon, 0)]
	n, err := strconv.ParseUint(name[colon+1:], 10, 64)
	numbered := colon > 0 && err == nil
	matches := func(_ *host, e *event) bool {
		text := x.texts[e.place]
		return strings.Contains(text.Lines, name) || strings.Contains(text.Message, name)
	}
	isFile := func(f logfile.File) bool {
		return filepath.Clean(f.Path) == filepath.Clean(prefix) || filepath.Base(f.Path) == prefix
	}
	if named := x.byName[prefix]; numbered && named != nil {
		matches = func(h *host, e *event) bool { return h == named && e.count == n }
	} else if numbered && slices.ContainsFunc(x.files, isFile) {
		matches = func(_ *host, e *event) bool {
			return n >= uint64(e.line) && n <= uint64(int(e.line)+strings.Count(x.texts[e.place].Lines, "\n")) && isFile(x.files[e.file])
		}
	}

	var found []ref
	for _, h := range x.hosts {
		for i := range h.events {
			if matches(h, &h.events[i]) {
				found = append(found, ref{h.index, i})
			}
		}
		for i := range h.extra {
			if matches(h, &h.extra[i]) {
				return ref{}, fmt.Errorf("%q matches the event at %s, whose counter is missing or used twice, so its clock proves nothing", name, x.where(h.extra[i].place))
			}
		}
	}
	switch len(found) {
	case 0:
		return ref{}, fmt.Errorf("no event matches %q; name one as HOST:COUNTER, as FILE:LINE, or by text that only it has", name)
	case 1:
		return found[0], nil
	}
	var some []string
	for _, r := range found[:min(len(found), 5)] {
		some = append(some, x.name(r))
	}
	return ref{}, fmt.Errorf("%d events match %q, such as %s; name one of them", len(found), name, strings.Join(some, ", "))
}
