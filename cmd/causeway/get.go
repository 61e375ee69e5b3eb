package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) get() *cobra.Command {
	return &cobra.Command{
		Use:   "get SPACE/KEY",
		Short: "Show a record, or its conflicting versions side by side",
		Example: `  causeway get kolar/house-14
  causeway get kolar/house-14 --json`,
		Args:              cobra.MatchAll(cobra.ExactArgs(1), namesRecord),
		ValidArgsFunction: a.completeRecord,
		RunE: a.onRecord(func(d *client.Device, r client.Record, _ []string) error {
			if len(r.Versions) == 0 {
				a.warnIfIncomplete(d, r.Space)
				return fmt.Errorf("%s: %w", r, client.ErrNotFound)
			}
			if a.json {
				return a.printJSON(display.Describe(r))
			}
			display.Describe(r).Write(a.out, cmp.Or(display.TerminalWidth(), 160))
			if r.InConflict() {
				fmt.Fprintf(a.out, "\n%s\n", display.Lines(a.mergeAdvice(r)))
			}
			return nil
		}),
	}
}

// warnIfIncomplete keeps a partial copy from passing for the whole.
func (a *app) warnIfIncomplete(d *client.Device, space string) {
	status, _ := d.Status(a.ctx) // the command has its own result to give
	for _, s := range status.Spaces {
		if s.Space == space && !s.Complete {
			a.note("This device's copy of %s is incomplete; fetch the rest with `causeway sync`.", space)
		}
	}
}
