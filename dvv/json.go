package dvv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// readObject reads a JSON object whose members become entries. It goes token by
// token, since a map or a struct would hide a repeated name.
func (s *Set[V]) readObject(text []byte, member func(*json.Decoder, *entry[V]) error) error {
	if len(text) > MaxBytes {
		return errTooLarge
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	if !json.Valid(text) || !utf8.Valid(text) || token(dec) != json.Delim('{') {
		return errObject
	}
	var entries []entry[V]
	for dec.More() {
		if len(entries) == MaxServers {
			return errTooLarge
		}
		e := entry[V]{id: fmt.Sprint(token(dec))}
		if err := member(dec, &e); err != nil {
			return fmt.Errorf("%w, at %.40q", err, e.id)
		}
		entries = append(entries, e)
	}
	return s.set(entries)
}

// token returns the next token of valid JSON.
func token(dec *json.Decoder) json.Token {
	next, _ := dec.Token()
	return next
}

func readCount[V any](dec *json.Decoder, e *entry[V]) (err error) {
	number, _ := token(dec).(json.Number)
	if e.count, err = strconv.ParseUint(string(number), 10, 64); err != nil {
		return errors.New("dvv: a counter is not a whole number from 0 to 2^64-1")
	}
	return nil
}

// pointers lets a value's own MarshalJSON be found whatever its receiver, and
// keeps a slice of bytes from becoming base64.
func pointers[V any](values []V) []*V {
	all := make([]*V, len(values))
	for i := range values {
		all[i] = &values[i]
	}
	return all
}

// MarshalJSON returns {"server":{"n":2,"values":[newest,…]},…}.
func (s Set[V]) MarshalJSON() ([]byte, error) {
	object := make(map[string]any, len(s.entries))
	for _, e := range s.entries {
		object[e.id] = map[string]any{"n": e.count, "values": pointers(e.values)}
	}
	return s.fit(json.Marshal(object))
}

// UnmarshalJSON reads the form of [Set.MarshalJSON]. An error leaves s as it was.
func (s *Set[V]) UnmarshalJSON(text []byte) error {
	room := MaxSiblings
	return s.readObject(text, func(dec *json.Decoder, e *entry[V]) (err error) {
		if token(dec) != json.Delim('{') {
			return errObject
		}
		// Both are needed: taking missing values for none would replace them all.
		for wanted := map[json.Token]bool{"n": true, "values": true}; len(wanted) > 0 && err == nil; {
			name := token(dec)
			switch {
			case !wanted[name]:
				return errObject
			case name == "n":
				err = readCount(dec, e)
			default:
				e.values, err = readValues[V](dec, &room)
			}
			delete(wanted, name)
		}
		if err == nil && token(dec) != json.Delim('}') {
			return errObject
		}
		return err
	})
}

func readValues[V any](dec *json.Decoder, room *int) (values []V, err error) {
	if token(dec) != json.Delim('[') {
		return nil, errObject
	}
	for dec.More() {
		var value V
		if *room--; *room < 0 {
			return nil, errTooLarge
		} else if err := dec.Decode(&value); err != nil {
			return nil, fmt.Errorf("dvv: %w", err)
		}
		values = append(values, value)
	}
	token(dec)
	return values, nil
}

// MarshalText is [Set.MarshalJSON].
func (s Set[V]) MarshalText() ([]byte, error) { return s.MarshalJSON() }

// UnmarshalText is [Set.UnmarshalJSON].
func (s *Set[V]) UnmarshalText(text []byte) error { return s.UnmarshalJSON(text) }
