package bench

import (
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/hashicorp/serf/serf"

	"github.com/causeway/causeway/hlc"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/lamport"
)

// sink keeps results alive.
var sink uint64

// The compiler inlines nothing into a closure that it has itself inlined, which
// would time calls that no user makes.
//
//go:noinline
func ticking(clock *lamport.Clock) contender {
	return func(n int) {
		for range n {
			stamp, err := clock.Tick()
			OK(err)
			sink = uint64(stamp.Time)
		}
	}
}

func BenchmarkClockLamport(b *testing.B) {
	counter := new(atomic.Uint64)
	duel(b, "tick/atomic-add", 1/1.1, ticking(Must(lamport.New("a", lamport.Options{}))), func(n int) {
		for range n {
			sink = counter.Add(1)
		}
	})

	// When the message is behind, both take one atomic step.
	for _, c := range []struct {
		name    string
		step    uint64
		atLeast float64
	}{{"receive-ahead/serf", 3, 1.8}, {"receive-behind/serf", 0, 0}} {
		ours, theirs := Must(lamport.New("a", lamport.Options{})), new(serf.LamportClock)
		var sent [2]uint64
		duel(b, c.name, c.atLeast, func(n int) {
			for range n {
				sent[0] += c.step
				stamp, err := ours.Receive(lamport.Stamp{Time: lamport.Time(sent[0]), Node: "b"})
				OK(err)
				sink = uint64(stamp.Time)
			}
		}, func(n int) {
			for range n {
				sent[1] += c.step
				theirs.Witness(serf.LamportTime(sent[1]))
				sink = uint64(theirs.Increment())
			}
		})
	}

	durable := Must(lamport.Open(filepath.Join(b.TempDir(), "clock"), "a", lamport.Options{}))
	defer durable.Close()
	db := Must(badger.Open(badger.DefaultOptions(b.TempDir()).WithSyncWrites(true).WithLogger(nil)))
	defer db.Close()
	sequence := Must(db.GetSequence([]byte("clock"), lamport.DefaultLease))
	duel(b, "durable-tick/badger", 2, ticking(durable), func(n int) {
		for range n {
			sink = Must(sequence.Next())
		}
	})
}

//go:noinline
func reading(clock *hlc.Clock) contender {
	return func(n int) {
		for range n {
			now, err := clock.Now()
			OK(err)
			sink = uint64(now)
		}
	}
}

func BenchmarkClockHybrid(b *testing.B) {
	durable := Must(hlc.Open(filepath.Join(b.TempDir(), "clock"), hlc.Options{}))
	defer durable.Close()
	began := time.Now()
	oneRead := func(n int) {
		for range n {
			sink = uint64(time.Since(began))
		}
	}
	duel(b, "now/time.Since", 1/1.3, reading(Must(hlc.New(hlc.Options{}))), oneRead)
	duel(b, "durable-now/time.Since", 1/1.3, reading(durable), oneRead)
	duel(b, "now/time.Now", 1, reading(Must(hlc.New(hlc.Options{}))), func(n int) {
		for range n {
			sink = uint64(time.Now().UnixNano())
		}
	})
}
