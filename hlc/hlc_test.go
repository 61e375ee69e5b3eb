package hlc

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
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

func FuzzText(f *testing.F) {
	for _, seed := range []string{Max.String(), Time(0).String(), (FromTime(noon) + 3).String(), "2027-01-02T12:00:00.1Z/0", "1969-01-01T00:00:00Z/1", "/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, again := Time(7), Time(0)
		if err := parsed.UnmarshalText([]byte(text)); err != nil {
			if parsed != 7 {
				t.Fatalf("a refusal changed the time to %s", parsed)
			}
			return
		}
		written, err := parsed.MarshalText()
		if err != nil || again.UnmarshalText(written) != nil || again != parsed {
			t.Fatalf("%q reads as %s, and then as %s: %v", text, parsed, again, err)
		}
	})
}
