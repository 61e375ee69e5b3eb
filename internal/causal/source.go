package causal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/causeway/causeway/internal/logfile"
)

// Input is the logs to read.
type Input struct {
	Files   []logfile.File
	Options logfile.Options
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
}

// A source yields the records of one file, and knows the execution of each event.
type source struct {
	*logfile.Scanner
	runs *runs

	label, marker string
	seen          map[string]int // delimiters, by label
	execution     int            // -1 until an event follows the delimiter

	// In append mode GoVector labels each host's run with its own time of day,
	// so there the nth run of one host goes with the nth of another.
	appended bool
	markers  int
	hosts    map[string]*hostRun
}

type hostRun struct{ nth, marker, execution int }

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
		h.nth++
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

// A tally decides what it means that some files have no events. Among others
// that do, it is a service that has logged nothing yet.
type tally struct {
	events int
	barren error
}

// ended returns nil if err only says that a file is at its end.
func (t *tally) ended(err error) error {
	if errors.Is(err, logfile.ErrNoEvents) {
		t.barren = cmp.Or(t.barren, err)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (t *tally) result() error {
	if t.events > 0 {
		return nil
	}
	return cmp.Or(t.barren, fmt.Errorf("%w: the input is empty", logfile.ErrNoEvents))
}

func errMixed(file logfile.File, line int) error {
	return fmt.Errorf("%s:%d: one execution has both vectors and Lamport stamps, which cannot be compared", file.Path, line)
}
