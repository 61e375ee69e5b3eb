package client

import (
	"context"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/record"
)

// A State says how far an edit has got.
type State string

// The states of an edit. In all but Stored it stays in the outbox.
const (
	Pending  State = "pending"  // only this device is sure to have it
	Stored   State = "stored"   // it is in the server's log, durably
	Review   State = "review"   // the server keeps it for the coordinator to decide
	Rejected State = "rejected" // the coordinator turned it down, so the record no longer shows it
	Refused  State = "refused"  // the server found it invalid, and has not kept it
)

// An Edit is a version in the outbox.
type Edit struct {
	Space string `json:"space"`
	record.Version
	State  State  `json:"state"`
	Reason string `json:"reason,omitzero"` // why it was refused
}

// Outbox yields every edit that is not in the server's log, oldest first, even
// those for a space that the device has lost. It yields [ErrDamaged] for an edit
// that cannot be read, and goes on to the next.
func (d *Device) Outbox(ctx context.Context) iter.Seq2[Edit, error] {
	type result struct {
		Edit
		err error
	}
	return func(yield func(Edit, error) bool) {
		for after := int64(math.MinInt64); ; {
			var page []result
			err := d.view(ctx, func(tx *Tx) error {
				entries, err := sqldb.Collect(tx.sql.Rows(selectEntries+`WHERE seq > ? ORDER BY seq LIMIT 32`, after), (*entry).columns)
				for _, e := range entries {
					edit, _, err := tx.edit(e.space, e.key, e.id)
					page, after = append(page, result{edit, err}), e.seq
				}
				return err
			})
			if err != nil {
				page = append(page, result{err: err})
			}
			for _, r := range page {
				if !yield(r.Edit, r.err) {
					return
				}
			}
			if err != nil || len(page) == 0 {
				return
			}
		}
	}
}

// edit finds a version in the outbox.
func (tx *Tx) edit(space, key string, id record.ID) (e Edit, found bool, err error) {
	found, err = tx.sql.Row(`SELECT space, state, reason, body FROM outbox WHERE space = ? AND key = ? AND id = ?`,
		space, key, string(id)).Find(&e.Space, &e.State, &e.Reason, sqldb.JSON{Of: &e.Version})
	if err != nil {
		err = fmt.Errorf("the edit %s of %s/%s: %w", id, space, key, err)
	}
	return e, found, err
}

// enqueue puts v into the outbox, unless it is there.
func (tx *Tx) enqueue(seq int64, space string, v record.Version) (bool, error) {
	return tx.sql.Change(`INSERT OR IGNORE INTO outbox (seq, space, key, id, replaces, body) VALUES (?, ?, ?, ?, ?, ?)`,
		seq, space, v.Key, string(v.ID), joinIDs(v.Replaces), sqldb.JSON{Of: &v})
}

func joinIDs(ids []record.ID) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = string(id)
	}
	return strings.Join(words, " ")
}

// Discard removes refused or rejected edits from the device for good, all or none.
func (d *Device) Discard(ctx context.Context, ids ...record.ID) error {
	return d.settle(ctx, ids, `DELETE FROM outbox WHERE seq = ?`)
}

// Retry makes refused or rejected edits pending again, all or none.
func (d *Device) Retry(ctx context.Context, ids ...record.ID) error {
	return d.settle(ctx, ids, `UPDATE outbox SET state = 'pending', reason = '' WHERE seq = ?`)
}

func (d *Device) settle(ctx context.Context, ids []record.ID, statement string) error {
	return d.Transact(ctx, func(tx *Tx) error {
		stuck, err := sqldb.Collect(tx.sql.Rows(selectEntries+`WHERE state IN ('refused', 'rejected')`), (*entry).columns)
		if err != nil {
			return err
		}
		byID := map[record.ID]entry{}
		for _, e := range stuck {
			byID[e.id] = e
		}
		for _, id := range ids {
			e, ok := byID[id]
			if !ok {
				return fmt.Errorf("the outbox has no refused or rejected edit %.40q", id)
			}
			if err := tx.sql.Exec(statement, e.seq); err != nil {
				return err
			}
			if err := tx.refresh(e.space, e.key); err != nil {
				return err
			}
		}
		return nil
	})
}

// An entry is a row of the outbox, short of its version's body.
type entry struct {
	seq        int64
	space, key string
	id         record.ID
	replaces   string
	state      State
	replaced   bool
}

const (
	entryColumns  = `seq, space, key, id, replaces, state, replaced`
	selectEntries = `SELECT ` + entryColumns + ` FROM outbox `
)

func (e *entry) columns() []any {
	return []any{&e.seq, &e.space, &e.key, (*string)(&e.id), &e.replaces, (*string)(&e.state), &e.replaced}
}

// outline returns as much of e's version as [record.Live] needs.
func (e entry) outline() record.Version {
	v := record.Version{ID: e.id}
	for id := range strings.FieldsSeq(e.replaces) {
		v.Replaces = append(v.Replaces, record.ID(id))
	}
	return v
}

func (tx *Tx) countPending() (n int, err error) {
	err = tx.sql.Row(`SELECT count(*) FROM outbox WHERE state = ?`, Pending).Scan(&n)
	return n, err
}
