package main

import (
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
)

func (a *app) set() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set SPACE/KEY FIELD=TEXT|FIELD:=JSON...",
		Short: "Create a record, or change some of its fields",
		Long: `Create a record, or change some of its fields in one step. The other fields stay
exactly as they are. If the record has an object home, home.street is a field
inside it. It works offline, and is refused while the record is in conflict.`,
		Example: `  causeway set kolar/house-14 name=Devi bp=140/90
  causeway set kolar/house-14 members:=5 'note=Visit again on Monday' --unset referral`,
		ValidArgsFunction: a.completeRecord,
	}
	unset := unsetFlag(cmd)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return cobra.MatchAll(cobra.MinimumNArgs(2-min(len(*unset), 1)), namesRecord, namesFields)(cmd, args)
	}
	cmd.RunE = a.onDevice(func(d *client.Device, args []string) error {
		space, key := splitName(args[0])
		fields, err := parseFields(args[1:], *unset)
		if err != nil {
			return err
		}
		return a.saved(d)(d.Set(a.ctx, space, key, fields...))
	})
	return cmd
}

// saved returns the function that reports the result of a write.
func (a *app) saved(d *client.Device) func(client.Record, error) error {
	return func(written client.Record, err error) error {
		if err != nil {
			return err
		}
		// The edit is saved, whether or not this look succeeds.
		if now, err := d.Get(a.ctx, written.Space, written.Key); err == nil && now.InConflict() {
			defer a.note("%s has other versions beside this one; see `%s`.", now, a.paste("get "+display.Word(now.String())))
		}
		v, verb := written.Versions[0], "saved"
		if v.Deleted {
			verb = "deleted"
		}
		return a.report(display.Describe(written), "%s %s %s %s", verb, written, v.Vector, v.ID)
	}
}
