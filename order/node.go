package order

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/causeway/causeway/internal/mesh"
	"github.com/causeway/causeway/lamport"
)

// A Config describes one member of a group that talks over TCP.
type Config struct {
	Self    string
	Members map[string]string // the HOST:PORT of each, Self included

	// Listener, if set, is used in place of listening at this member's address.
	// The node closes it.
	Listener net.Listener

	// TLS, if set, holds this member's certificate and, in RootCAs, the authority
	// that signs them all. A certificate must be valid for its member's name, as
	// a server and as a client. Without TLS, whoever can reach a port can read
	// the messages and speak for any member.
	TLS *tls.Config

	// Clock is this member's clock. Nil means one in memory, with which fencing
	// tokens start again when the whole group does.
	Clock *lamport.Clock
}

// A Node runs a [Log], a [Lock] and a [Causal] for one member. It connects and
// reconnects by itself, with no loss or reordering. It is safe for concurrent use.
type Node struct {
	mesh *mesh.Mesh

	mu      sync.Mutex
	log     *Log
	lock    *Lock
	causal  *Causal
	refused map[string]error // why a member's first bad message was
	changed chan struct{}    // closed and replaced at each change
	closed  bool
}

// A frame is one message on the wire.
type frame struct {
	Log    *Message   `json:"log,omitzero"`
	Lock   *Message   `json:"lock,omitzero"`
	Causal *Broadcast `json:"causal,omitzero"`
}

// Start starts a member. It does not wait for the others.
func Start(config Config) (_ *Node, err error) {
	defer func() {
		if err != nil && config.Listener != nil {
			err = errors.Join(err, config.Listener.Close())
		}
	}()
	var run [8]byte
	_, _ = rand.Read(run[:]) // it never fails
	group := Group{config.Self, slices.Collect(maps.Keys(config.Members)), binary.BigEndian.Uint64(run[:]) | 1}
	if config.Clock == nil {
		if config.Clock, err = lamport.New(config.Self, lamport.Options{}); err != nil {
			return nil, err
		}
	}
	n := &Node{refused: map[string]error{}, changed: make(chan struct{})}
	if n.log, err = NewLog(group, config.Clock); err != nil {
		return nil, err
	}
	n.lock, _ = NewLock(group, config.Clock) // these check what NewLog has
	n.causal, _ = NewCausal(group)

	n.mu.Lock()
	defer n.mu.Unlock()
	n.mesh, err = mesh.Start(mesh.Config{
		Self: config.Self, Run: group.Run, Addresses: config.Members, Listener: config.Listener, TLS: config.TLS, Handle: n.handle,
	})
	if err != nil {
		return nil, fmt.Errorf("order: %w", err)
	}
	n.settle()
	return n, nil
}

// settle sends what the machines have to send, and wakes whoever waits on them.
func (n *Node) settle() {
	for _, m := range n.log.Outgoing() {
		n.send(frame{Log: &m})
	}
	for _, m := range n.lock.Outgoing() {
		n.send(frame{Lock: &m})
	}
	close(n.changed)
	n.changed = make(chan struct{})
}

func (n *Node) send(f frame) {
	data, _ := json.Marshal(f) // every stamp in it came from a clock, so it is valid
	n.mesh.Send(data)
}

// handle takes in a frame. If there is no room, it holds up the sender.
func (n *Node) handle(ctx context.Context, from string, data []byte) error {
	var f frame
	bad := json.Unmarshal(data, &f)
	err := n.until(ctx, nil, func() error {
		switch {
		case bad != nil:
		case f.Log != nil && f.Log.From == from:
			bad = n.log.Receive(*f.Log)
		case f.Lock != nil && f.Lock.From == from:
			bad = n.lock.Receive(*f.Lock)
		case f.Causal != nil && f.Causal.From == from:
			err := n.causal.Receive(*f.Causal)
			if errors.Is(err, ErrBacklog) {
				n.refused[from] = errUnread
				return errNotYet
			}
			bad = err
		default:
			bad = errors.New("order: a message is empty, or speaks for another member")
		}
		// A lasting refusal is the cause of all that follow it, so it is the one to keep.
		if earlier := n.refused[from]; earlier == nil || errors.Is(earlier, errClock) || errors.Is(earlier, errUnread) {
			n.refused[from] = bad
		}
		return nil
	})
	if err == nil && errors.Is(bad, errClock) { // its disk may recover, or its time catch up
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		return bad
	}
	return err
}

var (
	errNotYet = errors.New("not yet")
	errUnread = errors.New("its messages are held up until this member calls Deliver")
)

// until calls try under the mutex, now and after each change, for as long as it
// says to wait. If ctx ends first, the error has what waiting says.
func (n *Node) until(ctx context.Context, waiting func() Wait, try func() error) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for {
		if n.closed {
			return fmt.Errorf("order: %w", net.ErrClosed)
		}
		if ctx.Err() != nil {
			return n.explain(ctx.Err(), waiting)
		}
		if err := try(); !errors.Is(err, errNotYet) && !errors.Is(err, ErrBacklog) {
			n.settle()
			return err
		}
		changed := n.changed
		n.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		n.mu.Lock()
	}
}

// A WaitError is why a call gave up, and what the call was waiting for then.
type WaitError struct {
	Wait
	Problems map[string]error // by member: why it cannot be reached, or its message was refused
	Cause    error            // usually that of the context
}

func (e *WaitError) Error() string {
	text := fmt.Sprintf("order: %v, %s", e.Cause, e.Wait)
	for _, name := range slices.Sorted(maps.Keys(e.Problems)) {
		text += fmt.Sprintf(" (%s: %v)", name, e.Problems[name])
	}
	return text
}

func (e *WaitError) Unwrap() error { return e.Cause }

func (n *Node) explain(cause error, waiting func() Wait) error {
	if waiting == nil {
		return cause
	}
	problems := n.mesh.Problems()
	for name, err := range n.refused {
		if err != nil {
			problems[name] = err
		}
	}
	return &WaitError{waiting(), problems, cause}
}

// Append adds an entry to the shared log, and returns its stamp without waiting
// for the others. Every member must keep calling [Node.Next]: once 16 MiB is
// untaken anywhere, Append waits.
func (n *Node) Append(ctx context.Context, data []byte) (stamp lamport.Stamp, err error) {
	err = n.until(ctx, n.log.Waiting, func() error {
		stamp, err = n.log.Append(data)
		return err
	})
	return stamp, err
}

// Next waits for the next entry of the shared log.
func (n *Node) Next(ctx context.Context) (Entry, error) {
	return take(ctx, n, n.log.Waiting, n.log.Next)
}

func take[T any](ctx context.Context, n *Node, waiting func() Wait, next func() (T, bool)) (item T, err error) {
	err = n.until(ctx, waiting, func() error {
		var ok bool
		if item, ok = next(); !ok {
			return errNotYet
		}
		return nil
	})
	return item, err
}

// Lock waits for the group's lock, and returns a fencing token, which is above
// that of every earlier holder. If ctx ends first, the request is withdrawn.
func (n *Node) Lock(ctx context.Context) (token lamport.Stamp, err error) {
	if err := n.until(ctx, n.lock.Waiting, func() error {
		token, err = n.lock.Request()
		return err
	}); err != nil {
		return lamport.Stamp{}, err
	}
	if _, err := take(ctx, n, n.lock.Waiting, func() (lamport.Stamp, bool) { return token, n.lock.Granted(token) }); err != nil {
		return lamport.Stamp{}, cmp.Or(n.Unlock(token), err)
	}
	return token, nil
}

// Unlock releases the lock that [Node.Lock] gave.
func (n *Node) Unlock(token lamport.Stamp) error {
	return n.until(context.Background(), nil, func() error { return n.lock.Release(token) })
}

// Broadcast sends data for causal delivery to every member, this one too. It
// waits while a member has 16 MiB unread, or is owed that much.
func (n *Node) Broadcast(ctx context.Context, data []byte) error {
	if err := n.flush(ctx, maxBacklogBytes); err != nil {
		return err
	}
	return n.until(ctx, n.causal.Waiting, func() error {
		b, err := n.causal.Send(data)
		if err == nil {
			n.send(frame{Causal: &b})
		}
		return err
	})
}

// Deliver waits for a broadcast whose causes have all been delivered.
func (n *Node) Deliver(ctx context.Context) (Broadcast, error) {
	return take(ctx, n, n.causal.Waiting, n.causal.Next)
}

// Flush waits until all that this member has sent has reached every other, and
// fails if one has gone first. They refuse what a restarted member sends, even so.
func (n *Node) Flush(ctx context.Context) error { return n.flush(ctx, 0) }

func (n *Node) flush(ctx context.Context, bytes int) error {
	behind, err := n.mesh.Drain(ctx, bytes)
	if err == nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.explain(err, func() Wait { return Wait{For: behind} })
}

// Close stops the member, after up to two seconds in which it sends what is
// left. The log and the lock of the others then wait for it for good.
func (n *Node) Close() error {
	n.mu.Lock()
	n.closed = true
	n.settle()
	n.mu.Unlock()
	return n.mesh.Close()
}
