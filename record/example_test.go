package record_test

import (
	"encoding/json"
	"fmt"

	"github.com/causeway/causeway/record"
)

func Example() {
	stored := map[record.ID]record.Version{}
	edit := func(id record.ID, author, value string, read record.Version) record.Version {
		v := record.Version{ID: id, Author: author, Value: json.RawMessage(value)}
		if read.ID != "" {
			v.Replaces = []record.ID{read.ID}
		}
		v.Vector, _ = record.NextVector(author, read.Vector)
		stored[id] = v
		return v
	}
	created := edit("v1", "A", `{"bp":"140/90"}`, record.Version{})
	corrected := edit("v2", "B", `{"bp":"120/80"}`, created)
	referred := edit("v3", "A", `{"bp":"140/90","referral":"clinic"}`, created)

	r := record.Record{Versions: record.Live([]record.Version{created, corrected, referred})}
	suggestion, _ := record.NewHistory(func(id record.ID) (record.Version, bool, error) {
		v, ok := stored[id]
		return v, ok, nil
	}).Suggest(r)
	fmt.Println(r.InConflict(), r.Vector(), string(suggestion.Value))
	// Output: true {"A":2,"B":1} {"bp":"120/80","referral":"clinic"}
}
