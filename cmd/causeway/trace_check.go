package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) traceCheck(onLogs traceRun) *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE...",
		Short: "Count what the logs hold, and list every fault in their clocks",
		Long: `Count what the logs hold, and list every fault in their clocks. It exits with 1
if there is one. Holes, text that matched nothing, and wall times that
contradict causality are only noted.`,
		Example: `  causeway trace check logs/*.log
  causeway trace check node-*.txt --parser '^(?<date>\S+) \[(?<clock>\d+)\] (?<event>.*)'`,
		RunE: onLogs(func(in causal.Input) error {
			executions, err := causal.Read(in, false)
			if err != nil {
				return err
			}
			reports, faults := make([]causal.Report, len(executions)), 0
			for i, x := range executions {
				reports[i] = x.Check()
				faults += len(reports[i].Faults)
			}
			if a.json {
				err = a.printJSON(map[string]any{"executions": reports})
			} else {
				display.Reports(a.out, reports)
			}
			if err == nil && faults > 0 {
				return fmt.Errorf("the clocks have %s", display.Count(faults, "fault"))
			}
			return err
		}),
	}
}
