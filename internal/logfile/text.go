package logfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	blockBytes = 256 << 10

	// MaxLineBytes is the longest line.
	MaxLineBytes = 16 << 20
)

// A text is a file as lines that each end in "\n", read a block at a time.
type text struct {
	source  io.Reader
	rest    string // whole lines, not yet taken
	partial []byte // what follows them
	block   int    // how much to read next; it starts small, since there may be thousands of small files
	number  int    // of the first line of rest
	err     error  // why there is no more
}

func newText(source io.Reader) (*text, error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return &text{source: transform.NewReader(source, unicode.BOMOverride(transform.Nop)), number: 1, block: 4 << 10}, nil
}

// fill adds at least a line to rest, and reports whether there was one.
func (t *text) fill() bool {
	for t.err == nil {
		had := len(t.partial)
		t.partial = append(t.partial, make([]byte, max(t.block, had))...)
		t.block = min(2*t.block, blockBytes)
		n := had
		for read := 0; n < len(t.partial) && t.err == nil; n += read {
			read, t.err = t.source.Read(t.partial[n:])
		}
		t.partial = t.partial[:n]
		if errors.Is(t.err, io.EOF) && n > 0 && t.partial[n-1] != '\n' {
			t.partial = append(t.partial, '\n')
		}
		if len(t.partial) > MaxLineBytes && bytes.IndexByte(t.partial[:MaxLineBytes+1], '\n') < 0 {
			t.err = fmt.Errorf("a line is longer than %d MiB", MaxLineBytes>>20)
		} else if end := bytes.LastIndexByte(t.partial, '\n') + 1; end > 0 {
			if t.rest += string(t.partial[:end]); strings.IndexByte(t.rest, '\r') >= 0 {
				t.rest = strings.ReplaceAll(t.rest, "\r\n", "\n")
			}
			t.partial = t.partial[:copy(t.partial, t.partial[end:])]
			return true
		}
	}
	return false
}

// line returns the next line with its line end, or "" at the end.
func (t *text) line() string { return t.window(1, 0) }

// window returns the next whole lines: at least so many lines and bytes, if the
// file has them.
func (t *text) window(lines, size int) string {
	end := 0
	for ; lines > 0 || end < size; lines-- {
		if end == len(t.rest) && !t.fill() {
			break
		}
		end += strings.IndexByte(t.rest[end:], '\n') + 1
	}
	return t.rest[:end]
}

// advance takes whole lines, and returns them without the last line end.
func (t *text) advance(size int) string {
	taken := t.rest[:size-1]
	t.rest, t.number = t.rest[size:], t.number+1+strings.Count(taken, "\n")
	return taken
}
