package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/sim/rules"
	"github.com/causeway/causeway/internal/sim/runs"
)

func (a *app) simRules() *cobra.Command {
	w := rules.Default
	cmd := &cobra.Command{
		Use:   "rules",
		Short: "Compare what six rules of sync lose on one field workload",
		Long: `Put one field workload through six rules of sync: last write wins by wall clock,
by Lamport stamp and by hybrid clock; version vectors; dotted version vectors; and
the real Causeway client and server. Phones have wrong clocks and offline spells.
Each rule is tried again with every phone put back, once, to an older backup.

  RESTORES         whether the phones were put back
  LOST             edits that are gone, though no surviving edit was made in sight of them
  UNDONE           edits that gave way to an older one, which they had replaced
  TRUE CONFLICTS   pairs of edits shown together, neither made in sight of the other
                   (fewer under Causeway on a busy note, since it caps what is shown)
  FALSE CONFLICTS  pairs shown together, though one had replaced the other
  BYTES            a note's metadata as JSON: for live versions, and WITH HISTORY

It exits 1 if Causeway loses an edit or shows a false conflict.`,
		Example: `  causeway sim rules
  causeway sim rules --runs 10 --seed 7 --chart rules.svg`,
	}
	cmd.Flags().IntVar(&w.Notes, "notes", w.Notes, "share `N` notes")
	cmd.Flags().IntVar(&w.Days, "days", w.Days, "work for `N` days")
	a.study(cmd, 1, "add up `N` runs of the workload", func(plan runs.Plan) (finding, error) {
		if err := cmp.Or(within("notes", w.Notes, 1, rules.MaxNotes), within("days", w.Days, rules.MinDays, rules.MaxDays)); err != nil {
			return nil, err
		}
		return rules.Run(a.ctx, plan, w)
	})
	return cmd
}
