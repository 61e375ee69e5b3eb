package mesh

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// An inbound is what this member has had from one other.
type inbound struct {
	// A new connection ends the latest one, and then waits for its turn.
	latest atomic.Pointer[context.CancelCauseFunc]
	turn   sync.Mutex

	run      uint64
	received atomic.Uint64

	handling sync.Mutex // held from handing over a message until it is counted
	conn     net.Conn
}

// farewell sends the final count, so that the other does not wait for it.
func (in *inbound) farewell() {
	in.handling.Lock()
	defer in.handling.Unlock()
	if in.conn != nil && in.conn.SetWriteDeadline(time.Now().Add(heartbeat)) == nil {
		_ = in.writeCount(in.conn) // the other may have gone first
	}
}

func (in *inbound) writeCount(conn net.Conn) error {
	return writeFrame(conn, binary.BigEndian.AppendUint64(nil, in.received.Load()))
}

func (m *Mesh) accept() {
	for m.ctx.Err() == nil {
		conn, err := m.config.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // such as too many open files
			time.Sleep(50 * time.Millisecond)
			continue
		}
		m.running.Go(func() { _ = m.receive(conn) }) // the dialler reports what went wrong
	}
}

func (m *Mesh) receive(conn net.Conn) error {
	ctx, end := m.tie(conn)
	defer end(nil)
	if m.config.TLS != nil {
		config := m.config.TLS.Clone()
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, config.RootCAs
		conn = tls.Server(conn, config)
	}
	if err := conn.SetDeadline(time.Now().Add(silence)); err != nil {
		return err
	}
	var greeting hello
	if err := readJSON(conn, &greeting); err != nil {
		return err
	}
	if err := m.admit(conn, greeting); err != nil {
		return writeJSON(conn, welcome{Error: err.Error()})
	}

	in := m.in[greeting.From]
	if earlier := in.latest.Swap(&end); earlier != nil {
		(*earlier)(nil)
	}
	in.turn.Lock()
	defer in.turn.Unlock()
	// One end has started afresh. The messages themselves must show what that means.
	if in.run != greeting.Run {
		in.run = greeting.Run
		in.received.Store(greeting.Received)
	}
	if err := errors.Join(writeJSON(conn, welcome{Received: in.received.Load()}), conn.SetDeadline(time.Time{})); err != nil {
		return err
	}

	handled := make(chan struct{}, 1)
	m.running.Go(func() { end(writeCounts(ctx, conn, in, handled)) })
	for r := bufio.NewReader(conn); ; {
		data, err := readFrame(r, MaxMessageBytes)
		if err != nil {
			return err
		}
		in.handling.Lock()
		if err = m.config.Handle(ctx, greeting.From, data); err == nil {
			in.conn = conn
			in.received.Add(1)
		}
		in.handling.Unlock()
		if err != nil {
			return err
		}
		if r.Buffered() == 0 && len(handled) == 0 {
			handled <- struct{}{}
		}
	}
}

func (m *Mesh) admit(conn net.Conn, greeting hello) error {
	switch {
	case greeting.Version != version:
		return fmt.Errorf("%s speaks version %d, not %d", m.config.Self, version, greeting.Version)
	case greeting.To != m.config.Self:
		return fmt.Errorf("this is %s, not %.100s", m.config.Self, greeting.To)
	case m.in[greeting.From] == nil:
		return fmt.Errorf("%s has no other member %.100s", m.config.Self, greeting.From)
	}
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.ConnectionState().PeerCertificates[0].VerifyHostname(greeting.From)
	}
	return nil
}

func writeCounts(ctx context.Context, conn net.Conn, in *inbound, handled chan struct{}) error {
	for tick := time.Tick(heartbeat); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		case <-handled:
		}
		if err := in.writeCount(conn); err != nil {
			return err
		}
	}
}
