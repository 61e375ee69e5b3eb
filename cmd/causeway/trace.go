package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/logfile"
)

// A traceRun makes a command that reads the logs named in its arguments.
type traceRun func(run func(causal.Input) error) runFunc

func (a *app) trace() *cobra.Command {
	var options logfile.Options
	cmd := &cobra.Command{
		Use:   "trace",
		Short: "Put logs from many services in causal order, check them and draw them",
		Long: `Put logs from many services in causal order, check them and draw them.

It reads files or standard input, gzipped or not: JSON lines, and the files of
GoVector and ShiViz, as they are. For any other text, give --parser a regular
expression with a group (?<clock>…), and perhaps host, event, date and cause.`,
		Example: `  causeway trace check logs/*.log
  causeway trace merge logs/*.log | less
  causeway trace relate logs/*.log --from shop:1 --to stock:2
  causeway trace view logs/*.log -o trace.html`,
		Args: cobra.NoArgs,
		RunE: needsCommand,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&options.Parser, "parser", "", "a `REGEX` that matches each event, as in ShiViz")
	flags.StringVar(&options.Delimiter, "delimiter", "", "a `REGEX` for the line that starts an execution; (?<trace>…) labels it")
	flags.StringVar(&options.Fields.Host, "host-field", "", "in JSON lines, the `FIELD` with the host; a.b is nested")
	flags.StringVar(&options.Fields.Clock, "clock-field", "", "the `FIELD` with the vector or the Lamport time")
	flags.StringVar(&options.Fields.Message, "event-field", "", "the `FIELD` with the message")
	flags.StringVar(&options.Fields.Time, "time-field", "", "the `FIELD` with the wall time")
	flags.StringVar(&options.Fields.Cause, "cause-field", "", "the `FIELD` with the Lamport stamp of a received message")

	onLogs := func(run func(causal.Input) error) runFunc {
		return func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
				return usagef("name the log files, or pipe a log in")
			} else if len(paths) == 0 {
				paths = []string{"-"}
			}
			signal.Reset() // there is nothing to put right, so Ctrl-C may end it at once
			return run(causal.Input{Files: logfile.Files(paths), Options: options, Warn: func(doubt string) { a.note("Warning: %s", doubt) }})
		}
	}
	cmd.AddCommand(a.traceMerge(onLogs), a.traceCheck(onLogs), a.traceRelate(onLogs), a.traceView(onLogs))
	return cmd
}

// readExecutions returns the executions that name chooses, with their text and
// checked. An empty name chooses all.
func (a *app) readExecutions(in causal.Input, name string) ([]*causal.Execution, error) {
	executions, err := causal.Read(in, true)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(executions, func(x *causal.Execution) bool { return x.Label == name }); name != "" {
		if n, err := strconv.Atoi(name); i < 0 && err == nil {
			i = n - 1
		}
		if i < 0 || i >= len(executions) {
			return nil, fmt.Errorf("there is no execution %q%s", name, listExecutions(executions))
		}
		executions = executions[i : i+1]
	}
	faults := 0
	for _, x := range executions {
		faults += len(x.Faults())
	}
	if executions = slices.DeleteFunc(executions, func(x *causal.Execution) bool { return x.Events() == 0 }); len(executions) == 0 {
		return nil, errors.New("no event has a clock that can be read; see `causeway trace check`")
	}
	if faults > 0 {
		a.note("Warning: the clocks have faults, so they may mislead; see `causeway trace check`.")
	}
	return executions, nil
}

func executionFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("execution", "", "the `LABEL or number` of one execution, if the logs have several")
}

func onlyExecution(executions []*causal.Execution) (*causal.Execution, error) {
	if len(executions) > 1 {
		return nil, fmt.Errorf("the logs have %d executions; choose one with --execution%s", len(executions), listExecutions(executions))
	}
	return executions[0], nil
}

func listExecutions(executions []*causal.Execution) (list string) {
	for i, x := range executions[:min(len(executions), 20)] {
		list += fmt.Sprintf("\n  %d  %s", i+1, x.Label)
	}
	return list
}
