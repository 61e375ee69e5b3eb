package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/internal/sim/chart"
	"github.com/causeway/causeway/internal/sim/runs"
)

func (a *app) sim() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Run seeded simulations of sync and of the clocks",
		Example: `  causeway sim sync
  causeway sim rules --chart rules.svg
  causeway sim clocks --runs 1 --seed 7 --draw run.svg
  causeway sim truncation --json`,
		Args: cobra.NoArgs,
		RunE: needsCommand,
	}
	cmd.AddCommand(a.simSync(), a.simRules(), a.simClocks(), a.simTruncation())
	return cmd
}

// simFlags gives cmd the flags of every simulation. The usage says what one run is.
func simFlags(cmd *cobra.Command, defaultRuns int, usage string) (count *int, seed *uint64) {
	count = cmd.Flags().Int("runs", defaultRuns, usage)
	seed = cmd.Flags().Uint64("seed", 1, "the seed `S` of the first run; the next has S+1")
	cmd.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		return within("runs", *count, 1, maxRuns)
	})
	return count, seed
}

const maxRuns = 1_000_000_000

// within checks the number given for a flag.
func within(flag string, n, least, most int) error {
	if n < least || n > most {
		return usagef("--%s is %d; give a number from %d to %d", flag, n, least, most)
	}
	return nil
}

// A finding is the result of a simulation that answers a question.
type finding interface {
	Summary() string
	Table() [][]string
	Chart() chart.Chart

	// Check returns an error if our own code broke a promise.
	Check() error
}

// study makes cmd run a simulation, print its finding and, if asked, chart it.
func (a *app) study(cmd *cobra.Command, defaultRuns int, usage string, run func(runs.Plan) (finding, error)) {
	count, seed := simFlags(cmd, defaultRuns, usage)
	file := cmd.Flags().String("chart", "", "also draw the result in this SVG `FILE`")
	cmd.RunE = func(*cobra.Command, []string) error {
		progress := display.NewProgress()
		found, err := run(runs.Plan{Runs: *count, Seed: *seed, Progress: func(done int) {
			if done < *count {
				progress.Update("simulating: %d of %d runs", done, *count)
			}
		}})
		progress.Done()
		if err != nil {
			return err
		}
		err = a.printFinding(found)
		if err == nil && *file != "" {
			err = a.writePicture(*file, found.Chart().SVG(), public)
		}
		return errors.Join(err, found.Check())
	}
}

func (a *app) printFinding(found finding) error {
	if a.json {
		return a.printJSON(found)
	}
	fmt.Fprintf(a.out, "%s\n\n", found.Summary())
	table := display.Table{Out: a.out}
	for _, row := range found.Table() {
		table.Row(row...)
	}
	table.Flush()
	return nil
}
