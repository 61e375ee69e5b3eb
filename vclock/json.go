package vclock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Parse reads a vector from a JSON object of counters, such as {"A":2,"B":1}.
// It refuses a repeated id, and a counter that is not a plain whole number.
func Parse(text string) (Vector, error) {
	var v Vector
	err := v.UnmarshalJSON([]byte(text))
	return v, err
}

// String returns v as compact JSON, its ids in order.
func (v Vector) String() string {
	text, _ := v.MarshalJSON()
	return string(text)
}

// MarshalJSON returns the form of [Vector.String]. It never fails.
func (v Vector) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 2+len(v.open().ids)+8*v.Len()), '{')
	for id, count := range v.All() {
		if len(text) > 1 {
			text = append(text, ',')
		}
		if strings.ContainsFunc(id, needsEscape) {
			quoted, _ := json.Marshal(id)
			text = append(text, quoted...)
		} else {
			text = append(append(append(text, '"'), id...), '"')
		}
		text = strconv.AppendUint(append(text, ':'), count, 10)
	}
	return append(text, '}'), nil
}

func needsEscape(r rune) bool { return r < ' ' || r == '"' || r == '\\' }

var errSyntax = errors.New(`vclock: a vector is a JSON object of counters, such as {"A":2,"B":1}`)

// UnmarshalJSON reads what [Parse] reads. An error leaves v as it was.
func (v *Vector) UnmarshalJSON(text []byte) error {
	if len(text) > MaxBytes {
		return errTooMany
	} else if !json.Valid(text) || !utf8.Valid(text) {
		return errSyntax
	}
	// Decoding into a map would hide a repeated id. The text is valid JSON, so
	// the members can be cut out with no further checks of syntax.
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	if !ok {
		return errSyntax
	}
	var entries []entry
	for rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] == '"'; {
		if len(entries) == MaxEntries {
			return errTooMany
		}
		var id string
		id, rest = cutString(rest)
		start, end := bytes.IndexByte(rest, ':')+1, bytes.IndexAny(rest, ",}")
		count, err := strconv.ParseUint(string(bytes.TrimSpace(rest[start:end])), 10, 64)
		if err != nil {
			return fmt.Errorf("vclock: the counter of %.40q is not a whole number from 0 to 2^64-1", id)
		}
		entries = append(entries, entry{id, count})
		rest = bytes.TrimSpace(rest[end+1:])
	}
	parsed, err := fromEntries(entries)
	if err == nil {
		*v = parsed
	}
	return err
}

// MarshalText is [Vector.MarshalJSON].
func (v Vector) MarshalText() ([]byte, error) { return v.MarshalJSON() }

// UnmarshalText is [Vector.UnmarshalJSON].
func (v *Vector) UnmarshalText(text []byte) error { return v.UnmarshalJSON(text) }

// cutString decodes the valid JSON string that starts text.
func cutString(text []byte) (s string, rest []byte) {
	end, escaped := 1, false
	for ; text[end] != '"'; end++ {
		if text[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if !escaped {
		return string(text[1:end]), text[end+1:]
	}
	var decoded string
	_ = json.Unmarshal(text[:end+1], &decoded) // cannot fail on a valid string
	const replacement = "\uFFFD"               // what it makes of half a surrogate pair
	if written := bytes.ToLower(text[:end]); strings.Count(decoded, replacement) > bytes.Count(written, []byte(replacement))+bytes.Count(written, []byte(`\ufffd`)) {
		decoded = string(text[1:end]) + "\x00" // which no id may have
	}
	return decoded, text[end+1:]
}
