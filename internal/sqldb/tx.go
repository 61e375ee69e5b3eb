package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"iter"
)

// A Tx is a transaction. It is not safe for concurrent use, and a query must not
// run again while its rows are being read. Statements are prepared once and
// kept, so their texts must come from a fixed set.
type Tx struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt // they last as long as the connection
}

func (t *Tx) prepare(query string) (*sql.Stmt, error) {
	if statement := t.statements[query]; statement != nil {
		return statement, nil
	}
	// A context that can end would cost a goroutine for each statement.
	statement, err := t.conn.PrepareContext(context.Background(), query)
	if err == nil {
		t.statements[query] = statement
	}
	return statement, err
}

// Exec runs a statement.
func (t *Tx) Exec(query string, args ...any) error {
	_, err := t.Change(query, args...)
	return err
}

// Change runs a statement, and reports whether it changed any row.
func (t *Tx) Change(query string, args ...any) (bool, error) {
	statement, err := t.prepare(query)
	if err != nil {
		return false, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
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

// Row returns the first result of a query.
func (t *Tx) Row(query string, args ...any) Row {
	statement, err := t.prepare(query)
	if err != nil {
		return Row{err: err}
	}
	return Row{source: statement.QueryRow(args...)}
}

// Rows yields the results of a query. Errors come out of [Row.Scan].
func (t *Tx) Rows(query string, args ...any) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		statement, err := t.prepare(query)
		if err != nil {
			yield(Row{err: err})
			return
		}
		rows, err := statement.Query(args...)
		if err != nil {
			yield(Row{err: err})
			return
		}
		defer rows.Close()
		for rows.Next() {
			if !yield(Row{source: rows}) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(Row{err: err})
		}
	}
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
