package clocktest

import "math/rand/v2"

// A Step is one event of a [History].
type Step struct {
	Node     int
	Receives int // the index of the event whose message it receives, or -1

	past uint64 // a bit for each event that happened before it
}

// A History is events in an order in which they could have run. Its true order
// comes from following messages, with no clock.
type History []Step

// Histories returns n seeded histories of 60 events on up to the given number
// of nodes. Messages are lost, repeated and reordered.
func Histories(n, nodes int) []History {
	histories := make([]History, n)
	for seed := range histories {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		latest := make([]uint64, 1+random.IntN(nodes)) // each node's last event and its past
		var h History
		for i := range 60 {
			e := Step{Node: random.IntN(len(latest)), Receives: -1}
			if e.past = latest[e.Node]; i > 0 && random.IntN(3) > 0 {
				e.Receives = i - 1 - random.IntN(min(i, 8))
				e.past |= h[e.Receives].past | 1<<e.Receives
			}
			h, latest[e.Node] = append(h, e), e.past|1<<i
		}
		histories[seed] = h
	}
	return histories
}

// Before reports whether event i happened before event j.
func (h History) Before(i, j int) bool { return h[j].past&(1<<i) != 0 }

// Run runs a history, and returns what step gives for each event. received is
// nil for an event that receives nothing.
func Run[T any](h History, step func(node int, received *T) T) []T {
	stamps := make([]T, len(h))
	for i, e := range h {
		var received *T
		if e.Receives >= 0 {
			received = &stamps[e.Receives]
		}
		stamps[i] = step(e.Node, received)
	}
	return stamps
}
