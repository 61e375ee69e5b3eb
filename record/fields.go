package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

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

// Assign is like [SetFields], with names as people type them. "home.street" is
// the field street of the object home, if there is such an object and no field
// has that whole name. A change with a nil value removes its field.
func Assign(object json.RawMessage, changes ...Field) (_ json.RawMessage, err error) {
	if object, err = SetFields(object); err != nil {
		return nil, err
	}
	for _, change := range changes {
		fields, _ := Fields(object)
		named := func(f Field) bool { return f.Name == change.Name }
		outer := slices.IndexFunc(fields, func(f Field) bool { return strings.HasPrefix(change.Name, f.Name+".") && isObject(f.Value) })
		if outer >= 0 && !slices.ContainsFunc(fields, named) {
			inner := Field{change.Name[len(fields[outer].Name)+1:], change.Value}
			if change.Value, err = Assign(fields[outer].Value, inner); err != nil {
				return nil, err
			}
			change.Name = fields[outer].Name
		}
		if change.Value == nil {
			object, err = joinFields(slices.DeleteFunc(fields, named))
		} else {
			object, err = SetFields(object, change)
		}
		if err != nil {
			return nil, err
		}
	}
	return object, nil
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

// FieldName returns a JSON Pointer as [Assign] takes it: "home.street".
func FieldName(pointer string) string {
	return strings.Join(slices.Collect(jsontext.Pointer(pointer).Tokens()), ".")
}

// At returns the part of value that a JSON Pointer names, or nil if there is
// none. Like a merge, it goes into objects but not into arrays.
func At(value json.RawMessage, pointer string) json.RawMessage {
	for name := range jsontext.Pointer(pointer).Tokens() {
		_, fields := index(value)
		value = fields[name]
	}
	return value
}

// index returns the fields of value, which has none unless it is an object.
func index(value json.RawMessage) (names []string, byName map[string]json.RawMessage) {
	fields, _ := Fields(value)
	byName = make(map[string]json.RawMessage, len(fields))
	for _, f := range fields {
		names, byName[f.Name] = append(names, f.Name), f.Value
	}
	return names, byName
}
