package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// slogTextParser reads what package trace stamps through a slog.TextHandler.
const slogTextParser = `^(?:time=(?<date>\S+) )?(?:level=INFO )?(?:msg=)?(?<event>(?:"(?:[^"\\\n]|\\.)*"|[^"\n])*? host=(?<host>\S+).*) ` +
	`clock=(?<clock>\d+|\S+:\d+)(?: clock_cause=(?<cause>\S+))?(?: .*)?$`

// builtin reads every format that needs no parser. It judges each line on its
// own, so a stray one misleads nothing, and one file may mix formats.
type builtin struct {
	formats []format
	latest  int // the one to try first
}

func (b *builtin) next(t *text, r *Record) (size int) {
	for range b.formats {
		if size = b.formats[b.latest].next(t, r); r.Kind != Unmatched {
			break
		}
		*r = Record{Kind: Unmatched, Line: r.Line}
		b.latest = (b.latest + 1) % len(b.formats)
	}
	return size
}

type slogText struct{ *parser }

func (s *slogText) next(t *text, r *Record) int {
	if line := t.line(); !strings.Contains(line, " clock=") {
		return len(line)
	} else if s.parser == nil {
		s.parser, _ = newParser(slogTextParser, nil) // it is valid
	}
	return s.parser.next(t, r)
}

// maxLookAhead is how much of a file may be read to see how it ends.
const maxLookAhead = 8 << 20

// eventFirst works out whether messages are above their "host {clock}" lines.
// The file's start shows that unless it has a banner, and then its end does.
func (s *Scanner) eventFirst() bool {
	before, lines := 0, strings.Split(s.sample, "\n")
	for i, line := range lines {
		if _, marker := markerLabel(line); marker {
			before = 0
		} else if _, host, clock, ok := clockLine(line); !ok || !hasOwn(host, clock) {
			before += min(len(strings.TrimSpace(line)), 1)
		} else if before == 0 || lines[i+1] == "Initialization Complete" || strings.Contains(s.file.Path, "-Log.txt") {
			return false
		} else {
			return s.endsWithClock()
		}
	}
	return false
}

func (s *Scanner) endsWithClock() bool {
	whole := s.text.window(1, maxLookAhead)
	trimmed := strings.TrimRight(whole, " \n")
	_, _, _, ends := clockLine(trimmed[strings.LastIndexByte(trimmed, '\n')+1:])
	if unseen := len(whole) >= maxLookAhead; unseen || !ends {
		ends = ends || unseen
		taken, other := "below", eventFirstParser
		if ends {
			taken, other = "above", ClockFirstParser
		}
		s.Doubts = append(s.Doubts, fmt.Sprintf("each message is taken to be %s its clock; if not, pass --parser '%s'", taken, other))
	}
	return ends
}

// startsRun reports whether a line like "=== label ===" is a delimiter that
// nobody has named. Programs print such lines as mere headings too, so the next
// event must be its host's first.
func (s *Scanner) startsRun(line string) bool {
	if !s.matched || strings.HasPrefix(line, "=== Execution #") {
		return true
	}
	ahead := text{rest: s.text.window(6, 0)[len(line)+1:], err: errAhead}
	for ahead.line() != "" {
		r := Record{Kind: Unmatched}
		ahead.advance(s.format.next(&ahead, &r))
		if clock := (Clock{}); r.Kind == Event && clock.Parse(r.Clock) == nil {
			return clock.Own(cmp.Or(r.Host, s.file.Host)) <= 1
		}
	}
	return false
}

var errAhead = errors.New("the end of a look ahead")
