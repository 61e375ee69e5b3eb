package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/server"
)

// maxListed is how many versions of one conflict fit a line of text.
const maxListed = 6

var conflictTable = listing[server.Conflict]{
	header: []string{"RECORD", "KIND", "SIBLINGS", "ARRIVED", "VECTORS"},
	none:   "No conflicts.",
	cells: func(c server.Conflict) []string {
		var vectors []string
		for _, v := range c.Versions[:min(len(c.Versions), maxListed)] {
			vectors = append(vectors, v.Author+" "+v.Vector.String())
		}
		if more := len(c.Versions) - maxListed; more > 0 {
			vectors = append(vectors, fmt.Sprintf("and %d more", more))
		}
		siblings := fmt.Sprint(c.Siblings)
		if c.Flagged {
			siblings += " flagged"
		}
		return []string{c.Space + "/" + c.Key, string(c.Kind), siblings, display.Time(c.Arrived.Wall()), strings.Join(vectors, "  ")}
	},
}

func (a *app) conflicts() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "conflicts [SPACE]",
		Short: "List records in conflict, with vectors, kinds and counts by space",
		Long: `List the server's records in conflict, with vectors, kinds and counts by space.
Three siblings flag a record. "causeway history" has the values. On a device,
use "causeway list SPACE --conflicts".

  concurrent  each was written without sight of the other
  forked      one device name wrote two branches: a copied or restored phone, or two forms
  gap         one is older, but a version between them is missing`,
		Example: `  causeway conflicts
  causeway conflicts kolar --all --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.onServer(func(s *server.Server, args []string) error {
			if spaces, err := s.Spaces(a.ctx); err != nil {
				return err
			} else if len(args) > 0 && !slices.Contains(spaces, args[0]) {
				return fmt.Errorf("%w: %q", server.ErrNoSpace, args[0])
			}
			source := s.Conflicts
			if all {
				source = s.ConflictLog
			}
			conflicts, counts := []server.Conflict{}, map[string]int{}
			for c, err := range source(a.ctx) {
				if err != nil {
					return err
				}
				if len(args) == 0 || c.Space == args[0] {
					conflicts = append(conflicts, c)
					counts[c.Space]++
				}
			}
			return a.printConflicts(conflicts, counts)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every arrival that made or added to a conflict, with the pair that gave its kind")
	return cmd
}

func (a *app) printConflicts(conflicts []server.Conflict, counts map[string]int) error {
	if a.json {
		return a.printJSON(map[string]any{"conflicts": conflicts, "spaces": counts})
	}
	if err := conflictTable.print(a, each(conflicts)); err != nil || len(conflicts) == 0 {
		return err
	}
	fmt.Fprintln(a.out)
	for _, space := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(a.out, "%s: %s\n", display.Text(space), display.Count(counts[space], "conflict"))
	}
	return nil
}
