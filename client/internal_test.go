package client

import (
	"testing"

	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/record"
)

func transact(t *testing.T, fn func(*Tx) error) {
	t.Helper()
	d, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if err := d.Transact(t.Context(), fn); err != nil {
		t.Fatal(err)
	}
}

func TestPastKeepsTheNewestUpToItsLimit(t *testing.T) {
	transact(t, func(tx *Tx) error {
		const size = maxPastBytes / 8
		for i := range 11 {
			if err := tx.remember([]*outgoing{{entry: entry{id: record.ID(rune('a' + i))}, body: make([]byte, size)}}); err != nil {
				return err
			}
		}
		var kept string
		err := tx.sql.Row(`SELECT group_concat(id, '') FROM past`).Scan(&kept)
		if kept != "defghijk" {
			t.Errorf("it keeps %q", kept)
		}
		return err
	})
}

func TestWildClockIsSetRightAndASaneOneNeverFalls(t *testing.T) {
	transact(t, func(tx *Tx) error {
		for _, c := range []struct{ own, want space }{
			{space{stamp: 3}, space{stamp: 7}},
			{space{stamp: 7 + record.MaxStampJump}, space{stamp: 7 + record.MaxStampJump}},
			{space{stamp: 8 + record.MaxStampJump}, space{stamp: 7}},
		} {
			a := applier{Tx: tx, space: &c.own, news: wire.SpaceReply{Access: Write, Stamp: 7}, out: &outcome{}}
			if err := a.apply(); err != nil || c.own.stamp != c.want.stamp {
				t.Errorf("got %d, want %d: %v", c.own.stamp, c.want.stamp, err)
			}
		}
		return nil
	})
}
