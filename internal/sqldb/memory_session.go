package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
)

// A memorySession is a connection to a [Memory], which may fail at any [Moment].
type memorySession struct {
	disk    *Memory
	writing bool
}

func (memorySession) begin(context.Context, string) error { return nil }
func (memorySession) hangUp() error                       { return nil }
func (memorySession) foresee(string, []any)               {}
func (memorySession) lock(string) error                   { return nil }

func (s memorySession) commit() error {
	if !s.writing {
		return nil
	}
	if err := s.disk.at(Committing); err != nil {
		return err
	}
	s.disk.Writes++
	if err := s.release(); err != nil {
		return err
	}
	return s.disk.at(Committed)
}

func (s memorySession) release() error {
	if !s.disk.dirty {
		return nil
	}
	s.disk.dirty = false
	return s.disk.control("RELEASE write")
}

func (s memorySession) abandon(error) bool {
	return !s.disk.dirty || cmp.Or(s.disk.run("ROLLBACK TO write", nil), s.release()) == nil
}

func (s memorySession) exec(query string, args []any) error {
	if !s.writing {
		return errors.New("a read cannot write")
	}
	if err := s.disk.at(Changing); err != nil {
		return err
	}
	if !s.disk.dirty {
		if err := s.disk.control("SAVEPOINT write"); err != nil {
			return err
		}
		s.disk.dirty = true
	}
	return s.disk.run(query, args)
}

func (s memorySession) change(query string, args []any) (bool, error) {
	err := s.exec(query, args)
	return err == nil && s.disk.engine.changed(), err
}

func (s memorySession) answer(query string, args []any) ([]sqliteRow, error) {
	if err := s.disk.at(Querying); err != nil {
		return nil, err
	}
	return s.disk.answer(query, args)
}

func (s memorySession) row(query string, args []any) Row {
	rows, err := s.answer(query, args)
	if err != nil || len(rows) == 0 {
		return Row{err: cmp.Or(err, sql.ErrNoRows)}
	}
	return Row{source: &rows[0]}
}

func (s memorySession) rows(query string, args []any) iter.Seq[Row] {
	return each(s.answer(query, args))
}

func each(rows []sqliteRow, err error) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if err != nil {
			yield(Row{err: err})
			return
		}
		for i := range rows {
			if !yield(Row{source: &rows[i]}) {
				return
			}
		}
	}
}

func (s memorySession) migrate(script string) error { return s.disk.engine.script(script) }

func (s memorySession) version(Format) (int, error) { return s.disk.version, nil }

func (s memorySession) setVersion(_ Format, version int) error {
	s.disk.version = version
	return nil
}

func (s memorySession) columns(name string) ([]column, error) {
	for _, t := range s.disk.tables {
		if t.name == name {
			return t.columns, nil
		}
	}
	return Collect(each(s.disk.answer(selectColumns, []any{name})), (*column).fields)
}
