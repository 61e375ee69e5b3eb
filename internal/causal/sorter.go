package causal

import (
	"bufio"
	"container/heap"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
)

// A stream reads its next item, and reports whether it had one.
type stream func(*item) (bool, error)

// runBytes is how much a sorter holds in memory.
const runBytes = 16 << 20

// A sorter sorts any number of items, in runs that it keeps in a temporary file.
type sorter struct {
	held  []item
	bytes int
	file  *os.File
	ends  []int64 // of each run in the file
}

// stored is an item as gob can see it.
type stored struct {
	Execution, Part   int
	Height, Counter   uint64
	Late              bool
	Name, Clock, Text string
}

func (s *sorter) add(it *item) error {
	// Cloning lets go of the blocks that they were read from.
	it.name, it.clock, it.text = strings.Clone(it.name), strings.Clone(it.clock), strings.Clone(it.text)
	s.held = append(s.held, *it)
	if s.bytes += len(it.clock) + len(it.text) + 100; s.bytes < runBytes {
		return nil
	}
	return s.spill()
}

func (s *sorter) sort() { slices.SortFunc(s.held, func(a, b item) int { return a.compare(&b) }) }

func (s *sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "causeway-merge-*"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; where that fails, close does it
	}
	s.sort()
	w := bufio.NewWriterSize(s.file, 64<<10)
	enc := gob.NewEncoder(w)
	for _, it := range s.held {
		if err := enc.Encode(&stored{it.execution, it.part, it.height, it.counter, it.late, it.name, it.clock, it.text}); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	clear(s.held)
	s.held, s.bytes, s.ends = s.held[:0], 0, append(s.ends, end)
	return err
}

// streams returns each run.
func (s *sorter) streams() []stream {
	s.sort()
	streams := []stream{func(it *item) (bool, error) {
		if len(s.held) == 0 {
			return false, nil
		}
		*it, s.held = s.held[0], s.held[1:]
		return true, nil
	}}
	start := int64(0)
	for _, end := range s.ends {
		dec := gob.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), 32<<10))
		start, streams = end, append(streams, func(it *item) (bool, error) {
			var st stored
			err := dec.Decode(&st)
			if errors.Is(err, io.EOF) {
				return false, nil
			}
			*it = item{sortKey{st.Execution, st.Height, st.Late, st.Name, st.Counter, st.Part}, st.Clock, st.Text}
			return err == nil, err
		})
	}
	return streams
}

func (s *sorter) close() error {
	if s.file == nil {
		return nil
	}
	defer func() { _ = os.Remove(s.file.Name()) }() // it is usually gone already
	return s.file.Close()
}

// mergeStreams passes the items of sorted streams to take, in order.
func mergeStreams(streams []stream, take func(*item) error) error {
	var heads lowestFirst
	for _, next := range streams {
		h := &head{next: next}
		if ok, err := next(&h.item); err != nil {
			return err
		} else if ok {
			heap.Push(&heads, h)
		}
	}
	for len(heads) > 0 {
		if err := take(&heads[0].item); err != nil {
			return err
		}
		switch ok, err := heads[0].next(&heads[0].item); {
		case err != nil:
			return err
		case ok:
			heap.Fix(&heads, 0)
		default:
			heap.Pop(&heads)
		}
	}
	return nil
}

type head struct {
	item
	next stream
}

type lowestFirst []*head

func (h lowestFirst) Len() int           { return len(h) }
func (h lowestFirst) Less(i, j int) bool { return h[i].compare(&h[j].item) < 0 }
func (h lowestFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *lowestFirst) Push(x any)        { *h = append(*h, x.(*head)) }

func (h *lowestFirst) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
