package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/vclock"
)

func (a *app) vector() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "vector",
		Short:   "Compare or merge version vectors",
		Example: `  causeway vector compare '{"A":2}' '{"A":1,"B":1}'`,
		Args:    cobra.NoArgs,
		RunE:    needsCommand,
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "compare JSON JSON",
		Short:   "Print how the first stands to the second: before, after, equal or concurrent",
		Example: cmd.Example,
		Args:    cobra.ExactArgs(2),
		RunE: onVectors(func(vectors []vclock.Vector) error {
			order := vectors[0].Compare(vectors[1]).String()
			return a.report(map[string]string{"order": order}, "%s", order)
		}),
	}, &cobra.Command{
		Use:     "merge JSON JSON...",
		Short:   "Print the vector with the largest counter for each id",
		Example: `  causeway vector merge '{"A":2}' '{"A":1,"B":1}'`,
		Args:    cobra.MinimumNArgs(2),
		RunE: onVectors(func(vectors []vclock.Vector) error {
			var merged vclock.Builder
			for _, v := range vectors {
				merged.Merge(v)
			}
			return a.report(merged.Vector(), "%s", merged.Vector())
		}),
	})
	return cmd
}

func onVectors(run func([]vclock.Vector) error) runFunc {
	return func(_ *cobra.Command, args []string) (err error) {
		vectors := make([]vclock.Vector, len(args))
		for i, arg := range args {
			if vectors[i], err = vclock.Parse(arg); err != nil {
				return fmt.Errorf("vector %d, %.60q: %w", i+1, arg, err)
			}
		}
		return run(vectors)
	}
}
