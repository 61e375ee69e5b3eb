package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/causal"
	"github.com/causeway/causeway/internal/diagram"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/internal/logfile"
)

func (a *app) traceView(onLogs traceRun) *cobra.Command {
	var output string
	var svg bool
	cmd := &cobra.Command{
		Use:   "view FILE...",
		Short: "Draw the logs as a space-time diagram, in one HTML file or as SVG",
		Long: `Draw the logs as a space-time diagram. The HTML file needs nothing else: click an
event to see its past, its future and what is concurrent; search; hide hosts; zoom.
It holds the text of the logs, so share it as you would them.`,
		Example: `  causeway trace view logs/*.log -o trace.html
  causeway trace view logs/*.log -o trace.svg`,
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write, in place of standard output")
	cmd.Flags().BoolVar(&svg, "svg", false, "draw a still picture; an output that ends in .svg implies it")
	execution := executionFlag(cmd)
	cmd.RunE = onLogs(func(in causal.Input) error {
		if output == "" && display.TerminalWidth() > 0 {
			return usagef("name a file to write with -o, such as -o trace.html")
		} else if slices.ContainsFunc(in.Files, func(f logfile.File) bool { return sameFile(f.Path, output) }) {
			return usagef("%s is one of the logs; write to another file", output)
		}
		executions, err := a.readExecutions(in, *execution)
		if err != nil {
			return err
		}
		drawn, err := draw(executions, svg || namesSVG(output))
		if err != nil {
			return err
		}
		if output == "" || output == "-" {
			_, err := a.out.Write(drawn)
			return err
		}
		return a.writePicture(output, drawn, private)
	})
	return cmd
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func draw(executions []*causal.Execution, svg bool) ([]byte, error) {
	events, limit := 0, diagram.MaxHTMLEvents
	if svg {
		if _, err := onlyExecution(executions); err != nil {
			return nil, err
		}
		limit = diagram.MaxSVGEvents
	}
	var layouts []causal.Layout
	for _, x := range executions {
		if events += x.Events(); events > limit {
			return nil, fmt.Errorf("a diagram of this kind takes up to %d events; choose an --execution, or draw a part of `causeway trace merge`", limit)
		}
		layouts = append(layouts, x.Layout())
	}
	return render(svg, layouts...)
}
