package causal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/causeway/causeway/internal/logfile"
	"github.com/causeway/causeway/vclock"
)

// A sortKey orders events with no effect before its cause. It depends on the
// event alone, so the order is the same however the lines are dealt into files.
type sortKey struct {
	execution int
	height    uint64 // the sum of its vector, or its Lamport time
	late      bool   // see arrivesLate
	name      string // of its host
	counter   uint64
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
	return cmp.Or(strings.Compare(k.name, other.name), cmp.Compare(k.counter, other.counter))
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

// Merge writes every line of the input once, in one causal order, and returns
// how many matched nothing. Those stay with the event before them. With shiviz
// it writes the events alone, in that tool's format.
//
// Its memory is flat. A file that is already in that order, as one host's log
// usually is, is read twice; any other input is sorted through a temporary file.
func Merge(out io.Writer, in Input, shiviz bool) (unmatched int, err error) {
	m := &merger{Input: in, shiviz: shiviz, lamport: map[int]bool{}}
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
	if err := m.tally.result(); err != nil {
		return 0, err
	}
	unmatched = m.unmatched
	return unmatched, m.write(bufio.NewWriterSize(out, 64<<10), append(streams, m.sorter.streams()...))
}

type merger struct {
	Input
	shiviz    bool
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

// An itemReader turns a file's records into items.
type itemReader struct {
	*source
	m     *merger
	file  logfile.File
	clock logfile.Clock

	ahead   item // begun, and waiting for any lines that belong with it
	started bool
	done    bool
}

func (m *merger) open(file logfile.File) (*itemReader, error) {
	s, err := m.runs.open(file, m.Options)
	if err != nil {
		return nil, err
	}
	return &itemReader{source: s, m: m, file: file}, nil
}

// limit keeps to what was found to be in order, even if the file has grown since.
func (r *itemReader) limit(n int) stream {
	return func(it *item) (bool, error) {
		if n--; n < 0 {
			return false, nil
		}
		return r.read(it)
	}
}

func (r *itemReader) read(it *item) (bool, error) {
	var record logfile.Record
	var loose strings.Builder
	for !r.done {
		execution, err := r.next(&record)
		if r.done = err != nil; r.done {
			if err := r.m.tally.ended(err); err != nil {
				return false, err
			}
			*it = r.ahead
			it.text += loose.String()
			return it.text != "", nil
		}
		if record.Kind == logfile.Unmatched || r.clock.Parse(record.Clock) != nil {
			if r.m.unmatched++; !r.m.shiviz {
				loose.WriteString(record.Text + "\n")
			}
			continue
		}
		*it = r.ahead
		if r.ahead, err = r.item(&record, execution); err != nil {
			return false, err
		}
		if r.started {
			it.text += loose.String()
			return true, nil
		}
		r.started, r.ahead.text = true, loose.String()+r.ahead.text
		loose.Reset()
	}
	return false, nil
}

func (r *itemReader) item(record *logfile.Record, execution int) (item, error) {
	if lamport, seen := r.m.lamport[execution]; !seen {
		r.m.lamport[execution] = r.clock.Lamport
	} else if lamport != r.clock.Lamport {
		return item{}, errMixed(r.file, record.Line)
	}
	r.m.tally.events++
	it := item{sortKey{execution: execution, name: record.Host}, record.Clock, record.Text + "\n"}
	if r.clock.Lamport {
		if r.m.shiviz {
			return it, fmt.Errorf("%s:%d: ShiViz needs vectors, and this is a Lamport stamp", r.file.Path, record.Line)
		}
		it.height, it.counter, it.late, it.clock = r.clock.Time, r.clock.Time, arrivesLate(r.clock.Time, record.Causes()), record.Cause
		return it, nil
	}
	for _, e := range r.clock.Entries {
		if it.height += e.Count; e.Host == record.Host {
			it.counter = e.Count
		}
	}
	if !r.m.shiviz {
		return it, nil
	}
	counts := map[string]uint64{}
	for _, e := range r.clock.Entries {
		counts[oneWord(e.Host)] = e.Count
	}
	vector, err := vclock.FromMap(counts)
	it.text = fmt.Sprintf("%s %s\n%s\n", oneWord(record.Host), vector, record.Describe())
	return it, err
}

func oneWord(host string) string { return strings.Join(strings.FieldsFunc(host, unicode.IsSpace), "_") }

func (m *merger) write(out *bufio.Writer, streams []stream) error {
	markers := m.runs.markers
	if m.shiviz {
		m.header, markers = logfile.ClockFirstParser+"\n\n", make([]string, len(markers))
		if len(markers) > 1 {
			m.header = logfile.ClockFirstParser + "\n^=== (?<trace>.*) ===$\n"
			for i, label := range m.runs.labels {
				if slices.Index(m.runs.labels, label) < i || label == "" { // ShiViz wants each to differ
					label = strings.TrimSpace(fmt.Sprint(label, " #", i+1))
				}
				markers[i] = "=== " + label + " ==="
			}
		}
	}
	_, _ = out.WriteString(m.header) // the writer keeps its error
	w := watcher{execution: -1}
	if err := mergeStreams(streams, func(it *item) error {
		if it.execution != w.execution {
			w.execution, w.known = it.execution, map[string]*uint64{}
			if marker := markers[it.execution]; marker != "" {
				_, _ = out.WriteString(marker + "\n")
			}
		}
		w.see(it, m.lamport[it.execution])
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
	if w.err != nil || it.name == "" {
		return
	}
	if *w.of(it.name) > it.counter {
		w.err = fmt.Errorf("%w: %s:%d comes after a line that already knew of it", ErrDisorder, it.name, it.counter)
	}
	entries := (&logfile.Record{Cause: it.clock}).Causes()
	if !lamport && w.clock.Parse(it.clock) == nil {
		entries = w.clock.Entries
	}
	*w.of(it.name) = it.counter + 1
	for _, e := range entries {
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
