package wire

import (
	"fmt"
	"strconv"
	"strings"
)

// A Mark is one place in one history of a space's log. The tag is random, so a
// log that was restored and grew again has other tags at the same positions.
// The zero Mark is the start of every log.
type Mark struct {
	Position int64
	Tag      string
}

// A Cursor is how much of a space's log a device has seen. The zero Cursor has
// seen nothing.
type Cursor struct {
	Scanned int64 // every record last changed at or before it has been sent
	Head    Mark  // the end of the log at the time of the reply
}

const maxTagBytes = 64

// MarshalText returns "scanned.head.tag", or nothing for the zero Cursor.
func (c Cursor) MarshalText() ([]byte, error) {
	if c == (Cursor{}) {
		return nil, nil
	}
	return fmt.Appendf(nil, "%d.%d.%s", c.Scanned, c.Head.Position, c.Head.Tag), nil
}

// UnmarshalText reads the form of [Cursor.MarshalText].
func (c *Cursor) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*c = Cursor{}
		return nil
	}
	scannedText, rest, _ := strings.Cut(string(text), ".")
	headText, tag, _ := strings.Cut(rest, ".")
	scanned, scannedErr := strconv.ParseUint(scannedText, 10, 63)
	head, headErr := strconv.ParseUint(headText, 10, 63)
	if scannedErr != nil || headErr != nil || scanned > head || head == 0 || tag == "" || len(tag) > maxTagBytes {
		return fmt.Errorf("%.80q is not a cursor", text)
	}
	*c = Cursor{int64(scanned), Mark{int64(head), tag}}
	return nil
}
