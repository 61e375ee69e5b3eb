package logfile

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// spareLines is how many more lines an event may have than its parser has "\n",
// if something else in the parser can match a line end.
const spareLines = 16

// A parser reads events by a regular expression. It shows the expression only as
// many lines as an event can have, which is several times as fast as a whole file.
type parser struct {
	*regexp.Regexp
	source    string
	lines     int
	delimiter *regexp.Regexp
	groups    [5]int // in the order of Fields; -1 if absent
}

// receipt finds a cause that a message plainly names, for a parser with no group for one.
var receipt = regexp.MustCompile(`(?i)\breceiv(?:ed|ing)\b.*\bwith (?:logical (?:clock )?time|logical clock|lamport (?:time|clock|stamp|timestamp))[ :=]+(\d+)\b`)

func compile(what, source string) (*regexp.Regexp, error) {
	re, err := regexp.Compile("(?m)" + source)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		hint := ""
		if regexp.MustCompile(`\(\?<?[=!]|\\[1-9]`).MatchString(source) {
			hint = "; look-around and back-references are not supported"
		}
		return nil, fmt.Errorf("the %s is not a regular expression: %s in `%s`%s", what, failure.Code, strings.TrimPrefix(failure.Expr, "(?m)"), hint)
	}
	return re, err
}

func newParser(source string, delimiter *regexp.Regexp) (*parser, error) {
	re, err := compile("parser", source)
	if err != nil {
		return nil, err
	}
	p := &parser{Regexp: re, source: source, delimiter: delimiter}
	for part, names := range [5][]string{{"host"}, {"clock"}, {"event"}, {"date", "timestamp", "time"}, {"cause"}} {
		p.groups[part] = slices.IndexFunc(re.SubexpNames(), func(name string) bool { return slices.Contains(names, name) })
	}
	if p.groups[clockField] < 0 {
		return nil, errors.New("the parser needs a group (?<clock>…), and may have host, event, date and cause")
	}
	ends, open := lineEnds(p.tree())
	if p.lines = 1 + ends; open {
		p.lines += spareLines
	}
	return p, nil
}

func (p *parser) tree() *syntax.Regexp {
	tree, _ := syntax.Parse("(?m)"+p.source, syntax.Perl) // it has compiled
	return tree
}

// lineEnds returns the most line ends that re must be given room for, and
// whether it could take any number more.
func lineEnds(re *syntax.Regexp) (n int, open bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return strings.Count(string(re.Rune), "\n"), false
	case syntax.OpAnyChar:
		return 1, false
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i] <= '\n' && '\n' <= re.Rune[i+1] {
				return 1, false
			}
		}
	}
	for _, sub := range re.Sub {
		ends, subOpen := lineEnds(sub)
		n, open = n+ends, open || subOpen
	}
	if re.Op == syntax.OpRepeat && re.Max >= 0 {
		return n * re.Max, open
	} else if re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat {
		return n * re.Min, open || n > 0
	}
	return n, open
}

func (p *parser) next(t *text, r *Record) int {
	window := t.window(p.lines, 0)
	first := strings.IndexByte(window, '\n') + 1
	if p.delimiter != nil { // no event reaches into the next execution
		if at := p.delimiter.FindStringIndex(window[first:]); at != nil && at[1] > at[0] {
			window = window[:strings.LastIndexByte(window[:first+at[0]], '\n')+1]
		}
	}
	match := p.FindStringSubmatchIndex(window)
	if match == nil || match[0] >= first || match[0] == match[1] {
		return first
	}
	for part, into := range [5]*string{&r.Host, &r.Clock, &r.Message, &r.Time, &r.Cause} {
		if g := p.groups[part]; g >= 0 && match[2*g] >= 0 {
			*into = window[match[2*g]:match[2*g+1]]
		}
	}
	if r.Host = strings.TrimSpace(r.Host); r.Clock == "" {
		return first
	}
	if r.Kind = Event; p.groups[causeField] < 0 && strings.Contains(r.Message, "ith ") {
		if named := receipt.FindStringSubmatch(r.Message); named != nil {
			r.Cause = named[1]
		}
	}
	// It ends with the line that its last group is on, even if that group is empty.
	last := match[1] - 1
	for _, start := range match[2:] {
		last = max(last, min(start, len(window)-1))
	}
	return last + strings.IndexByte(window[last:], '\n') + 1
}

// explain says how much of the parser matches something in sample, and where it stops.
func (p *parser) explain(sample string, firstLine int) string {
	steps := flatten(p.tree())
	for n := len(steps) - 1; n > 0; n-- {
		start, err := regexp.Compile((&syntax.Regexp{Op: syntax.OpConcat, Sub: steps[:n]}).String())
		if err != nil {
			continue
		}
		if at := start.FindStringIndex(sample); at != nil && at[1] > at[0] {
			begin := strings.LastIndexByte(sample[:at[1]], '\n') + 1
			rest, _, _ := strings.Cut(sample[at[1]:], "\n")
			return fmt.Sprintf("the parser stops matching at line %d, column %d: after %q it wants %s, and finds %.60q",
				firstLine+strings.Count(sample[:begin], "\n"), at[1]-begin+1, sample[max(at[0], at[1]-60):at[1]], describe(steps[n:]), rest)
		}
	}
	first, _, _ := strings.Cut(sample, "\n")
	return fmt.Sprintf("the parser stops matching at its very start: it wants %s, and line %d is %.100q", describe(steps), firstLine, first)
}

// flatten returns the steps that re takes in turn, each letter on its own.
func flatten(re *syntax.Regexp) (steps []*syntax.Regexp) {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			steps = append(steps, flatten(sub)...)
		}
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			steps = append(steps, &syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: []rune{r}})
		}
	default:
		steps = append(steps, re)
	}
	return steps
}

func describe(steps []*syntax.Regexp) string {
	var letters []rune
	for _, step := range steps {
		if step.Op != syntax.OpLiteral {
			break
		}
		letters = append(letters, step.Rune...)
	}
	if len(letters) > 0 {
		return fmt.Sprintf("%q", string(letters))
	}
	if steps[0].Op == syntax.OpBeginLine && len(steps) > 1 {
		return "a line that starts with " + describe(steps[1:])
	}
	return "`" + steps[0].String() + "`"
}
