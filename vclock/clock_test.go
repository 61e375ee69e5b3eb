package vclock

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

func trueOrder(h History, i, j int) Order {
	switch {
	case i == j:
		return Equal
	case h.Before(i, j):
		return Before
	case h.Before(j, i):
		return After
	}
	return Concurrent
}

// mistakes counts the pairs of events that compare wrongly, by how.
func mistakes[T interface{ Compare(T) Order }](h History, stamps []T) (falseConflicts, falseOrders int) {
	for i, a := range stamps {
		for j, b := range stamps {
			if got := a.Compare(b); got == trueOrder(h, i, j) {
				continue
			} else if got == Concurrent {
				falseConflicts++
			} else {
				falseOrders++
			}
		}
	}
	return falseConflicts, falseOrders
}

func TestClockAgainstTrueOrder(t *testing.T) {
	for seed, h := range Histories(200, 12) {
		clocks := map[int]*Clock{}
		conflicts, orders := mistakes(h, Run(h, func(node int, received *Vector) Vector {
			if clocks[node] == nil {
				clocks[node] = Must(NewClock(fmt.Sprint(node), Vector{}))
			}
			if received == nil {
				return Must(clocks[node].Send())
			}
			return Must(clocks[node].Receive(*received))
		}))
		if conflicts+orders > 0 {
			t.Fatalf("history %d has %d false conflicts and %d false orders", seed, conflicts, orders)
		}
	}
}

func TestClockRefusesWhatItNeverDid(t *testing.T) {
	c := Must(NewClock("a", Must(Parse(`{"a":2}`))))
	if _, err := c.Receive(Must(Parse(`{"a":3,"b":1}`))); !errors.Is(err, ErrForked) || c.Now().String() != `{"a":2}` {
		t.Errorf("%v, at %s", err, c.Now())
	}
}

func TestClockFromManyGoroutines(t *testing.T) {
	c := Must(NewClock("a", Vector{}))
	var group sync.WaitGroup
	for i := range 3 {
		group.Go(func() {
			for n := range uint64(100) {
				Must(c.Receive(from(map[string]uint64{fmt.Sprint(i): n})))
			}
		})
	}
	group.Wait()
	if got, want := c.Now().String(), `{"0":99,"1":99,"2":99,"a":300}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// truncating counts the mistakes of a way to make a version from its parents.
// As in a store, a writer that reads a descendant of its last version has no
// other memory of that one.
func truncating(next func(writer string, own, received Truncated) Truncated) (falseConflicts, falseOrders int) {
	for _, h := range Histories(100, 12) {
		versions, latest := make([]Truncated, len(h)), map[int]int{}
		for i, e := range h {
			var own, received Truncated
			if e.Receives >= 0 {
				received = versions[e.Receives]
			}
			if last, ok := latest[e.Node]; ok && (e.Receives < 0 || !h.Before(last, e.Receives)) {
				own = versions[last]
			}
			versions[i], latest[e.Node] = next(fmt.Sprint(e.Node), own, received), i
		}
		conflicts, orders := mistakes(h, versions)
		falseConflicts, falseOrders = falseConflicts+conflicts, falseOrders+orders
	}
	return falseConflicts, falseOrders
}

func TestTruncationNeverInventsAnOrder(t *testing.T) {
	for _, limit := range []int{1, 2, 3, 5, 10, 12} {
		conflicts, orders := truncating(func(writer string, own, received Truncated) Truncated {
			next := Must(Truncate(limit, writer, own, received))
			if next.Vector().Len() > limit {
				t.Fatalf("%s has more than %d entries", next, limit)
			}
			return next
		})
		if orders > 0 || (conflicts == 0) != (limit == 12) {
			t.Errorf("a limit of %d gives %d false orders and %d false conflicts", limit, orders, conflicts)
		}
	}
}

// This is why Truncated exists, and shows that the test above can fail.
func TestForgettingWhatWasCutInventsOrders(t *testing.T) {
	if _, orders := truncating(func(writer string, own, received Truncated) Truncated {
		own.cut, received.cut = 0, 0
		return Must(Truncate(2, writer, own, received))
	}); orders == 0 {
		t.Error("no false order")
	}
}
