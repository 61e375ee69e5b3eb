package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"iter"

	"modernc.org/sqlite"
)

// A sqliteSession calls the driver itself. It has one user at a time, and the
// locks and bookkeeping of database/sql cost as much as a small query does.
type sqliteSession struct {
	conn       driver.Conn
	statements map[string]*statement // they last as long as the connection
	bound      []driver.NamedValue   // room for one statement's arguments
}

func newSQLiteSession(url string) (*sqliteSession, error) {
	connector, err := sqlite.NewConnector(url)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(context.Background())
	if err != nil {
		return nil, err
	}
	return &sqliteSession{conn: conn, statements: map[string]*statement{}}, nil
}

func (s *sqliteSession) begin(_ context.Context, statement string) error {
	return s.exec(statement, nil)
}

func (s *sqliteSession) commit() error { return s.exec("COMMIT", nil) }

func (s *sqliteSession) abandon(err error) bool {
	suspect, _ := sqliteCause(err)
	return s.exec("ROLLBACK", nil) == nil && !suspect
}

func (s *sqliteSession) hangUp() (err error) {
	for _, statement := range s.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, s.conn.Close())
}

// prepare returns the statement of a query, and the arguments as it takes them.
// They last until the next call.
func (s *sqliteSession) prepare(query string, args []any) (_ *statement, _ []driver.NamedValue, err error) {
	prepared := s.statements[query]
	if prepared == nil {
		prepared = &statement{}
		if prepared.Stmt, err = s.conn.Prepare(query); err != nil {
			return nil, nil, err
		}
		s.statements[query] = prepared
	}
	s.bound, err = bind(s.bound[:0], args)
	return prepared, s.bound, err
}

func (s *sqliteSession) exec(query string, args []any) error {
	_, err := s.change(query, args)
	return err
}

func (s *sqliteSession) change(query string, args []any) (bool, error) {
	statement, bound, err := s.prepare(query, args)
	if err != nil {
		return false, err
	}
	return statement.change(bound)
}

func (s *sqliteSession) row(query string, args []any) Row {
	for row := range s.rows(query, args) {
		return row
	}
	return Row{err: sql.ErrNoRows}
}

func (s *sqliteSession) rows(query string, args []any) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		statement, bound, err := s.prepare(query, args)
		if err == nil {
			err = statement.query(bound, func(row *sqliteRow) bool { return yield(Row{source: row}) })
		}
		if err != nil {
			yield(Row{err: err})
		}
	}
}

// SQLite has no round trips to save, and one writer at a time.
func (*sqliteSession) foresee(string, []any) {}
func (*sqliteSession) lock(string) error     { return nil }

func (s *sqliteSession) migrate(script string) error {
	_, err := s.conn.(driver.ExecerContext).ExecContext(context.Background(), script, nil)
	return err
}

func (s *sqliteSession) version(format Format) (version int, err error) {
	var id int32
	err = s.row("SELECT application_id, user_version FROM pragma_application_id, pragma_user_version", nil).Scan(&id, &version)
	if err == nil && (id != format.ApplicationID || version < 0) {
		return 0, errOtherKind
	}
	return version, err
}

func (s *sqliteSession) setVersion(_ Format, version int) error {
	return s.migrate(fmt.Sprintf("PRAGMA user_version = %d", version))
}

const selectColumns = `SELECT name, upper(type) FROM pragma_table_info($1) ORDER BY cid`

func (s *sqliteSession) columns(table string) ([]column, error) {
	return Collect(s.rows(selectColumns, []any{table}), (*column).fields)
}

// A statement is prepared on one connection. It is given no context that can
// end, which would cost a goroutine each time.
type statement struct{ driver.Stmt }

// change runs s, and reports whether it changed any row. It empties args.
func (s *statement) change(args []driver.NamedValue) (bool, error) {
	defer clear(args) // they may be large
	result, err := s.Stmt.(driver.StmtExecContext).ExecContext(context.Background(), args)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// query gives yield each result, to keep, until it returns false.
func (s *statement) query(args []driver.NamedValue, yield func(*sqliteRow) bool) error {
	rows, err := s.Stmt.(driver.StmtQueryContext).QueryContext(context.Background(), args)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // it could only repeat the error of a step
	for {
		row := make(sqliteRow, len(rows.Columns()))
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || !yield(&row) {
			return err
		}
	}
}
