package causal

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/causeway/causeway/internal/logfile"
)

// A sortKey orders events with no effect before its cause. It depends on the
// event alone, so the order is the same however the lines are dealt into files.
type sortKey struct {
	execution int
	height    uint64 // the sum of its vector, or its Lamport time
	late      bool   // see arrivesLate
	name      string // of its host
	counter   uint64
	part      int // above 0 for more of the lines that follow an event
}

func (k sortKey) compare(other sortKey) int {
	switch {
	case k.execution != other.execution:
		return cmp.Compare(k.execution, other.execution)
	case k.height != other.height:
		return cmp.Compare(k.height, other.height)
	case k.late && !other.late:
		return 1
	case other.late && !k.late:
		return -1
	}
	return cmp.Or(strings.Compare(k.name, other.name), cmp.Compare(k.counter, other.counter), cmp.Compare(k.part, other.part))
}

// arrivesLate reports whether a faulty Lamport clock gave a receive the time of
// its message. It must then follow the other events of that time.
func arrivesLate(time uint64, causes []logfile.Entry) bool {
	return slices.ContainsFunc(causes, func(sent logfile.Entry) bool { return sent.Count == time })
}

// An item is an event on its way to the output, with the lines around it that
// matched nothing.
type item struct {
	sortKey
	clock, text string
}

func (a *item) compare(b *item) int {
	if c := a.sortKey.compare(b.sortKey); c != 0 {
		return c
	}
	return strings.Compare(a.text, b.text)
}

// ErrDisorder means that Merge wrote every line, but that the clocks allow no causal order.
var ErrDisorder = errors.New("the clocks are at fault, so the order cannot be trusted")

// A Form is how [Merge] writes.
type Form int

// The forms.
const (
	Lines  Form = iota // as they were
	JSON               // an object for each event, with its lines in "text"
	ShiViz             // the events alone, in that tool's format
)

// Merge writes every line of the input once, in one causal order, and returns
// how many matched nothing. Those stay with the event before them.
//
// Its memory is flat. A file that is already in that order, as one host's log
// usually is, is read twice; any other input is sorted through a temporary file.
func Merge(out io.Writer, in Input, form Form) (unmatched int, err error) {
	m := &merger{Input: in, form: form, lamport: map[int]bool{}}
	defer func() { err = errors.Join(err, m.sorter.close()) }()
	var streams []stream
	for _, file := range in.Files {
		r, n, err := m.prepare(file)
		if err != nil {
			return 0, err
		}
		if r != nil {
			defer func() { _ = r.Close() }() // it was only read
			streams = append(streams, r.limit(n))
		}
	}
	if err := m.tally.result(in, &m.runs); err != nil {
		return 0, err
	}
	unmatched = m.unmatched
	return unmatched, m.write(bufio.NewWriterSize(out, 64<<10), append(streams, m.sorter.streams()...))
}

type merger struct {
	Input
	form      Form
	runs      runs
	tally     tally
	lamport   map[int]bool // by execution
	header    string
	unmatched int
	sorter    sorter
}

// prepare returns a fresh reader of a file that is in order, and its number of
// items. It hands any other file to the sorter.
func (m *merger) prepare(file logfile.File) (*itemReader, int, error) {
	if info, err := os.Stat(file.Path); err == nil && info.Mode().IsRegular() && file.Path != "-" {
		n, last, before := 0, item{}, m.unmatched
		err := m.each(file, func(it *item) error {
			if n++; n > 1 && it.compare(&last) < 0 {
				return ErrDisorder
			}
			last = *it
			return nil
		})
		if err == nil {
			r, err := m.open(file)
			return r, n, err
		} else if !errors.Is(err, ErrDisorder) {
			return nil, 0, err
		}
		m.unmatched = before
	}
	return nil, 0, m.each(file, m.sorter.add)
}

func (m *merger) each(file logfile.File, take func(*item) error) (err error) {
	r, err := m.open(file)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	m.header = cmp.Or(m.header, r.Header)
	for it := new(item); ; {
		if ok, err := r.read(it); err != nil || !ok {
			return err
		} else if err := take(it); err != nil {
			return err
		}
	}
}

func (m *merger) write(out *bufio.Writer, streams []stream) error {
	markers := m.runs.markers
	switch m.form {
	case JSON:
		m.header, markers = "", make([]string, len(markers))
	case ShiViz:
		m.header, markers = logfile.ClockFirstParser+"\n\n", make([]string, len(markers))
		if len(markers) > 1 {
			m.header = logfile.ClockFirstParser + "\n^=== (?<trace>.*) ===$\n"
			used := map[string]bool{"": true}
			for i, label := range m.runs.labels {
				if used[label] { // ShiViz wants each to differ
					label = strings.TrimSpace(fmt.Sprint(label, " #", i+1))
				}
				markers[i], used[label] = "=== "+label+" ===", true
			}
		}
	}
	_, _ = out.WriteString(m.header) // the writer keeps its error
	w, objects := watcher{execution: -1}, json.NewEncoder(out)
	objects.SetEscapeHTML(false)
	if err := mergeStreams(streams, func(it *item) error {
		if it.execution != w.execution {
			w.execution, w.known = it.execution, map[string]*uint64{}
			if marker := markers[it.execution]; marker != "" {
				_, _ = out.WriteString(marker + "\n")
			}
		}
		w.see(it, m.lamport[it.execution])
		if m.form == JSON {
			return objects.Encode(map[string]any{"execution": m.runs.labels[it.execution], "host": it.name, "counter": it.counter, "text": strings.TrimSuffix(it.text, "\n")})
		}
		_, err := out.WriteString(it.text)
		return err
	}); err != nil {
		return err
	}
	return errors.Join(out.Flush(), w.err)
}

// A watcher notices an event that comes out after something that knew of it.
type watcher struct {
	execution int
	known     map[string]*uint64 // for each host, one above the highest counter so far
	clock     logfile.Clock
	err       error
}

func (w *watcher) see(it *item, lamport bool) {
	if w.err != nil || it.name == "" || it.part > 0 {
		return
	}
	if *w.of(it.name) > it.counter {
		w.err = fmt.Errorf("%w: %s:%d comes after a line that already knew of it", ErrDisorder, it.name, it.counter)
	}
	var entries []logfile.Entry
	if lamport {
		entries = logfile.Causes(it.clock)
	} else if w.clock.Parse(it.clock) == nil {
		entries = w.clock.Entries
	}
	*w.of(it.name) = it.counter + 1
	for _, e := range entries {
		if lamport && e.Count > it.counter {
			w.err = fmt.Errorf("%w: %s:%d receives a message of the later time %d", ErrDisorder, it.name, it.counter, e.Count)
		}
		if known := w.of(e.Host); e.Count > 0 {
			*known = max(*known, e.Count+1)
		}
	}
}

func (w *watcher) of(host string) *uint64 {
	known := w.known[host]
	if known == nil {
		known = new(uint64)
		w.known[strings.Clone(host)] = known
	}
	return known
}
