package causal

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/causeway/causeway/internal/logfile"
	"github.com/causeway/causeway/vclock"
)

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

// maxLooseBytes is how much text that matched nothing one item may carry.
const maxLooseBytes = 64 << 10

func (r *itemReader) read(it *item) (bool, error) {
	var record logfile.Record
	var loose strings.Builder
	for !r.done {
		execution, err := r.next(&record)
		if r.done = err != nil; r.done {
			if err := r.m.tally.ended(r.source, r.file, err); err != nil {
				return false, err
			}
			*it = r.ahead
			it.text += loose.String()
			return it.text != "", nil
		}
		if record.Kind == logfile.Unmatched || r.clock.Parse(record.Clock) != nil {
			if !record.Blank() {
				r.m.unmatched++
			}
			if r.m.form != ShiViz {
				loose.WriteString(record.Text + "\n")
			}
			if loose.Len() < maxLooseBytes {
				continue
			}
			*it, r.ahead = r.ahead, item{sortKey: r.ahead.sortKey}
			r.ahead.part++
			it.text += loose.String()
			return true, nil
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
		if r.m.form == ShiViz {
			return it, fmt.Errorf("%s:%d: ShiViz needs vectors, and this is a Lamport stamp", r.file.Path, record.Line)
		}
		it.height, it.counter, it.late, it.clock = r.clock.Time, r.clock.Time, arrivesLate(r.clock.Time, logfile.Causes(record.Cause)), record.Cause
		return it, nil
	}
	for _, e := range r.clock.Entries {
		if it.height += e.Count; e.Host == record.Host {
			it.counter = e.Count
		}
	}
	if r.m.form != ShiViz {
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
