package sqldb

import (
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// A memoryStatement remembers its answers until one of its tables changes, since
// many of a simulation's queries are repeats.
type memoryStatement struct {
	prepared uintptr
	tables   []*memoryTable         // that it may read or change
	changes  int                    // the sum of theirs, when the answers were given
	answers  map[string][]sqliteRow // by arguments
	reading  bool                   // its rows are being read
}

// maxAnswers bounds how many one statement remembers.
const maxAnswers = 1000

// checkSchema refuses what would let a statement touch a table that it does not name.
func (m *Memory) checkSchema() error {
	s, err := m.engine.prepare(`SELECT name FROM sqlite_schema WHERE type IN ('view', 'trigger') OR sql LIKE '% REFERENCES %'`)
	if err != nil {
		return err
	}
	found, err := m.engine.run(s, nil)
	if len(found) > 0 {
		return fmt.Errorf("a simulated disk has no views, triggers or foreign keys, such as %s", found[0][0])
	}
	return err
}

var words = regexp.MustCompile(`\w+`)

// prepare returns a statement, and leaves its arguments in m.bound.
//
// Its tables are those that it names, or all if it names none, as a rollback does.
func (m *Memory) prepare(query string, args []any) (_ *memoryStatement, err error) {
	s := m.statements[query]
	if s == nil {
		s = &memoryStatement{answers: map[string][]sqliteRow{}}
		if s.prepared, err = m.engine.prepare(query); err != nil {
			return nil, err
		}
		named := words.FindAllString(strings.ToLower(query), -1)
		s.tables = slices.DeleteFunc(slices.Clone(m.tables), func(t *memoryTable) bool { return !slices.Contains(named, t.name) })
		if m.statements[query] = s; len(s.tables) == 0 {
			s.tables = m.tables
		}
	}
	if s.reading {
		return nil, fmt.Errorf("%.40q runs again while its rows are being read", query)
	}
	m.bound, err = bind(m.bound[:0], args)
	return s, err
}

// control runs a statement that changes no table.
func (m *Memory) control(query string) error {
	s, err := m.prepare(query, nil)
	if err == nil {
		_, err = m.engine.run(s.prepared, nil)
	}
	return err
}

// run runs a statement that may change its tables.
func (m *Memory) run(query string, args []any) error {
	s, err := m.prepare(query, args)
	if err != nil {
		return err
	}
	for _, t := range s.tables {
		t.changes, t.image = t.changes+1, nil
	}
	_, err = m.engine.run(s.prepared, m.bound)
	return err
}

// answer returns the results of a query, which the caller must not change.
func (m *Memory) answer(query string, args []any) ([]sqliteRow, error) {
	if !strings.HasPrefix(query, "SELECT") {
		return nil, fmt.Errorf("a simulated disk takes only SELECT as a query, not %.40q", query)
	}
	s, err := m.prepare(query, args)
	if err != nil {
		return nil, err
	}
	changes := 0
	for _, t := range s.tables {
		changes += t.changes
	}
	if changes != s.changes || len(s.answers) > maxAnswers {
		s.changes = changes
		clear(s.answers)
	}
	m.key = appendKey(m.key[:0], m.bound)
	rows, known := s.answers[string(m.key)]
	if !known {
		if rows, err = m.engine.run(s.prepared, m.bound); err == nil {
			s.answers[string(m.key)] = rows
		}
	}
	return rows, err
}

func (m *Memory) rows(query string, args []any) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		rows, err := m.answer(query, args)
		if err != nil {
			yield(Row{err: err})
			return
		}
		s := m.statements[query]
		s.reading = true
		defer func() { s.reading = false }()
		for i := range rows {
			if !yield(Row{source: &rows[i]}) {
				return
			}
		}
	}
}

// appendKey appends bytes that no other arguments have.
func appendKey(key []byte, args []driver.NamedValue) []byte {
	for _, arg := range args {
		switch value := arg.Value.(type) {
		case int64:
			key = binary.AppendVarint(append(key, 'i'), value)
		case string:
			key = append(binary.AppendUvarint(append(key, 's'), uint64(len(value))), value...)
		default:
			key = fmt.Appendf(key, "%%%#v;", value)
		}
	}
	return key
}
