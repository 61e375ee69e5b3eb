package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) traceMerge(onLogs traceRun) *cobra.Command {
	var shiviz bool
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Print the lines of all logs, unchanged, with no effect before its cause",
		Long: `Print the lines of all logs, unchanged, with no effect before its cause. The
order is the same however the lines are dealt into files. A line that is no
event, such as part of a stack trace, stays with the event before it.`,
		Example: `  causeway trace merge logs/*.log > merged.log
  causeway trace merge logs/*.log --shiviz > shiviz.log`,
		RunE: onLogs(func(in causal.Input) error {
			form := causal.Lines
			switch {
			case a.json && shiviz:
				return usagef("pass --json or --shiviz, not both")
			case a.json:
				form = causal.JSON
			case shiviz:
				form = causal.ShiViz
			}
			unmatched, err := causal.Merge(a.out, in, form)
			if unmatched > 0 {
				fate := map[bool]string{false: "kept beside the event before", true: "left out"}[shiviz]
				a.note("%s matched nothing: %s.", display.Count(unmatched, "line"), fate)
			}
			if errors.Is(err, causal.ErrDisorder) {
				return fmt.Errorf("%w\nEvery line was written. See `causeway trace check`", err)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&shiviz, "shiviz", false, "write ShiViz's format, with its header")
	return cmd
}
