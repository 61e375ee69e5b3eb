package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/record"
)

func (a *app) resolve() *cobra.Command {
	var take string
	var unset *[]string
	cmd := &cobra.Command{
		Use:   "resolve SPACE/KEY [FIELD=TEXT|FIELD:=JSON...]",
		Short: "Merge a conflict as the server suggests",
		Long: `Merge a conflict as the server suggests. It works offline. If fields clash it is
refused, unless you settle each of them: give it a value, --unset it, or --take
one side.`,
		Example: `  causeway resolve kolar/house-14
  causeway resolve kolar/house-14 bp=130/85 home.street=Main
  causeway resolve kolar/house-14 --take B`,
		Args:              cobra.MatchAll(cobra.MinimumNArgs(1), namesRecord, namesFields),
		ValidArgsFunction: a.completeRecord,
		RunE: a.onRecord(func(d *client.Device, r client.Record, args []string) (err error) {
			var choice client.Choice
			if choice.Fields, err = parseFields(args, *unset); err != nil {
				return err
			}
			if take != "" {
				if choice.Take, err = findSibling(r, take); err != nil {
					return err
				}
			}
			merged, err := r.Merge(choice)
			if errors.Is(err, client.ErrNoMerge) && r.InConflict() {
				return fmt.Errorf("%w\n%s", err, a.mergeAdvice(r))
			} else if err != nil {
				return err
			}
			return a.saved(d)(d.Resolve(a.ctx, r, merged))
		}),
	}
	unset = unsetFlag(cmd)
	cmd.Flags().StringVar(&take, "take", "", "where versions clash, take the one with this `ID or author`")
	return cmd
}

func findSibling(r client.Record, name string) (record.ID, error) {
	var found []record.ID
	for _, sibling := range r.Siblings() {
		if slices.ContainsFunc(sibling, func(v record.Version) bool { return string(v.ID) == name || v.Author == name }) {
			found = append(found, sibling[0].ID)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%q names %d versions of %s; give one of the ids %s", name, len(found), r, display.Describe(r).IDs())
	}
	return found[0], nil
}

// mergeAdvice says how a conflict can be merged.
func (a *app) mergeAdvice(r client.Record) string {
	name := display.Word(r.String())
	sync, resolve := "`"+a.paste("sync")+"`", "`"+a.paste("resolve "+name)
	byHand := "\nor merge by hand with `" + a.paste("edit "+name) + "`."
	switch s := r.Suggestion; {
	case len(r.Siblings()) == 1:
		return "Run " + sync + " to fetch the held versions."
	case s == nil:
		return "Run " + sync + " to get a suggested merge," + byHand
	case len(s.Clashes) == 0:
		return "Take the suggestion with " + resolve + "`," + byHand
	case s.Value == nil:
		return "Choose one with " + resolve + " --take ID`," + byHand
	default:
		var fields string
		for _, clash := range s.Clashes[:min(len(s.Clashes), 5)] {
			fields += " " + display.Word(display.Text(record.FieldName(clash))+"=TEXT")
		}
		return "Settle each clash with " + resolve + fields + "` or `--take ID`," + byHand
	}
}
