// Package sqldb opens the SQLite files of servers and devices: private,
// versioned, durable, and shared safely between processes.
package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/causeway/causeway/internal/lease"
)

var (
	// ErrDamaged means that the file does not hold what was written to it.
	ErrDamaged = errors.New("the store is damaged")

	// ErrDisk means that the disk is full or failing. The transaction that met
	// it is undone.
	ErrDisk = errors.New("the disk is full or failing")
)

// A Format is one kind of file.
type Format struct {
	File          string // its name in the folder
	ApplicationID int32  // marks the file as this kind

	// Migrations holds the SQL that takes a file from version i to i+1. Released
	// entries never change.
	Migrations []string
}

// Open opens the file in dir and brings it to the latest version. If it does
// not exist, Open creates it or, unless create is set, fails with [fs.ErrNotExist].
func Open(dir string, format Format, create bool) (*DB, error) {
	path, err := filepath.Abs(filepath.Join(dir, format.File))
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && create:
		err = createFile(path, format)
	case err == nil && info.Size() == 0:
		// SQLite would take it for a new database, and delete the log beside it.
		err = fmt.Errorf("%w: %s is empty", ErrDamaged, path)
	}
	if err != nil {
		return nil, err
	}
	db, err := connect(path)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(format); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// createFile builds the file under another name and then moves it into place.
// So a file that exists was once whole, and an empty one is a damaged one.
func createFile(path string, format Format) (err error) {
	dir := filepath.Dir(path)
	if err := makePrivate(dir); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if _, err := os.Stat(path); err == nil {
		return nil // another process was first
	}
	if _, err := os.Stat(path + "-wal"); err == nil {
		return fmt.Errorf("%w: %s is missing, but its log %s-wal is there", ErrDamaged, path, filepath.Base(path))
	}

	draft := path + ".new"
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db, err := connect(draft)
	if err != nil {
		return err
	}
	_, err = db.writer.db.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA journal_mode = wal", format.ApplicationID))
	if err := errors.Join(db.explain(err), db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return lease.SyncFolder(dir)
}

// makePrivate creates dir for its owner alone. A folder that already holds
// other things keeps its mode; our files are private in any case.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil || len(entries) > 0 {
		return err
	}
	// A mounted volume may belong to someone else, and then only they can close it.
	if err := os.Chmod(dir, 0o700); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err := lease.SyncFolder(filepath.Dir(dir)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (db *DB) migrate(format Format) error {
	var id int32
	var version int
	latest := len(format.Migrations)
	inspect := func(tx *Tx) error {
		err := tx.Row("SELECT application_id, user_version FROM pragma_application_id, pragma_user_version").Scan(&id, &version)
		switch {
		case err != nil:
			return err
		case id != format.ApplicationID || version < 0:
			return fmt.Errorf("%w: %s is some other kind of database", ErrDamaged, db.path)
		case version > latest:
			return fmt.Errorf("%s has format %d, and this release reads up to %d; use a newer Causeway", db.path, version, latest)
		}
		return nil
	}
	if err := db.Read(context.Background(), inspect); err != nil || version == latest {
		return err
	}
	return db.Write(context.Background(), func(tx *Tx) error {
		if err := inspect(tx); err != nil { // another process may have been first
			return err
		}
		_, err := tx.conn.ExecContext(context.Background(), strings.Join(format.Migrations[version:], ";\n")+fmt.Sprintf(";\nPRAGMA user_version = %d", latest))
		return err
	})
}
