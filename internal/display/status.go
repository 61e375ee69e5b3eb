package display

import (
	"fmt"
	"io"
	"strconv"

	"github.com/causeway/causeway/client"
)

// Status shows where a device stands.
func Status(out io.Writer, s client.Status) {
	fmt.Fprintf(out, "device %s of %s\nlast full sync: %s\n", Text(s.Name), Text(s.URL), Time(s.LastSync))
	if s.Problem != "" {
		fmt.Fprintf(out, "the latest sync failed: %s\n", Text(s.Problem))
	}
	fmt.Fprintln(out)
	table := Table{Out: out}
	table.Row("SPACE", "ACCESS", "PENDING", "CONFLICTS", "FETCHED")
	for _, space := range s.Spaces {
		fetched := map[bool]string{true: "complete", false: "incomplete"}[space.Complete]
		if space.Access == client.None {
			fetched = "-"
		}
		table.Row(space.Space, string(space.Access), strconv.Itoa(space.Pending), strconv.Itoa(space.Conflicts), fetched)
	}
	table.Flush()

	notices := Notices(s)
	if s.Pending > 0 {
		notices = append(notices, Count(s.Pending, "edit")+" only on this device; send with `causeway sync`")
	}
	if !s.Complete {
		notices = append(notices, "this device's copy is incomplete; fetch the rest with `causeway sync`")
	}
	for i, notice := range notices {
		if i == 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, notice)
	}
}

// Notices returns what a sync does not put right, and a person should know.
func Notices(s client.Status) (notices []string) {
	for _, n := range []struct {
		count      int
		noun, text string
	}{
		{s.Conflicts, "record", "in conflict; see `causeway list SPACE --conflicts`"},
		{s.Review, "edit", "waiting for the coordinator's review; see `causeway outbox`"},
		{s.Rejected, "edit", "rejected by the coordinator; see `causeway outbox`"},
		{s.Refused, "edit", "refused by the server; see `causeway outbox`"},
	} {
		if n.count > 0 {
			notices = append(notices, Count(n.count, n.noun)+" "+n.text)
		}
	}
	if s.ClockError != 0 {
		notices = append(notices, "warning: this device's clock is "+ClockError(s.ClockError)+"; edits are safe, but show the wrong time")
	}
	if s.WildStamp {
		notices = append(notices, "warning: this device sent a wild stamp; the edit is kept, but is out of place in the log")
	}
	return notices
}
