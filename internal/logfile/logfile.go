// Package logfile reads events from logs: JSON lines, the files of GoVector and
// ShiViz, and any text for which a regular expression is given. It streams.
package logfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Options says how to read files. The zero Options leaves it all to their content.
type Options struct {
	Parser    string // in ShiViz's syntax
	Delimiter string // matches a line that starts an execution
	Fields    Fields
}

// A Kind is what a piece of a file is.
type Kind uint8

// The kinds.
const (
	Event     Kind = iota
	Unmatched      // a line, perhaps blank, that is no part of an event
	Delimiter      // a line that starts an execution; Message is its label
)

// A Record is one piece of a file. Its strings are parts of a large block, so
// clone those that are kept for long.
type Record struct {
	Kind Kind
	Line int    // the first, from 1
	Text string // whole lines, without the last line end

	// The parts of an event, as written. Any but Clock may be empty.
	Host, Clock, Message, Time, Cause string
}

// A File is a log to read.
type File struct {
	Path string // "-" is standard input
	Host string // for events that name none
}

var rotation = regexp.MustCompile(`((-Log\.txt|\.[A-Za-z]+)([.-][\d-]+)?)?(\.gz)?$`)

// Files names a host after each file: its name without the extension and, if
// that is not enough to tell it from the others, with its folder.
func Files(paths []string) []File {
	files, folders := make([]File, len(paths)), map[string]map[string]bool{}
	for i, path := range paths {
		name := filepath.Base(path)
		files[i] = File{path, cmp.Or(name[:rotation.FindStringIndex(name)[0]], name)}
		if folders[files[i].Host] == nil {
			folders[files[i].Host] = map[string]bool{}
		}
		folders[files[i].Host][filepath.Dir(path)] = true
	}
	for i, f := range files {
		if len(folders[f.Host]) > 1 {
			files[i].Host = filepath.ToSlash(filepath.Join(filepath.Dir(f.Path), f.Host))
		} else if f.Path == "-" {
			files[i].Host = "stdin"
		}
	}
	return files
}

// A Scanner yields the records of one file.
type Scanner struct {
	// Header is the two lines of a ShiViz header, if the file has one.
	Header string

	// Doubts is what had to be guessed, for a person to check. It is whole at the end of the file.
	Doubts []string

	file      File
	closer    io.Closer
	text      *text
	format    format
	json      *jsonLines // nil with a parser
	delimiter *regexp.Regexp
	matched   bool
	sample    string // the first text, to show if nothing matches
}

// A format takes the next record from a text that is not at its end. It returns
// the number of bytes, in whole lines, that the record takes.
type format interface {
	next(t *text, r *Record) int
}

// Open opens a file, which may be gzipped, and works out its format.
func Open(file File, options Options) (*Scanner, error) {
	source := io.NopCloser(os.Stdin)
	if file.Path != "-" {
		var err error
		if source, err = os.Open(file.Path); err != nil {
			return nil, err
		}
	}
	s, err := NewScanner(source, file, options)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return s, nil
}

// NewScanner is [Open] for a file that is open.
func NewScanner(source io.ReadCloser, file File, options Options) (_ *Scanner, err error) {
	s := &Scanner{file: file, closer: source}
	if s.text, err = newText(source); err == nil {
		err = s.detect(options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return s, nil
}

// Close closes the file.
func (s *Scanner) Close() error { return s.closer.Close() }

func (s *Scanner) detect(options Options) (err error) {
	first, rest, _ := strings.Cut(s.text.window(2, 0), "\n")
	second, _, _ := strings.Cut(rest, "\n")
	if namesClock(first) || strings.TrimSpace(first) == "" && strings.Contains(second, "<trace>") {
		if namesClock(first) && !strings.Contains(second, "<trace>") && isEventOf(first, rest) {
			second = "" // the header has only its first line
			s.text.advance(len(first) + 1)
		} else {
			s.text.advance(len(s.text.window(2, 0)))
		}
		s.Header = first + "\n" + second + "\n"
		options.Parser, options.Delimiter = cmp.Or(options.Parser, strings.TrimSpace(first)), cmp.Or(options.Delimiter, strings.TrimSpace(second))
	}
	if options.Delimiter != "" {
		if s.delimiter, err = compile("delimiter", options.Delimiter); err != nil {
			return err
		}
	}
	s.sample = s.text.window(1, 64<<10)
	switch options.Parser {
	case "":
		s.json = &jsonLines{fields: options.Fields, fileHost: s.file.Host}
		if s.format = s.json; options.Fields == (Fields{}) {
			s.format = &builtin{formats: []format{&pairs{eventFirst: s.eventFirst(), wary: true}, s.json, &slogText{}}}
		}
	case ClockFirstParser, eventFirstParser:
		s.format = &pairs{eventFirst: options.Parser == eventFirstParser}
	default:
		s.format, err = newParser(options.Parser, s.delimiter)
	}
	return err
}

func namesClock(line string) bool {
	return strings.Contains(line, "(?<clock>") || strings.Contains(line, "(?P<clock>")
}

// isEventOf reports whether the second line of a header is in fact the log's first.
func isEventOf(parser, second string) bool {
	if _, _, _, ok := clockLine(strings.TrimSuffix(second, "\n")); ok {
		return true
	}
	p, err := compile("parser", parser)
	return err == nil && strings.TrimSpace(second) != "" && p.MatchString(second)
}

// Next reads the next record into r. At the end it returns [io.EOF] or, if the
// file has text and no event, an error that says why.
func (s *Scanner) Next(r *Record) error {
	line := s.text.line()
	if line == "" {
		return s.end()
	}
	*r = Record{Kind: Unmatched, Line: s.text.number}
	size := len(line)
	if label, ok := s.label(line[:size-1]); ok {
		r.Kind, r.Message = Delimiter, label
	} else {
		size = s.format.next(s.text, r)
	}
	r.Text = s.text.advance(size)
	if r.Kind == Event {
		s.matched, r.Host = true, cmp.Or(r.Host, s.file.Host)
	}
	return nil
}

// Blank reports whether r is only white space.
func (r *Record) Blank() bool { return strings.TrimSpace(r.Text) == "" }

func (s *Scanner) label(line string) (string, bool) {
	if s.delimiter == nil {
		if _, custom := s.format.(*parser); custom && !strings.HasPrefix(line, "=== Execution #") {
			return "", false
		}
		label, ok := markerLabel(line)
		return label, ok && s.startsRun(line)
	}
	match := s.delimiter.FindStringSubmatch(line)
	if i := s.delimiter.SubexpIndex("trace"); match != nil && i > 0 {
		return strings.TrimSpace(match[i]), true
	}
	return "", match != nil
}

// markerLabel reads "=== label ===".
func markerLabel(line string) (string, bool) {
	if !strings.HasPrefix(line, "=== ") {
		return "", false
	}
	label, ok := strings.CutSuffix(strings.TrimSpace(line[4:]), " ===")
	return strings.TrimSpace(label), ok
}

func (s *Scanner) end() error {
	switch {
	case !errors.Is(s.text.err, io.EOF):
		return fmt.Errorf("%s:%d: %w", s.file.Path, s.text.number, s.text.err)
	case s.matched && s.json != nil:
		doubts, err := s.json.review()
		if s.Doubts = append(s.Doubts, doubts...); err != nil {
			return fmt.Errorf("%s: %w", s.file.Path, err)
		}
		return io.EOF
	case s.matched || strings.TrimSpace(s.sample) == "":
		return io.EOF
	}
	first, _, _ := strings.Cut(strings.TrimSpace(s.sample), "\n")
	why := fmt.Sprintf("it is not JSON lines, nor in the format of GoVector or ShiViz; describe it with --parser. It begins %.200q", first)
	if p, ok := s.format.(*parser); ok {
		why = p.explain(s.sample, 1+strings.Count(s.Header, "\n"))
	} else if s.json != nil && (s.format == s.json || first[0] == '{' || strings.HasPrefix(first, "[{") || first == "[") {
		why = fmt.Sprintf("no line is a whole JSON object with a clock in %s; name its field with --clock-field, or put each object on one line with jq -c. It begins %.200q",
			cmp.Or(s.json.fields.Clock, "a field of a usual name"), first)
	}
	return fmt.Errorf("%s: %w: %s", s.file.Path, ErrNoEvents, why)
}

// ErrNoEvents means that a file has text, and nothing in it is an event.
var ErrNoEvents = errors.New("no events")
