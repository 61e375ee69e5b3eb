package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
)

// A session is one connection, to either kind of database.
type session interface {
	// begin runs the statement that starts a transaction. On PostgreSQL it may be empty, for none.
	begin(ctx context.Context, statement string) error
	commit() error

	// abandon undoes a transaction that failed with err, and reports whether the
	// connection is known to be sound.
	abandon(err error) bool
	hangUp() error

	exec(query string, args []any) error
	change(query string, args []any) (bool, error)
	row(query string, args []any) Row
	rows(query string, args []any) iter.Seq[Row]
	foresee(query string, args []any)
	lock(name string) error

	// migrate runs SQL from [Format.Migrations].
	migrate(script string) error
	version(format Format) (int, error)
	setVersion(format Format, version int) error

	// columns returns none if there is no such table.
	columns(table string) ([]column, error)
}

// A Tx is a transaction. It is not safe for concurrent use, and a query must not
// run again while its rows are being read. Statements are prepared once and
// kept, so their texts must come from a fixed set.
type Tx struct {
	session
	writing bool
	alone   bool // no other write runs meanwhile
	locked  map[string]bool
}

// ended keeps a Tx that outlives its function off a connection that is now another's.
type ended struct{ session }

var errEnded = errors.New("the transaction has ended")

func (ended) exec(string, []any) error           { return errEnded }
func (ended) change(string, []any) (bool, error) { return false, errEnded }
func (ended) row(string, []any) Row              { return Row{err: errEnded} }
func (ended) rows(string, []any) iter.Seq[Row]   { return slices.Values([]Row{{err: errEnded}}) }

// Exec runs a statement. PostgreSQL is sent it along with the next query or the
// commit, which then has its error.
func (t *Tx) Exec(query string, args ...any) error { return t.exec(query, args) }

// Change runs a statement, and reports whether it changed any row.
func (t *Tx) Change(query string, args ...any) (bool, error) { return t.change(query, args) }

// Row returns the first result of a query.
func (t *Tx) Row(query string, args ...any) Row { return t.row(query, args) }

// Rows yields the results of a query. Errors come out of [Row.Scan].
func (t *Tx) Rows(query string, args ...any) iter.Seq[Row] { return t.rows(query, args) }

// Foresee says that [Tx.Row] will probably be called with these arguments, so
// that PostgreSQL can answer many such queries in one round trip. It changes no
// result. The query must read one table by a unique key, and its last argument
// must be a string that is part of that key.
func (t *Tx) Foresee(query string, args ...any) { t.foresee(query, args) }

// Lock waits for any other writer that has locked name, and keeps out the next
// until t ends. Once t commits, [DB.Listen] hears the name in other processes.
// In a read it does nothing.
func (t *Tx) Lock(name string) error {
	if !t.writing || t.locked[name] {
		return nil
	}
	if t.locked == nil {
		t.locked = map[string]bool{}
	}
	if t.locked[name] = true; t.alone {
		return nil
	}
	return t.lock(name)
}

// A Row is one result of a query, or the error that ended it.
type Row struct {
	source interface{ Scan(...any) error }
	err    error
}

// Scan copies the row's columns into dest.
func (r Row) Scan(dest ...any) error {
	if r.err != nil {
		return r.err
	}
	return r.source.Scan(dest...)
}

// Find is like [Row.Scan], but reports false if the query had no result.
func (r Row) Find(dest ...any) (bool, error) {
	err := r.Scan(dest...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Scan yields rows as values of T; columns says where a row's columns go. It
// stops after an error.
func Scan[T any](rows iter.Seq[Row], columns func(*T) []any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for row := range rows {
			var item T
			if err := row.Scan(columns(&item)...); !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// Collect returns all that [Scan] would yield.
func Collect[T any](rows iter.Seq[Row], columns func(*T) []any) ([]T, error) {
	items := []T{}
	for item, err := range Scan(rows, columns) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// One is the columns of a query that has only one.
func One[T any](item *T) []any { return []any{item} }
