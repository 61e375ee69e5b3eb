package sqldb

import (
	"errors"
	"slices"
	"testing"
)

func TestAColumnThatDoesNotFitIsDamage(t *testing.T) {
	db := open(t, t.TempDir(), first)
	for column, dests := range map[string][]any{
		`NULL`:  {new(string), new(int), new([]byte)},
		`-1`:    {new(uint64), new(bool), new(string)},
		`300`:   {new(int8), new(uint8), new(bool)},
		`'one'`: {new(int), new(bool)},
		`x'01'`: {new(int)},
	} {
		check(t, db.Read(t.Context(), func(tx *Tx) error {
			if i := slices.IndexFunc(dests, func(dest any) bool { return !errors.Is(tx.Row(`SELECT `+column).Scan(dest), ErrDamaged) }); i >= 0 {
				t.Errorf("%s is read into a %T", column, dests[i])
			}
			return nil
		}))
	}
}

func TestTextThatAFlippedBitMadeABlobIsStillRead(t *testing.T) {
	var text string
	check(t, open(t, t.TempDir(), first).Read(t.Context(), func(tx *Tx) error { return tx.Row(`SELECT CAST('one' AS BLOB)`).Scan(&text) }))
	if text != "one" {
		t.Errorf("it is %q", text)
	}
}

func TestATransactionIsNoUseAfterItsEnd(t *testing.T) {
	db := open(t, t.TempDir(), first)
	var kept *Tx
	check(t, db.Write(t.Context(), func(tx *Tx) error { kept = tx; return nil }))
	if err := insert(1, "late")(kept); !errors.Is(err, errEnded) || count(t, db) != 0 {
		t.Errorf("a late write: %v", err)
	}
}
