package vclock

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

func from(counts map[string]uint64) Vector { return Must(FromMap(counts)) }

func TestAgainstMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	ids := []string{"\x01", "a", "a\x01", "ab", "b", "phone-0001", "phone-00010", "phone-0002", "phone-01", "z\u0080", "आशा-and-a-long-tail"}
	edges, reach := []uint64{0, 1, 2, 1<<15 - 1, 1 << 15, 1<<16 + 1, 1<<31 - 1, 1 << 31, 1 << 63, math.MaxUint64 - 1}, 0
	// Mostly close to one another, as vectors that meet are.
	draw := func(near map[string]uint64) map[string]uint64 {
		counts, changes := map[string]uint64{}, random.IntN(len(ids))
		for _, id := range ids {
			if counts[id] = near[id]; near == nil || random.IntN(3*len(ids)) < changes {
				counts[id] = edges[random.IntN(reach)]
			}
		}
		return counts
	}
	for range 20_000 {
		reach = 2 + random.IntN(len(edges)-1)
		a := draw(nil)
		b, merged, order := draw(a), map[string]uint64{}, Equal
		for _, id := range ids {
			merged[id] = max(a[id], b[id])
			if a[id] < b[id] {
				order |= Before
			} else if a[id] > b[id] {
				order |= After
			}
		}
		va, vb := from(a), from(b)
		if vb.shape != nil && random.IntN(2) == 0 {
			vb.shape = new(*vb.shape) // as if interning had missed
		}
		if got := va.Compare(vb); got != order {
			t.Fatalf("%s to %s: got %s, want %s", va, vb, got, order)
		}
		if got := va.Merge(vb); got.String() != from(merged).String() {
			t.Fatalf("%s with %s: got %s", va, vb, got)
		}
		var built Builder
		built.Merge(va)
		snapshot := built.Vector()
		if got := built.Merge(vb); got != order || built.Vector().String() != from(merged).String() || snapshot.Compare(va) != Equal {
			t.Fatalf("%s with %s in place: got %s, %s", va, vb, got, built.Vector())
		}
		id := ids[random.IntN(len(ids))]
		ticked, err := va.Tick(id)
		if err != nil || va.Get(id) != a[id] || ticked.Get(id) != a[id]+1 || ticked.Compare(va) != After {
			t.Fatalf("%s ticked: %s, %v", va, ticked, err)
		}
		if va.String() != from(a).String() || vb.String() != from(b).String() {
			t.Fatalf("an operand changed: %s, %s", va, vb)
		}
	}
}

func TestInterningHoldsOnToLittle(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, vectors := heap(), make([]Vector, 20_000)
	for i := range vectors {
		vectors[i] = Must(Vector{}.Tick(fmt.Sprintf("%01000d", i)))
	}
	if held := heap() - before; held < 20e6 {
		t.Fatalf("only %d bytes are held, so the test shows nothing", held)
	}
	clear(vectors)
	if left := heap() - before; left > 1e6 {
		t.Errorf("%d bytes are left", left)
	}
}

func TestTickRefusals(t *testing.T) {
	full := from(map[string]uint64{"a": math.MaxUint64})
	if got, err := full.Tick("a"); !errors.Is(err, ErrExhausted) || got.Compare(full) != Equal {
		t.Errorf("at the maximum: %s, %v", got, err)
	}
	for _, id := range []string{"", "\xff", "a\x00", strings.Repeat("x", MaxIDBytes+1)} {
		if _, err := full.Tick(id); err == nil {
			t.Errorf("the id %.10q passed", id)
		}
	}
}

func TestSizeAsJSON(t *testing.T) {
	for n, want := range map[int]int{3: 46, 1200: 18_001} {
		counts := map[string]uint64{}
		for i := range n {
			counts[fmt.Sprintf("phone-%04d", i+1)] = 1
		}
		if got := len(from(counts).String()); got != want {
			t.Errorf("%d ids take %d bytes, want %d", n, got, want)
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for _, text := range []string{
		``, `null`, `[]`, `{"a":1`, `{"a":-1}`, `{"a":1.0}`, `{"a":1e2}`, `{"a":"1"}`, `{"a":{"b":1}}`, `{"a":null}`,
		`{"a":18446744073709551616}`, `{"a":1,"a":2}`, `{"a":0,"\u0061":2}`, `{"":1}`, `{"\ud800":1}`, "{\"\xff\":1}",
	} {
		if v, err := Parse(text); err == nil {
			t.Errorf("%q reads as %s", text, v)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{}`, ` { "b" : 2 , "a" : 0 } `, `{"आशा":18446744073709551615}`, `{"q\":,}\\":1,"\n":2}`, `{"a":[1]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse(text)
		if err != nil {
			return
		}
		for _, form := range []string{text, v.String()} {
			var want map[string]uint64
			err := json.Unmarshal([]byte(form), &want)
			maps.DeleteFunc(want, func(_ string, count uint64) bool { return count == 0 })
			if err != nil || !maps.Equal(maps.Collect(v.All()), want) {
				t.Fatalf("%q is %s, and to encoding/json %v: %v", form, v, want, err)
			}
		}
	})
}

func TestCorpus(t *testing.T) {
	for _, c := range Corpus(t, "compare", "merge") {
		a, b := Must(Parse(string(c.A))), Must(Parse(string(c.B)))
		got, want := fmt.Sprintf("%q", a.Compare(b)), string(c.Want)
		if c.Kind == "merge" {
			got, want = a.Merge(b).String(), Must(Parse(want)).String()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", c.ID, got, want)
		}
	}
}

var (
	vectors   = []Vector{Must(Parse(`{"A":2,"B":1}`)), {}, Must(Parse(`{"\"आ<":18446744073709551615}`))}
	truncated = []Truncated{Must(Truncate(1, "B", Must(Truncate(1, "A")))), {}}
)

func TestForms(t *testing.T) {
	Forms(t, vectors...)
	Forms(t, truncated...)
	for name, data := range map[string]string{
		"another format": "\x02\x00", "out of order": "\x01\x02\x01\x01b\x00a\x00", "an id twice": "\x01\x02\x01\x01a\x00a\x00",
		"a zero": "\x01\x01\x00a\x00", "an empty id": "\x01\x01\x01\x00", "more after": "\x01\x00a\x00",
		"not UTF-8": "\x01\x01\x01\xff\x00", "a huge count": "\x01\xff\xff\xff\xff\x7f",
	} {
		if new(Vector).UnmarshalBinary([]byte(data)) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func FuzzVector(f *testing.F)    { Fuzz(f, vectors...) }
func FuzzTruncated(f *testing.F) { Fuzz(f, truncated...) }
