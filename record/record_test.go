package record

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/causeway/causeway/vclock"
)

func wantError(t *testing.T, name string, err error, phrase string) {
	t.Helper()
	if (err == nil) != (phrase == "") || err != nil && !strings.Contains(err.Error(), phrase) {
		t.Errorf("%.40s: got the error %v, want %q", name, err, phrase)
	}
}

func TestCompact(t *testing.T) {
	got, err := Compact([]byte("{ \"b\": 0.10, \"a\": \"\\u0926<\",\r\n \"n\": 123456789012345678901234567890 }"))
	if want := `{"b":0.10,"a":"द<","n":123456789012345678901234567890}`; err != nil || string(got) != want {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	long := func(n int) string { return `"` + strings.Repeat("x", n-2) + `"` }
	for text, phrase := range map[string]string{
		``: "invalid JSON", `{"a":}`: "invalid JSON", `1 2`: "invalid JSON", `{"a":1,"a":2}`: "duplicate", "\"\xff\"": "UTF-8",
		nested(MaxValueDepth): "", nested(MaxValueDepth + 1): "nested", `"` + nested(500) + `"`: "",
		long(MaxValueBytes): "", long(MaxValueBytes + 1): "limit",
	} {
		_, err := Compact([]byte(text))
		wantError(t, text, err, phrase)
	}
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":{"c":1,"d":2}}`, `{"b":{"d":2,"c":1}, "a":1}`, true},
		{`"é"`, `"\u00e9"`, true},
		{` 1`, `1`, true},
		{`[1,2]`, `[2,1]`, false},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, false},
		{`[1.0]`, `[1]`, false},
		{`null`, ``, false},
	} {
		if a, b := []byte(c.a), []byte(c.b); Equal(a, b) != c.want || (Digest(a) == Digest(b)) != c.want {
			t.Errorf("%s and %s: want %t", a, b, c.want)
		}
	}
}

func TestSetFieldsReplacesWherePatchGoesInside(t *testing.T) {
	old := json.RawMessage(`{"n":{"x":1,"y":2},"z":0.50}`)
	set, _ := SetFields(old, Field{"n", []byte(`{"x":3}`)}, Field{"new", []byte(`null`)})
	patched, _ := Patch(old, []byte(`{"n":{"x":3},"new":null}`))
	if got, want := string(set)+string(patched), `{"n":{"x":3},"z":0.50,"new":null}{"n":{"x":3,"y":2},"z":0.50,"new":null}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := SetFields([]byte(`[1]`)); !errors.Is(err, ErrNotObject) {
		t.Errorf("on an array: %v", err)
	}
	_, err := SetFields(nil, Field{"a", []byte(`1,"b":2`)})
	wantError(t, "a value that is two", err, `field "a"`)
}

func TestNames(t *testing.T) {
	for key, phrase := range map[string]string{
		"घर/१४ 🏠": "", "": "empty", "a\nb": "control", "\xff": "UTF-8",
		strings.Repeat("k", MaxKeyBytes): "", strings.Repeat("k", MaxKeyBytes+1): "limit",
	} {
		wantError(t, key, CheckKey(key), phrase)
	}
	for name, phrase := range map[string]string{"ಕೋಲಾರ east": "", "a/b": "slash", "a,b": "comma", "a ": "white space", "": "empty"} {
		wantError(t, name, CheckName(name), phrase)
	}
}

func TestCheck(t *testing.T) {
	other, _ := NewID(rand.Reader)
	for phrase, damage := range map[string]func(*Version){
		"":             func(*Version) {},
		"is not an id": func(v *Version) { v.ID = v.ID[:10] + "!" + v.ID[11:] },
		"key is empty": func(v *Version) { v.Key = "" },
		"author":       func(v *Version) { v.Author = "" },
		"itself":       func(v *Version) { v.Replaces = []ID{v.ID} },
		"twice":        func(v *Version) { v.Replaces = []ID{other, other} },
		"in replaces":  func(v *Version) { v.Replaces = []ID{"x"} },
		"the limit":    func(v *Version) { v.Replaces = make([]ID, MaxReplaces+1) },
		"not both":     func(v *Version) { v.Deleted = true },
		"have a value": func(v *Version) { v.Value = nil },
	} {
		v := Version{Key: "k", Author: "A", Value: []byte("null")}
		v.ID, _ = NewID(rand.Reader)
		damage(&v)
		wantError(t, phrase, v.Check(), phrase)
	}
}

func TestCheckVector(t *testing.T) {
	parent, _ := vclock.Parse(`{"A":1,"B":1}`)
	for _, c := range []struct {
		vector   string
		replaces int
		phrase   string
	}{
		{`{"A":2,"B":1}`, 1, ""},
		{`{"A":3,"B":1}`, 1, "false vector"},
		{`{"A":2,"B":1,"C":1}`, 1, "false vector"},
		{`{"A":2,"B":5,"C":1}`, 2, ""},
		{`{"A":2}`, 2, "at least"},
		{`{"A":2,"B":4294967297}`, 2, "no history bears out"},
	} {
		v := Version{Author: "A", Replaces: make([]ID, c.replaces)}
		v.Vector, _ = vclock.Parse(c.vector)
		wantError(t, c.vector, v.CheckVector([]vclock.Vector{parent}), c.phrase)
	}
}

// headsFrom reads "a:1 b:2" as heads by authors a and b with values 1 and 2.
func headsFrom(text string, size int) (heads Heads) {
	for word := range strings.FieldsSeq(text) {
		author, value, _ := strings.Cut(word, ":")
		heads = append(heads, Head{ID: ID(author), Author: author, Digest: value, Size: size})
	}
	return heads
}

func TestPlacesAndTheCap(t *testing.T) {
	five := headsFrom("a:1 b:2 c:3 d:4 e:5", 1)
	for _, c := range []struct {
		got  Heads
		want string
	}{
		{five.With(Head{ID: "x"}, []ID{"d", "b", "gone"}), "[a x c e]"},
		{five.With(Head{ID: "x"}, []ID{"gone"}), "[a b c d e x]"},
		{five.For("z"), "[a b c]"},
		{five.For("e"), "[a b c e]"},
		{headsFrom("a:1 b:1 c:2 d:3 e:4 f:1", 1).For("z"), "[a b c d f]"},
		{headsFrom("a:1 b:1 c:1 d:1 e:2 f:1", maxSentBytes/4).For("f"), "[a b e f]"},
	} {
		if got := fmt.Sprint(c.got.IDs()); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestOneValueIsAnErrorUnlessThereIsExactlyOne(t *testing.T) {
	for lines, want := range map[string]error{
		"a A - 1": nil, "a A - 1\n b B - 1": nil, "a A - 1\n b B - 2": ErrConflict, "a A - 1\n b B - -": ErrConflict,
		"a A - -\n b B - -": ErrNotFound, "": ErrNotFound,
	} {
		if _, err := (Record{Versions: tell(lines)}).Value(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", lines, err, want)
		}
	}
	if _, err := (Record{Versions: tell("a A - 1"), Held: 1}).Value(); !errors.Is(err, ErrConflict) {
		t.Errorf("with one held: %v", err)
	}
}
