package client

import (
	"context"
	"fmt"

	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/lamport"
)

// A Tx is a transaction of [Device.Transact]. It is not safe for concurrent use.
type Tx struct {
	sql     *sqldb.Tx
	options *Options

	// Changes to these are saved at the commit.
	self   self
	spaces map[string]*space

	broken error // a write failed part of the way through, so there can be no commit
}

// self is the one row of the device table.
type self struct {
	name, server, url, token string
	joinLink, joinToken      string
	replies, changes, asked  int64
	synced                   int64
	problem                  string
	clockError, wildStamp    int64
}

const selfColumns = `name, server, url, token, join_link, join_token, replies, changes, asked, synced, problem, clock_error, wild_stamp`

func (s *self) columns() []any {
	return []any{
		&s.name, &s.server, &s.url, &s.token, &s.joinLink, &s.joinToken, &s.replies, &s.changes, &s.asked,
		&s.synced, &s.problem, &s.clockError, &s.wildStamp,
	}
}

// A space is a row of the spaces table. It outlives the device's access, so
// that the Lamport clock never starts again.
type space struct {
	name     string
	access   Access
	cursor   wire.Cursor
	complete bool // the cursor has reached the head
	stamp    lamport.Time
}

const spaceColumns = `space, access, cursor, complete, stamp`

func (s *space) columns() []any {
	return []any{&s.name, &s.access, sqldb.Text{Of: &s.cursor}, &s.complete, &s.stamp}
}

func (d *Device) begin(sql *sqldb.Tx) (*Tx, error) {
	tx := &Tx{sql: sql, options: &d.options, spaces: map[string]*space{}}
	return tx, sql.Row(`SELECT ` + selfColumns + ` FROM device`).Scan(tx.self.columns()...)
}

// view runs fn on a snapshot.
func (d *Device) view(ctx context.Context, fn func(*Tx) error) error {
	return d.db.Read(ctx, func(sql *sqldb.Tx) error {
		tx, err := d.begin(sql)
		if err != nil {
			return err
		}
		return fn(tx)
	})
}

// Transact runs fn with no other writer in between, in this process or another,
// and saves all of its writes or, if it fails, none. It returns once they would
// survive a power cut. They sync one by one, like any others.
//
// Inside fn, use only tx: a write through d would wait for ever.
func (d *Device) Transact(ctx context.Context, fn func(tx *Tx) error) error {
	defer d.written.send()
	return d.db.Write(ctx, func(sql *sqldb.Tx) error {
		tx, err := d.begin(sql)
		if err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		return tx.flush()
	})
}

func (tx *Tx) flush() error {
	if tx.broken != nil {
		return tx.broken
	}
	for _, s := range tx.spaces {
		if err := tx.sql.Exec(`REPLACE INTO spaces (`+spaceColumns+`) VALUES (?, ?, ?, ?, ?)`, s.columns()...); err != nil {
			return err
		}
	}
	return tx.sql.Exec(`UPDATE device SET (`+selfColumns+`) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, tx.self.columns()...)
}

// nextChange returns a number above that of every row of records and outbox.
func (tx *Tx) nextChange() int64 {
	tx.self.changes++
	return tx.self.changes
}

// space returns the state of a space, to be read or changed.
func (tx *Tx) space(name string) (*space, error) {
	if s := tx.spaces[name]; s != nil {
		return s, nil
	}
	s := &space{name: name, access: None}
	if _, err := tx.sql.Row(`SELECT `+spaceColumns+` FROM spaces WHERE space = ?`, name).Find(s.columns()...); err != nil {
		return nil, err
	}
	tx.spaces[name] = s
	return s, nil
}

// allSpaces returns the spaces as they were when tx began, by name.
func (tx *Tx) allSpaces() ([]space, error) {
	return sqldb.Collect(tx.sql.Rows(`SELECT `+spaceColumns+` FROM spaces ORDER BY space`), (*space).columns)
}

// open returns a space to which the device has the access that it needs.
func (tx *Tx) open(name string, need Access) (*space, error) {
	s, err := tx.space(name)
	switch {
	case err != nil:
		return nil, err
	case tx.self.name == "":
		return nil, ErrNotJoined
	case s.access == None:
		delete(tx.spaces, name)
		return nil, fmt.Errorf("%w to the space %q", ErrNoAccess, name)
	case need == Write && s.access != Write:
		return nil, fmt.Errorf("%w the space %q", ErrReadOnly, name)
	}
	return s, nil
}
