package display

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/causeway/causeway/record"
)

// Draft returns the text with which an editor opens r. In a conflict that is
// the suggested merge, with each clash as a choice that is not valid JSON, so
// that it cannot be saved undecided.
func (r Record) Draft() (string, error) {
	switch {
	case len(r.Versions) == 0, len(r.Versions) == 1 && r.Versions[0].Deleted:
		return "{\n}\n", nil
	case len(r.Versions) == 1:
		return Indent(r.Versions[0].Value) + "\n", nil
	case r.Suggestion == nil || r.Suggestion.Value == nil:
		var draft strings.Builder
		for _, s := range r.Versions {
			fmt.Fprintf(&draft, "<<< %s wrote this. Leave one value, and none of these lines. >>>\n%s\n",
				Text(s.Author), Indent(json.RawMessage(Value(s.Value))))
		}
		return draft.String(), nil
	}

	var replacements []string
	merged, err := r.Suggestion.Fill(func(clash string) json.RawMessage {
		var choices []string
		for _, s := range r.Versions {
			choices = append(choices, s.Author+": "+Value(record.At(s.Value, clash)))
		}
		// No value can hold its own version's id, which was drawn after it.
		marker := fmt.Sprintf(`"%s-%d"`, r.IDs(), len(replacements))
		replacements = append(replacements, marker, Text("<<< choose: "+strings.Join(choices, " | ")+" >>>"))
		return json.RawMessage(marker)
	})
	return strings.NewReplacer(replacements...).Replace(Indent(merged)) + "\n", err
}
