// Package order gives a small, fixed group of processes one agreed order of
// events, a lock, and causal delivery, with no leader.
//
// [Log], [Lock] and [Causal] are state machines that do no I/O: feed them the
// messages that arrive, and send the ones that they give. A [Node] runs all
// three over TCP.
//
// The log and the lock need every member. While one is silent they wait, and
// once one has restarted they wait until the whole group starts afresh. They
// stay safe, and say whom they wait for. If the group must outlive the loss of
// a member, use consensus instead, such as Raft.
package order

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Limits.
const (
	MaxMembers   = 100
	MaxDataBytes = 1 << 20

	// maxBacklogBytes bounds what one member holds for another, or for its own
	// reader. Each message counts as messageBytes more than its data.
	maxBacklogBytes = 16 << 20
	messageBytes    = 256
)

var (
	// ErrBacklog means that too much is waiting, for a silent member or a slow
	// reader. Nothing has changed; try again once it has moved.
	ErrBacklog = errors.New("order: too much is waiting")

	// ErrRestarted means that a member has restarted, and so has forgotten what
	// it promised. Stop every member, and then start them all.
	ErrRestarted = errors.New("order: a member has restarted")
)

// A Group is one member's view of who takes part.
type Group struct {
	Self    string
	Members []string // the same on every member, Self included

	// Run tells this life of the member from any other. Draw it at random, and
	// not 0, each time that the member starts.
	Run uint64
}

// A Roster is the run of each member, or 0 if it is not yet known. Every message
// carries one, so that members who have met different lives of a third find out.
type Roster map[string]uint64

// members is what a state machine knows of its group.
type members struct {
	self      string
	names     []string // sorted
	roster    Roster   // replaced, never changed, since messages share it
	restarted map[string]bool
}

func newMembers(g Group) (members, error) {
	m := members{self: g.Self, names: slices.Sorted(slices.Values(g.Members)), roster: Roster{}, restarted: map[string]bool{}}
	for _, name := range m.names {
		m.roster[name] = 0
	}
	switch _, member := m.roster[g.Self]; {
	case !member:
		return m, fmt.Errorf("order: %q is not among the members %q", g.Self, m.names)
	case len(m.roster) < len(m.names) || len(m.names) > MaxMembers || m.names[0] == "":
		return m, fmt.Errorf("order: a group has up to %d members, each with a name of its own", MaxMembers)
	case g.Run == 0:
		return m, errors.New("order: the run must be a random number other than 0")
	}
	m.roster[g.Self] = g.Run
	return m, nil
}

// check returns an error unless a message is from another member of this very group.
func (m *members) check(from string, theirs Roster, data []byte) error {
	if err := checkData(data); err != nil {
		return err
	}
	if !maps.EqualFunc(m.roster, theirs, func(_, _ uint64) bool { return true }) {
		return fmt.Errorf("order: %.40q has the members %.40q, not %q", from, slices.Sorted(maps.Keys(theirs)), m.names)
	}
	if from == m.self || theirs[from] == 0 {
		return fmt.Errorf("order: %.40q is not another member", from)
	}
	var err error
	for _, name := range m.names {
		if ours := m.roster[name]; ours != 0 && theirs[name] != 0 && ours != theirs[name] {
			m.restarted[name], err = true, fmt.Errorf("%w: %s", ErrRestarted, name)
		}
	}
	return err
}

// learn takes in a roster that has passed check.
func (m *members) learn(theirs Roster) {
	for name, run := range theirs {
		if run != 0 && m.roster[name] == 0 {
			m.roster = maps.Clone(m.roster)
			m.roster[name] = run
		}
	}
}

func (r Roster) complete() bool {
	for _, run := range r {
		if run == 0 {
			return false
		}
	}
	return true
}

func (m *members) wait(awaited func(name string) bool) (w Wait) {
	for _, name := range m.names {
		if awaited(name) {
			w.For = append(w.For, name)
		}
		if m.restarted[name] {
			w.Restarted = append(w.Restarted, name)
		}
	}
	return w
}

func checkData(data []byte) error {
	if len(data) > MaxDataBytes {
		return fmt.Errorf("order: the data has %d bytes; the limit is %d", len(data), MaxDataBytes)
	}
	return nil
}

// A Wait says why a state machine cannot go on.
type Wait struct {
	For       []string // the members from which it must hear
	Restarted []string // the members known to have restarted, perhaps this one
}

func (w Wait) String() string {
	text := "waiting for " + strings.Join(w.For, ", ")
	if len(w.For) == 0 {
		text = "waiting for no member in particular"
	}
	if len(w.Restarted) > 0 {
		text += "; " + strings.Join(w.Restarted, ", ") + " restarted, so stop every member and then start them all"
	}
	return text
}
