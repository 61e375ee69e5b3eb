package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/server"
)

const (
	defaultData = "causeway-data"
	defaultDir  = "causeway-device"
)

// An app is what the commands share.
type app struct {
	ctx       context.Context
	out       *bufio.Writer
	data, dir string
	json      bool
	started   bool // the flags and the number of arguments were right
	closers   []func() error
}

func (a *app) close() error {
	err := a.out.Flush()
	for _, closer := range a.closers {
		err = errors.Join(err, closer())
	}
	return err
}

func (a *app) openServer(options server.Options) (*server.Server, error) {
	s, err := server.Open(a.data, options)
	if options.MustExist && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no server has its data in %s; name the folder with --data, or start one with `causeway serve`", a.data)
	} else if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, s.Close)
	return s, nil
}

func (a *app) openDevice(options client.Options) (*client.Device, error) {
	d, err := client.Open(a.dir, options)
	if options.MustExist && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no device has its data in %s; name the folder with --dir, or start one with `causeway join LINK`", a.dir)
	} else if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, d.Close)
	return d, nil
}

type runFunc = func(cmd *cobra.Command, args []string) error

// onServer makes a command that works on an existing server's data.
func (a *app) onServer(run func(s *server.Server, args []string) error) runFunc {
	return func(_ *cobra.Command, args []string) error {
		s, err := a.openServer(server.Options{MustExist: true})
		if err != nil {
			return err
		}
		return run(s, args)
	}
}

// onDevice makes a command that works on an existing device.
func (a *app) onDevice(run func(d *client.Device, args []string) error) runFunc {
	return func(_ *cobra.Command, args []string) error {
		d, err := a.openDevice(client.Options{MustExist: true})
		if err != nil {
			return err
		}
		return run(d, args)
	}
}

// onRecord makes a command whose first argument is SPACE/KEY. It passes on the
// record as it is now, and the other arguments.
func (a *app) onRecord(run func(d *client.Device, r client.Record, args []string) error) runFunc {
	return a.onDevice(func(d *client.Device, args []string) error {
		space, key := splitName(args[0])
		r, err := d.Get(a.ctx, space, key)
		if err != nil {
			return err
		}
		return run(d, r, args[1:])
	})
}

func (a *app) printJSON(result any) error {
	if err := json.MarshalWrite(a.out, result, json.Deterministic(true)); err != nil {
		return err
	}
	return a.out.WriteByte('\n')
}

// report prints a result as JSON, or as the given line.
func (a *app) report(result any, format string, args ...any) error {
	if a.json {
		return a.printJSON(result)
	}
	_, err := fmt.Fprintln(a.out, display.Text(fmt.Sprintf(format, args...)))
	return err
}

// note tells the user something that is not a result.
func (a *app) note(format string, args ...any) {
	_ = a.out.Flush() // its error is kept for close
	fmt.Fprintln(os.Stderr, display.Lines(fmt.Sprintf(format, args...)))
}

// confirm notes that a change was made, unless it failed.
func (a *app) confirm(err error, format string, args ...any) error {
	if err == nil {
		a.note(format, args...)
	}
	return err
}

// A listing is how a series of results is printed when it is not JSON lines.
type listing[T any] struct {
	header []string
	cells  func(T) []string
	none   string // said if there are no results
}

func (l listing[T]) print(a *app, results iter.Seq2[T, error]) error {
	n, table := 0, display.Table{Out: a.out}
	defer table.Flush()
	for result, err := range results {
		if err == nil && a.json {
			err = a.printJSON(result)
		} else if err == nil {
			if n == 0 && l.header != nil {
				table.Row(l.header...)
			}
			table.Row(l.cells(result)...)
		}
		if err != nil {
			return err
		}
		n++
	}
	if n == 0 && !a.json {
		a.note("%s", l.none)
	}
	return nil
}

// each yields the items of a slice that is at hand.
func each[T any](items []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}
