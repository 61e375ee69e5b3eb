package order

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/causeway/causeway/lamport"
)

var errClock = errors.New("order: the clock cannot take a stamp")

// A Message passes between the members of a [Log] or a [Lock]. It can be sent
// as JSON. Treat it as opaque, and do not change it.
type Message struct {
	From   string `json:"from"`
	Seq    uint64 `json:"seq"` // counts the sender's messages, from 1
	Roster Roster `json:"roster"`

	// Stamp promises that the sender will append nothing at or before it. It is
	// zero in the greeting with which a member starts.
	Stamp lamport.Stamp `json:"stamp,omitzero"`

	Entry bool   `json:"entry,omitzero"` // it carries an entry with that stamp
	Data  []byte `json:"data,omitzero"`
}

// An Entry is what a member appended.
type Entry struct {
	Stamp lamport.Stamp // its Node is the member
	Data  []byte
}

// A Log is one member's part in a shared log. Every member gets the same
// entries in the same order, that of their stamps, and gets each only once no
// earlier one can still arrive. It keeps nothing on disk.
//
// Each member's messages must reach each other member in order. A repeat does
// no harm. A Log is not safe for concurrent use.
type Log struct {
	members
	clock *lamport.Clock

	peers   map[string]*peer // this member too, for its entries
	backlog int              // bytes of all their entries

	sent     uint64
	promised lamport.Time // to the others
	owed     lamport.Time // the latest entry of theirs, for which they await a promise
	unsent   []Entry
}

type peer struct {
	seq      uint64
	promised lamport.Time
	entries  []Entry // in order; not yet taken
}

// NewLog returns a member's log. The clock's node must be the member. Share the
// clock with the rest of the program, and the order follows its causes too.
func NewLog(group Group, clock *lamport.Clock) (*Log, error) {
	m, err := newMembers(group)
	if err != nil {
		return nil, err
	}
	if node := clock.Now().Node; node != group.Self {
		return nil, fmt.Errorf("order: the clock is that of %q, not %q", node, group.Self)
	}
	l := &Log{members: m, clock: clock, peers: map[string]*peer{}}
	for _, name := range m.names {
		l.peers[name] = &peer{}
	}
	return l, nil
}

// Append adds an entry, and returns its stamp. It comes out of [Log.Next] in
// its turn, here as on every member. It can fail with [ErrBacklog].
func (l *Log) Append(data []byte) (lamport.Stamp, error) {
	if l.backlog >= maxBacklogBytes {
		return lamport.Stamp{}, ErrBacklog
	}
	return l.append(data)
}

func (l *Log) append(data []byte) (lamport.Stamp, error) {
	if err := checkData(data); err != nil {
		return lamport.Stamp{}, err
	}
	stamp, err := l.clock.Send()
	if err == nil {
		l.keep(Entry{stamp, bytes.Clone(data)})
		l.unsent = append(l.unsent, Entry{stamp, bytes.Clone(data)})
	}
	return stamp, err
}

func (l *Log) keep(e Entry) {
	p := l.peers[e.Stamp.Node]
	p.entries, l.backlog = append(p.entries, e), l.backlog+len(e.Data)+messageBytes
}

// Receive takes in a message. One that it refuses changes nothing but what
// [Log.Waiting] says.
func (l *Log) Receive(m Message) error {
	if err := l.check(m.From, m.Roster, m.Data); err != nil {
		return err
	}
	p, greeting := l.peers[m.From], m.Stamp == lamport.Stamp{} && !m.Entry
	switch {
	case m.Seq <= p.seq:
		return nil
	case m.Seq > p.seq+1:
		return fmt.Errorf("order: message %d of %s came before its message %d", m.Seq, m.From, p.seq+1)
	case greeting:
	case m.Stamp.Node != m.From || m.Stamp.Time <= p.promised || !m.Roster.complete():
		return fmt.Errorf("order: message %d of %s breaks the protocol", m.Seq, m.From)
	default:
		if _, err := l.clock.Receive(m.Stamp); err != nil {
			return fmt.Errorf("%w: %w", errClock, err)
		}
		p.promised = m.Stamp.Time
	}
	p.seq = m.Seq
	l.learn(m.Roster)
	if m.Entry {
		l.keep(Entry{m.Stamp, bytes.Clone(m.Data)})
		l.owed = max(l.owed, m.Stamp.Time)
	}
	return nil
}

// Outgoing returns the messages to send, in order, to every other member. Call
// it at the start, and after Append, Receive or Next, or a batch of them.
func (l *Log) Outgoing() (out []Message) {
	send := func(m Message) {
		l.sent++
		m.From, m.Seq, m.Roster = l.self, l.sent, l.roster
		out, l.promised = append(out, m), m.Stamp.Time
	}
	if l.sent == 0 {
		send(Message{})
	}
	// Promises count only among members that agree on everyone's run. Otherwise
	// two could hear different lives of a third, and order different entries.
	if !l.roster.complete() {
		return out
	}
	for _, e := range l.unsent {
		send(Message{Stamp: e.Stamp, Entry: true, Data: e.Data})
	}
	l.unsent = nil
	// With a full backlog it promises only what the first entry needs. That slows
	// the others to its pace, and cannot stop them all.
	promise := l.clock.Now()
	if l.backlog >= maxBacklogBytes {
		promise.Time = l.first().entries[0].Stamp.Time
	}
	if min(l.owed, promise.Time) > l.promised {
		send(Message{Stamp: promise})
	}
	return out
}

func (l *Log) clogged() bool { return l.backlog >= maxBacklogBytes && l.ready() != nil }

// first returns the member with the earliest entry, or nil.
func (l *Log) first() (first *peer) {
	for _, p := range l.peers {
		if len(p.entries) > 0 && (first == nil || p.entries[0].Stamp.Compare(first.entries[0].Stamp) < 0) {
			first = p
		}
	}
	return first
}

// awaits reports whether a member could still send an entry before that of first.
func (l *Log) awaits(first *peer) func(string) bool {
	return func(name string) bool {
		return name != l.self && l.peers[name].promised < first.entries[0].Stamp.Time
	}
}

// ready is first, if its entry's turn has come.
func (l *Log) ready() *peer {
	if first := l.first(); first != nil && !slices.ContainsFunc(l.names, l.awaits(first)) {
		return first
	}
	return nil
}

// Next returns the next entry, if no earlier one can still arrive.
func (l *Log) Next() (Entry, bool) {
	p := l.ready()
	if p == nil {
		return Entry{}, false
	}
	e := p.entries[0]
	p.entries[0], p.entries, l.backlog = Entry{}, p.entries[1:], l.backlog-len(e.Data)-messageBytes
	return e, true
}

// Waiting says who holds up the next entry. That is this member itself if it
// has left too many untaken.
func (l *Log) Waiting() Wait { return l.wait(l.awaited()) }

func (l *Log) awaited() func(string) bool {
	first := l.first()
	switch {
	case !l.roster.complete():
		return func(name string) bool { return l.roster[name] == 0 }
	case first == nil:
		return func(string) bool { return false }
	case l.clogged():
		return func(name string) bool { return name == l.self }
	}
	return l.awaits(first)
}
