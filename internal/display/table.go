package display

import (
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A Table writes rows in aligned columns, in any script. It aligns a thousand
// rows at a time, so that a long listing streams.
type Table struct {
	Out io.Writer

	// Wrap, if above 0, breaks cells that are wider.
	Wrap int

	rows [][]string
}

const (
	rowsAtOnce = 1000
	maxPadding = 80 // one long cell does not push all the others aside
)

// Row adds a row.
func (t *Table) Row(cells ...string) {
	var lines [][]string
	for column, cell := range cells {
		if cell = Text(cell); t.Wrap > 0 {
			cell = runewidth.Wrap(cell, t.Wrap)
		}
		for i, part := range strings.Split(cell, "\n") {
			if i == len(lines) {
				lines = append(lines, make([]string, len(cells)))
			}
			lines[i][column] = part
		}
	}
	if t.rows = append(t.rows, lines...); len(t.rows) >= rowsAtOnce {
		t.Flush()
	}
}

// Flush writes the rows so far. Errors are for Out to keep, as a bufio.Writer does.
func (t *Table) Flush() {
	widths := map[int]int{}
	for _, row := range t.rows {
		for column, cell := range row[:len(row)-1] {
			widths[column] = max(widths[column], min(runewidth.StringWidth(cell), max(maxPadding, t.Wrap)))
		}
	}
	for _, row := range t.rows {
		for column, cell := range row[:len(row)-1] {
			row[column] = runewidth.FillRight(cell, widths[column])
		}
		_, _ = io.WriteString(t.Out, strings.TrimRight(strings.Join(row, "  "), " ")+"\n")
	}
	t.rows = nil
}
