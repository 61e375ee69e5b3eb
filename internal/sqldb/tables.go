package sqldb

import (
	"regexp"
	"slices"
	"strings"
)

// A table is one that a [Format] made, as the database has it.
type table struct {
	name    string
	columns []column
}

type column struct{ name, kind string }

func (c *column) fields() []any { return []any{&c.name, &c.kind} }

// The kinds of column that both databases have.
const (
	textKind    = "TEXT"
	integerKind = "BIGINT"
	booleanKind = "BOOLEAN"
	blobKind    = "BLOB"
)

// Each starts with fixed text, which is far quicker to search for than a choice.
var tableNames = []*regexp.Regexp{regexp.MustCompile(`CREATE TABLE(?: IF NOT EXISTS)?\s+(\w+)`), regexp.MustCompile(`RENAME TO\s+(\w+)`)}

// tables returns the tables of f that exist, by name. A database may hold
// other programs' tables too, and those are never touched.
func (f Format) tables(tx *Tx) (tables []table, err error) {
	var names []string
	for _, pattern := range tableNames {
		for _, match := range pattern.FindAllStringSubmatch(strings.Join(f.Migrations, "\n"), -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		columns, err := tx.columns(name)
		if err != nil {
			return nil, err
		}
		if len(columns) > 0 {
			tables = append(tables, table{name, columns})
		}
	}
	return tables, nil
}

func (t table) columnNames() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

// list returns the columns as a statement names them.
func (t table) list() string { return `"` + strings.Join(t.columnNames(), `", "`) + `"` }
