package sqldb

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strings"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// An engine is the SQLite of a [Memory]: the same as a file's, without the
// driver. That allocates each argument under a lock that all cores share, and
// reads each column's name for every query.
type engine struct {
	tls *libc.TLS
	db  uintptr
}

const pointerBytes = 8 // or fewer

func openEngine() (e engine, err error) {
	e.tls = libc.NewTLS()
	out := e.tls.Alloc(pointerBytes)
	defer e.tls.Free(pointerBytes)
	code := sqlite3.Xsqlite3_open_v2(e.tls, 0, out, sqlite3.SQLITE_OPEN_READWRITE|sqlite3.SQLITE_OPEN_MEMORY|sqlite3.SQLITE_OPEN_NOMUTEX, 0)
	e.db = libc.AtomicLoadNUintptr(out, 0)
	return e, e.check(code)
}

// close frees the database and its statements.
func (e engine) close() error {
	defer e.tls.Close()
	for s := sqlite3.Xsqlite3_next_stmt(e.tls, e.db, 0); s != 0; s = sqlite3.Xsqlite3_next_stmt(e.tls, e.db, 0) {
		sqlite3.Xsqlite3_finalize(e.tls, s) // it repeats the last run's error
	}
	return e.check(sqlite3.Xsqlite3_close(e.tls, e.db))
}

func (e engine) check(code int32) error {
	if code == sqlite3.SQLITE_OK || code == sqlite3.SQLITE_DONE {
		return nil
	}
	return fmt.Errorf("SQLite: %s", libc.GoString(sqlite3.Xsqlite3_errmsg(e.tls, e.db)))
}

// script runs statements that have no arguments.
func (e engine) script(statements string) error {
	text, err := libc.CString(statements)
	if err != nil {
		return err
	}
	defer libc.Xfree(e.tls, text)
	return e.check(sqlite3.Xsqlite3_exec(e.tls, e.db, text, 0, 0, 0))
}

// SQLite takes $2 for a name, and numbers it by where it first stands.
var numbered = regexp.MustCompile(`\$(\d)`)

func (e engine) prepare(query string) (statement uintptr, err error) {
	if strings.Contains(query, ";") {
		return 0, fmt.Errorf("%.40q is not one statement", query)
	}
	text, err := libc.CString(numbered.ReplaceAllString(query, "?$1"))
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(e.tls, text)
	out := e.tls.Alloc(pointerBytes)
	defer e.tls.Free(pointerBytes)
	code := sqlite3.Xsqlite3_prepare_v3(e.tls, e.db, text, -1, sqlite3.SQLITE_PREPARE_PERSISTENT, out, 0)
	return libc.AtomicLoadNUintptr(out, 0), e.check(code)
}

// run runs a statement to its end, and returns its results.
func (e engine) run(statement uintptr, args []driver.NamedValue) (rows []sqliteRow, err error) {
	if want := int(sqlite3.Xsqlite3_bind_parameter_count(e.tls, statement)); len(args) != want {
		return nil, fmt.Errorf("a statement of %d arguments is given %d", want, len(args))
	}
	size := 1
	for _, arg := range args {
		text, _ := arg.Value.(string)
		blob, _ := arg.Value.([]byte)
		size += len(text) + len(blob)
	}
	at := e.tls.Alloc(size)
	defer e.tls.Free(size)
	defer sqlite3.Xsqlite3_reset(e.tls, statement)
	for _, arg := range args {
		n, err := e.bind(statement, int32(arg.Ordinal), arg.Value, at)
		if at += uintptr(n); err != nil {
			return nil, err
		}
	}
	for {
		if code := sqlite3.Xsqlite3_step(e.tls, statement); code != sqlite3.SQLITE_ROW {
			return rows, e.check(code)
		}
		values := make(sqliteRow, sqlite3.Xsqlite3_column_count(e.tls, statement))
		for i := range values {
			values[i] = e.column(statement, int32(i))
		}
		rows = append(rows, values)
	}
}

// bind sets an argument. It puts text or bytes at room, and returns their length.
func (e engine) bind(statement uintptr, i int32, value driver.Value, room uintptr) (n int, err error) {
	var code int32
	switch value := value.(type) {
	case nil:
		code = sqlite3.Xsqlite3_bind_null(e.tls, statement, i)
	case int64:
		code = sqlite3.Xsqlite3_bind_int64(e.tls, statement, i, value)
	case bool:
		code = sqlite3.Xsqlite3_bind_int(e.tls, statement, i, libc.Bool32(value))
	case string:
		n = copy(libc.GoBytes(room, len(value)), value)
		code = sqlite3.Xsqlite3_bind_text(e.tls, statement, i, room, int32(n), sqlite3.SQLITE_STATIC)
	case []byte:
		if value == nil {
			return e.bind(statement, i, nil, room)
		}
		n = copy(libc.GoBytes(room, len(value)), value)
		code = sqlite3.Xsqlite3_bind_blob(e.tls, statement, i, room, int32(n), sqlite3.SQLITE_STATIC)
	default:
		return 0, fmt.Errorf("a %T cannot be stored", value)
	}
	return n, e.check(code)
}

func (e engine) column(statement uintptr, i int32) driver.Value {
	kind := sqlite3.Xsqlite3_column_type(e.tls, statement, i)
	switch kind {
	case sqlite3.SQLITE_NULL:
		return nil
	case sqlite3.SQLITE_INTEGER:
		return sqlite3.Xsqlite3_column_int64(e.tls, statement, i)
	case sqlite3.SQLITE_FLOAT:
		return sqlite3.Xsqlite3_column_double(e.tls, statement, i)
	}
	content := libc.GoBytes(sqlite3.Xsqlite3_column_blob(e.tls, statement, i), int(sqlite3.Xsqlite3_column_bytes(e.tls, statement, i)))
	if kind == sqlite3.SQLITE_BLOB {
		return append([]byte{}, content...)
	}
	return string(content)
}

// changed reports whether the last statement changed any row.
func (e engine) changed() bool { return sqlite3.Xsqlite3_changes(e.tls, e.db) > 0 }
