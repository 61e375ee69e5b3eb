package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/causeway/causeway/internal/causal"
	. "github.com/causeway/causeway/internal/clocktest"
	"github.com/causeway/causeway/internal/logfile"
)

func TestLogsAreSoundThoughTheirWallClocksAreNot(t *testing.T) {
	for _, lamport := range []bool{false, true} {
		dir := t.TempDir()
		run(dir, lamport)
		x := Must(causal.Read(causal.Input{Files: logfile.Files(Must(filepath.Glob(filepath.Join(dir, "*.log"))))}, true))[0]
		r, relation := x.Check(), Must(x.Relate("charged order=rice", "reserved order=dal"))
		if got, want := fmt.Sprintln(r.Hosts, r.Events, r.Faults, r.Notices[0].Kind, len(relation.Chain), relation.Order), "3 18 [] wall 2 before\n"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
