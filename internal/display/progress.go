package display

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// Progress reports long work on standard error: on one line of a terminal, or
// now and then in a log. Short work shows nothing.
type Progress struct {
	next     time.Time
	terminal bool
	shown    bool
}

// NewProgress starts the clock on a piece of work.
func NewProgress() *Progress {
	return &Progress{next: time.Now().Add(200 * time.Millisecond), terminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

// Update says how far the work has got.
func (p *Progress) Update(format string, args ...any) {
	now := time.Now()
	switch {
	case now.Before(p.next):
	case p.terminal:
		fmt.Fprintf(os.Stderr, "\r"+format+"\x1b[K", args...)
		p.next, p.shown = now.Add(100*time.Millisecond), true
	default:
		fmt.Fprintf(os.Stderr, format+"\n", args...)
		p.next = now.Add(2 * time.Second)
	}
}

// Done clears the line.
func (p *Progress) Done() {
	if p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	p.shown = false
}

// TerminalWidth returns the columns of standard output, or 0 if it is no terminal.
func TerminalWidth() int {
	width, _, _ := term.GetSize(int(os.Stdout.Fd()))
	return max(width, 0)
}
