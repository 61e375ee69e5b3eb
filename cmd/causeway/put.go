package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/record"
)

func (a *app) put() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "put SPACE/KEY JSON",
		Short: "Save a whole value",
		Long: `Save a whole value; "-" reads it from standard input. If the key has a value,
--replaces must name the versions that you read. Any other version, such as one
that a sync has brought since, is kept beside yours.`,
		Example: `  causeway put kolar/house-15 '{"name": "Rao"}'
  causeway put kolar/house-14 - --replaces ID,ID < merged.json`,
		Args:              cobra.MatchAll(cobra.ExactArgs(2), namesRecord),
		ValidArgsFunction: a.completeRecord,
	}
	replaces := replacesFlag(cmd)
	cmd.RunE = a.onRecord(func(d *client.Device, r client.Record, args []string) (err error) {
		value := json.RawMessage(args[0])
		if args[0] == "-" {
			if value, err = readValue(os.Stdin); err != nil {
				return err
			}
		}
		if len(*replaces) > 0 {
			r, err = d.GetAt(a.ctx, r.Space, r.Key, idsOf(*replaces)...)
		} else if r.Exists() {
			err = fmt.Errorf("%s has a value already; read it with `causeway get`, then pass --replaces %s", r, display.Describe(r).IDs())
		}
		if err != nil {
			return err
		}
		return a.saved(d)(d.Put(a.ctx, r, value))
	})
	return cmd
}

// readValue reads a value from a file, with room for its indentation.
func readValue(file io.Reader) (json.RawMessage, error) {
	const limit = 16 * record.MaxValueBytes
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	if len(text) > limit {
		return nil, fmt.Errorf("the value is too large; the limit is %d bytes (2 MiB)", record.MaxValueBytes)
	}
	return text, err
}
