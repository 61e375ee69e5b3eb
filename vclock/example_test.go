package vclock_test

import (
	"fmt"

	"github.com/causeway/causeway/vclock"
)

func Example() {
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
