package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/sim/clocks"
	"github.com/causeway/causeway/internal/sim/runs"
)

func (a *app) simClocks() *cobra.Command {
	w := clocks.Default
	cmd := &cobra.Command{
		Use:   "clocks",
		Short: "Judge Lamport stamps and vectors against true happened-before",
		Long: `Have devices save, send and receive at random, and judge every pair of events
against true happened-before. A cause must have the smaller Lamport stamp, equal
stamps must be concurrent, and vectors must be right: it exits 1 if not. It also
counts how often events with different stamps were really ordered.`,
		Example: `  causeway sim clocks
  causeway sim clocks --runs 1 --seed 7 --draw run.svg`,
	}
	cmd.Flags().IntVar(&w.Devices, "devices", w.Devices, "`N` devices")
	cmd.Flags().IntVar(&w.Events, "events", w.Events, "`N` saves, sends and receives in a run")
	file := cmd.Flags().String("draw", "", "draw the first run in this `FILE`: a picture if it ends in .svg, or else a page")
	a.study(cmd, 1000, "add up `N` runs", func(plan runs.Plan) (finding, error) {
		err := cmp.Or(within("devices", w.Devices, 2, clocks.MaxDevices), within("events", w.Events, 2, clocks.MaxEvents))
		if err == nil && *file != "" {
			err = a.drawRun(*file, w, plan.Seed)
		}
		if err != nil {
			return nil, err
		}
		return clocks.Run(a.ctx, plan, w)
	})
	return cmd
}

func (a *app) drawRun(file string, w clocks.Workload, seed uint64) error {
	layout, err := w.Layout(seed)
	if err != nil {
		return err
	}
	drawn, err := render(namesSVG(file), layout)
	if err != nil {
		return err
	}
	return a.writePicture(file, drawn, public)
}
