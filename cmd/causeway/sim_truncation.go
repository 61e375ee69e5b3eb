package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/sim/runs"
	"github.com/causeway/causeway/internal/sim/truncation"
)

func (a *app) simTruncation() *cobra.Command {
	w := truncation.Default
	cmd := &cobra.Command{
		Use:   "truncation",
		Short: "Measure how often version vectors that are cut short compare wrongly",
		Long: `Make random histories of one record, cut each version's vector to its most recent
writers, and judge every pair of versions against true happened-before. A false
conflict is an ordered pair that is called concurrent. A false order is any other
wrong answer, and would lose an edit: it exits 1 if there is one. CUT counts the
versions whose whole vector is over the limit. PUBLISHED is from another workload,
and does not follow the flags.`,
		Example: `  causeway sim truncation
  causeway sim truncation --writers 50 --versions 200 --limits 10,20,40`,
	}
	cmd.Flags().IntVar(&w.Writers, "writers", w.Writers, "a history has from 2 to `N` writers")
	cmd.Flags().IntVar(&w.Versions, "versions", w.Versions, "`N` versions in a history")
	cmd.Flags().IntSliceVar(&w.Limits, "limits", w.Limits, "cut vectors to `N,...` entries")
	a.study(cmd, 300, "add up `N` histories", func(plan runs.Plan) (finding, error) {
		if len(w.Limits) > truncation.MaxLimits {
			return nil, usagef("--limits has %d numbers; give up to %d", len(w.Limits), truncation.MaxLimits)
		}
		err := cmp.Or(within("writers", w.Writers, 2, truncation.MaxWriters), within("versions", w.Versions, 2, truncation.MaxVersions))
		w.Limits = slices.Compact(slices.Sorted(slices.Values(w.Limits)))
		for _, limit := range w.Limits {
			err = cmp.Or(err, within("limits", limit, 1, truncation.MaxWriters))
		}
		if err != nil {
			return nil, err
		}
		return truncation.Run(a.ctx, plan, w)
	})
	return cmd
}
