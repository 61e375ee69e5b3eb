package vclock

import (
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
)

// A Truncated is the vector of one version, cut to its most recent writers as
// in Dynamo. It may call two ordered versions concurrent, which is a false
// conflict. It never claims an order that did not exist.
//
// Simply deleting entries from a [Vector] could claim one, in two ways that this
// type rules out. A version might lose the entry for its own write; here that is
// always the most recent. And a writer whose entry was cut might use a counter
// twice; here each write goes above every counter that was ever cut.
//
// It is an immutable value. The zero Truncated is before every other.
type Truncated struct {
	counts Vector
	times  Vector // for the same ids, the Lamport time of each one's latest write
	cut    uint64 // the highest counter that was cut
}

// Truncate returns the vector of a version by writer that follows the given
// ones, with at most limit entries. As with any vector, each version by one
// writer must follow its previous one.
func Truncate(limit int, writer string, follows ...Truncated) (Truncated, error) {
	if limit < 1 {
		return Truncated{}, errors.New("vclock: a truncated vector needs room for one entry")
	}
	var t Truncated
	for _, f := range follows {
		t = Truncated{t.counts.Merge(f.counts), t.times.Merge(f.times), max(t.cut, f.cut)}
	}
	var countErr, timeErr error
	t.counts, countErr = t.counts.raise(writer, max(t.counts.Get(writer), t.cut))
	t.times, timeErr = t.times.raise(writer, slices.Max(t.times.counts([]uint64{0})))
	if err := cmp.Or(countErr, timeErr); err != nil {
		return Truncated{}, err
	}
	return t.keep(limit)
}

func (t Truncated) keep(limit int) (Truncated, error) {
	if t.times.Len() <= limit {
		return t, nil
	}
	var times, counts []entry
	for id, time := range t.times.All() {
		times = append(times, entry{id, time})
	}
	slices.SortStableFunc(times, func(a, b entry) int { return cmp.Compare(b.count, a.count) })
	for i, e := range times {
		if count := t.counts.Get(e.id); i < limit {
			counts = append(counts, entry{e.id, count})
		} else {
			t.cut = max(t.cut, count)
		}
	}
	var countErr, timeErr error
	t.counts, countErr = fromEntries(counts)
	t.times, timeErr = fromEntries(times[:limit])
	return t, cmp.Or(countErr, timeErr)
}

// Compare says how t stands to other. Only [Concurrent] can be wrong.
func (t Truncated) Compare(other Truncated) Order { return t.counts.Compare(other.counts) }

// Vector returns the entries that are left.
func (t Truncated) Vector() Vector { return t.counts }

type truncatedJSON struct {
	Counts *Vector `json:"counts"`
	Times  *Vector `json:"times"`
	Cut    *uint64 `json:"cut"`
}

// String returns t as JSON: {"counts":{…},"times":{…},"cut":N}.
func (t Truncated) String() string {
	text, _ := t.MarshalJSON()
	return string(text)
}

// MarshalJSON returns the form of [Truncated.String]. It never fails.
func (t Truncated) MarshalJSON() ([]byte, error) {
	return json.Marshal(truncatedJSON{&t.counts, &t.times, &t.cut})
}

var errTruncated = errors.New("vclock: a truncated vector has counts and times for the same ids, and cut")

// UnmarshalJSON reads the form of [Truncated.String]. An error leaves t as it was.
func (t *Truncated) UnmarshalJSON(text []byte) error {
	var parsed truncatedJSON
	if len(text) > MaxBytes {
		return errTooMany
	} else if err := json.Unmarshal(text, &parsed); err != nil {
		return err
	} else if parsed.Counts == nil || parsed.Times == nil || parsed.Cut == nil || parsed.Counts.open().ids != parsed.Times.open().ids {
		return errTruncated
	}
	*t = Truncated{*parsed.Counts, *parsed.Times, *parsed.Cut}
	return nil
}

// MarshalText is [Truncated.MarshalJSON].
func (t Truncated) MarshalText() ([]byte, error) { return t.MarshalJSON() }

// UnmarshalText is [Truncated.UnmarshalJSON].
func (t *Truncated) UnmarshalText(text []byte) error { return t.UnmarshalJSON(text) }

// MarshalBinary returns the format's version, then cut, the number of entries
// and each time as unsigned varints, and then the counts as a [Vector].
func (t Truncated) MarshalBinary() ([]byte, error) {
	data := []byte{binaryVersion}
	for _, n := range t.times.counts([]uint64{t.cut, uint64(t.times.Len())}) {
		data = binary.AppendUvarint(data, n)
	}
	return t.counts.AppendBinary(data)
}

// UnmarshalBinary reads the form of [Truncated.MarshalBinary]. An error leaves t as it was.
func (t *Truncated) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != binaryVersion {
		return errBinary
	}
	var numbers []uint64
	for data = data[1:]; len(numbers) < 2 || uint64(len(numbers)-2) < numbers[1]; {
		n, size := binary.Uvarint(data)
		if size <= 0 || len(numbers) >= 2 && (n == 0 || numbers[1] > MaxEntries) {
			return errBinary
		}
		numbers, data = append(numbers, n), data[size:]
	}
	var counts Vector
	if err := counts.UnmarshalBinary(data); err != nil {
		return err
	} else if counts.Len() != len(numbers)-2 {
		return errTruncated
	}
	*t = Truncated{counts, pack([]byte(counts.open().ids), numbers[2:], nil), numbers[0]}
	return nil
}

// Value stores t in a text or JSON column.
func (t Truncated) Value() (driver.Value, error) { return t.String(), nil }

// Scan reads a column in the text or the binary form.
func (t *Truncated) Scan(column any) error { return scan(column, t) }

// LogValue logs the entries that are left.
func (t Truncated) LogValue() slog.Value { return t.counts.LogValue() }
