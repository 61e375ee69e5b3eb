package testbed

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// A Note is a generated household note: 15 fields and about 490 bytes of JSON.
type Note struct {
	Key   string
	Value json.RawMessage
}

var (
	syllables = strings.Fields("ra ma la ka na sha vi de su an ja pa ti ru mi go ha ba ni ya ki lo ve ch th am in ar ee oo")
	words     = strings.Fields(`fever cough child mother clinic visit tablets iron dose missed given advised follow week water boiled
		weight gain loss rash pain chest breathing normal swelling feet vaccine due card lost referred hospital transport refused
		husband away harvest sugar test fasting reading high low repeat morning evening salt diet walking elderly pregnant month
		scan delivery newborn feeding jaundice cord clean net mosquito latrine roof leak ration school absent wound dressing healed
		stopped started improving worse since days three two no not with and after before for the at`)
)

// Notes returns n notes, the same for the same seed.
func Notes(n int, seed uint64) []Note {
	random := rand.New(rand.NewPCG(seed, 0))
	some := func(from []string, n int, between string) string {
		chosen := make([]string, n)
		for i := range chosen {
			chosen[i] = from[random.IntN(len(from))]
		}
		return strings.Join(chosen, between)
	}
	name := func() string { return some(syllables, 3, "") }
	notes := make([]Note, n)
	for i := range notes {
		key := fmt.Sprintf("house-%06d", i)
		notes[i] = Note{key, fmt.Appendf(nil, `{"id":%q,"name":"%s %s","village":%q,"phone":"0%d","members":%d,"visited":"2026-%02d-%02d",`+
			`"bp":"%d/%d","weight":%.1f,"temperature":%.1f,"pregnant":%t,"referral":%q,"medicines":[%q,%q],`+
			`"location":{"lat":%.5f,"lon":%.5f},"worker":"phone-%04d","note":%q}`,
			key, name(), name(), name(), 7e9+random.Int64N(3e9), 1+random.IntN(9), 1+random.IntN(12), 1+random.IntN(28),
			95+random.IntN(70), 60+random.IntN(40), 35+50*random.Float64(), 36+3*random.Float64(), random.IntN(8) == 0,
			some(words, 2, " "), name(), name(), 13+random.Float64(), 78+random.Float64(), random.IntN(1200),
			some(words, 16+random.IntN(24), " "))}
	}
	return notes
}

// OverAPage is how many [Bulky] notes are more than a page, and less than two.
const OverAPage = 24

// Bulky returns n notes of 64 KiB, with which a test fills pages quickly.
func Bulky(n int) []Note {
	notes := make([]Note, n)
	for i := range notes {
		notes[i] = Note{fmt.Sprint("bulky-", i), fmt.Appendf(nil, `"%065534d"`, i)}
	}
	return notes
}
