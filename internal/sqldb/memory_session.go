package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
)

// A memorySession is a connection to a [Memory], which may fail at any [Moment].
type memorySession struct {
	disk    *Memory
	writing bool
	dirty   bool // its transaction has a savepoint
}

func (*memorySession) hangUp() error         { return nil }
func (*memorySession) foresee(string, []any) {}
func (*memorySession) lock(string) error     { return nil }

func (s *memorySession) begin(context.Context, string) error {
	if s.disk.user != nil {
		return errors.New("a simulated disk runs one transaction at a time")
	}
	s.disk.user = s
	return nil
}

func (s *memorySession) commit() error {
	if !s.writing {
		return s.end()
	}
	if err := s.disk.at(Committing); err != nil {
		return err
	}
	s.disk.Writes++
	if err := s.end(); err != nil {
		return err
	}
	return s.disk.at(Committed)
}

func (s *memorySession) end() error {
	if s.disk.user == s {
		s.disk.user = nil
	}
	if !s.dirty {
		return nil
	}
	s.dirty = false
	return s.disk.control("RELEASE write")
}

func (s *memorySession) abandon(error) bool {
	var err error
	if s.dirty {
		err = s.disk.run("ROLLBACK TO write", nil)
	}
	return cmp.Or(err, s.end()) == nil
}

func (s *memorySession) exec(query string, args []any) error {
	if !s.writing {
		return errors.New("a read cannot write")
	}
	if err := s.disk.at(Changing); err != nil {
		return err
	}
	if !s.dirty {
		if err := s.disk.control("SAVEPOINT write"); err != nil {
			return err
		}
		s.dirty = true
	}
	return s.disk.run(query, args)
}

func (s *memorySession) change(query string, args []any) (bool, error) {
	err := s.exec(query, args)
	return err == nil && s.disk.engine.changed(), err
}

func (s *memorySession) row(query string, args []any) Row {
	if err := s.disk.at(Querying); err != nil {
		return Row{err: err}
	}
	rows, err := s.disk.answer(query, args)
	if err != nil || len(rows) == 0 {
		return Row{err: cmp.Or(err, sql.ErrNoRows)}
	}
	return Row{source: &rows[0]}
}

func (s *memorySession) rows(query string, args []any) iter.Seq[Row] {
	if err := s.disk.at(Querying); err != nil {
		return slices.Values([]Row{{err: err}})
	}
	return s.disk.rows(query, args)
}

func (s *memorySession) migrate(script string) error { return s.disk.engine.script(script) }

func (s *memorySession) version(Format) (int, error) { return s.disk.version, nil }

func (s *memorySession) setVersion(_ Format, version int) error {
	s.disk.version = version
	return nil
}

func (s *memorySession) columns(name string) ([]column, error) {
	for _, t := range s.disk.tables { // asking SQLite is slow
		if t.name == name {
			return t.columns, nil
		}
	}
	return Collect(s.disk.rows(selectColumns, []any{name}), (*column).fields)
}
