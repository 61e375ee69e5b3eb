package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/record"
)

var outboxTable = listing[client.Edit]{
	header: []string{"VERSION", "RECORD", "STATE", "VALUE"},
	none:   "Every edit is on the server.",
	cells: func(e client.Edit) []string {
		state := string(e.State)
		if e.Reason != "" {
			state += ": " + e.Reason
		}
		return []string{string(e.ID), e.Space + "/" + e.Key, state, display.Value(e.Value)}
	},
}

func (a *app) outbox() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "outbox",
		Short: "List each edit that is not in the server's log, and why",
		Long:  "List each edit that is not in the server's log, and why. With --json it exports them whole.",
		Example: `  causeway outbox
  causeway outbox --json > unsent.jsonl
  causeway outbox discard VERSION`,
		Args: cobra.NoArgs,
		RunE: a.onDevice(func(d *client.Device, _ []string) error { return outboxTable.print(a, d.Outbox(a.ctx)) }),
	}
	cmd.AddCommand(
		a.settle("retry", "Send refused or rejected edits again at the next sync", "pending again", (*client.Device).Retry),
		a.settle("discard", "Remove refused or rejected edits from this device for good", "discarded", (*client.Device).Discard),
	)
	return cmd
}

func (a *app) settle(verb, short, done string, settle func(*client.Device, context.Context, ...record.ID) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " VERSION...",
		Short:   short,
		Example: fmt.Sprintf("  causeway outbox %s VERSION\n  causeway outbox %[1]s --all", verb),
	}
	all := idsOrAll(cmd, "every refused or rejected edit")
	cmd.RunE = a.onDevice(func(d *client.Device, args []string) error {
		ids := idsOf(args)
		if *all {
			for e, err := range d.Outbox(a.ctx) {
				if err != nil {
					return err
				}
				if e.State == client.Refused || e.State == client.Rejected {
					ids = append(ids, e.ID)
				}
			}
		}
		return a.confirm(settle(d, a.ctx, ids...), "%s %s.", display.Count(len(ids), "edit"), done)
	})
	return cmd
}
