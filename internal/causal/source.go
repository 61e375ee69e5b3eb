package causal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/causeway/causeway/internal/logfile"
)

// Input is the logs to read.
type Input struct {
	Files   []logfile.File
	Options logfile.Options

	// Warn, if set, hears of what had to be guessed or left out.
	Warn func(string)
}

// A run is the name of an execution across files.
type run struct {
	label string
	nth   int // among those with that label
}

// runs numbers executions in order of first appearance.
type runs struct {
	index   map[run]int
	labels  []string
	markers []string // the text of the delimiter that began each

	appended map[string]int // for each label of GoVector, its nth
	runsOf   map[string]int // for each host, how many such runs it has
}

// A source yields the records of one file, and knows the execution of each event.
type source struct {
	*logfile.Scanner
	runs *runs

	label, marker string
	seen          map[string]int // delimiters, by label
	execution     int            // -1 until an event follows the delimiter

	// In append mode GoVector labels each host's run with its own time of day,
	// so there the nth run of one host goes with the nth of another, unless
	// another run has its very label.
	appended bool
	markers  int
	hosts    map[string]*hostRun
}

type hostRun struct{ nth, runs, marker, execution int }

func (r *runs) open(file logfile.File, options logfile.Options) (*source, error) {
	scanner, err := logfile.Open(file, options)
	return &source{Scanner: scanner, runs: r, seen: map[string]int{}, execution: -1, hosts: map[string]*hostRun{}}, err
}

// next reads an event or an unmatched line, and returns the event's execution.
func (s *source) next(r *logfile.Record) (execution int, err error) {
	for {
		if err := s.Next(r); err != nil || r.Kind == logfile.Unmatched {
			return s.execution, err
		} else if r.Kind == logfile.Event {
			return s.executionOf(r.Host), nil
		}
		s.label, s.marker, s.execution = strings.Clone(r.Message), strings.Clone(r.Text), -1
		s.seen[s.label]++
		s.markers++
		s.appended = strings.HasPrefix(s.label, "Execution #") && strings.Count(s.label, ":") == 2
	}
}

func (s *source) executionOf(host string) int {
	if !s.appended {
		if s.execution < 0 {
			s.execution = s.find(run{s.label, s.seen[s.label]})
		}
		return s.execution
	}
	h := s.hosts[host]
	if h == nil {
		h = &hostRun{}
		s.hosts[strings.Clone(host)] = h
	}
	if h.marker != s.markers {
		r := s.runs
		if r.appended == nil {
			r.appended, r.runsOf = map[string]int{}, map[string]int{}
		}
		h.nth, h.runs = max(h.nth+1, r.appended[s.label]), h.runs+1
		r.appended[s.label], r.runsOf[strings.Clone(host)] = cmp.Or(r.appended[s.label], h.nth), h.runs
		h.marker, h.execution = s.markers, s.find(run{"Execution #", h.nth})
	}
	s.execution = h.execution
	return h.execution
}

func (s *source) find(name run) int {
	r := s.runs
	if _, ok := r.index[name]; !ok {
		if r.index == nil {
			r.index = map[run]int{}
		}
		r.index[name], r.labels, r.markers = len(r.labels), append(r.labels, s.label), append(r.markers, s.marker)
	}
	return r.index[name]
}

// A tally gathers what is known only once files have been read to their ends.
type tally struct {
	events int
	barren []error // among files with events, one without may be a service that has logged nothing yet
	doubts []string
}

// ended returns nil if err only says that a file is at its end.
func (t *tally) ended(s *source, file logfile.File, err error) error {
	if errors.Is(err, logfile.ErrNoEvents) {
		t.barren = append(t.barren, err)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	for _, doubt := range s.Doubts {
		t.doubts = append(t.doubts, file.Path+": "+doubt)
	}
	return nil
}

// result returns an error if there were no events, and otherwise gives its warnings.
func (t *tally) result(in Input, r *runs) error {
	if t.events == 0 {
		return append(t.barren, fmt.Errorf("%w: nothing in the input has a clock that can be read", logfile.ErrNoEvents))[0]
	}
	for _, err := range t.barren {
		t.doubts = append(t.doubts, err.Error())
	}
	if len(slices.Compact(slices.Collect(maps.Values(r.runsOf)))) > 1 {
		t.doubts = append(t.doubts, "the hosts have different numbers of appended runs, so the wrong ones may be taken together")
	}
	for _, doubt := range t.doubts {
		if in.Warn != nil {
			in.Warn(doubt)
		}
	}
	return nil
}

func errMixed(file logfile.File, line int) error {
	return fmt.Errorf("%s:%d: one execution has both vectors and Lamport stamps, which cannot be compared", file.Path, line)
}

// A piece is a record and its execution.
type piece struct {
	logfile.Record
	execution int
	label     string
}

// readAhead scans on another core. It yields last the error that ended the file.
func readAhead(s *source) func(func(*piece, error) bool) {
	return func(yield func(*piece, error) bool) {
		const size, batches = 1024, 3
		full, free, stop := make(chan []piece, batches), make(chan []piece, batches), make(chan struct{})
		for range batches {
			free <- make([]piece, size)
		}
		var err error
		go func() {
			defer close(full)
			for err == nil {
				select {
				case <-stop:
					return
				case batch := <-free:
					n := 0
					for ; n < size; n++ {
						if batch[n].execution, err = s.next(&batch[n].Record); err != nil {
							break
						}
						batch[n].label = s.label
					}
					full <- batch[:n]
				}
			}
		}()
		defer close(stop)
		for batch := range full {
			for i := range batch {
				if !yield(&batch[i], nil) {
					return
				}
			}
			free <- batch
		}
		yield(nil, err)
	}
}
