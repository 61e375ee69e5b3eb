package mesh

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// An outbound is what this member owes one other.
type outbound struct {
	to string

	mu       sync.Mutex
	received uint64   // how many messages it has counted
	queue    [][]byte // those after them
	bytes    int      // of the queue
	problem  error
	gone     bool          // it was there, and now nothing listens at its address
	changed  chan struct{} // closed and replaced at each change
}

func (o *outbound) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	close(o.changed)
	o.changed = make(chan struct{})
}

// await calls ready under the mutex until it reports true, or ctx ends.
func (o *outbound) await(ctx context.Context, ready func() bool) bool {
	for {
		o.mu.Lock()
		ok, changed := ready(), o.changed
		o.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// counted drops the messages that have arrived.
func (o *outbound) counted(received uint64) (err error) {
	o.update(func() {
		n := received - o.received
		if received < o.received || n > uint64(len(o.queue)) {
			err = fmt.Errorf("it counts %d messages, of %d to %d", received, o.received, o.received+uint64(len(o.queue)))
			return
		}
		for _, data := range o.queue[:n] {
			o.bytes -= len(data)
		}
		clear(o.queue[:n])
		o.received, o.queue, o.problem, o.gone = received, o.queue[n:], nil, false
	})
	return err
}

func (m *Mesh) dialForever(o *outbound) {
	retry := backoff.NewExponentialBackOff()
	retry.InitialInterval, retry.MaxInterval = 10*time.Millisecond, time.Second
	for met := false; ; {
		welcomed, err := m.stream(o)
		if met = met || welcomed; welcomed {
			retry.Reset()
		}
		o.update(func() { o.problem, o.gone = err, met && errors.Is(err, syscall.ECONNREFUSED) })
		select {
		case <-m.ctx.Done():
			return
		case <-time.After(retry.NextBackOff()):
		}
	}
}

// stream sends over one connection, until it breaks.
func (m *Mesh) stream(o *outbound) (welcomed bool, err error) {
	conn, err := (&net.Dialer{Timeout: silence}).DialContext(m.ctx, "tcp", m.config.Addresses[o.to])
	if err != nil {
		return false, err
	}
	ctx, end := m.tie(conn)
	var counting sync.WaitGroup
	defer counting.Wait()
	defer end(nil)
	if m.config.TLS != nil {
		config := m.config.TLS.Clone()
		config.ServerName = o.to
		conn = tls.Client(conn, config)
	}
	sent, err := m.greet(conn, o)
	if err != nil {
		return false, err
	}

	counting.Go(func() { end(readCounts(conn, o)) })
	for w := bufio.NewWriter(conn); ; {
		var batch [][]byte
		if !o.await(ctx, func() bool {
			sent = max(sent, o.received)
			batch = slices.Clone(o.queue[sent-o.received:])
			return len(batch) > 0
		}) {
			return true, context.Cause(ctx)
		}
		for _, data := range batch {
			_ = writeFrame(w, data) // the writer keeps its error for Flush
		}
		sent += uint64(len(batch))
		if err := w.Flush(); err != nil {
			end(err)
			return true, context.Cause(ctx)
		}
	}
}

// greet returns how many messages the other member already has.
func (m *Mesh) greet(conn net.Conn, o *outbound) (uint64, error) {
	o.mu.Lock()
	greeting := hello{version, m.config.Self, o.to, m.config.Run, o.received}
	o.mu.Unlock()
	if err := conn.SetDeadline(time.Now().Add(silence)); err != nil {
		return 0, err
	}
	if err := writeJSON(conn, greeting); err != nil {
		return 0, err
	}
	var answer welcome
	if err := readJSON(conn, &answer); err != nil {
		return 0, fmt.Errorf("it gives no welcome: %w", err)
	} else if answer.Error != "" {
		return 0, fmt.Errorf("it refuses: %q", answer.Error)
	}
	return answer.Received, errors.Join(o.counted(answer.Received), conn.SetDeadline(time.Time{}))
}

// readCounts also notices a connection that has died without a word.
func readCounts(conn net.Conn, o *outbound) error {
	for r := bufio.NewReader(conn); ; {
		if err := conn.SetReadDeadline(time.Now().Add(silence)); err != nil {
			return err
		}
		count, err := readFrame(r, 8)
		if err != nil {
			return err
		} else if len(count) != 8 {
			return errors.New("its count is malformed")
		}
		if err := o.counted(binary.BigEndian.Uint64(count)); err != nil {
			return err
		}
	}
}
