package order

import (
	"fmt"
	"slices"

	"github.com/causeway/causeway/lamport"
)

// maxRequests bounds one member's requests that are not yet released.
const maxRequests = 10_000

// A Lock is one member's part in Lamport's mutual exclusion. Requests and
// releases are the entries of a [Log], and the lock belongs to the earliest
// request that has not been released. So it is granted in the order of the
// requests' stamps, and each is a fencing token above that of every earlier holder.
//
// Tokens go on rising over a restart of the whole group only if the members'
// clocks are durable; see [lamport.Open]. A Lock is not safe for concurrent use.
type Lock struct {
	log   *Log
	queue []lamport.Stamp // of the whole group, as far as the log has got
	own   map[lamport.Stamp]bool
}

// NewLock returns a member's lock; see [NewLog].
func NewLock(group Group, clock *lamport.Clock) (*Lock, error) {
	log, err := NewLog(group, clock)
	if err != nil {
		return nil, err
	}
	return &Lock{log: log, own: map[lamport.Stamp]bool{}}, nil
}

// Request asks for the lock. The request must be released, whether or not it is
// granted. A member may have several. It can fail with [ErrBacklog].
func (l *Lock) Request() (lamport.Stamp, error) {
	if len(l.own) == maxRequests {
		return lamport.Stamp{}, ErrBacklog
	}
	request, err := l.log.Append(nil)
	if err == nil {
		l.own[request] = true
		l.advance()
	}
	return request, err
}

// Granted reports whether one of this member's requests holds the lock.
func (l *Lock) Granted(request lamport.Stamp) bool {
	return l.own[request] && len(l.queue) > 0 && l.queue[0] == request
}

// Release gives up the lock, or withdraws a request that is still waiting.
func (l *Lock) Release(request lamport.Stamp) error {
	if !l.own[request] {
		return fmt.Errorf("order: %s is not an open request of %s", request, l.log.self)
	}
	// An entry with no data is a request, and one with a time releases it.
	if _, err := l.log.append([]byte(request.Time.String())); err != nil {
		return err
	}
	delete(l.own, request)
	l.advance()
	return nil
}

// Receive is [Log.Receive].
func (l *Lock) Receive(m Message) error {
	defer l.advance()
	return l.log.Receive(m)
}

func (l *Lock) advance() {
	for e, ok := l.log.Next(); ok; e, ok = l.log.Next() {
		released := e.Stamp // so a member can release only its own
		if len(e.Data) == 0 {
			l.queue = append(l.queue, e.Stamp)
		} else if released.Time.UnmarshalText(e.Data) == nil {
			l.queue = slices.DeleteFunc(l.queue, func(request lamport.Stamp) bool { return request == released })
		}
	}
}

// Outgoing is [Log.Outgoing].
func (l *Lock) Outgoing() []Message { return l.log.Outgoing() }

// Waiting says who holds the lock, and from whom the order of requests awaits word.
func (l *Lock) Waiting() Wait {
	silent := l.log.awaited()
	return l.log.wait(func(name string) bool {
		holds := len(l.queue) > 0 && l.queue[0].Node == name && (name != l.log.self || l.own[l.queue[0]])
		return holds || silent(name)
	})
}
