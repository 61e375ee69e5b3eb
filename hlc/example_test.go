package hlc_test

import (
	"fmt"
	"time"

	"github.com/causeway/causeway/hlc"
)

func Example() {
	wall := time.Date(2027, 1, 2, 9, 30, 0, 1e6, time.UTC)
	first := hlc.FromTime(wall)
	second, _ := first.Next(wall.Add(-time.Hour)) // the wall clock has been set back

	fmt.Println(second > first, second.Wall().Format(time.TimeOnly), second.Counter())
	// Output: true 09:30:00 1
}
