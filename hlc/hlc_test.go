package hlc

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/causeway/causeway/internal/clocktest"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestRisesAndTracksTheLatestWallTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var now Time
	wall, latest := noon, noon
	for range 10_000 {
		if wall = wall.Add(time.Duration(random.IntN(2001)-1000) * time.Millisecond); wall.After(latest) {
			latest = wall
		}
		next, err := now.Next(wall)
		if err != nil || next <= now || next.Wall().After(latest) || wall.Sub(next.Wall()) > 66*time.Microsecond {
			t.Fatalf("%s, then %s at %s: %v", now, next, wall, err)
		}
		now = next
	}
}

func TestFullCounterCarries(t *testing.T) {
	full := FromTime(noon) + counterMask
	next, err := full.Next(noon)
	if err != nil || next.Counter() != 0 || !next.Wall().After(full.Wall()) {
		t.Errorf("%s, then %s: %v", full, next, err)
	}
}

func TestEndsOfTheRange(t *testing.T) {
	if got := FromTime(time.Time{}); got != 0 {
		t.Errorf("year 1 gives %s", got)
	}
	if got := FromTime(noon.AddDate(9000, 0, 0)); got != Max-counterMask {
		t.Errorf("a far year gives %s", got)
	}
	if got, err := Max.Next(noon); !errors.Is(err, ErrExhausted) || got != Max {
		t.Errorf("after Max: %s, %v", got, err)
	}
}

// wallAt returns options with a wall clock that a test can set.
func wallAt(wall *time.Time) Options { return Options{Wall: func() time.Time { return *wall }} }

func TestAgainstTrueOrderWithSkewedClocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, h := range Histories(200, 4) {
		now, walls, clocks := noon, make([]time.Time, 4), make([]*Clock, 4)
		for i := range clocks {
			clocks[i] = Must(New(wallAt(&walls[i])))
		}
		times := Run(h, func(node int, received *Time) (got Time) {
			now = now.Add(time.Duration(random.IntN(50)) * time.Millisecond)
			walls[node] = now.Add(-time.Duration(random.Int64N(int64(DefaultMaxOffset) * 9 / 10)))
			if received == nil {
				got = Must(clocks[node].Now())
			} else {
				got = Must(clocks[node].Receive(*received))
			}
			if got < FromTime(walls[node]) || got.Wall().After(now) {
				t.Fatalf("%s, with the wall at %s and none past %s", got, walls[node], now)
			}
			return got
		})
		for i, a := range times {
			for j, b := range times {
				if h.Before(i, j) && a >= b {
					t.Fatalf("events %d and %d have %s and %s", i, j, a, b)
				}
			}
		}
	}
}

func TestRemoteTooFarAheadChangesNothing(t *testing.T) {
	wall := noon
	c := Must(New(wallAt(&wall)))
	for _, sent := range []Time{FromTime(noon.Add(DefaultMaxOffset + time.Millisecond)), Max, math.MaxUint64} {
		if _, err := c.Receive(sent); !errors.Is(err, ErrTooFar) {
			t.Errorf("%s: %v", sent, err)
		}
	}
	first := Must(c.Now())
	if first != FromTime(noon) {
		t.Errorf("the clock has moved to %s", first)
	}
	// After its own wall clock steps back, it still takes what moves it no further.
	wall = noon.Add(-time.Hour)
	if got, err := c.Receive(first - 5); got != first+1 {
		t.Errorf("got %s: %v", got, err)
	}
}

func TestClockNeverWraps(t *testing.T) {
	c := Must(New(Options{Above: Max - 1}))
	Must(c.Now())
	for _, err := range []error{second(c.Now()), second(c.Receive(Max))} {
		if !errors.Is(err, ErrExhausted) {
			t.Errorf("got %v", err)
		}
	}
}

func second(_ Time, err error) error { return err }

func TestRealClockFollowsTheWallAndNeverRepeats(t *testing.T) {
	c := Must(New(Options{}))
	began := time.Now()
	times := make([][]Time, 4)
	var group sync.WaitGroup
	for i := range times {
		group.Go(func() {
			for range 5000 {
				times[i] = append(times[i], Must(c.Now()))
			}
		})
	}
	group.Wait()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(times...))))
	if len(all) != 20_000 || all[0].Wall().Before(began.Add(-time.Second)) || all[len(all)-1].Wall().After(time.Now().Add(time.Second)) {
		t.Errorf("%d different times, from %s to %s", len(all), all[0], all[len(all)-1])
	}
	if n := testing.AllocsPerRun(100, func() { Must(c.Receive(Must(c.Now()))) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestDurableClockSurvivesKillsAndAWallClockThatGoesBack(t *testing.T) {
	err := Kills(t, func(path string) (func() (uint64, error), error) {
		wall := noon // in every life
		c, err := Open(path, wallAt(&wall))
		return func() (uint64, error) {
			wall = wall.Add(DefaultLease / 4)
			now, err := c.Now()
			return uint64(now), err
		}, err
	})
	if !errors.Is(err, ErrInUse) {
		t.Errorf("a second open: %v", err)
	}
}

func TestQuickRestartsDoNotRunAheadOfTheWall(t *testing.T) {
	path, wall := filepath.Join(t.TempDir(), "clock"), noon
	for range 20 {
		c := Must(Open(path, wallAt(&wall)))
		if now := Must(c.Now()); now.Wall().Sub(noon) > 2*DefaultLease {
			t.Fatalf("the clock has run on to %s", now)
		}
		if err := c.Close(); err != nil || !errors.Is(second(c.Now()), fs.ErrClosed) {
			t.Fatalf("it goes on after Close: %v", err)
		}
	}
}

func TestRestartStaysWithinWhatOthersAccept(t *testing.T) {
	path, wall := filepath.Join(t.TempDir(), "clock"), noon
	c := Must(Open(path, wallAt(&wall)))
	Must(c.Receive(FromTime(noon.Add(DefaultMaxOffset * 9 / 10))))
	Must(0, c.Close())
	c = Must(Open(path, wallAt(&wall)))
	defer c.Close()
	if _, err := Must(New(wallAt(&wall))).Receive(Must(c.Now())); err != nil {
		t.Error(err)
	}
}

func TestNTP(t *testing.T) {
	for timestamp, want := range map[uint64]string{
		0x83aa7e80_00000000: "1970-01-01T00:00:00Z",
		0xffffffff_80000000: "2036-02-07T06:28:15.5Z",
		0x00000000_00000000: "2036-02-07T06:28:16Z",
	} {
		if got := time.Unix(0, int64(Must(FromNTP(timestamp)))).UTC().Format(time.RFC3339Nano); got != want {
			t.Errorf("%#x is %s, want %s", timestamp, got, want)
		}
	}
	random, last := rand.New(rand.NewPCG(1, 1)), FromTime(time.Date(2104, 2, 26, 0, 0, 0, 0, time.UTC))
	for range 10_000 {
		if want := Time(random.Uint64N(uint64(last))); Must(FromNTP(Must(want.NTP()))) != want {
			t.Fatalf("%s does not come back", want)
		}
	}
	if _, err := (last + Time(24*time.Hour)).NTP(); err == nil || second(FromNTP(1<<63)) == nil {
		t.Error("a time outside NTP's range, or ours, passed")
	}
}

func TestForms(t *testing.T) {
	Forms(t, Time(0), FromTime(noon)+3, Max)
	for _, text := range []string{"", "/", "2027-01-02T12:00:00.1Z/0", "1969-01-01T00:00:00Z/1", "1970-01-01T00:00:00Z/65536"} {
		if new(Time).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passed", text)
		}
	}
	if new(Time).Scan(int64(-1)) == nil || bytes.Compare(Must(Time(255).MarshalBinary()), Must(Time(256).MarshalBinary())) >= 0 {
		t.Error("a negative column passed, or bytes do not sort")
	}
}

func FuzzTime(f *testing.F) { Fuzz(f, FromTime(noon)+3, Max, 0) }
