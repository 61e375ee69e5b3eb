package lamport_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/causeway/causeway/lamport"
)

func ExampleClock() {
	a, _ := lamport.New("a", lamport.Options{})
	b, _ := lamport.New("b", lamport.Options{})
	sent, _ := a.Send()
	unrelated, _ := b.Tick()
	received, _ := b.Receive(sent)

	stamps := []lamport.Stamp{received, unrelated, sent}
	slices.SortFunc(stamps, lamport.Stamp.Compare)
	fmt.Println(stamps)
	// Output: [1@a 1@b 2@b]
}

func ExampleOpen() {
	dir, _ := os.MkdirTemp("", "clock")
	defer os.RemoveAll(dir)
	for range 2 { // two lives of one process
		clock, err := lamport.Open(filepath.Join(dir, "clock"), "a", lamport.Options{Lease: 1000})
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(clock.Tick())
		_ = clock.Close()
	}
	// Output:
	// 1@a <nil>
	// 1001@a <nil>
}

// Stats suits expvar.Func, or the function of a Prometheus counter.
func ExampleClock_Stats() {
	clock, _ := lamport.New("a", lamport.Options{})
	_, _ = clock.Receive(lamport.Stamp{Time: 41, Node: "b"})
	_, err := clock.Receive(lamport.Stamp{Time: 1 << 50, Node: "c"})
	fmt.Printf("%+v\n%v\n", clock.Stats(), err)
	// Output:
	// {Time:42 Advanced:1 Refused:1}
	// lamport: time is too far ahead: 1125899906842624 is more than 4294967296 above 42
}

func ExampleStamp_CannotPrecede() {
	early, _ := lamport.Parse("3@a")
	late, _ := lamport.Parse("7@b")
	fmt.Println(late.CannotPrecede(early)) // certain
	fmt.Println(early.CannotPrecede(late)) // it may have come first, or been concurrent
	// Output:
	// true
	// false
}

// A coordinator saves a note and rings a worker, whose edit must sort after it.
func ExampleStamp_Token() {
	coordinator, _ := lamport.New("coordinator", lamport.Options{Scope: lamport.ScopeOf("kolar"), Above: 41})
	worker, _ := lamport.New("worker", lamport.Options{Scope: lamport.ScopeOf("kolar")})
	saved, _ := coordinator.Tick()
	fmt.Println("read out:", saved.Token())

	heard, _ := lamport.ParseToken(lamport.ScopeOf("kolar"), "42 648")
	fmt.Println(worker.Receive(heard))
	// Output:
	// read out: 42-648
	// kolar/43@worker <nil>
}

func ExampleGate() {
	var gate lamport.Gate
	for _, time := range []lamport.Time{5, 8, 8, 1} {
		fmt.Println(gate.Admit(lamport.Stamp{Time: time, Node: "sensor"}))
	}
	// Output:
	// <nil>
	// <nil>
	// lamport: update is a repeat
	// lamport: sender has gone backwards: 1@sensor after 8@sensor
}

// A clock that lives in a database row needs no Clock.
func ExampleTime() {
	var stored lamport.Time = 7
	witnessed, _ := stored.Witness(12, 1000)
	fmt.Println(witnessed.Next())
	// Output: 13 <nil>
}
