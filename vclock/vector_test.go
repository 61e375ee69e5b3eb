package vclock

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func from(counts map[string]uint64) Vector {
	v, err := FromMap(counts)
	if err != nil {
		panic(err)
	}
	return v
}

func TestAgainstMaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	ids := strings.Split("abcd", "")
	draw := func() map[string]uint64 {
		counts := map[string]uint64{}
		for _, id := range ids {
			counts[id] = random.Uint64N(3)
		}
		return counts
	}
	for range 5000 {
		a, b, merged, order := draw(), draw(), map[string]uint64{}, Equal
		for _, id := range ids {
			merged[id] = max(a[id], b[id])
			if a[id] < b[id] {
				order |= Before
			} else if a[id] > b[id] {
				order |= After
			}
		}
		va, vb := from(a), from(b)
		if got := va.Compare(vb); got != order {
			t.Fatalf("%s to %s: got %s, want %s", va, vb, got, order)
		}
		if got := va.Merge(vb); got.String() != from(merged).String() {
			t.Fatalf("%s with %s: got %s", va, vb, got)
		}
		ticked, err := va.Tick("b")
		if err != nil || ticked.Get("b") != a["b"]+1 || ticked.Compare(va) != After {
			t.Fatalf("%s ticked: %s, %v", va, ticked, err)
		}
		if va.String() != from(a).String() || vb.String() != from(b).String() {
			t.Fatalf("an operand changed: %s, %s", va, vb)
		}
	}
}

func TestTickRefusals(t *testing.T) {
	full := from(map[string]uint64{"a": math.MaxUint64})
	if got, err := full.Tick("a"); !errors.Is(err, ErrExhausted) || got.Compare(full) != Equal {
		t.Errorf("at the maximum: %s, %v", got, err)
	}
	for _, id := range []string{"", "\xff", strings.Repeat("x", MaxIDBytes+1)} {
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
		`{"a":18446744073709551616}`, `{"a":1,"a":2}`, `{"a":0,"\u0061":2}`, `{"":1}`, "{\"\xff\":1}",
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
	corpus := os.Getenv("CAUSEWAY_CORPUS")
	if corpus == "" {
		t.Skip("skipped: CAUSEWAY_CORPUS is not set")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "clocks.json"))
	var file struct {
		Cases []struct {
			ID, Kind   string
			A, B, Want json.RawMessage
		}
	}
	if err := errors.Join(err, json.Unmarshal(text, &file)); err != nil {
		t.Fatal(err)
	}
	ran := 0
	for _, c := range file.Cases {
		if c.Kind != "compare" && c.Kind != "merge" {
			continue
		}
		a, errA := Parse(string(c.A))
		b, errB := Parse(string(c.B))
		right := fmt.Sprintf("%q", a.Compare(b)) == string(c.Want)
		if want, err := Parse(string(c.Want)); err == nil {
			right = a.Merge(b).String() == want.String()
		}
		if ran++; !right || errors.Join(errA, errB) != nil {
			t.Errorf("%s: %s and %s do not give %s", c.ID, c.A, c.B, c.Want)
		}
	}
	if ran == 0 {
		t.Error("the corpus has no cases")
	}
}
