package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/server"
)

func (a *app) export() *cobra.Command {
	var format, path, asOf string
	var options server.ExportOptions
	cmd := &cobra.Command{
		Use:   "export SPACE",
		Short: "Write a space's records as JSON Lines or CSV",
		Long: `Write a space's records as JSON Lines or CSV, from one snapshot. A conflict is
marked, and has all of its siblings. JSON Lines is exact. CSV is for spreadsheets:
a cell that one would run or rewrite, such as =A1, 007 or 12/80, starts with an
apostrophe. "causeway import" reads both.`,
		Example: `  causeway export kolar > kolar.jsonl
  causeway export kolar --output kolar.csv
  causeway export kolar --format csv --as-of 2026-12-31T23:59:59+05:30`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&format, "format", "", "jsonl or csv (default: csv if the file's name ends in .csv, or else jsonl)")
	cmd.Flags().StringVarP(&path, "output", "o", "-", "write to this `FILE`, once the export is complete")
	cmd.Flags().StringVar(&asOf, "as-of", "now", "leave out what reached the server after this `TIME`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if format != "" && format != "jsonl" && format != "csv" {
			return usagef("--format is jsonl or csv, not %q", format)
		}
		options.CSV = format == "csv" || format == "" && strings.EqualFold(filepath.Ext(path), ".csv")
		if asOf != "now" {
			at, err := wire.ParseTime(asOf)
			if err != nil {
				return usagef("--as-of: %w", err)
			}
			options.AsOf = &at
		}
		return nil
	}
	cmd.RunE = a.onServer(func(s *server.Server, args []string) error {
		if info, err := os.Lstat(path); path != "-" && err == nil && !info.Mode().IsRegular() {
			return usagef("%s is not a plain file; name one, or redirect standard output", path)
		}
		if err := mayTakeText(path); err != nil {
			return err
		}
		var done server.Exported
		err := a.writeOut(path, func(w io.Writer) (err error) {
			done, err = s.Export(a.ctx, w, args[0], options)
			return err
		})
		if err == nil && a.json && path != "-" {
			return a.printJSON(done)
		}
		return a.confirm(err, "Exported %s, %d in conflict, as of %s.", display.Count(done.Records, "record"), done.Conflicts, done.AsOf)
	})
	return cmd
}
