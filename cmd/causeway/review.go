package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

var reviewTable = listing[server.Review]{
	header: []string{"VERSION", "RECORD", "AUTHOR", "SENT BY", "RECEIVED", "VALUE"},
	none:   "No edits to review.",
	cells: func(r server.Review) []string {
		return []string{string(r.ID), r.Space + "/" + r.Key, r.Author, r.Via, display.Time(r.Received), display.Value(r.Value)}
	},
}

// A reviewFilter is the flags that choose edits.
type reviewFilter struct {
	space, device string
	rejected      bool
}

func (f *reviewFilter) matches(r server.Review) bool {
	return r.Rejected == f.rejected && (f.space == "" || r.Space == f.space) && (f.device == "" || r.Via == f.device)
}

func (a *app) review() *cobra.Command {
	var filter reviewFilter
	list := a.onServer(func(s *server.Server, _ []string) error {
		return reviewTable.print(a, func(yield func(server.Review, error) bool) {
			for r, err := range s.Reviews(a.ctx) {
				if (err != nil || filter.matches(r)) && !yield(r, err) {
					return
				}
			}
		})
	})
	cmd := &cobra.Command{
		Use:   "review",
		Short: "List, accept or reject edits from devices that had lost the space",
		Example: `  causeway review
  causeway review accept VERSION
  causeway review reject --all --device A`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	cmd.PersistentFlags().StringVar(&filter.space, "space", "", "only edits in this `SPACE`")
	cmd.PersistentFlags().StringVar(&filter.device, "device", "", "only edits sent by this `NAME`")
	cmd.PersistentFlags().BoolVar(&filter.rejected, "rejected", false, "edits that were rejected, in place of those that wait")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the edits that wait", Example: "  causeway review list --json", Args: cobra.NoArgs, RunE: list},
		a.decide("accept", "Put edits into their records, as if they had just arrived", &filter, (*server.Server).Accept),
		a.decide("reject", "Turn edits down; they are kept, and can still be accepted", &filter, (*server.Server).Reject),
	)
	return cmd
}

func (a *app) decide(verb, short string, filter *reviewFilter, decide func(*server.Server, context.Context, ...server.Review) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:     verb + " VERSION...",
		Short:   short,
		Example: fmt.Sprintf("  causeway review %s VERSION\n  causeway review %[1]s --all --space kolar", verb),
	}
	all := idsOrAll(cmd, "every edit that the other flags choose")
	cmd.RunE = a.onServer(func(s *server.Server, args []string) error {
		var chosen []server.Review
		found := map[record.ID]bool{}
		for _, id := range idsOf(args) {
			found[id] = false
		}
		for r, err := range s.Reviews(a.ctx) {
			if err != nil {
				return err
			}
			if _, named := found[r.ID]; named || *all && filter.matches(r) {
				r.Value = nil // the store has it
				chosen, found[r.ID] = append(chosen, r), true
			}
		}
		for _, id := range slices.Sorted(maps.Keys(found)) {
			if !found[id] {
				return fmt.Errorf("no edit %q waits for review; see `causeway review`", id)
			}
		}
		if len(chosen) == 0 {
			return errors.New("no edit matches; see `causeway review`")
		}
		return a.confirm(decide(s, a.ctx, chosen...), "%s %sed.", display.Count(len(chosen), "edit"), verb)
	})
	return cmd
}
