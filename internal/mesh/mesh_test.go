package mesh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

// Each message that is turned away ends its connection, with others in flight.
func TestEachMessageArrivesOnceAndInOrderAcrossConnections(t *testing.T) {
	const n = 300
	a, b := Must(net.Listen("tcp", "127.0.0.1:0")), Must(net.Listen("tcp", "127.0.0.1:0"))
	addresses := map[string]string{"a": a.Addr().String(), "b": b.Addr().String()}
	got, offers := make(chan []byte, 2*n), 0
	sender := Must(Start(Config{Self: "a", Run: 1, Addresses: addresses, Listener: a}))
	receiver := Must(Start(Config{Self: "b", Run: 2, Addresses: addresses, Listener: b, Handle: func(_ context.Context, _ string, data []byte) error {
		if offers++; offers%20 == 0 {
			return errors.New("not now")
		}
		got <- data
		return nil
	}}))
	message := func(i int) []byte {
		if i == n/2 {
			return make([]byte, MaxMessageBytes)
		}
		return fmt.Append(nil, i)
	}
	for i := range n {
		sender.Send(message(i))
	}
	Must(sender.Drain(t.Context(), 0))
	if err := errors.Join(sender.Close(), receiver.Close()); err != nil || len(got) != n {
		t.Fatalf("%d of %d arrived: %v", len(got), n, err)
	}
	for i := range n {
		if data := <-got; !bytes.Equal(data, message(i)) {
			t.Fatalf("message %d is %.20q", i, data)
		}
	}
}

// A script is a connection that has all of its input ready.
type script struct {
	net.Conn
	input io.Reader
}

func (s script) Read(p []byte) (int, error)  { return s.input.Read(p) }
func (s script) Write(p []byte) (int, error) { return len(p), nil }

func FuzzReceive(f *testing.F) {
	var seed bytes.Buffer
	_ = errors.Join(writeJSON(&seed, hello{version, "b", "a", 1, 0}), writeFrame(&seed, []byte("message")))
	f.Add(seed.Bytes())
	f.Add(append(seed.Bytes(), 0xff, 0xff, 0xff, 0xff))
	f.Fuzz(func(t *testing.T, input []byte) {
		m := &Mesh{ctx: t.Context(), in: map[string]*inbound{"b": {}}}
		m.config = Config{Self: "a", Handle: func(_ context.Context, from string, data []byte) error {
			if from != "b" || !bytes.Contains(input, data) {
				t.Errorf("%s seems to have sent %q", from, data)
			}
			return nil
		}}
		near, far := net.Pipe()
		defer far.Close()
		_ = m.receive(script{near, bytes.NewReader(input)})
		m.running.Wait()
	})
}
