package main

import (
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
)

func (a *app) delete() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete SPACE/KEY",
		Short: "Delete a record; the server keeps its history",
		Long: `Delete a record. The server keeps its history, and an edit made meanwhile on
another device shows as a conflict. In a conflict, --replaces must name the
versions to delete.`,
		Example:           "  causeway delete kolar/house-14",
		Args:              cobra.MatchAll(cobra.ExactArgs(1), namesRecord),
		ValidArgsFunction: a.completeRecord,
	}
	replaces := replacesFlag(cmd)
	cmd.RunE = a.onRecord(func(d *client.Device, r client.Record, _ []string) (err error) {
		if len(*replaces) > 0 {
			r, err = d.GetAt(a.ctx, r.Space, r.Key, idsOf(*replaces)...)
		} else {
			_, err = r.Value()
		}
		if err != nil {
			return err
		}
		return a.saved(d)(d.Delete(a.ctx, r))
	})
	return cmd
}
