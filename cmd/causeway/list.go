package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) list() *cobra.Command {
	var conflicts bool
	cmd := &cobra.Command{
		Use:   "list SPACE[/PREFIX]",
		Short: "List the records of a space, by key",
		Long:  "List the records of a space, by key. Deleted records are left out, unless they are in conflict.",
		Example: `  causeway list kolar
  causeway list kolar/house-1 --json
  causeway list kolar --conflicts`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeSpace,
		RunE: a.onDevice(func(d *client.Device, args []string) error {
			space, prefix := splitName(args[0])
			records := d.List(a.ctx, space, prefix)
			if conflicts {
				records = d.Conflicts(a.ctx, space)
			}
			defer a.warnIfIncomplete(d, space)
			table := listing[display.Record]{cells: display.Record.Summary, none: "No records."}
			return table.print(a, func(yield func(display.Record, error) bool) {
				for r, err := range records {
					if (err != nil || strings.HasPrefix(r.Key, prefix)) && !yield(display.Describe(r), err) {
						return
					}
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&conflicts, "conflicts", false, "only records in conflict")
	return cmd
}
