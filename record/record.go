package record

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/causeway/causeway/vclock"
)

var (
	// ErrConflict means that a record has several siblings, and no one value.
	ErrConflict = errors.New("in conflict")

	// ErrNotFound means that a record was never written, or is deleted.
	ErrNotFound = errors.New("no such record")
)

// A Record is the live versions of one key, as one reader sees them. With no
// versions, it was never written.
type Record struct {
	Space    string
	Key      string
	Versions []Version

	// Held counts the live versions that the cap keeps from this reader.
	Held int

	// Kind and Suggestion describe a conflict among exactly these versions.
	// They are empty unless the server has seen them all.
	Kind       Kind
	Suggestion *Suggestion
}

// String returns "space/key".
func (r Record) String() string { return r.Space + "/" + r.Key }

// Siblings returns the versions gathered by value: those with equal values
// show as one sibling.
func (r Record) Siblings() [][]Version {
	return groupBy(r.Versions, func(v Version) string { return Digest(v.Value) })
}

// InConflict reports whether r has more than one sibling, shown or held.
func (r Record) InConflict() bool {
	return r.Held > 0 || len(r.Versions) > 1 && len(r.Siblings()) > 1
}

// Exists reports whether r has a value or is in conflict.
func (r Record) Exists() bool {
	return r.InConflict() || len(r.Versions) > 0 && !r.Versions[0].Deleted
}

// Value returns the one value of r, or an error that wraps [ErrConflict] or
// [ErrNotFound].
func (r Record) Value() (json.RawMessage, error) {
	switch {
	case r.InConflict():
		return nil, fmt.Errorf("%s is %w: it has %d versions", r, ErrConflict, len(r.Siblings())+r.Held)
	case !r.Exists():
		return nil, fmt.Errorf("%s: %w", r, ErrNotFound)
	}
	return r.Versions[0].Value, nil
}

// Decode unmarshals the [Record.Value] of r into target, as encoding/json does.
func (r Record) Decode(target any) error {
	value, err := r.Value()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, target)
}

// Vector returns the merge of the versions' vectors.
func (r Record) Vector() vclock.Vector {
	var merged vclock.Vector
	for _, v := range r.Versions {
		merged = merged.Merge(v.Vector)
	}
	return merged
}
