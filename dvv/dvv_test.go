package dvv

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
)

func decode[T any](text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		panic(err)
	}
	return value
}

func TestCorpus(t *testing.T) {
	for _, c := range Corpus(t, "dvv_put", "dvv_sync") {
		var got Set[string]
		if c.Kind == "dvv_put" {
			got = Must(decode[Set[string]](c.State).Put(decode[Context](c.Context), c.Node, c.Value))
		} else {
			got = decode[Set[string]](c.A).Join(decode[Set[string]](c.B))
		}
		if want := decode[Set[string]](c.Want); got.String() != want.String() {
			t.Errorf("%s: got %s, want %s", c.ID, got, want)
		}
	}
}

// A replica is a Set beside the obvious way to do its job: a bit for every
// write that it knows of, and one for every write that is replaced.
type replica struct {
	set             Set[int]
	known, replaced uint64
}

func TestAgainstCausalHistories(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		servers, reads := make([]replica, 3), []replica{{}}
		for write := 0; write < 60; {
			i := random.IntN(len(servers))
			s, other := &servers[i], servers[random.IntN(len(servers))]
			switch random.IntN(3) {
			case 0:
				reads = append(reads, *s)
			case 1:
				third := reads[random.IntN(len(reads))].set
				ab, ba := s.set.Join(other.set), other.set.Join(s.set)
				if ab.String() != ba.String() || ab.Join(ab).String() != ab.String() || ab.Join(third).String() != s.set.Join(other.set.Join(third)).String() {
					t.Fatalf("seed %d: a law fails for %s, %s and %s", seed, s.set, other.set, third)
				}
				*s = replica{ab, s.known | other.known, s.replaced | other.replaced}
			default:
				read := reads[random.IntN(len(reads))] // at any server, however long ago
				*s = replica{Must(s.set.Put(read.set.Context(), fmt.Sprint(i), write)), s.known | read.known | 1<<write, s.replaced | read.known}
				write++
			}
			for _, r := range slices.Concat(servers, reads[len(reads)-1:]) {
				var live uint64
				for _, value := range r.set.Values() {
					live += 1 << value
				}
				if live != r.known&^r.replaced || len(r.set.entries) > len(servers) {
					t.Fatalf("seed %d: %s has the writes %b, want %b", seed, r.set, live, r.known&^r.replaced)
				}
			}
		}
	}
}

func TestAlternatingClientsMakeTwoSiblingsAtMost(t *testing.T) {
	var s Set[int]
	var reads [2]Context
	for write := range 1000 {
		s = Must(s.Put(reads[write%2], "server", write))
		reads[write%2] = s.Context()
	}
	if got, want := s.String(), `{"server":{"n":1000,"values":[999,998]}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReconciledValueIsAWriteLikeAnyOther(t *testing.T) {
	both := Must(Must(Set[int]{}.Put(Context{}, "a", 1)).Put(Context{}, "a", 2))
	onA, onB := Must(both.Reconcile("a", slices.Max[[]int])), Must(both.Reconcile("b", slices.Min[[]int]))
	if got := fmt.Sprint(onA.Join(both).Values(), onA.Join(onB).Values()); got != "[2] [2 1]" {
		t.Errorf("got %s", got)
	}
	if again := Must(onA.Reconcile("a", nil)); again.String() != onA.String() {
		t.Errorf("reconciling one value gives %s", again)
	}
}

func TestRefusedPutChangesNothing(t *testing.T) {
	s := decode[Set[int]]([]byte(`{"a":{"n":1,"values":[1]},"full":{"n":18446744073709551615,"values":[]}}`))
	for server, want := range map[string]error{"a": ErrForked, "full": ErrExhausted} {
		if got, err := s.Put(decode[Context]([]byte(`{"a":2}`)), server, 2); !errors.Is(err, want) || got.String() != s.String() {
			t.Errorf("through %s: %s, %v", server, got, err)
		}
	}
}

var sets = []Set[any]{decode[Set[any]]([]byte(`{"a":{"n":3,"values":[12345678901234567890,{"x":null}]},"आ":{"n":1,"values":[]}}`)), {}}

func TestForms(t *testing.T) {
	Forms(t, sets...)
	Forms(t, sets[0].Context(), Context{})
	Forms(t, Must(Set[big.Int]{}.Put(Context{}, "a", *big.NewInt(42)))) // its MarshalJSON needs a pointer
	Forms(t, Must(Set[byte]{}.Put(Context{}, "a", 7)))
	tooMany := Set[int]{[]entry[int]{{"a", MaxSiblings + 1, make([]int, MaxSiblings+1)}}}
	if _, err := tooMany.MarshalBinary(); err == nil || new(Context).UnmarshalBinary(Must(sets[0].MarshalBinary())) == nil {
		t.Error("a set is written that cannot be read, or is read as a context")
	}
	for _, text := range []string{
		`null`, `[]`, `{} {}`, `{"a":null}`, `{"a":{"values":[]}}`, `{"a":{"n":1}}`, `{"a":{"n":-1,"values":[]}}`, `{"a":{"n":1,"values":[1,2]}}`,
		`{"":{"n":1,"values":[]}}`, `{"a":{"n":1,"values":[]},"a":{"n":2,"values":[]}}`, `{"a":{"n":1,"values":["text"]}}`,
		`{"a":{"n":1,"n":9,"values":[]}}`, `{"a":{"n":1,"values":[1],"values":[]}}`, `{"a":{"N":1,"values":[]}}`,
		`{"a":{"n":99999,"values":[` + strings.Repeat("1,", MaxSiblings) + `1]}}`,
	} {
		if new(Set[int]).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%s passed", text)
		}
	}
}

func FuzzSet(f *testing.F)     { Fuzz(f, sets...) }
func FuzzContext(f *testing.F) { Fuzz(f, sets[0].Context()) }
