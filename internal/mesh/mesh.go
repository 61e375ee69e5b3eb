// Package mesh carries messages between the members of a fixed group over TCP,
// each once and in order, however often the connections break.
//
// Each member dials each other one for what it sends to it. A frame is four
// bytes of length, big-endian, and then the content. The dialler's first frame is
// a hello and the answer a welcome, both in JSON. From then on the dialler sends
// messages, and keeps each until the other, in frames of eight bytes, has counted it.
package mesh

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// MaxMessageBytes is the largest message.
const MaxMessageBytes = 2 << 20

const (
	version       = 1
	maxHelloBytes = 4 << 10

	heartbeat  = time.Second // the receiver repeats its count this often
	silence    = 10 * time.Second
	closeGrace = 2 * time.Second
)

var errGone = errors.New("a member has gone")

// A Config describes one member.
type Config struct {
	Self      string
	Run       uint64            // tells this life of the member from any other
	Addresses map[string]string // of every member
	Listener  net.Listener      // nil means to listen at this member's address
	TLS       *tls.Config

	// Handle gets each member's messages in order, and owns the data. If it
	// fails, as it should when ctx ends, the message will come again. Close
	// waits for it, so have it return before calling that.
	Handle func(ctx context.Context, from string, data []byte) error
}

// A Mesh is one member's connections. It is safe for concurrent use.
type Mesh struct {
	config  Config
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	out     map[string]*outbound
	in      map[string]*inbound
}

type hello struct {
	Version  int    `json:"version"`
	From     string `json:"from"`
	To       string `json:"to"`
	Run      uint64 `json:"run"`
	Received uint64 `json:"received"` // how many messages the dialler knows to have arrived
}

type welcome struct {
	Received uint64 `json:"received"`
	Error    string `json:"error,omitzero"`
}

// Start listens, and dials the other members until [Mesh.Close].
func Start(config Config) (_ *Mesh, err error) {
	if config.TLS != nil && config.TLS.RootCAs == nil {
		return nil, errors.New("TLS needs RootCAs: the authority that signs the members' certificates")
	}
	for name, address := range config.Addresses {
		if _, _, err := net.SplitHostPort(address); err != nil && (name != config.Self || config.Listener == nil) {
			return nil, fmt.Errorf("member %s: %w", name, err)
		}
	}
	if config.Listener == nil {
		if config.Listener, err = net.Listen("tcp", config.Addresses[config.Self]); err != nil {
			return nil, err
		}
	}
	m := &Mesh{config: config, out: map[string]*outbound{}, in: map[string]*inbound{}}
	m.ctx, m.stop = context.WithCancel(context.Background())
	for name := range config.Addresses {
		if name != config.Self {
			m.out[name], m.in[name] = &outbound{to: name, changed: make(chan struct{})}, &inbound{}
		}
	}
	for _, o := range m.out {
		m.running.Go(func() { m.dialForever(o) })
	}
	m.running.Go(m.accept)
	return m, nil
}

// Send queues a message for every other member. The caller must not change it,
// and bounds the queues with [Mesh.Drain].
func (m *Mesh) Send(data []byte) {
	for _, o := range m.out {
		o.update(func() { o.queue, o.bytes = append(o.queue, data), o.bytes+len(data) })
	}
}

// Drain waits until no member is owed more than so many bytes. If ctx ends or
// they have gone, it returns those that are.
func (m *Mesh) Drain(ctx context.Context, bytes int) (behind []string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(m.ctx, func() { cancel(net.ErrClosed) })()
	for _, name := range slices.Sorted(maps.Keys(m.out)) {
		o, drained := m.out[name], false
		if o.await(ctx, func() bool { drained = o.bytes <= bytes; return drained || o.gone }); !drained {
			behind, err = append(behind, name), cmp.Or(context.Cause(ctx), errGone)
		}
	}
	return behind, err
}

// Problems returns why each member that is not connected is not.
func (m *Mesh) Problems() map[string]error {
	problems := map[string]error{}
	for name, o := range m.out {
		o.mu.Lock()
		if o.problem != nil {
			problems[name] = o.problem
		}
		o.mu.Unlock()
	}
	return problems
}

// Close gives what is queued a short while to arrive, and then ends all connections.
func (m *Mesh) Close() error {
	if m.ctx.Err() != nil {
		return nil
	}
	grace, cancel := context.WithTimeout(m.ctx, closeGrace)
	defer cancel()
	for _, o := range m.out {
		o.await(grace, func() bool { return o.bytes == 0 || o.gone })
	}
	for _, in := range m.in {
		in.farewell()
	}
	m.stop()
	err := m.config.Listener.Close()
	m.running.Wait()
	return err
}

func writeFrame(w io.Writer, content []byte) error {
	_, err := w.Write(append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(content)), uint32(len(content))), content...))
	return err
}

func readFrame(r io.Reader, limit uint32) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(length[:])
	if size > limit {
		return nil, fmt.Errorf("a frame of %d bytes is past the limit of %d; is TLS on at one end only?", size, limit)
	}
	content := make([]byte, size)
	_, err := io.ReadFull(r, content)
	return content, err
}

func writeJSON(w io.Writer, message any) error {
	content, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return writeFrame(w, content)
}

func readJSON(r io.Reader, message any) error {
	content, err := readFrame(r, maxHelloBytes)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, message)
}

// tie returns a context whose end closes conn, with the cause that ended it.
func (m *Mesh) tie(conn net.Conn) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(m.ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // the cause says more than this could
	return ctx, cancel
}
