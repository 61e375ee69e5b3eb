package display

import (
	"fmt"
	"io"

	"github.com/causeway/causeway/internal/causal"
)

// maxNotices is how many of each kind are listed. Every fault is.
const maxNotices = 10

// Reports shows what a check of each execution found.
func Reports(out io.Writer, reports []causal.Report) {
	for i, r := range reports {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if len(reports) > 1 || r.Label != "" {
			fmt.Fprintf(out, "execution %d: %s\n", i+1, Text(r.Label))
		}
		for _, f := range r.Faults {
			finding(out, "fault", f)
		}
		listed, unlisted := map[string]int{}, 0
		for _, n := range r.Notices {
			if listed[n.Kind]++; listed[n.Kind] <= maxNotices {
				finding(out, "note", n)
			} else {
				unlisted++
			}
		}
		if unlisted > 0 {
			fmt.Fprintf(out, "%s; --json has them all\n", Count(unlisted, "more note"))
		}
		fmt.Fprintf(out, "%s, %s, %s", Count(r.Hosts, "host"), Count(r.Events, "event"), Count(r.MessageEdges, "message"))
		if r.OrderedPairs != nil {
			fmt.Fprintf(out, "; %d pairs ordered and %d concurrent", *r.OrderedPairs, *r.ConcurrentPairs)
		} else if r.Clock == "lamport" {
			fmt.Fprintf(out, " with a known sender, %s; Lamport stamps", Count(r.Receives, "receive"))
		}
		fmt.Fprintf(out, "; %s\n", Count(len(r.Faults), "fault"))
	}
}

func finding(out io.Writer, weight string, f causal.Finding) {
	host := ""
	if f.Host != "" {
		host = f.Host + ": "
	}
	fmt.Fprintln(out, Text(fmt.Sprintf("%s:%d: %s (%s): %s%s", f.File, f.Line, weight, f.Kind, host, f.Message)))
}

// Relation shows how two events relate: the answer alone on the first line, and then its proof.
func Relation(out io.Writer, r causal.Relation) {
	fmt.Fprintf(out, "%s\n%s\n\n", r.Order, Text(r.Why))
	first, last := r.From, r.To
	if r.Order == "after" {
		first, last = last, first
	}
	table := Table{Out: out, Fit: TerminalWidth()}
	var shown causal.Event
	row := func(link string, e causal.Event) {
		if e != shown {
			table.Row(link, e.String(), fmt.Sprint(e.File, ":", e.Line), e.Message)
		}
		shown = e
	}
	row("", first)
	for _, m := range r.Chain {
		row("then", m.Send)
		row("message to", m.Receive)
	}
	if r.Order == "before" || r.Order == "after" {
		row("then", last)
	} else {
		row("", last)
	}
	table.Flush()
}
