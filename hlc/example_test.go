package hlc_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/causeway/causeway/hlc"
)

func ExampleClock() {
	sender, _ := hlc.New(hlc.Options{})
	slow, _ := hlc.New(hlc.Options{Wall: func() time.Time { return time.Now().Add(-300 * time.Millisecond) }})

	sent, _ := sender.Now()
	received, _ := slow.Receive(sent)
	fmt.Println(received > sent)

	_, err := slow.Receive(hlc.FromTime(time.Now().Add(time.Hour)))
	fmt.Println(errors.Is(err, hlc.ErrTooFar))
	// Output:
	// true
	// true
}

func ExampleTime() {
	wall := time.Date(2027, 1, 2, 9, 30, 0, 1e6, time.UTC)
	first := hlc.FromTime(wall)
	second, _ := first.Next(wall.Add(-time.Hour)) // the wall clock has been set back

	fmt.Println(second > first, second.Wall().Format(time.TimeOnly), second.Counter())
	// Output: true 09:30:00 1
}
