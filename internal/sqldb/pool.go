package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"modernc.org/sqlite"
)

// A pool runs transactions on connections that keep their prepared statements.
// With database/sql's own transactions, preparing them again and again was a
// quarter of the cost of a small sync.
type pool struct {
	db    *sql.DB
	begin string
	turns chan struct{} // holds one for each transaction under way
	keep  int           // how many idle connections stay open

	mu     sync.Mutex
	idle   []*Tx
	closed bool
}

func (p *pool) run(ctx context.Context, fn func(*Tx) error) (err error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tx, err := p.take()
	if err != nil {
		return err
	}
	committed := false
	defer func() {
		_, suspect := errors.AsType[*sqlite.Error](err)
		p.give(tx, committed || tx.Exec("ROLLBACK") == nil && !suspect)
	}()

	if err := tx.Exec(p.begin); err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	err = tx.Exec("COMMIT")
	committed = err == nil
	return err
}

func (p *pool) take() (*Tx, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		tx := p.idle[last]
		p.idle = p.idle[:last]
		return tx, nil
	}
	conn, err := p.db.Conn(context.Background())
	return &Tx{conn: conn, statements: map[string]*sql.Stmt{}}, err
}

// give takes back a connection, and keeps it if it is known to be sound.
func (p *pool) give(tx *Tx, sound bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sound && !p.closed && len(p.idle) < p.keep {
		p.idle = append(p.idle, tx)
	} else {
		_ = tx.hangUp() // the transaction has its own result to give
	}
}

func (p *pool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, tx := range p.idle {
		err = errors.Join(err, tx.hangUp())
	}
	p.idle, p.closed = nil, true
	return errors.Join(err, p.db.Close())
}

// hangUp closes the connection itself, rather than hand it back to database/sql.
func (t *Tx) hangUp() (err error) {
	for _, statement := range t.statements {
		err = errors.Join(err, statement.Close())
	}
	_ = t.conn.Raw(func(any) error { return driver.ErrBadConn }) // it returns that error
	return err
}
