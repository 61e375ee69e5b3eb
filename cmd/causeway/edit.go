package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/display"
	"github.com/causeway/causeway/record"
)

func (a *app) edit() *cobra.Command {
	return &cobra.Command{
		Use:   "edit SPACE/KEY",
		Short: "Change a record, or merge a conflict, in your editor",
		Long: `Open a record in $VISUAL or $EDITOR. In a conflict it opens the suggested merge,
with each clash marked for you to settle. Your text replaces only what you were
shown; an edit that arrives while you type is kept beside it.`,
		Example:           "  EDITOR=nano causeway edit kolar/house-14",
		Args:              cobra.MatchAll(cobra.ExactArgs(1), namesRecord),
		ValidArgsFunction: a.completeRecord,
		RunE:              a.onRecord(a.editRecord),
	}
}

func (a *app) editRecord(d *client.Device, r client.Record, _ []string) error {
	shown := display.Describe(r)
	draft, err := shown.Draft()
	if err != nil {
		return err
	}
	// The device's folder is private, and outlasts a restart.
	file, err := os.CreateTemp(a.dir, "edit-*.json")
	if err != nil {
		return err
	}
	path := file.Name()
	_, err = file.WriteString(draft)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}

	opened := time.Now()
	editorErr := runEditor(path)
	a.ctx = context.WithoutCancel(a.ctx) // a Ctrl-C inside the editor was meant for the editor
	text, err := os.ReadFile(path)
	if err != nil {
		return errors.Join(editorErr, err)
	}
	old, _ := r.Value()
	if string(text) == draft || old != nil && record.Equal(old, text) {
		if editorErr == nil {
			a.noteUnchanged(r, time.Since(opened))
		}
		return errors.Join(editorErr, os.Remove(path))
	}
	value, err := readValue(bytes.NewReader(text))
	if before, _, marked := bytes.Cut(value, []byte("<<< ")); marked && !json.Valid(value) {
		err = fmt.Errorf("line %d still has a <<< mark >>> to settle", 1+bytes.Count(before, []byte("\n")))
	}
	if err = errors.Join(editorErr, err); err == nil {
		err = a.saved(d)(d.Resolve(a.ctx, r, value))
	}
	if err == nil {
		return os.Remove(path)
	}
	retry := a.paste("put " + display.Word(r.String()) + " -")
	if len(r.Versions) > 0 {
		retry += " --replaces " + shown.IDs()
	}
	return fmt.Errorf("%w\nYour text is kept in %s. Put it right, and save it with: %s < %s", err, path, retry, display.Word(path))
}

func (a *app) noteUnchanged(r client.Record, took time.Duration) {
	a.note("Nothing changed, so nothing is saved.")
	if took < time.Second {
		a.note("If your editor is still open, it needs its flag to wait, as in EDITOR='code --wait'.")
	}
	if r.InConflict() {
		a.note("%s is still in conflict. %s", r, a.mergeAdvice(r))
	}
}

// runEditor lets the shell split the editor's own arguments. The path is an
// argument of the script, never a part of it.
func runEditor(path string) error {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
	command := []string{"sh", "-c", cmp.Or(editor, "vi") + ` "$1"`, "sh", path}
	if runtime.GOOS == "windows" {
		command = append(strings.Fields(cmp.Or(editor, "notepad")), path)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor failed (choose one with $EDITOR): %w", err)
	}
	return nil
}
