package sim

import (
	"context"
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/causeway/causeway/internal/sim/runs"
)

var (
	count = flag.Int("runs", 20, "how many histories to run")
	seed  = flag.Uint64("seed", 1, "of the first")
)

func TestHistoriesKeepEveryPromise(t *testing.T) {
	result, err := Run(t.Context(), Options{Plan: runs.Plan{Runs: *count, Seed: *seed}, Steps: 80})
	if f := result.Failure; f != nil {
		t.Errorf("seed %d: %s: %s\n%s", f.Seed, f.Promise, f.Detail, strings.Join(f.Steps, "\n"))
	}
	result.Failure = nil
	t.Logf("%+v", result)
	if seen := result.Seen; err != nil || result.Runs != *count || min(seen.Edits, seen.Rewinds, seen.Reviews, seen.Held, seen.Destroyed) == 0 {
		t.Errorf("the histories are idle: %v", err)
	}
}

func TestASeedReplaysExactlyWhateverRanBefore(t *testing.T) {
	var stories [2]story
	for i := range stories {
		if err := onRig(func(r *rig) {
			for earlier := range 2 * i {
				r.play(plan(uint64(earlier), 80), nil)
			}
			for seed := range uint64(3) {
				w, _ := r.play(plan(100+seed, 80), &stories[i])
				for _, e := range w.oracle.edits {
					stories[i].steps = append(stories[i].steps, string(e.ID))
				}
			}
		}); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(stories[0], stories[1]) || len(stories[0].diagram.Edges) == 0 {
		t.Error("the two runs differ")
	}
}

func TestHistoriesThatOnceFailed(t *testing.T) {
	for seed, what := range map[uint64]string{
		26527:  "a relay's edit goes to review, and the upstream is restored before it replies",
		161144: "the commit that takes a space off a device stands, though it reports an error",
		196715: "a device crashes just after that commit, and gets the space back as it joins again",
	} {
		if result, err := Run(t.Context(), Options{Plan: runs.Plan{Runs: 1, Seed: seed}, Steps: 80}); err != nil || result.Failure != nil {
			t.Errorf("%s: %+v: %v", what, result.Failure, err)
		}
	}
}

func TestARunThatIsCutShortSaysSo(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result, err := Run(ctx, Options{Plan: runs.Plan{Runs: 1000, Seed: 1, Progress: func(int) { interrupt() }}, Steps: 10})
	if err != nil || !result.Interrupted || result.Runs == 1000 {
		t.Errorf("%+v: %v", result, err)
	}
}
