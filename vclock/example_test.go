package vclock_test

import (
	"fmt"

	"github.com/causeway/causeway/vclock"
)

func ExampleVector() {
	created, _ := vclock.Vector{}.Tick("A")
	corrected, _ := created.Tick("B")
	referred, _ := created.Tick("A")
	merged, _ := corrected.Merge(referred).Tick("A")

	fmt.Println(corrected, corrected.Compare(referred), referred)
	fmt.Println(merged, merged.Compare(corrected), corrected)
	// Output:
	// {"A":1,"B":1} concurrent {"A":2}
	// {"A":3,"B":1} after {"A":1,"B":1}
}

func ExampleClock() {
	a, _ := vclock.NewClock("a", vclock.Vector{})
	b, _ := vclock.NewClock("b", vclock.Vector{})
	sent, _ := a.Send()
	unrelated, _ := b.Tick()
	received, _ := b.Receive(sent)

	fmt.Println(sent.Compare(received), sent.Compare(unrelated))
	// Output: before concurrent
}

func ExampleBuilder() {
	var seen vclock.Builder
	for _, text := range []string{`{"a":2}`, `{"a":1}`, `{"b":1}`} {
		v, _ := vclock.Parse(text)
		fmt.Println(seen.Merge(v), seen.Vector())
	}
	// Output:
	// before {"a":2}
	// after {"a":2}
	// concurrent {"a":2,"b":1}
}

// Cut to two entries, a version looks concurrent with its own ancestor.
func ExampleTruncate() {
	byA, _ := vclock.Truncate(2, "A")
	byB, _ := vclock.Truncate(2, "B", byA)
	byC, _ := vclock.Truncate(2, "C", byB)

	fmt.Println(byB.Vector(), byB.Compare(byC), byC.Vector())
	// Output: {"A":1,"B":1} concurrent {"B":1,"C":1}
}
