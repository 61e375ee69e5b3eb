package lamport

import (
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
)

func must(now Time, err error) Time {
	if err != nil {
		panic(err)
	}
	return now
}

func TestCorrectionThroughAServer(t *testing.T) {
	var a, b, server Clock
	got := []Time{must(b.Tick()), must(a.Tick()), must(a.Tick())}
	got = append(got, must(server.Receive(a.Now())), must(server.Tick()))
	got = append(got, must(b.Receive(server.Now())), must(b.Tick()))
	got = append(got, must(a.Tick()), must(b.Tick())) // concurrent, which the times cannot show
	if want := []Time{1, 1, 2, 3, 4, 5, 6, 3, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPhoneCallCarriesOrderOnlyIfItCarriesTheStamp(t *testing.T) {
	var coordinator, deaf, listening Clock
	saved := must(coordinator.Receive(40))
	if edit := must(deaf.Tick()); edit > saved {
		t.Errorf("with no stamp passed, %d is after %d", edit, saved)
	}
	if edit := must(listening.Receive(saved)); edit <= saved {
		t.Errorf("with the stamp passed, %d is not after %d", edit, saved)
	}
}

func TestRefusedTimeChangesNothing(t *testing.T) {
	bounded := Clock{MaxJump: 10}
	must(bounded.Receive(10))
	if _, err := bounded.Receive(22); !errors.Is(err, ErrTooFar) || bounded.Now() != 11 {
		t.Errorf("a jump of 11: %v, at %d", err, bounded.Now())
	}
	if _, err := new(Clock).Receive(DefaultMaxJump + 1); !errors.Is(err, ErrTooFar) {
		t.Errorf("past the default bound: %v", err)
	}
	full := Clock{MaxJump: math.MaxUint64}
	must(full.Receive(math.MaxUint64 - 1))
	if _, err := full.Tick(); !errors.Is(err, ErrExhausted) || full.Now() != math.MaxUint64 {
		t.Errorf("at the maximum: %v, at %d", err, full.Now())
	}
}

func TestConcurrentTicksNeverRepeat(t *testing.T) {
	var clock Clock
	var group sync.WaitGroup
	times := make([][]Time, 4)
	for i := range times {
		group.Go(func() {
			for range 5000 {
				times[i] = append(times[i], must(clock.Tick()))
			}
		})
	}
	group.Wait()
	if n := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(times...))))); n != 20_000 {
		t.Errorf("%d different times in 20000 ticks", n)
	}
}
