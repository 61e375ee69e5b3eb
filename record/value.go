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
		return nil, fmt.Errorf("invalid JSON after byte %d: %w", syntax.ByteOffset, syntax.Err)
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

// A Field is one member of a JSON object.
type Field struct {
	Name  string
	Value json.RawMessage
}

// ErrNotObject means that fields were asked of a value that has none.
var ErrNotObject = errors.New("the value is not a JSON object, so it has no fields")

// Fields returns the members of a JSON object, in order.
func Fields(object json.RawMessage) ([]Field, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, ErrNotObject
	}
	var fields []Field
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		fields = append(fields, Field{name, bytes.Clone(value)})
	}
	return fields, nil
}

// SetFields returns object with the given fields changed or added. Its other
// fields stay exactly as they were. A nil object counts as an empty one.
func SetFields(object json.RawMessage, changes ...Field) (json.RawMessage, error) {
	return overlay(object, changes, false)
}

// Patch is like [SetFields] with the fields of patch, except that where both
// have an object in one field, it patches that object in turn. It never removes
// a field; null is a value like any other.
func Patch(object, patch json.RawMessage) (json.RawMessage, error) {
	changes, err := Fields(patch)
	if err != nil {
		return nil, err
	}
	return overlay(object, changes, true)
}

func overlay(object json.RawMessage, changes []Field, nested bool) (_ json.RawMessage, err error) {
	var fields []Field
	if object != nil {
		if fields, err = Fields(object); err != nil {
			return nil, err
		}
	}
	places := make(map[string]int, len(fields)+len(changes))
	for i, f := range fields {
		places[f.Name] = i
	}
	for _, change := range changes {
		i, ok := places[change.Name]
		if !ok {
			places[change.Name], fields = len(fields), append(fields, change)
			continue
		}
		if nested && isObject(fields[i].Value) && isObject(change.Value) {
			if change.Value, err = Patch(fields[i].Value, change.Value); err != nil {
				return nil, err
			}
		}
		fields[i] = change
	}
	return joinFields(fields)
}

func isObject(value json.RawMessage) bool { return jsontext.Value(value).Kind() == '{' }

func joinFields(fields []Field) (_ json.RawMessage, err error) {
	object := []byte{'{'}
	for i, f := range fields {
		if i > 0 {
			object = append(object, ',')
		}
		if object, err = jsontext.AppendQuote(object, f.Name); err == nil {
			object, err = jsontext.AppendFormat(append(object, ':'), []byte(f.Value))
		}
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", f.Name, err)
		}
	}
	return append(object, '}'), nil
}
