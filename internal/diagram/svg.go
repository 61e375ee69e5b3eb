package diagram

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/causeway/causeway/internal/causal"
)

// MaxSVGEvents is the most events in one picture.
const MaxSVGEvents = 20_000

// Sizes in a picture, in pixels or, for text, in columns.
const (
	rowHeight   = 24
	laneWidth   = 56
	letterWidth = 7
	maxMessage  = 120
	maxHost     = 30
)

func escape(text string, width int) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(runewidth.Truncate(text, width, "…"))) // a Builder cannot fail
	return escaped.String()
}

// SVG writes a still picture of one execution.
func SVG(out io.Writer, l causal.Layout) error {
	widestHost, widestRow := 0, 0
	for _, host := range l.Hosts {
		widestHost = max(widestHost, min(runewidth.StringWidth(host), maxHost))
	}
	for _, row := range l.Rows {
		widestRow = max(widestRow, min(runewidth.StringWidth(row.Message), maxMessage))
	}
	top := 30 + widestHost*letterWidth*3/5 // the names lean
	x := func(column int) int { return laneWidth/2 + column*laneWidth }
	y := func(row int) int { return top + rowHeight/2 + row*rowHeight }
	width, height := x(len(l.Hosts))+(widestHost+widestRow+10)*letterWidth, y(len(l.Rows))

	w := bufio.NewWriter(out)
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif" font-size="13">
<title>%s</title>
<defs><marker id="arrow" viewBox="0 0 8 8" refX="13" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z" fill="#556"/></marker></defs>
<rect width="100%%" height="100%%" fill="#fff"/>
`, width, height, escape(strings.TrimSpace("Space-time diagram "+l.Label), maxMessage))
	for column, host := range l.Hosts {
		fmt.Fprintf(w, `<path d="M%d %dV%d" stroke="%s" stroke-width="2" opacity=".4"/><text transform="translate(%[1]d %[5]d) rotate(-35)" fill="%[4]s" font-weight="600">%[6]s</text>`+"\n",
			x(column), top, height, palette[column%len(palette)], top-6, escape(host, maxHost))
	}
	for _, edge := range l.Edges {
		fmt.Fprintf(w, `<path d="M%d %dL%d %d" stroke="#556" marker-end="url(#arrow)"/>`+"\n",
			x(l.Rows[edge[0]].Column), y(edge[0]), x(l.Rows[edge[1]].Column), y(edge[1]))
	}
	for i, row := range l.Rows {
		if row.Fault != "" {
			fmt.Fprintf(w, `<circle cx="%d" cy="%d" r="8" fill="none" stroke="#c00" stroke-width="2"><title>%s</title></circle>`, x(row.Column), y(i), escape(row.Fault, 1000))
		}
		fmt.Fprintf(w, `<circle cx="%d" cy="%d" r="5" fill="%s"/><text x="%d" y="%d"><tspan fill="%[3]s">%[6]s:%[7]d</tspan> %s</text>`+"\n",
			x(row.Column), y(i), palette[row.Column%len(palette)], x(len(l.Hosts)), y(i)+4, escape(row.Host, maxHost), row.Count, escape(row.Message, maxMessage))
	}
	fmt.Fprintln(w, "</svg>")
	return w.Flush()
}
