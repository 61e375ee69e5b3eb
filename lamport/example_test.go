package lamport_test

import (
	"fmt"
	"slices"

	"github.com/causeway/causeway/lamport"
)

func Example() {
	var a, b lamport.Clock
	sent, _ := a.Tick()
	unrelated, _ := b.Tick()
	received, _ := b.Receive(sent)

	stamps := []lamport.Stamp{{Time: received, Node: "b"}, {Time: unrelated, Node: "b"}, {Time: sent, Node: "a"}}
	slices.SortFunc(stamps, lamport.Stamp.Compare)
	fmt.Println(stamps)
	// Output: [{1 a} {1 b} {2 b}]
}
