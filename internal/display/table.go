package display

import (
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A Table writes rows in aligned columns, in any script. It aligns a thousand
// rows at a time, so that a long listing streams.
type Table struct {
	Out io.Writer

	// Wrap, if above 0, breaks cells that are wider.
	Wrap int

	// Fit, if above 0, cuts each line short at that width.
	Fit int

	rows [][]string
}

const (
	rowsAtOnce = 1000
	maxLines   = 40 // of a wrapped cell
	maxPadding = 80 // one long cell does not push all the others aside
)

// Row adds a row.
func (t *Table) Row(cells ...string) {
	var lines [][]string
	for column, cell := range cells {
		if cell = Text(cell); t.Wrap > 0 {
			cell = wrap(cell, t.Wrap)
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
		line := strings.TrimRight(strings.Join(row, "  "), " ")
		if t.Fit > 0 {
			line = runewidth.Truncate(line, t.Fit, "…")
		}
		_, _ = io.WriteString(t.Out, line+"\n")
	}
	t.rows = nil
}

// wrap breaks text at spaces where it can, and cuts it short after maxLines.
func wrap(text string, width int) string {
	lines := []string{""}
	for word := range strings.SplitAfterSeq(runewidth.Truncate(text, maxLines*width, "… (--json has it all)"), " ") {
		last := &lines[len(lines)-1]
		if bare := strings.TrimSuffix(word, " "); runewidth.StringWidth(*last+bare) <= width {
			*last += word
		} else {
			lines = append(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), strings.Split(runewidth.Wrap(bare, width), "\n")...)
			lines[len(lines)-1] += word[len(bare):]
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, " ")
	}
	return strings.Join(lines, "\n")
}
