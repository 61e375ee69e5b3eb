package order_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"github.com/causeway/causeway/lamport"
	"github.com/causeway/causeway/order"
)

// Two members, which would be two processes, share a lock and a log.
func ExampleNode() {
	ctx := context.Background()
	listenA, _ := net.Listen("tcp", "127.0.0.1:0")
	listenB, _ := net.Listen("tcp", "127.0.0.1:0")
	members := map[string]string{"a": listenA.Addr().String(), "b": listenB.Addr().String()}
	a, _ := order.Start(order.Config{Self: "a", Members: members, Listener: listenA})
	b, _ := order.Start(order.Config{Self: "b", Members: members, Listener: listenB})
	defer a.Close()
	defer b.Close()

	for i, node := range []*order.Node{b, a} {
		token, err := node.Lock(ctx)
		if err != nil {
			log.Panic(err) // it says whom it was waiting for
		}
		_, _ = node.Append(ctx, fmt.Append(nil, "turn ", i))
		_ = node.Unlock(token)
	}
	for range 2 {
		entry, _ := a.Next(ctx)
		fmt.Printf("%s: %s\n", entry.Stamp.Node, entry.Data)
	}
	// Output:
	// b: turn 0
	// a: turn 1
}

// exchange stands in for a network.
func exchange(a, b interface {
	Outgoing() []order.Message
	Receive(order.Message) error
},
) {
	for range 6 {
		for _, m := range a.Outgoing() {
			_ = b.Receive(m)
		}
		a, b = b, a
	}
}

func member(self string, run uint64) (order.Group, *lamport.Clock) {
	clock, _ := lamport.New(self, lamport.Options{})
	return order.Group{Self: self, Members: []string{"a", "b"}, Run: run}, clock
}

func ExampleLog() {
	a, _ := order.NewLog(member("a", 17))
	b, _ := order.NewLog(member("b", 42))
	_, _ = b.Append([]byte("add interest"))
	_, _ = a.Append([]byte("deposit"))
	fmt.Println(b.Waiting())

	exchange(a, b)
	for e, ok := b.Next(); ok; e, ok = b.Next() {
		fmt.Printf("%s %s\n", e.Stamp, e.Data)
	}
	// Output:
	// waiting for a
	// 1@a deposit
	// 1@b add interest
}

func ExampleLock() {
	a, _ := order.NewLock(member("a", 17))
	b, _ := order.NewLock(member("b", 42))
	byA, _ := a.Request()
	byB, _ := b.Request()
	exchange(a, b)
	fmt.Println(a.Granted(byA), b.Granted(byB), b.Waiting())

	_ = a.Release(byA)
	exchange(a, b)
	fmt.Println(a.Granted(byA), b.Granted(byB))
	// Output:
	// true false waiting for a
	// false true
}

func ExampleCausal() {
	members := []string{"a", "b", "c"}
	a, _ := order.NewCausal(order.Group{Self: "a", Members: members, Run: 17})
	b, _ := order.NewCausal(order.Group{Self: "b", Members: members, Run: 42})
	c, _ := order.NewCausal(order.Group{Self: "c", Members: members, Run: 5})
	question, _ := a.Send([]byte("question"))
	_ = b.Receive(question)
	b.Next()
	answer, _ := b.Send([]byte("answer"))

	_ = c.Receive(answer) // it overtakes the question
	fmt.Println(c.Waiting())
	_ = c.Receive(question)
	for m, ok := c.Next(); ok; m, ok = c.Next() {
		fmt.Println(string(m.Data))
	}
	// Output:
	// waiting for a
	// question
	// answer
}
