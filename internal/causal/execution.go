// Package causal works out what logs say about cause and effect: their faults,
// one order for their events, and how any two relate.
package causal

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/causeway/causeway/internal/logfile"
)

// An Execution is one run of a system.
type Execution struct {
	Label   string
	Lamport bool // its clocks are not vectors

	files  []logfile.File
	hosts  []*host // in order of first mention
	byName map[string]*host
	events int

	vectors  [][]entry                 // blocks that hold every event's vector
	receipts map[place][]logfile.Entry // the causes that Lamport events name
	texts    map[place]Text

	faults, notices []Finding
}

// A host's events are in order of their counters, once the execution is read.
type host struct {
	name   string
	index  int
	events []event
	extra  []event // those whose counter an earlier line has, or that have none
	reset  bool    // its counter started again, so it orders nothing
	dense  bool    // events[i] has the counter i+1
}

// An event is small and has no pointers, since a log has millions.
type event struct {
	count  uint64 // its host's counter, or its Lamport time
	wall   int64  // Unix nanoseconds; 0 if unknown
	vector span   // the other hosts' entries
	place
}

// A place is where an event is written.
type place struct{ file, line uint32 }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.line, other.line))
}

type span struct {
	block       uint32
	start, size uint16
}

// An entry is a host's index above its counter, so entries sort by host.
type entry uint64

const (
	countBits = 48
	maxHosts  = 1<<(64-countBits) - 1
)

func (e entry) host() int     { return int(e >> countBits) }
func (e entry) count() uint64 { return uint64(e) & logfile.MaxCount }

// A Text is what an event says.
type Text struct {
	Message string // in one line
	Lines   string // as written
}

// A ref is an event among the ordered ones of its host.
type ref struct{ host, index int }

func (x *Execution) at(r ref) *event { return &x.hosts[r.host].events[r.index] }

func (x *Execution) vector(e *event) []entry {
	if e.vector.size == 0 {
		return nil
	}
	return x.vectors[e.vector.block][e.vector.start:][:e.vector.size]
}

// knows returns the counter of a host in the clock of an event of another.
func (x *Execution) knows(e *event, host int) uint64 {
	vector := x.vector(e)
	if i, _ := slices.BinarySearch(vector, entry(host)<<countBits); i < len(vector) && vector[i].host() == host {
		return vector[i].count()
	}
	return 0
}

// rank returns how many of h's events have a counter of at most count.
func (h *host) rank(count uint64) int {
	if h.dense {
		return int(min(count, uint64(len(h.events))))
	}
	return sort.Search(len(h.events), func(i int) bool { return h.events[i].count > count })
}

// name returns "host:counter".
func (x *Execution) name(r ref) string { return fmt.Sprint(x.hosts[r.host].name, ":", x.at(r).count) }

func (x *Execution) where(p place) string { return fmt.Sprint(x.files[p.file].Path, ":", p.line) }

// cite returns an event's name and place, for a message about another.
func (x *Execution) cite(r ref) string { return x.name(r) + " (" + x.where(x.at(r).place) + ")" }

// A Finding is a fault, or something that is only worth knowing.
type Finding struct {
	Kind    string `json:"kind"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Host    string `json:"host"`
	Message string `json:"message"`

	place place
}

func (x *Execution) finding(kind string, p place, host, format string, args ...any) Finding {
	return Finding{kind, x.files[p.file].Path, int(p.line), host, fmt.Sprintf(format, args...), p}
}

func (x *Execution) fault(kind string, p place, host, format string, args ...any) {
	x.faults = append(x.faults, x.finding(kind, p, host, format, args...))
}

func (x *Execution) notice(kind string, p place, host, format string, args ...any) {
	x.notices = append(x.notices, x.finding(kind, p, host, format, args...))
}
