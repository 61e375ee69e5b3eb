package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/internal/wire"
)

func (a *app) join() *cobra.Command {
	var move bool
	cmd := &cobra.Command{
		Use:   "join LINK",
		Short: "Make the folder in --dir a device of a server",
		Long: `Make the folder in --dir a device of a server, with a link from "causeway device add".
If it fails, run it again with the same link. A device that joins again keeps
its records and its unsent edits.`,
		Example: "  causeway --dir phone-a join 'http://127.0.0.1:7414/join#CODE'",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if _, err := wire.ParseLink(args[0]); err != nil { // before a folder is made for it
				return err
			}
			d, err := a.openDevice(client.Options{})
			if err != nil {
				return err
			}
			join := d.Join
			if move {
				join = d.Move
			}
			if err := join(a.ctx, args[0]); err != nil {
				return err
			}
			status, err := d.Status(a.ctx)
			if err != nil {
				return err
			}
			var spaces []string
			for _, s := range status.Spaces {
				if s.Access != client.None {
					spaces = append(spaces, s.Space)
				} else if s.Pending > 0 {
					defer a.note("This server does not grant %s. Have it granted before you sync, or %s will wait for review.", s.Space, display.Count(s.Pending, "edit"))
				}
			}
			return a.report(status, "Joined as %s, in %s. Fetch the records with `%s`.", status.Name, strings.Join(spaces, ", "), a.paste("sync"))
		},
	}
	cmd.Flags().BoolVar(&move, "move", false, "allow another server or name than before; the next sync uploads all that the device holds")
	return cmd
}
