package client

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/record"
)

// A Record is a record as a device showed it at one moment: its pulled versions
// plus its outbox, minus those that any of them name. Pass it to a write.
type Record struct {
	record.Record

	read   record.Heads // what a write replaces, whatever the caller does to Versions
	states map[record.ID]State
}

// State says how far one of r's versions had got when r was read.
func (r Record) State(id record.ID) State {
	if state, ok := r.states[id]; ok {
		return state
	}
	return Stored
}

// Get returns a record. A key that was never written is no error: its Record
// has no versions, and a write creates it.
func (d *Device) Get(ctx context.Context, space, key string) (r Record, err error) {
	err = d.view(ctx, func(tx *Tx) error {
		r, err = tx.Get(space, key)
		return err
	})
	return r, err
}

// Get is [Device.Get] within tx.
func (tx *Tx) Get(space, key string) (Record, error) {
	r, _, err := tx.get(space, key)
	return r, err
}

func (tx *Tx) get(space, key string) (Record, row, error) {
	if _, err := tx.open(space, Read); err != nil {
		return Record{}, row{}, err
	}
	if err := record.CheckKey(key); err != nil {
		return Record{}, row{}, err
	}
	r, err := tx.loadRow(space, key)
	if err != nil {
		return Record{}, row{}, err
	}
	shown, err := tx.show(space, key, r)
	return shown, r, err
}

// GetAt stands in for an earlier read of which only the versions' ids were
// kept, as in a form or a script. A write to the result replaces those versions,
// and any that now show as one with them. It has no Versions to read.
//
// A device remembers the last 32 versions that it showed of each record.
func (d *Device) GetAt(ctx context.Context, space, key string, ids ...record.ID) (Record, error) {
	then := Record{Record: record.Record{Space: space, Key: key}}
	err := d.view(ctx, func(tx *Tx) error {
		now, r, err := tx.get(space, key)
		if err != nil {
			return err
		}
		known := map[record.ID]record.Heads{}
		for _, h := range r.Former {
			known[h.ID] = record.Heads{h}
		}
		for _, sibling := range now.Siblings() {
			heads := headsOf(sibling)
			for _, v := range sibling {
				known[v.ID] = heads
			}
		}
		for _, id := range ids {
			if known[id] == nil {
				return fmt.Errorf("this device has not lately shown a version %.40q of %s; read the record again", id, then)
			}
			if !slices.Contains(then.read.IDs(), id) {
				then.read = append(then.read, known[id]...)
			}
		}
		return nil
	})
	return then, err
}

// List yields the records of a space whose keys start with prefix, in order of
// the keys' bytes. It leaves out deleted records, unless they are in conflict.
// The caller may write as it goes; a long list is not one snapshot.
func (d *Device) List(ctx context.Context, space, prefix string) iter.Seq2[Record, error] {
	return d.list(ctx, space, prefix, "")
}

// Conflicts is like [Device.List], but yields only the records in conflict.
func (d *Device) Conflicts(ctx context.Context, space string) iter.Seq2[Record, error] {
	return d.list(ctx, space, "", "AND conflict")
}

func (d *Device) list(ctx context.Context, space, prefix, filter string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		// No key holds the bytes 0x00 or 0xff.
		from, end := prefix, prefix+"\xff"
		for {
			var page []Record
			if err := d.view(ctx, func(tx *Tx) (err error) {
				page, _, err = tx.page(space, `space = ? AND key >= ? AND key < ? `+filter+` ORDER BY key`, space, from, end)
				return err
			}); err != nil {
				yield(Record{}, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, r := range page {
				if r.Exists() && !yield(r, nil) {
					return
				}
			}
			from = page[len(page)-1].Key + "\x01"
		}
	}
}

// Reads go in pages, so that no transaction is open while the caller runs.
const (
	pageRecords = 500
	pageBytes   = 1 << 20
)

// page returns the first records that match, and the change number of the last.
func (tx *Tx) page(space, where string, args ...any) (page []Record, change int64, err error) {
	if _, err := tx.open(space, Read); err != nil {
		return nil, 0, err
	}
	size := 0
	for result := range tx.sql.Rows(`SELECT change, key, body FROM records WHERE `+where, args...) {
		var key string
		var r row
		if err := result.Scan(&change, &key, sqldb.JSON{Of: &r}); err != nil {
			return nil, 0, err
		}
		shown, err := tx.show(space, key, r)
		if err != nil {
			return nil, 0, err
		}
		for _, v := range shown.Versions {
			size += len(v.Value)
		}
		if page = append(page, shown); len(page) == pageRecords || size >= pageBytes {
			break
		}
	}
	return page, change, nil
}
