package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/internal/sim"
	"github.com/causeway/causeway/internal/sim/runs"
)

const maxSimSteps = 2000

func (a *app) simSync() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Check that no edit is lost, in random histories of faults",
		Long: `Drive the real client, server and relay through random histories of edits, broken
networks and disks, crashes, clones, restores and changes of access. An oracle
that knows only who was shown what checks each one.

An edit is excused only if a wipe or a restore destroyed every copy of it, as when
a phone is wiped before it syncs. A rewind is a restored server getting back what
devices hold. The cap is on how many siblings of a record a device is shown.

If a history fails, it is shrunk to the steps that matter and drawn. The
exit code is 0 only if all were run, and none failed.`,
		Example: `  causeway sim sync
  causeway sim sync --seed 4711 --runs 1`,
	}
	count, seed := simFlags(cmd, 2000, "how many histories")
	steps := cmd.Flags().Int("steps", 80, "how many steps in each history")
	failures := cmd.Flags().Int("max-failures", 0, "stop after `N` histories have failed (default: never)")
	drawing := cmd.Flags().String("draw", "", "the SVG `FILE` for a failure (default: sim-SEED.svg)")
	cmd.RunE = func(*cobra.Command, []string) error {
		if err := errors.Join(within("steps", *steps, 1, maxSimSteps), within("max-failures", *failures, 0, maxRuns)); err != nil {
			return err
		}
		debug.SetGCPercent(1000) // little is live, and much is made
		progress := display.NewProgress()
		plan := runs.Plan{Runs: *count, Seed: *seed, Progress: func(done int) { progress.Update("simulating: %d of %d histories", done, *count) }}
		result, err := sim.Run(a.ctx, sim.Options{Plan: plan, Steps: *steps, MaxFailures: *failures})
		if progress.Done(); err != nil {
			return err
		}
		if err := a.printSim(result); err != nil || result.Failure == nil {
			return cmp.Or(err, a.ctx.Err())
		}
		return a.showFailure(result.Failure, *steps, *drawing)
	}
	return cmd
}

func (a *app) printSim(r sim.Result) error {
	if a.json {
		return a.printJSON(r)
	}
	seen := r.Seen
	fmt.Fprintf(a.out, "histories: %d, with %d edits, %d requests, %d rewinds, %d edits sent to review and %d reads past the cap\n\n",
		r.Runs, seen.Edits, seen.Requests, seen.Rewinds, seen.Reviews, seen.Held)
	table := display.Table{Out: a.out}
	table.Row("HISTORIES THAT", "COUNT")
	table.Row("lost an edit", strconv.Itoa(r.Lost))
	table.Row("diverged", strconv.Itoa(r.Diverged))
	table.Row("had a false conflict", strconv.Itoa(r.FalseConflicts))
	table.Row("gave a false status", strconv.Itoa(r.FalseStatus))
	table.Row("misordered a log", strconv.Itoa(r.Misordered))
	table.Row("failed otherwise", strconv.Itoa(r.Failed))
	table.Flush()
	if seen.Destroyed+seen.Gaps > 0 {
		fmt.Fprintf(a.out, "\nExcused: %s of which a wipe or a restore destroyed every copy, and %s that followed from that.\n",
			display.Count(seen.Destroyed, "edit"), display.Count(seen.Gaps, "false conflict"))
	}
	if r.Failure == nil && !r.Interrupted {
		fmt.Fprintln(a.out, "\nEvery promise held.")
	}
	return nil
}

func (a *app) showFailure(f *sim.Failure, steps int, drawing string) error {
	if !a.json {
		fmt.Fprintf(a.out, "\nSeed %d, shrunk:\n", f.Seed)
		for i, step := range f.Steps {
			fmt.Fprintf(a.out, "%3d. %s\n", i+1, step)
		}
	}
	drawing = cmp.Or(drawing, fmt.Sprintf("sim-%d.svg", f.Seed))
	picture, err := render(true, f.Diagram)
	if err == nil {
		err = a.writePicture(drawing, picture, public)
	}
	return errors.Join(err, fmt.Errorf("%s: %s\nRun it again with `causeway sim sync --seed %d --steps %d --runs 1`", f.Promise, f.Detail, f.Seed, steps))
}
