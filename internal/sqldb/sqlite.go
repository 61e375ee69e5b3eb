package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const maxReaders = 4

// synchronous(full) makes every commit wait for fsync; macOS needs fullfsync too.
const (
	patient = "_pragma=busy_timeout(60000)"
	durable = "&_pragma=synchronous(full)&_pragma=fullfsync(on)"
	reading = patient + "&_pragma=query_only(on)"
	writing = patient + durable + "&_pragma=secure_delete(on)" +
		"&_pragma=cache_size(-8192)&_pragma=wal_autocheckpoint(4096)&_pragma=journal_size_limit(33554432)"
)

func connect(path string) *DB {
	with := func(settings string) func() (session, error) {
		return func() (session, error) { return newSQLiteSession(fileURL(path, settings)) }
	}
	return &DB{
		name:    path,
		writers: newWriters(1, with(writing), "BEGIN IMMEDIATE"), // of one, so that the writers in a process queue fairly
		readers: newReaders(maxReaders, with(reading), "BEGIN"),
		lone:    &pool{open: with(reading + "&_pragma=locking_mode(exclusive)"), begin: "BEGIN", turns: make(chan struct{}, 1)},
		group:   group{turn: make(chan struct{}, 1)},
	}
}

func fileURL(path, settings string) string {
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&" + settings}
	return file.String()
}

// onFile is for statements that cannot run in a transaction.
func onFile(path, settings string, fn func(*sql.DB) error) error {
	file, err := sql.Open("sqlite", fileURL(path, settings))
	if err != nil {
		return err
	}
	return errors.Join(fn(file), file.Close())
}

func truncateLog(ctx context.Context, path string) error {
	// Writers wait while it tries, so it tries briefly and often.
	return onFile(path, "_pragma=busy_timeout(100)"+durable, func(file *sql.DB) error {
		_, err := backoff.Retry(ctx, func() (busy bool, _ error) {
			if err := file.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || !busy {
				return busy, backoff.Permanent(err)
			}
			return busy, fmt.Errorf("%s: a long read, such as a backup, still holds the old data; try again when it ends", path)
		}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
		return err
	})
}

func lacksIndexFile(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE || failure.Code() == sqlite3.SQLITE_IOERR_SHMOPEN)
}

// sqliteCause reports whether err came from SQLite, and its cause if known.
func sqliteCause(err error) (ours bool, cause error) {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false, nil
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return true, ErrDamaged
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return true, ErrDisk
	case sqlite3.SQLITE_BUSY:
		return true, errors.New("another process has held it for over a minute")
	}
	return true, nil
}
