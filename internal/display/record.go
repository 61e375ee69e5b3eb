package display

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/vclock"
)

// A Record is the form in which the command line prints a record as JSON.
type Record struct {
	Space      string             `json:"space"`
	Key        string             `json:"key"`
	Vector     vclock.Vector      `json:"vector"`
	Held       int                `json:"held"`
	Versions   []Sibling          `json:"versions"`
	Kind       record.Kind        `json:"kind,omitzero"`
	Suggestion *record.Suggestion `json:"suggestion,omitzero"`
}

// A Sibling is one version, or several with equal values shown as one.
type Sibling struct {
	ID      record.ID       `json:"id"`
	Author  string          `json:"author"`
	Vector  vclock.Vector   `json:"vector"`
	Value   json.RawMessage `json:"value,omitzero"`
	Deleted bool            `json:"deleted,omitzero"`
	Pending bool            `json:"pending"` // it is not known to be in the server's log
	State   client.State    `json:"state"`
	Wall    int64           `json:"wall"`
	Equal   []record.ID     `json:"equal,omitempty"` // the other versions; Vector covers them
}

// Describe returns r as the command line shows it.
func Describe(r client.Record) Record {
	described := Record{Space: r.Space, Key: r.Key, Vector: r.Vector(), Held: r.Held, Kind: r.Kind, Suggestion: r.Suggestion}
	for _, versions := range r.Siblings() {
		first := versions[0]
		s := Sibling{ID: first.ID, Author: first.Author, Value: first.Value, Deleted: first.Deleted, State: client.Stored, Wall: first.Wall}
		for _, v := range versions {
			if s.Vector = s.Vector.Merge(v.Vector); v.ID != s.ID {
				s.Equal = append(s.Equal, v.ID)
			}
			if state := r.State(v.ID); state != client.Stored {
				s.State, s.Pending = state, true
			}
		}
		described.Versions = append(described.Versions, s)
	}
	return described
}

// IDs returns the ids of r's siblings as --replaces takes them.
func (r Record) IDs() string {
	var ids []string
	for _, s := range r.Versions {
		ids = append(ids, string(s.ID))
	}
	return strings.Join(ids, ",")
}

func (r Record) inConflict() bool { return len(r.Versions)+r.Held > 1 }

// Summary returns the cells of r's line in a list.
func (r Record) Summary() []string {
	if r.inConflict() {
		return []string{r.Key, "conflict", Count(len(r.Versions)+r.Held, "version")}
	}
	return []string{r.Key, string(r.Versions[0].State), Value(r.Versions[0].Value)}
}

var stateWords = map[client.State]string{
	client.Pending: "only on this device",
	client.Stored:  "on the server",
	client.Review:  "waiting for review",
	client.Refused: "refused by the server",
}

// Write shows r in full: its value, or its siblings side by side.
func (r Record) Write(out io.Writer, width int) {
	name := Text(r.Space + "/" + r.Key)
	if !r.inConflict() {
		s := r.Versions[0]
		fmt.Fprintf(out, "%s  %s  %s\n", name, Text(r.Vector.String()), stateWords[s.State])
		fmt.Fprintf(out, "version %s by %s, %s by its clock\n", s.ID, Text(s.Author), Time(time.UnixMilli(s.Wall)))
		fmt.Fprintln(out, Indent(json.RawMessage(Value(s.Value))))
		return
	}
	fmt.Fprintf(out, "%s is in conflict: %s", name, Count(len(r.Versions)+r.Held, "version"))
	if r.Kind != "" {
		fmt.Fprintf(out, ", %s", Text(string(r.Kind)))
	}
	if r.Held > 0 {
		fmt.Fprintf(out, "; the server holds %d of them until these are merged", r.Held)
	}
	fmt.Fprint(out, "\n\n")
	r.sideBySide(out, width)
}

func (r Record) sideBySide(out io.Writer, width int) {
	table := Table{Out: out}
	for _, s := range r.Versions {
		table.Row(s.Author, string(s.ID), s.Vector.String(), stateWords[s.State])
	}
	table.Flush()
	fmt.Fprintln(out)

	table.Wrap = max(len("suggested"), width/(len(r.Versions)+2)-2)
	row := func(label string, cell func(Sibling) string, suggested string) {
		cells := []string{label}
		for _, s := range r.Versions {
			cells = append(cells, cell(s))
		}
		if r.Suggestion == nil {
			suggested = ""
		}
		table.Row(append(cells, suggested)...)
	}
	row("", func(s Sibling) string { return s.Author }, "suggested")
	row("  its clock", func(s Sibling) string { return Time(time.UnixMilli(s.Wall)) }, "")

	var suggestion record.Suggestion
	if r.Suggestion != nil {
		suggestion = *r.Suggestion
	}
	values := []json.RawMessage{suggestion.Value}
	for _, s := range r.Versions {
		values = append(values, s.Value)
	}
	compare("", values, func(path jsontext.Pointer, values []json.RawMessage) {
		text := func(value json.RawMessage) string {
			if value == nil && path != "" {
				return "-"
			}
			return Value(value)
		}
		label, suggested := "  "+cmp.Or(record.FieldName(string(path)), "value"), text(values[0])
		if slices.ContainsFunc(values[2:], func(v json.RawMessage) bool { return !record.Equal(v, values[1]) }) {
			label = "*" + label[1:]
		}
		if slices.ContainsFunc(suggestion.Clashes, func(clash string) bool { return jsontext.Pointer(clash).Contains(path) }) {
			suggested = "CLASH"
		}
		row(label, func(Sibling) string { values = values[1:]; return text(values[0]) }, suggested)
	})
	table.Flush()
}

// compare calls visit for each field of the values, into the objects that all
// siblings have. The first value is the suggestion, and has no say in that.
func compare(path jsontext.Pointer, values []json.RawMessage, visit func(jsontext.Pointer, []json.RawMessage)) {
	var names []string
	byName := map[string][]json.RawMessage{}
	for i, value := range slices.Backward(values) {
		fields, err := record.Fields(value)
		if err != nil && i > 0 {
			visit(path, values)
			return
		}
		for _, f := range fields {
			if byName[f.Name] == nil {
				names, byName[f.Name] = append(names, f.Name), make([]json.RawMessage, len(values))
			}
			byName[f.Name][i] = f.Value
		}
	}
	if len(names) == 0 {
		visit(path, values)
	}
	for _, name := range names {
		compare(path.AppendToken(name), byName[name], visit)
	}
}
