package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/causeway/causeway/internal/archive"
	"github.com/causeway/causeway/internal/lease"
)

// openInput opens the named file, or standard input for "-".
func openInput(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(os.Stdin), nil
	}
	return os.Open(name)
}

// readFile returns what read makes of a file, and names the file in its error.
func readFile[T any](name string, read func(io.Reader) (T, error)) (result T, err error) {
	file, err := openInput(name)
	if err != nil {
		return result, err
	}
	defer file.Close()
	if result, err = read(file); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return result, err
}

// mayTakeText refuses to put a command's text in place of what may be the only
// copy of some edits: a store or its log, a backup, or an outbox file.
func mayTakeText(path string) error {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.Mode().IsRegular() {
		return nil // writing will say if anything is wrong
	}
	start, err := readFile(path, func(file io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(file, 512)) })
	if holdsEdits.Match(start) || strings.Contains(filepath.Base(path), ".db-") { // a log may be empty just now
		return fmt.Errorf("%s is a database, a backup or an outbox file; name another file", path)
	}
	return err
}

var holdsEdits = regexp.MustCompile(`^(SQLite format 3\x00|` + archive.Magic + `|\{\s*"format":\s*"causeway-outbox")`)

// replaceFile has write fill a file that only its owner can read, and returns once
// that is durably at path. A failure to write leaves an earlier file as it was.
func replaceFile(path string, write func(io.Writer) error) (err error) {
	dir := filepath.Dir(path)
	draft, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err)) // less the temporary name
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft.Name())) }()
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return lease.SyncFolder(dir)
}

// writeOut has write fill standard output if path is "-", and is otherwise [replaceFile].
func (a *app) writeOut(path string, write func(io.Writer) error) error {
	if path == "-" {
		return errors.Join(write(a.out), a.out.Flush())
	}
	return replaceFile(path, write)
}
