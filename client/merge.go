package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/causeway/causeway/record"
)

// ErrNoMerge means that [Record.Merge] has too little to go on.
var ErrNoMerge = errors.New("cannot merge")

// A Choice settles what the suggested merge leaves open. The zero Choice
// settles nothing.
type Choice struct {
	Take   record.ID      // the version to follow wherever siblings clash
	Fields []record.Field // to [record.Assign] in the result; each settles any clash inside it
}

// Merge returns the server's suggested merge, completed by choice, as a value
// for [Device.Resolve]. It fails with [ErrNoMerge] if a clash is left open, or
// if the server has not yet seen all of the siblings.
func (r Record) Merge(choice Choice) (any, error) {
	s := r.Suggestion
	take := slices.IndexFunc(r.Versions, func(v record.Version) bool { return v.ID == choice.Take })
	switch {
	case !r.InConflict():
		return nil, fmt.Errorf("%w %s: it is not in conflict", ErrNoMerge, r)
	case s == nil && r.Kind != "":
		return nil, fmt.Errorf("%w %s: it has too many siblings for a suggestion", ErrNoMerge, r)
	case s == nil:
		return nil, fmt.Errorf("%w %s: the server has yet to see all of its versions", ErrNoMerge, r)
	case take < 0 && choice.Take != "":
		return nil, fmt.Errorf("%w %s: it has no version %q", ErrNoMerge, r, choice.Take)
	case take < 0 && slices.Contains(s.Clashes, ""):
		return nil, fmt.Errorf("%w %s: its versions clash as a whole", ErrNoMerge, r)
	}

	var open []string
	merged, err := s.Fill(func(clash string) json.RawMessage {
		if take >= 0 {
			return record.At(r.Versions[take].Value, clash)
		}
		name := record.FieldName(clash)
		if !slices.ContainsFunc(choice.Fields, func(f record.Field) bool { return strings.HasPrefix(name+".", f.Name+".") }) {
			open = append(open, name)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(open) > 0:
		return nil, fmt.Errorf("%w %s: its versions clash in %q", ErrNoMerge, r, open)
	case len(choice.Fields) > 0:
		return record.Assign(merged, choice.Fields...)
	case merged == nil:
		return Deletion{}, nil
	}
	return merged, nil
}
