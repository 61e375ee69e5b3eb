package lamport

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

func clock(node string) *Clock { return Must(New(node, Options{})) }

func wantErr(t *testing.T, target error) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if !errors.Is(err, target) {
			t.Fatalf("got the error %v, want %v", err, target)
		}
	}
}

func TestCorrectionThroughAServer(t *testing.T) {
	a, b, server := clock("A"), clock("B"), clock("S")
	got := []Stamp{Must(b.Tick()), Must(a.Tick()), Must(a.Send())}
	got = append(got, Must(server.Receive(got[2])), Must(server.Send()))
	got = append(got, Must(b.Receive(got[4])), Must(b.Tick()))
	got = append(got, Must(a.Tick()), Must(b.Tick())) // concurrent, which the stamps cannot show
	if got, want := fmt.Sprint(got), "[1@B 1@A 2@A 3@S 4@S 5@B 6@B 3@A 7@B]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPhoneCallCarriesOrderOnlyIfItCarriesTheStamp(t *testing.T) {
	saved := Must(Must(New("coordinator", Options{Above: 40})).Tick())
	worker := clock("worker")
	if edit := Must(worker.Tick()); edit.Compare(saved) > 0 {
		t.Errorf("with no stamp passed, %s is after %s", edit, saved)
	}
	Must(worker.Receive(Must(ParseToken(ScopeOf(""), saved.Token()))))
	if edit := Must(worker.Tick()); edit.Compare(saved) < 0 {
		t.Errorf("with the stamp passed, %s is before %s", edit, saved)
	}
}

func TestAgainstTrueOrder(t *testing.T) {
	for _, h := range Histories(200, 4) {
		clocks := []*Clock{clock("a"), clock("b"), clock("c"), clock("d")}
		stamps := Run(h, func(node int, received *Stamp) Stamp {
			if received == nil {
				return Must(clocks[node].Tick())
			}
			return Must(clocks[node].Receive(*received))
		})
		for i, a := range stamps {
			for j, b := range stamps {
				if h.Before(i, j) && (a.Compare(b) >= 0 || a.CannotPrecede(b) || !b.CannotPrecede(a)) || i != j && a == b {
					t.Fatalf("events %d and %d have %s and %s", i, j, a, b)
				}
			}
		}
	}
}

func TestRefusedStampChangesNothing(t *testing.T) {
	c := Must(New("a", Options{MaxJump: 10, Scope: ScopeOf("kolar")}))
	Must(c.Receive(Stamp{Time: 10, Scope: ScopeOf("kolar")}))
	Must(c.Receive(Stamp{Time: 3, Scope: ScopeOf("kolar")}))
	wantErr(t, ErrTooFar)(c.Receive(Stamp{Time: 23, Scope: ScopeOf("kolar")}))
	wantErr(t, ErrTooFar)(c.Receive(Stamp{Time: math.MaxUint64, Scope: ScopeOf("kolar")}))
	wantErr(t, ErrScope)(c.Receive(Stamp{Time: 13, Scope: ScopeOf("hosur")}))
	if got, want := c.Stats(), (Stats{Time: 12, Advanced: 1, Refused: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	wantErr(t, ErrTooFar)(clock("a").Receive(Stamp{Time: DefaultMaxJump + 1}))
	if (Stamp{Time: 9, Scope: ScopeOf("kolar")}).CannotPrecede(Stamp{Time: 1}) {
		t.Error("stamps of two scopes prove something")
	}
}

func TestNeverWraps(t *testing.T) {
	c := Must(New("a", Options{MaxJump: math.MaxUint64}))
	for _, time := range []Time{math.MaxUint64, Max + 1, Max} {
		wantErr(t, ErrExhausted)(c.Receive(Stamp{Time: time}))
	}
	if last := Must(c.Receive(Stamp{Time: Max - 1})); last.Time != Max {
		t.Fatalf("the last stamp is %s", last)
	}
	for range 3 {
		wantErr(t, ErrExhausted)(c.Tick())
		wantErr(t, ErrExhausted)(c.Receive(Stamp{Time: 1}))
	}
	if Time(c.state.Load()>>countBits) != Max || c.Now().Time != Max {
		t.Errorf("the clock has moved on to %s", c.Now())
	}
	wantErr(t, ErrExhausted)(New("a", Options{Above: Max + 1}))
}

func TestConcurrentUseNeverRepeatsAndCountsExactly(t *testing.T) {
	const each = 3000
	durable := Must(Open(filepath.Join(t.TempDir(), "clock"), "a", Options{Lease: 2000}))
	defer durable.Close()
	for _, c := range []*Clock{clock("a"), durable} {
		var group sync.WaitGroup
		times := make([][]Time, 4)
		for i := range times {
			group.Go(func() {
				for range each {
					times[i] = append(times[i], Must(c.Tick()).Time, Must(c.Receive(Stamp{Time: c.Now().Time + 2})).Time)
				}
			})
		}
		group.Wait()
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(times...))))
		var gaps uint64 // an advance, and nothing else, skips a time
		for i := 1; i < len(all); i++ {
			gaps += min(uint64(all[i]-all[i-1])-1, 1)
		}
		if stats := c.Stats(); len(all) != 8*each || stats.Advanced != gaps {
			t.Errorf("%d different times of %d, with %d gaps and %+v", len(all), 8*each, gaps, stats)
		}
	}
}

func TestDurableClockSurvivesKills(t *testing.T) {
	wantErr(t, ErrInUse)(nil, Kills(t, func(path string) (func() (uint64, error), error) {
		c, err := Open(path, "a", Options{Lease: 7})
		return func() (uint64, error) {
			s, err := c.Tick()
			if s.Time%5 == 0 && err == nil {
				s, err = c.Receive(Stamp{Time: s.Time + 20})
			}
			return uint64(s.Time), err
		}, err
	}))
}

func TestDurableClockStartsAboveAndStopsWithItsDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clock")
	c := Must(Open(path, "a", Options{Above: 100}))
	wantErr(t, nil)(nil, c.Close())
	wantErr(t, fs.ErrClosed)(c.Tick())

	c = Must(Open(path, "a", Options{Above: 5, Lease: 2}))
	if first := Must(c.Tick()); first.Time != 101 {
		t.Fatalf("the first stamp is %s", first)
	}
	wantErr(t, nil)(nil, c.file.Close()) // the disk fails
	Must(c.Tick())
	wantErr(t, fs.ErrClosed)(c.Receive(Stamp{Time: 500}))
	wantErr(t, fs.ErrClosed)(c.Tick())
	if now := c.Now(); now.Time != 102 {
		t.Errorf("%s has left the clock, uncovered", now)
	}
}

func TestNothingAllocates(t *testing.T) {
	c := clock("a")
	if n := testing.AllocsPerRun(100, func() { Must(c.Receive(Stamp{Time: Must(c.Tick()).Time + 5})) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestGate(t *testing.T) {
	gate := Gate{MaxJump: 100}
	for _, step := range []struct {
		stamp string
		want  error
	}{
		{"0@", nil},
		{"9223372036854775808@a", ErrTooFar},
		{"5000@a", nil},
		{"5002@a", nil},
		{"5002@a", ErrRepeat},
		{"1@a", ErrBackwards}, // a restart is one regression, however long it lasts
		{"2@a", ErrBackwards},
		{"5003@b", ErrOwner},
		{"other/5003@a", ErrScope},
		{"5103@a", ErrTooFar},
		{"5003@a", nil},
	} {
		wantErr(t, step.want)(nil, gate.Admit(Must(Parse(step.stamp))))
	}
	if got, want := gate.Stats(), (GateStats{Time: 5003, Admitted: 3, Dropped: 7, Regressions: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

var stamps = []Stamp{{Time: 7, Node: "a"}, {}, {math.MaxUint64, "आशा@home/1", ScopeOf("a/b")}}

func TestForms(t *testing.T) {
	Forms(t, Time(0), Max)
	Forms(t, stamps...)
	for _, text := range []string{"", "7", "@a", "-7@a", "+7@a", "/7@a", "7@a\n", "18446744073709551616@a", "7@" + strings.Repeat("a", MaxNameBytes+1)} {
		if s, err := Parse(text); err == nil {
			t.Errorf("%q reads as %s", text, s)
		}
	}
	for _, bad := range []Stamp{{Node: "a\x00"}, {Node: "a", Scope: ScopeOf("s@")}, {}} {
		if _, err := New(bad.Node, Options{Scope: bad.Scope}); err == nil {
			t.Errorf("a clock for %q", bad)
		}
	}
}

func TestBytesSortAsStampsDo(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 1)), []string{"", "a", "a b", "ab", "b", "आ"}
	draw := func() Stamp {
		return Stamp{Time(random.Uint64N(3) << (random.IntN(8) * 9)), names[random.IntN(6)], ScopeOf(names[random.IntN(6)])}
	}
	for range 5000 {
		if a, b := draw(), draw(); bytes.Compare(Must(a.MarshalBinary()), Must(b.MarshalBinary())) != a.Compare(b) {
			t.Fatalf("%s and %s", a, b)
		}
	}
}

func TestTokenCatchesEverySlip(t *testing.T) {
	for _, time := range []Time{0, 42, 1_048_577, math.MaxUint64} {
		s := Stamp{Time: time, Scope: ScopeOf("kolar")}
		hindi := strings.Map(func(r rune) rune { return map[bool]rune{true: ' ', false: r - '0' + '०'}[r == '-'] }, s.Token())
		for _, typed := range []string{s.Token(), s.digits() + "\n", hindi} {
			if got, err := ParseToken(ScopeOf("kolar"), typed); got != s {
				t.Fatalf("%q reads as %s: %v", typed, got, err)
			}
		}
		wantErr(t, ErrToken)(ParseToken(ScopeOf("hosur"), s.Token()))
		right := s.digits()
		for i := range right {
			slips := []string{right[:i] + right[min(i+1, len(right)-1):min(i+2, len(right))] + right[i:i+1] + right[min(i+2, len(right)):]}
			for digit := range 10 {
				slips = append(slips, right[:i]+fmt.Sprint(digit)+right[i+1:])
			}
			for _, slip := range slips {
				if slip != right && len(slip) == len(right) {
					wantErr(t, ErrToken)(ParseToken(ScopeOf("kolar"), slip))
				}
			}
		}
	}
}

func FuzzTime(f *testing.F)  { Fuzz(f, Time(7), Max) }
func FuzzStamp(f *testing.F) { Fuzz(f, stamps...) }

func FuzzToken(f *testing.F) {
	f.Add(Stamp{Time: 1234}.Token())
	f.Add("१२")
	f.Fuzz(func(t *testing.T, token string) {
		if s, err := ParseToken(ScopeOf(""), token); err == nil && Must(ParseToken(ScopeOf(""), s.Token())) != s {
			t.Fatalf("%q reads as %s, whose token is %s", token, s, s.Token())
		}
	})
}
