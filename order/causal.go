package order

import (
	"bytes"
	"fmt"

	"github.com/causeway/causeway/vclock"
)

// A Broadcast is a message of a [Causal]. It can be sent as JSON. Do not change it.
type Broadcast struct {
	From   string        `json:"from"`
	Roster Roster        `json:"roster"`
	Vector vclock.Vector `json:"vector"` // counts it, and all that its sender had been delivered
	Data   []byte        `json:"data,omitzero"`
}

// A Causal is one member's part in causal delivery: a broadcast is delivered
// only after all that its sender had sent or been delivered. Concurrent ones may
// come in any order, so a silent member holds up only what depends on it.
//
// Broadcasts may arrive in any order, and more than once. Those of a member that
// has restarted are refused. A Causal is not safe for concurrent use.
type Causal struct {
	members
	delivered vclock.Vector
	sent      vclock.Vector // of this member's latest broadcast
	held      map[string]map[uint64]Broadcast
	backlog   map[string]int // bytes held, by sender
	turn      int            // so that no sender starves the others
}

// NewCausal returns a member's causal delivery.
func NewCausal(group Group) (*Causal, error) {
	m, err := newMembers(group)
	if err != nil {
		return nil, err
	}
	c := &Causal{members: m, held: map[string]map[uint64]Broadcast{}, backlog: map[string]int{}}
	for _, name := range m.names {
		c.held[name] = map[uint64]Broadcast{}
	}
	return c, nil
}

// Send returns the broadcast to send to every other member. It also comes out
// of this member's [Causal.Next]. It can fail with [ErrBacklog].
func (c *Causal) Send(data []byte) (Broadcast, error) {
	vector, err := c.delivered.Merge(c.sent).Tick(c.self)
	if err == nil {
		err = checkData(data)
	}
	b := Broadcast{c.self, c.roster, vector, bytes.Clone(data)}
	if err == nil {
		err = c.hold(b)
	}
	if err != nil {
		return Broadcast{}, err
	}
	c.sent = vector
	return b, nil
}

// Receive takes in a broadcast. After [ErrBacklog], offer it again later.
func (c *Causal) Receive(b Broadcast) error {
	if err := c.check(b.From, b.Roster, b.Data); err != nil {
		return err
	}
	for name, count := range b.Vector.All() {
		if b.Roster[name] == 0 || name == c.self && count > c.sent.Get(name) {
			return fmt.Errorf("order: a broadcast of %s depends on one that %.40q never sent", b.From, name)
		}
	}
	count := b.Vector.Get(b.From)
	if _, repeat := c.held[b.From][count]; repeat || count <= c.delivered.Get(b.From) {
		return nil
	}
	err := c.hold(b)
	if err == nil {
		c.learn(b.Roster)
	}
	return err
}

func (c *Causal) hold(b Broadcast) error {
	// There is always room for a sender's next one, or the rest could never go.
	count := b.Vector.Get(b.From)
	if c.backlog[b.From] >= maxBacklogBytes && count > c.delivered.Get(b.From)+1 {
		return ErrBacklog
	}
	b.Data = bytes.Clone(b.Data)
	c.held[b.From][count] = b
	c.backlog[b.From] += len(b.Data) + messageBytes
	return nil
}

// Next returns a broadcast whose causes have all been returned, if there is one.
func (c *Causal) Next() (Broadcast, bool) {
	for range c.names {
		c.turn = (c.turn + 1) % len(c.names)
		from := c.names[c.turn]
		count := c.delivered.Get(from) + 1
		b, ok := c.held[from][count]
		if !ok {
			continue
		}
		if next, err := c.delivered.Tick(from); err == nil && b.Vector.Compare(next)&vclock.After == 0 {
			delete(c.held[from], count)
			c.delivered = next
			c.backlog[from] -= len(b.Data) + messageBytes
			return b, true
		}
	}
	return Broadcast{}, false
}

// Waiting says whose broadcasts are missing from the past of those that are held.
func (c *Causal) Waiting() Wait {
	var needed vclock.Builder
	for _, held := range c.held {
		for _, b := range held {
			needed.Merge(b.Vector)
		}
	}
	vector := needed.Vector()
	return c.wait(func(name string) bool {
		missing := vector.Get(name) > c.delivered.Get(name)+uint64(len(c.held[name]))
		return missing || name == c.self && c.backlog[name] >= maxBacklogBytes
	})
}
