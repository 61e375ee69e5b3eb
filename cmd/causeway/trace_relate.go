package main

import (
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) traceRelate(onLogs traceRun) *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "relate FILE... --from EVENT --to EVENT",
		Short: "Say whether one event could have caused another, and show the messages",
		Long: `Say whether one event is before, after or concurrent with another, and show the
chain of messages that proves it. An EVENT is HOST:COUNTER, FILE:LINE, or text
that only one event has. With Lamport stamps it says only what they prove.`,
		Example: `  causeway trace relate logs/*.log --from shop:1 --to stock:2
  causeway trace relate logs/*.log --from 'ordered order=rice' --to logs/payments.log:3`,
		PreRunE: func(*cobra.Command, []string) error {
			if from == "" || to == "" {
				return usagef("name the two events with --from and --to")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "the first `EVENT`")
	cmd.Flags().StringVar(&to, "to", "", "the second `EVENT`")
	execution := executionFlag(cmd)
	cmd.RunE = onLogs(func(in causal.Input) error {
		executions, err := a.readExecutions(in, *execution)
		if err != nil {
			return err
		}
		x, err := onlyExecution(executions)
		if err != nil {
			return err
		}
		relation, err := x.Relate(from, to)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(relation)
		}
		display.Relation(a.out, relation)
		return nil
	})
	return cmd
}
