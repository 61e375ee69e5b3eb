package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a value.
const (
	MaxValueBytes = 2 << 20 // as compact JSON
	MaxValueDepth = 100     // objects and arrays inside one another
)

// Compact returns a copy of value with no needless white space or escapes.
// Numbers keep every digit and fields their order. It refuses invalid JSON, a
// repeated field, and a value past the limits.
func Compact(value []byte) (json.RawMessage, error) {
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(value)), value)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("invalid JSON %s: %w", place(value, int(syntax.ByteOffset)), syntax.Err)
	} else if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if len(compact) > MaxValueBytes {
		return nil, fmt.Errorf("the value has %d bytes; the limit is %d (2 MiB)", len(compact), MaxValueBytes)
	}
	if tooDeep(compact) {
		return nil, fmt.Errorf("the value is nested more than %d deep", MaxValueDepth)
	}
	return compact, nil
}

func place(text []byte, offset int) string {
	if line := 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n")); line > 1 {
		return fmt.Sprint("on line ", line)
	}
	return fmt.Sprint("after byte ", offset)
}

func tooDeep(value []byte) bool {
	if bytes.Count(value, []byte("{"))+bytes.Count(value, []byte("[")) <= MaxValueDepth {
		return false
	}
	for dec := jsontext.NewDecoder(bytes.NewBuffer(value)); dec.StackDepth() <= MaxValueDepth; {
		if _, err := dec.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Equal reports whether two values differ only in white space, escapes and the
// order of fields. Numbers are compared digit for digit, so 1.0 is not 1. A nil
// value, which stands for a deletion, equals only another.
func Equal(a, b json.RawMessage) bool {
	if same := bytes.Equal(a, b); same || oneSpelling(a) && oneSpelling(b) {
		return same
	}
	return bytes.Equal(canonical(a), canonical(b))
}

// oneSpelling reports whether value is sure to be its own canonical form.
func oneSpelling(value json.RawMessage) bool {
	return len(value) == 0 || value[0] != '{' && value[0] != '[' &&
		len(bytes.TrimSpace(value)) == len(value) && bytes.IndexByte(value, '\\') < 0
}

// canonical returns the same bytes for all values that are [Equal].
func canonical(value json.RawMessage) []byte {
	sorted, err := jsontext.AppendFormat(nil, []byte(value), jsontext.ReorderRawObjects(true))
	if err != nil {
		return value
	}
	return sorted
}
