package sqldb

import (
	"cmp"
	"database/sql/driver"
	"iter"
)

// A Moment is a point in a transaction at which a [Memory] can be made to fail.
type Moment int

// The moments, in order.
const (
	Querying Moment = iota
	Changing
	Committing // only of a write
	Committed  // an error here is one that the caller gets though the write stands
)

// A Memory is a simulated disk: real SQLite with no file. It outlives the
// databases that are opened on it, and runs one transaction at a time.
type Memory struct {
	// Fault, if set, is called at each moment, and may fail it.
	Fault func(Moment) error

	// Writes counts the changes to its content.
	Writes int

	engine     engine
	statements map[string]*memoryStatement
	tables     []*memoryTable
	version    int
	user       *memorySession // whose transaction is under way

	// Room for one statement's arguments.
	bound []driver.NamedValue
	key   []byte
}

type memoryTable struct {
	table
	selectAll, deleteAll, insertRow string

	changes int         // counts the statements that may have changed it
	image   *tableImage // what it holds, if that is known
}

// NewMemory returns an empty disk.
func NewMemory() (*Memory, error) {
	e, err := openEngine()
	return &Memory{engine: e, statements: map[string]*memoryStatement{}}, err
}

// Close frees the disk.
func (m *Memory) Close() error { return m.engine.close() }

// Open opens the database on m, and creates it the first time.
func (m *Memory) Open(format Format) (*DB, error) {
	open := func(writing bool) *pool {
		p := newWriters(1, func() (session, error) { return &memorySession{disk: m, writing: writing}, nil }, "")
		p.writing = writing
		return p
	}
	db := &DB{name: "memory", format: format, writers: open(true), readers: open(false), lone: open(false), group: group{turn: make(chan struct{}, 1)}}
	if m.tables != nil {
		return db, nil
	}
	// Pages are small, since a write copies each that it touches. One transaction
	// of SQLite's stays open, so a read has none to begin, and a write is a savepoint.
	tx := &Tx{session: &memorySession{disk: m}}
	if err := cmp.Or(tx.migrate("PRAGMA page_size = 1024"), format.apply(tx, 0, len(format.Migrations)), tx.migrate("BEGIN")); err != nil {
		return nil, err
	}
	if err := m.checkSchema(); err != nil {
		return nil, err
	}
	tables, err := format.tables(tx)
	for _, t := range tables {
		m.tables = append(m.tables, &memoryTable{table: t, selectAll: `SELECT * FROM ` + t.name, deleteAll: `DELETE FROM ` + t.name, insertRow: t.insert()})
	}
	return db, err
}

// Rows runs a query that meets no fault.
func (m *Memory) Rows(query string) iter.Seq[Row] { return m.rows(query, nil) }

// An Image is a copy of a [Memory].
type Image []*tableImage

type tableImage struct{ rows []sqliteRow }

// Copy returns what is on m.
func (m *Memory) Copy() (image Image, err error) {
	for _, t := range m.tables {
		if t.image == nil {
			rows, err := m.answer(t.selectAll, nil)
			if err != nil {
				return nil, err
			}
			t.image = &tableImage{rows}
		}
		image = append(image, t.image)
	}
	return image, nil
}

// Load replaces all that is on m with the image of a disk of the same format.
// Rows are copied, and not pages, so that statements stay prepared.
func (m *Memory) Load(image Image) error {
	m.Writes++
	for i, t := range m.tables {
		if t.image == image[i] || t.image != nil && len(t.image.rows)+len(image[i].rows) == 0 {
			continue
		}
		err := m.run(t.deleteAll, nil)
		for _, row := range image[i].rows {
			args := make([]any, len(row))
			for j, value := range row {
				args[j] = value
			}
			err = cmp.Or(err, m.run(t.insertRow, args))
		}
		if err != nil {
			return err
		}
		t.image = image[i]
	}
	return nil
}

func (m *Memory) at(moment Moment) error {
	if m.Fault == nil {
		return nil
	}
	return m.Fault(moment)
}
