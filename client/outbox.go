package client

import (
	"context"
	"fmt"
	"iter"
	"math"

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

	seq      int64
	replaced bool
}

const selectEdits = `SELECT seq, space, state, reason, replaced, body FROM outbox `

func (e *Edit) columns() []any {
	return []any{&e.seq, &e.Space, &e.State, &e.Reason, &e.replaced, sqldb.JSON{Of: &e.Version}}
}

// Outbox yields every edit that is not in the server's log, oldest first, even
// those for a space that the device has lost.
func (d *Device) Outbox(ctx context.Context) iter.Seq2[Edit, error] {
	return func(yield func(Edit, error) bool) {
		for after := int64(math.MinInt64); ; {
			var page []Edit
			if err := d.view(ctx, func(tx *Tx) (err error) {
				page, err = sqldb.Collect(tx.sql.Rows(selectEdits+`WHERE seq > ? ORDER BY seq LIMIT 32`, after), (*Edit).columns)
				return err
			}); err != nil {
				yield(Edit{}, err)
				return
			}
			if len(page) == 0 {
				return
			}
			for _, e := range page {
				if after = e.seq; !yield(e, nil) {
					return
				}
			}
		}
	}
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

// An entry is where a version is in the outbox.
type entry struct {
	seq        int64
	space, key string
	id         record.ID
}

const selectEntries = `SELECT seq, space, key, id FROM outbox `

func (e *entry) columns() []any { return []any{&e.seq, &e.space, &e.key, (*string)(&e.id)} }

func (tx *Tx) count(state State) (n int, err error) {
	err = tx.sql.Row(`SELECT count(*) FROM outbox WHERE state = ?`, state).Scan(&n)
	return n, err
}
