package testbed

import (
	"slices"
	"strings"
	"testing"

	"github.com/causeway/causeway/server"
)

func wantProblem(t *testing.T, problems []string, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(problems, "\n"), phrase) {
		t.Fatalf("no problem says %q: %q", phrase, problems)
	}
}

func TestOracleSeesAnEditThatNobodyHolds(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	a.Write("r", "1")
	a.Wipe()
	wantProblem(t, w.Problems(), "lost: A's edit of r")
}

func TestOracleSeesAnEditReplacedUnseen(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	saved := a.Write("r", "1")
	a.MustSync()
	w.Raw("X").Push(Version("X", "r", "2", saved.Versions[0]))
	a.MustSync()
	wantProblem(t, w.Problems(), "lost: A's edit of r")
}

func TestOracleSeesADeviceThatIsBehind(t *testing.T) {
	w := New(t)
	a := w.Device("A")
	w.Device("B")
	a.Write("r", "1")
	a.MustSync()
	wantProblem(t, w.Problems(), "diverged")
}

func TestCheckLogSeesEachBrokenInvariant(t *testing.T) {
	first := Version("A", "r", "1")
	good := []server.Entry{
		{Version: first, Position: 1, Arrived: 1},
		{Version: Version("A", "r", "2", first), Position: 2, Arrived: 2, Live: true},
	}
	Want(t, "problems of a good log", len(CheckLog(good)), 0)
	for phrase, damage := range map[string]func([]server.Entry){
		"comes after":   slices.Reverse[[]server.Entry],
		"out of order":  func(log []server.Entry) { log[0].Stamp = 9 },
		"must be live":  func(log []server.Entry) { log[0].Live = true },
		"of positions":  func(log []server.Entry) { log[1].Position = 3 },
		"arrival times": func(log []server.Entry) { log[1].Arrived = 1 },
	} {
		log := slices.Clone(good)
		damage(log)
		wantProblem(t, CheckLog(log), phrase)
	}
}
