// Package sim drives the real client, server and relay through random histories
// of edits and faults, and checks them against an oracle that knows no clocks.
//
// Only the disks, the network, the clocks and the random source are simulated.
// A history runs on one thread of control, so its seed replays it exactly.
package sim

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/sim/runs"
)

// Options says which histories to run.
type Options struct {
	runs.Plan
	Steps int // in each history, before it settles

	// MaxFailures ends the run early once so many histories have failed. Zero means never.
	MaxFailures int
}

// A Promise is one thing that the oracle checks.
type Promise string

// The promises, each named by how it breaks.
const (
	Lost          Promise = "lost"
	Diverged      Promise = "diverged"
	FalseConflict Promise = "false conflict"
	FalseStatus   Promise = "false status"
	Misordered    Promise = "misordered"
	Failed        Promise = "failed" // an error that no fault explains, or a store that fails its check
)

// A Result counts the histories that broke each promise. A history stops at its first.
type Result struct {
	Runs        int    `json:"runs"`
	Seed        uint64 `json:"seed"` // of the first
	Steps       int    `json:"steps"`
	Interrupted bool   `json:"interrupted,omitzero"` // before all were run

	Lost           int `json:"lost"`
	Diverged       int `json:"diverged"`
	FalseConflicts int `json:"false_conflicts"`
	FalseStatus    int `json:"false_status"`
	Misordered     int `json:"misordered"`
	Failed         int `json:"failed"`

	Seen    Seen     `json:"seen"`
	Failure *Failure `json:"failure,omitzero"` // of the lowest seed that failed
}

// Seen counts what the histories came across, to show that they were not idle.
type Seen struct {
	Edits     int `json:"edits"`
	Requests  int `json:"requests"`
	Rewinds   int `json:"rewinds"`
	Reviews   int `json:"reviews"`   // edits that went to review
	Held      int `json:"held"`      // reads of a record with more siblings than the cap
	Destroyed int `json:"destroyed"` // edits of which a wipe or a restore took the last copy
	Gaps      int `json:"gaps"`      // false conflicts that such an edit left, which the design admits
}

func (s *Seen) add(t Seen) {
	*s = Seen{s.Edits + t.Edits, s.Requests + t.Requests, s.Rewinds + t.Rewinds, s.Reviews + t.Reviews, s.Held + t.Held, s.Destroyed + t.Destroyed, s.Gaps + t.Gaps}
}

// A Failure is a history that broke a promise, shrunk until it needs every step.
type Failure struct {
	Seed    uint64        `json:"seed"`
	Promise Promise       `json:"promise"`
	Detail  string        `json:"detail"`
	Steps   []string      `json:"steps"`
	Diagram causal.Layout `json:"-"`
}

// A breach is a broken promise. It ends its history by a panic, from any depth.
type breach struct {
	promise Promise
	detail  string
}

func breakf(promise Promise, format string, args ...any) {
	panic(&breach{promise, fmt.Sprintf(format, args...)})
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		breakf(Failed, "%v", err)
	}
}

// Run runs histories on every core. If ctx ends, it returns those that it has run.
func Run(ctx context.Context, options Options) (result Result, err error) {
	type outcome struct {
		seed   uint64
		seen   Seen
		breach *breach
	}
	var failures []uint64
	counts := map[Promise]*int{
		Lost: &result.Lost, Diverged: &result.Diverged, FalseConflict: &result.FalseConflicts,
		FalseStatus: &result.FalseStatus, Misordered: &result.Misordered, Failed: &result.Failed,
	}
	running, enough := context.WithCancel(ctx)
	defer enough()
	err = runs.Share(running, options.Plan, func(seeds iter.Seq[uint64], done func(outcome)) error {
		return onRig(func(r *rig) {
			for seed := range seeds {
				w, b := r.play(plan(seed, options.Steps), nil)
				done(outcome{seed, w.seen, b})
			}
		})
	}, func(o outcome) {
		result.Runs++
		result.Seen.add(o.seen)
		if o.breach != nil {
			*counts[o.breach.promise]++
			if failures = append(failures, o.seed); len(failures) == options.MaxFailures {
				enough()
			}
		}
	})
	result.Seed, result.Steps, result.Interrupted = options.Seed, options.Steps, ctx.Err() != nil && result.Runs < options.Runs
	if err != nil || len(failures) == 0 {
		return result, err
	}
	err = onRig(func(r *rig) { result.Failure = r.shrink(plan(slices.Min(failures), options.Steps)) })
	return result, err
}

// shrink drops steps from a history for as long as it still breaks the same promise.
func (r *rig) shrink(h history) *Failure {
	_, first := r.play(h, nil)
	if first == nil {
		return &Failure{Seed: h.seed, Promise: Failed, Detail: "the history failed once, and passed when it was run again"}
	}
	try := func(steps []step) bool {
		_, b := r.play(history{h.seed, h.relays, steps}, nil)
		if b != nil && b.promise == first.promise {
			h.steps = steps
			return true
		}
		return false
	}
	for before := -1; before != len(h.steps); {
		before = len(h.steps)
		for size := max(1, before/2); size > 0; size /= 2 {
			for i := 0; i+size <= len(h.steps); {
				if !try(slices.Delete(slices.Clone(h.steps), i, i+size)) {
					i += size
				}
			}
		}
	}
	for i, s := range h.steps {
		if s.trouble != none {
			calmer := slices.Clone(h.steps)
			calmer[i].trouble = none
			try(calmer)
		}
	}
	var s story
	_, b := r.play(h, &s)
	return &Failure{h.seed, b.promise, b.detail, s.steps, s.layout(fmt.Sprint("seed ", h.seed), b)}
}
