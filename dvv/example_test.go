package dvv_test

import (
	"fmt"
	"strings"

	"github.com/causeway/causeway/dvv"
)

func ExampleSet() {
	var east dvv.Set[string]
	east, _ = east.Put(dvv.Context{}, "east", "rice")
	west, read := east, east.Context()

	// Two clients have read "rice", and write through different servers.
	east, _ = east.Put(read, "east", "rice, dal")
	west, _ = west.Put(read, "west", "rice, oil")
	east = east.Join(west)
	fmt.Printf("%q\n", east.Values())

	east, _ = east.Reconcile("east", func(siblings []string) string { return strings.Join(siblings, " / ") })
	fmt.Printf("%q %s\n", east.Values(), east.Context())
	// Output:
	// ["rice, dal" "rice, oil"]
	// ["rice, dal / rice, oil"] {"east":3,"west":1}
}

// A context travels to the client and back, in a header or a form.
func ExampleContext() {
	set, _ := dvv.Set[int]{}.Put(dvv.Context{}, "east", 1)
	header, _ := set.Context().MarshalText()

	var read dvv.Context
	_ = read.UnmarshalText(header)
	set, _ = set.Put(read, "east", 2)
	fmt.Println(string(header), set.Values())
	// Output: {"east":1} [2]
}
