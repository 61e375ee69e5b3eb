package main

import (
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) status() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show what is pending or in conflict, and how the last sync went",
		Example: "  causeway status --json",
		Args:    cobra.NoArgs,
		RunE: a.onDevice(func(d *client.Device, _ []string) error {
			status, err := d.Status(a.ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(status)
			}
			display.Status(a.out, status, a.paste)
			return nil
		}),
	}
}
