package main

import (
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/server"
)

func (a *app) history() *cobra.Command {
	return &cobra.Command{
		Use:     "history SPACE/KEY",
		Short:   "List every version of a record: live, held and replaced",
		Example: "  causeway history kolar/house-14",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), namesRecord),
		RunE: a.onServer(func(s *server.Server, args []string) error {
			space, key := splitName(args[0])
			return entryTable.print(a, s.History(a.ctx, space, key))
		}),
	}
}
