package clocktest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// A Case is an input and its result from another project's tests.
type Case struct {
	ID, Kind, Node, Value      string
	A, B, State, Context, Want json.RawMessage
}

// CorpusDir returns the folder that CAUSEWAY_CORPUS names. If that is not set,
// it skips the test.
func CorpusDir(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("CAUSEWAY_CORPUS")
	if dir == "" {
		t.Skip("skipped: CAUSEWAY_CORPUS is not set")
	}
	return dir
}

// Corpus returns the cases of the given kinds from clocks.json in [CorpusDir].
func Corpus(t *testing.T, kinds ...string) []Case {
	t.Helper()
	var file struct{ Cases []Case }
	if err := json.Unmarshal(Must(os.ReadFile(filepath.Join(CorpusDir(t), "clocks.json"))), &file); err != nil {
		t.Fatal(err)
	}
	cases := slices.DeleteFunc(file.Cases, func(c Case) bool { return !slices.Contains(kinds, c.Kind) })
	if len(cases) == 0 {
		t.Fatalf("the corpus has no cases of %q", kinds)
	}
	return cases
}
