package causal

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causeway/causeway/internal/logfile"
)

// Read returns the executions in the input. Unless withText is set, it keeps
// nothing of an event but its clock and its place.
func Read(in Input, withText bool) ([]*Execution, error) {
	b := builder{Input: in, withText: withText}
	for i := range in.Files {
		if err := b.read(uint32(i)); err != nil {
			return nil, err
		}
	}
	if err := b.tally.result(in, &b.runs); err != nil {
		return nil, err
	}
	b.flushUnmatched(b.executions[0])
	for _, x := range b.executions {
		for _, h := range x.hosts {
			x.arrange(h)
		}
	}
	return b.executions, nil
}

type builder struct {
	Input
	withText   bool
	runs       runs
	tally      tally
	executions []*Execution

	clock  logfile.Clock
	walls  logfile.WallReader
	vector []entry

	unmatched []stretch // not yet given to an execution
}

// A stretch is lines in a row that matched nothing.
type stretch struct {
	place
	last, lines int
	first       string
}

// maxLinesBelow bounds the loose lines, such as a stack trace, that count as the text of an event.
const maxLinesBelow = 200

func (b *builder) read(file uint32) (err error) {
	s, err := b.runs.open(b.Files[file], b.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	var x *Execution
	var latest place
	var below []string // the lines that follow the latest event
	for p, err := range readAhead(s) {
		if len(below) > 0 && (err != nil || p.Kind == logfile.Event) {
			if text, ok := x.texts[latest]; ok {
				text.Lines = strings.TrimRight(text.Lines+"\n"+strings.Join(below, "\n"), " \n")
				x.texts[latest] = text
			}
			below = below[:0]
		}
		if err != nil {
			if x != nil {
				b.flushUnmatched(x)
			}
			return b.tally.ended(s, b.Files[file], err)
		} else if int64(p.Line) > math.MaxUint32 {
			return fmt.Errorf("%s has more than 2^32 lines; split it", b.Files[file].Path)
		}
		at := place{file, uint32(p.Line)}
		if p.Kind == logfile.Unmatched {
			if !p.Blank() {
				b.noteUnmatched(at, p.Text)
			}
			if b.withText && x != nil && len(below) < maxLinesBelow {
				below = append(below, p.Text)
			}
			continue
		}
		for len(b.executions) <= p.execution {
			b.executions = append(b.executions, &Execution{
				Label: p.label, files: b.Files, byName: map[string]*host{}, receipts: map[place][]logfile.Entry{}, texts: map[place]Text{},
			})
		}
		x, latest = b.executions[p.execution], at
		b.flushUnmatched(x)
		b.tally.events++
		if err := b.add(x, &p.Record, at); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) noteUnmatched(at place, text string) {
	if n := len(b.unmatched); n > 0 && b.unmatched[n-1].file == at.file {
		b.unmatched[n-1].last = int(at.line)
		b.unmatched[n-1].lines++
	} else {
		b.unmatched = append(b.unmatched, stretch{at, int(at.line), 1, fmt.Sprintf("%.80q", text)})
	}
}

func (b *builder) flushUnmatched(x *Execution) {
	for _, s := range b.unmatched {
		if s.lines == 1 {
			x.notice("unmatched", s.place, "", "this line matched nothing: %s", s.first)
		} else {
			x.notice("unmatched", s.place, "", "%d lines, up to line %d, matched nothing; the first is %s", s.lines, s.last, s.first)
		}
	}
	b.unmatched = b.unmatched[:0]
}

func (x *Execution) host(name string) (*host, error) {
	h := x.byName[name]
	if h == nil {
		if len(x.hosts) == maxHosts {
			return nil, fmt.Errorf("an execution has more than %d hosts", maxHosts)
		}
		h = &host{name: strings.Clone(name), index: len(x.hosts)}
		x.hosts, x.byName[h.name] = append(x.hosts, h), h
	}
	return h, nil
}

func (b *builder) add(x *Execution, r *logfile.Record, at place) error {
	if err := b.clock.Parse(r.Clock); err != nil {
		x.fault("clock", at, strings.Clone(r.Host), "%v", err)
		return nil
	}
	if x.events == 0 {
		x.Lamport = b.clock.Lamport
	} else if x.Lamport != b.clock.Lamport {
		return errMixed(b.Files[at.file], r.Line)
	}
	h, err := x.host(r.Host)
	if err != nil {
		return err
	}
	x.events++
	if b.withText {
		x.texts[at] = Text{r.Describe(), r.Text}
	}
	e, own := event{count: b.clock.Time, wall: b.walls.Read(r.Time), place: at}, true
	if x.Lamport {
		if causes := logfile.Causes(r.Cause); causes != nil {
			for i := range causes {
				causes[i].Host = strings.Clone(causes[i].Host)
			}
			x.receipts[at] = causes
		}
	} else if own, err = b.addVector(x, h, &e); err != nil {
		return err
	}
	if n := len(h.events); n == cap(h.events) { // append grows a long slice by so little that copying would dominate
		h.events = append(make([]event, 0, 2*n), h.events...)
	}
	if own {
		h.events = append(h.events, e)
	} else {
		h.extra = append(h.extra, e)
		x.fault("clock", at, h.name, "its clock has no entry for its own host")
	}
	return nil
}

// addVector stores the clock of e, and reports whether it has its host's counter.
func (b *builder) addVector(x *Execution, h *host, e *event) (own bool, err error) {
	b.vector, e.count = b.vector[:0], 0
	for _, written := range b.clock.Entries {
		if written.Host == h.name {
			own, e.count = true, written.Count
		} else if written.Count > 0 {
			other, err := x.host(written.Host)
			if err != nil {
				return false, err
			}
			b.vector = append(b.vector, entry(other.index)<<countBits|entry(written.Count))
		}
	}
	slices.Sort(b.vector)
	if n := len(b.vector); len(slices.CompactFunc(b.vector, func(a, b entry) bool { return a.host() == b.host() })) < n {
		x.fault("clock", e.place, h.name, "its clock names one host twice")
		b.vector = slices.DeleteFunc(b.vector, func(e entry) bool { return e == 0 })
	}
	if n := len(h.events); n > 0 && slices.Equal(x.vector(&h.events[n-1]), b.vector) {
		e.vector = h.events[n-1].vector // as between two messages
		return own, nil
	}
	last := len(x.vectors) - 1
	if last < 0 || len(x.vectors[last])+len(b.vector) > cap(x.vectors[last]) {
		// They start small, since a file may have thousands of short executions.
		x.vectors, last = append(x.vectors, make([]entry, 0, max(len(b.vector), min(math.MaxUint16, 256<<min(last+1, 8))))), last+1
	}
	e.vector = span{uint32(last), uint16(len(x.vectors[last])), uint16(len(b.vector))}
	x.vectors[last] = append(x.vectors[last], b.vector...)
	return own, nil
}
