package display

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/causeway/causeway/client"
)

// Status shows where a device stands. command makes a whole command of its arguments.
func Status(out io.Writer, s client.Status, command func(string) string) {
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

	notices := Notices(s, command)
	if s.Pending > 0 {
		notices = append(notices, Count(s.Pending, "edit")+" only on this device; send with `"+command("sync")+"`")
	}
	if !s.Complete {
		notices = append(notices, "this device's copy is incomplete; fetch the rest with `"+command("sync")+"`")
	}
	for i, notice := range notices {
		if i == 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, notice)
	}
}

// Notices returns what a sync does not put right, and a person should know.
func Notices(s client.Status, command func(string) string) (notices []string) {
	add := func(count int, noun, what, see string) {
		if count > 0 {
			notices = append(notices, Text(Count(count, noun)+" "+what+"; see `"+command(see)+"`"))
		}
	}
	if i := slices.IndexFunc(s.Spaces, func(space client.SpaceStatus) bool { return space.Conflicts > 0 }); i >= 0 {
		add(s.Conflicts, "record", "in conflict", "list "+Word(s.Spaces[i].Space)+" --conflicts")
	}
	add(s.Review, "edit", "waiting for the coordinator's review", "outbox")
	add(s.Rejected, "edit", "rejected by the coordinator", "outbox")
	add(s.Refused, "edit", "refused by the server", "outbox")
	if s.ClockError != 0 {
		notices = append(notices, "warning: this device's clock is "+ClockError(s.ClockError)+"; edits are safe, but show the wrong time")
	}
	if s.WildStamp {
		notices = append(notices, "warning: this device sent a wild stamp; the edit is kept, but is out of place in the log")
	}
	return notices
}
