package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain lets tests run this binary as the command causeway.
func TestMain(m *testing.M) {
	// The race detector would make each process linger for a second.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"causeway": main})
}

// TestScripts runs the stories in testdata. Besides testscript's own commands:
//
//	serve                 starts a server on causeway-data; "serve stop" stops it
//	enrol NAME SPACE...   has the folder NAME join as the device NAME, and sync
//	keep VAR REGEXP       keeps in VAR what the regexp's group matches in stdout
//	exits CODE ARG...     runs causeway, which must exit with that code
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"serve": serveCmd, "enrol": enrolCmd, "keep": keepCmd, "exits": exitsCmd},
		Setup: func(env *testscript.Env) error {
			env.Values[serverKey{}] = &process{dir: env.WorkDir}
			return nil
		},
	})
}

type serverKey struct{}

func serveCmd(ts *testscript.TestScript, _ bool, args []string) {
	p := ts.Value(serverKey{}).(*process)
	if len(args) > 0 {
		ts.Check(p.stop())
		return
	}
	ts.Check(p.start(""))
	ts.Defer(p.kill)
}

func enrolCmd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("causeway", append([]string{"device", "add", args[0], "--space"}, args[1:]...)...))
	ts.Check(ts.Exec("causeway", "--dir", args[0], "join", strings.TrimSpace(ts.ReadFile("stdout"))))
	ts.Check(ts.Exec("causeway", "--dir", args[0], "sync"))
}

func keepCmd(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout does not match %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

func exitsCmd(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("causeway", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}
