package causal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
	"github.com/causeway/causeway/internal/logfile"
	"github.com/causeway/causeway/vclock"
)

func inputOf(t testing.TB, texts ...string) Input {
	var paths []string
	for i, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".log")))
		Must(0, os.WriteFile(paths[i], []byte(text), 0o600))
	}
	return Input{Files: logfile.Files(paths)}
}

// story reads lines of "host clock [cause] [@seconds]" as JSON lines.
func story(t testing.TB, text string) Input {
	var lines string
	for line := range strings.SplitSeq(text, "|") {
		line, wall, _ := strings.Cut(line, " @")
		words := append(strings.Fields(line), "")
		lines += fmt.Sprintf(`{"host":%q,"clock":%q,"clock_cause":%q,"time":%q}`+"\n", words[0], words[1], words[2], wall)
	}
	return inputOf(t, lines)
}

func findings(all []Finding) string {
	var kinds []string
	for _, f := range all {
		kinds = append(kinds, fmt.Sprint(f.Kind, " ", f.Host, ":", f.Line))
	}
	return strings.Join(kinds, ", ")
}

func TestEveryFaultIsFoundAndNoOther(t *testing.T) {
	for name, c := range map[string]struct{ log, faults, notices string }{
		"sound":                    {log: "a a:1|b a:1,b:1|a a:2,b:1"},
		"out of order":             {log: "a a:3|a a:1|b a:3,b:1|a a:2", notices: "order a:2"},
		"holes":                    {log: "a a:2|a a:5|b a:7,b:1,c:1", notices: "hole a:1, hole a:2, hole a:3, hole c:3"},
		"a repeat":                 {log: "a a:1|a a:2|a a:2|a a:3", faults: "repeat a:3"},
		"a late repeat":            {log: "a a:1|a a:2|a a:3|a a:2|a a:4", faults: "repeat a:4"},
		"a reset is one":           {log: "a a:1|a a:2|a a:3|a a:1|a a:2|a a:3|a a:4", faults: "reset a:4"},
		"an entry falls":           {log: "b b:1|b b:2|a a:1,b:2|a a:2,b:1|a a:3", faults: "falls a:4, falls a:5"},
		"omits":                    {log: "c c:1|b b:1,c:1|a a:1,b:1", faults: "omits a:3"},
		"each after other":         {log: "a a:1,b:1|b a:1,b:1", faults: "cycle b:2"},
		"a longer cycle":           {log: "a a:1,c:1|b a:1,b:1|c b:1,c:1", faults: "omits a:1, cycle b:2, omits b:2, omits c:3"},
		"not its own":              {log: "a b:1|b b:1", faults: "clock a:1"},
		"unreadable":               {log: "a a:1|a a:-2|a a:2,b:1,b:1|b b:1", faults: "clock a:2, clock a:3"},
		"wall times":               {log: "a a:1 @10|b a:1,b:1 @7|a a:2 @20|b a:2,b:2 @12|a a:3 @19", notices: "wall b:4, wall a:5"},
		"Lamport, sound":           {log: "a 1|a 2|b 3 2@a|b 9"},
		"Lamport, shuffled":        {log: "a 5 @5|a 9 @9|a 7 @7|a 1 @1|a 3 @3", notices: "order a:3"},
		"Lamport, racing":          {log: "a 2 @5|a 3 @5|a 4 @5|a 1 @5", notices: "order a:4"},
		"a reset, its start gone":  {log: "a a:3 @1|a a:4 @2|a a:1 @60|a a:2 @61", faults: "reset a:3", notices: "wall a:1"},
		"several messages at once": {log: "b b:1|c c:1|d c:1,d:1|e e:1|a a:1,b:1,c:1,d:1,e:1"},
		"Lamport receives":         {log: "a 4|b 4 4@a|c 2 4@a|d 3 3", faults: "receive b:2, receive c:3, receive d:4"},
		"Lamport repeat":           {log: "a 1|a 4|a 4", faults: "repeat a:3"},
		"Lamport reset":            {log: "a 10|a 20|a 30|a 1|a 2", faults: "reset a:4"},
		"reset, by the wall":       {log: "a 1 @1|a 30 @2|a 5 @60", faults: "reset a:3", notices: "wall a:2"},
	} {
		r := Must(Read(story(t, c.log), false))[0].Check()
		if findings(r.Faults) != c.faults || findings(r.Notices) != c.notices {
			t.Errorf("%s: got the faults %q and the notices %q", name, findings(r.Faults), findings(r.Notices))
		}
	}
}

// logOf returns a line for each event of a history, whose message is its index.
func logOf(h History, lamportClock bool) []string {
	type stamp struct {
		vector vclock.Vector
		time   int
		line   string
		host   string
	}
	latest, i := map[int]stamp{}, -1
	var lines []string
	for _, s := range Run(h, func(node int, received *stamp) stamp {
		own, sent, host := latest[node], *cmp.Or(received, &stamp{}), fmt.Sprint("h", node)
		i++
		s := stamp{vector: Must(own.vector.Merge(sent.vector).Tick(host)), time: max(own.time, sent.time) + 1, host: host}
		clock := s.vector.String()
		if lamportClock {
			clock = fmt.Sprintf(`%d,"clock_cause":"%d@%s"`, s.time, sent.time, sent.host)
		}
		s.line = fmt.Sprintf(`{"host":%q,"msg":"<%d>","clock":%s}`+"\n", host, i, clock)
		latest[node] = s
		return s
	}) {
		lines = append(lines, s.line)
	}
	return lines
}

func indexOf(line string) int {
	_, rest, _ := strings.Cut(line, "<")
	digits, _, _ := strings.Cut(rest, ">")
	return Must(strconv.Atoi(digits))
}

// checkChain holds a relation's proof to the true order.
func checkChain(t *testing.T, h History, first, last Event, chain []Message) {
	t.Helper()
	for _, m := range append(chain, Message{Send: last}) {
		if first.Host != m.Send.Host || first.Count > m.Send.Count || m.Receive.Host != "" && !h.Before(indexOf(m.Send.Message), indexOf(m.Receive.Message)) {
			t.Fatalf("the chain %v does not lead to %s", chain, last)
		}
		first = m.Receive
	}
}

func TestAgainstTrueOrderWithHolesAndShuffledLines(t *testing.T) {
	for seed, h := range Histories(60, 6) {
		random, lamportClock, holes := rand.New(rand.NewPCG(uint64(seed), 0)), seed%3 == 0, seed%2 == 0
		lines := slices.DeleteFunc(logOf(h, lamportClock), func(string) bool { return holes && random.IntN(3) == 0 })
		inOrder := strings.Join(lines, "")
		if !lamportClock {
			random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		}
		in := inputOf(t, strings.Join(lines[:9], ""), strings.Join(lines[9:], ""))
		x := Must(Read(in, true))[0]
		report, ordered := x.Check(), uint64(0)

		for _, a := range lines {
			for _, b := range lines[:12] {
				i, j := indexOf(a), indexOf(b)
				r := Must(x.Relate(fmt.Sprint("<", i, ">"), fmt.Sprint("<", j, ">")))
				truth := map[[3]bool]string{{true}: "same", {1: true}: "before", {2: true}: "after", {}: "concurrent"}[[3]bool{i == j, h.Before(i, j), h.Before(j, i)}]
				if weaker := strings.HasPrefix(r.Order, "not "); r.Order != truth && (!lamportClock || !weaker || r.Order == "not "+truth || !holes && truth != "concurrent") {
					t.Fatalf("history %d: %s is %s %s, not %s", seed, r.From, truth, r.To, r.Order)
				}
				switch r.Order {
				case "before":
					checkChain(t, h, r.From, r.To, r.Chain)
				case "after":
					checkChain(t, h, r.To, r.From, r.Chain)
				}
			}
			for _, b := range lines {
				if h.Before(indexOf(a), indexOf(b)) {
					ordered++
				}
			}
		}
		if len(report.Faults) > 0 || !lamportClock && (*report.OrderedPairs != ordered || x.comparePairs() != ordered) {
			t.Fatalf("history %d has %d ordered pairs: %+v", seed, ordered, report)
		}

		var merged, again strings.Builder
		Must(Merge(&merged, in, Lines))
		Must(Merge(&again, inputOf(t, inOrder), Lines))
		out, layout := slices.Collect(strings.Lines(merged.String())), x.Layout()
		for i, line := range out {
			if layout.Rows[i].Lines+"\n" != line || slices.ContainsFunc(out[i:], func(later string) bool { return h.Before(indexOf(later), indexOf(line)) }) {
				t.Fatalf("history %d: %s is before its cause, or elsewhere in the diagram", seed, line)
			}
		}
		if merged.String() != again.String() || !slices.Equal(slices.Sorted(slices.Values(out)), slices.Sorted(slices.Values(lines))) {
			t.Fatalf("history %d: the merge changes lines, or depends on the files", seed)
		}
	}
}

func TestMergeThroughATemporaryFileEqualsTheStreamedOne(t *testing.T) {
	var byHost [2]strings.Builder
	var backwards []string
	for i := range 60 {
		line := fmt.Sprintf("h%d {\"h%[1]d\":%d}\n%s\n", i%2, i/2+1, strings.Repeat("x", runBytes/25))
		byHost[i%2].WriteString(line)
		backwards = slices.Insert(backwards, 0, line)
	}
	var streamed, sorted bytes.Buffer
	Must(Merge(&streamed, inputOf(t, byHost[0].String(), byHost[1].String()), Lines))
	Must(Merge(&sorted, inputOf(t, strings.Join(backwards, "")), Lines))
	if streamed.Len() != byHost[0].Len()+byHost[1].Len() || !bytes.Equal(streamed.Bytes(), sorted.Bytes()) {
		t.Errorf("%d bytes streamed, and %d sorted", streamed.Len(), sorted.Len())
	}
}

func TestMergeKeepsLooseLinesAndAdmitsDisorder(t *testing.T) {
	var out strings.Builder
	const b, a = "banner\n" + `{"host":"b","clock":"a:1,b:1"}` + "\npanic: no\n\n\tat main\n", `{"host":"a","clock":"a:1"}` + "\n"
	if n := Must(Merge(&out, inputOf(t, b, a, "nothing here\n"), Lines)); n != 4 || out.String() != "nothing here\n"+a+b {
		t.Errorf("%d unmatched, in %q", n, &out)
	}
	for _, log := range []string{"a a:1|a a:1", "a a:1,b:1|b a:1,b:1", "a 5|b 2 5@a", "a 5|b 2 5"} {
		out.Reset()
		if _, err := Merge(&out, story(t, log), Lines); !errors.Is(err, ErrDisorder) || strings.Count(out.String(), "\n") != 2 {
			t.Errorf("%s: %v, with %q", log, err, &out)
		}
	}
}

func TestMergeCarriesAnyAmountOfLooseText(t *testing.T) {
	var noise strings.Builder
	for i := range 3 * maxLooseBytes / 5 {
		fmt.Fprintln(&noise, 99999-i)
	}
	a, b := noise.String()+`{"host":"a","clock":"a:1"}`+"\n"+noise.String(), `{"host":"b","clock":"a:1,b:1"}`+"\n"
	var out strings.Builder
	if Must(Merge(&out, inputOf(t, b, a), Lines)); out.String() != a+b {
		t.Errorf("%d bytes, not the %d that were given, in their order", out.Len(), len(a+b))
	}
}

func TestGuessesAndFilesLeftOutAreSaid(t *testing.T) {
	run := func(host, hour string) string {
		return fmt.Sprintf(" \n=== Execution #Sat Jan  2 %s:00:00 UTC 2027  ===\n%s {\"%[2]s\":1}\nx\n", hour, host)
	}
	for want, texts := range map[string][]string{
		"1.log: no events":         {"a {\"a\":1}\nx\n", "only text\n"},
		"taken to be below":        {"banner\na {\"a\":1}\nx\n"},
		`from the field "who"`:     {`{"who":"a","clock":{"a":1}}`},
		"no field names a host":    {`{"clock":1}`},
		"numbers of appended runs": {run("a", "10") + run("a", "11"), run("b", "11")},
	} {
		in, warned := inputOf(t, texts...), ""
		in.Warn = func(doubt string) { warned += doubt }
		if executions := Must(Read(in, false)); !strings.Contains(warned, want) || executions[0].Events() != 1 {
			t.Errorf("got %q, want %q", warned, want)
		}
	}
}

func TestAppendedRunsGoTogetherByNumber(t *testing.T) {
	runs := func(host, second string) (text string) {
		for _, minute := range []string{"00", "30"} {
			text += fmt.Sprintf(" \n=== Execution #Sat Jan  2 09:%s:%s UTC 2027  ===\n%s {\"%[3]s\":1}\nInitialization Complete\n", minute, second, host)
		}
		return text
	}
	var merged strings.Builder
	Must(Merge(&merged, inputOf(t, runs("a", "01"), runs("b", "02")), Lines))
	for _, in := range []Input{inputOf(t, runs("a", "01"), runs("b", "02")), inputOf(t, runs("a", "01")+runs("b", "02")), inputOf(t, merged.String())} {
		var got []string
		for _, x := range Must(Read(in, false)) {
			r := x.Check()
			got = append(got, fmt.Sprint(r.Hosts, r.Events, len(r.Faults)+len(r.Notices)))
		}
		if fmt.Sprint(got) != "[2 2 0 2 2 0]" {
			t.Errorf("got %q", got)
		}
	}
}

func TestCorpus(t *testing.T) {
	dir := filepath.Join(CorpusDir(t), "traces")
	var manifest struct {
		Logs []struct {
			Name, Format, Parser, Delimiter string
			HasHeader                       bool `json:"has_header"`
			Files                           []string
			Executions                      []map[string]any
		}
	}
	Must(0, json.Unmarshal(Must(os.ReadFile(filepath.Join(dir, "manifest.json"))), &manifest))
	for _, log := range manifest.Logs {
		for i := range log.Files {
			log.Files[i] = filepath.Join(dir, log.Files[i])
		}
		inputs := []Input{{Files: logfile.Files(log.Files), Options: logfile.Options{Parser: log.Parser, Delimiter: log.Delimiter}}}
		if log.HasHeader {
			inputs[0].Options = logfile.Options{}
		}
		if log.Format != "lamport" { // what merge writes must read back the same
			for _, form := range []Form{Lines, ShiViz} {
				var merged strings.Builder
				Must(Merge(&merged, inputs[0], form))
				in := inputOf(t, merged.String())
				if form == Lines {
					in.Options = inputs[0].Options
				}
				inputs = append(inputs, in)
			}
		}
		for form, in := range inputs {
			executions := Must(Read(in, false))
			if len(executions) != len(log.Executions) {
				t.Fatalf("%s, form %d: %d executions", log.Name, form, len(executions))
			}
			for i, want := range log.Executions {
				var got map[string]any
				r := executions[i].Check()
				Must(0, json.Unmarshal(Must(json.Marshal(r)), &got))
				got["clocks_valid"], got["receive_clock_equals_message_clock"] = len(r.Faults) == 0, float64(len(r.Faults))
				for name, value := range want {
					if got[name] != value {
						t.Errorf("%s, form %d: %s is %v, want %v", log.Name, form, name, got[name], value)
					}
				}
			}
		}
	}
}

func FuzzLogs(f *testing.F) {
	for _, seed := range []string{
		"a {\"a\":1,\"b\":2}\nx\nb {\"b\":2,\"a\":1}\ny\n=== two ===\na {\"a\":0}\n",
		`{"host":"a","clock":3,"clock_cause":"3@b"}` + "\n" + `{"host":"b","clock":3,"clock_cause":"3@a","time":5}`,
		"(?<host>\\w) (?<clock>\\S+)\\s*(?<event>.*)\n^-(?<trace>.)\na a:1 x\n-1\nb a:2,b:1\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		in := inputOf(t, text)
		_, mergeErr := Merge(io.Discard, in, Lines)
		executions, err := Read(in, true)
		if err != nil {
			return
		}
		faults := 0
		for _, x := range executions {
			r := x.Check()
			if faults += len(r.Faults); len(x.Layout().Rows) != r.Events {
				t.Fatalf("the diagram lacks some of %+v", r)
			}
			_, _ = x.Relate("0.log:1", "0.log:3")
		}
		if errors.Is(mergeErr, ErrDisorder) && faults == 0 {
			t.Fatalf("merge finds what check does not: %v", mergeErr)
		}
	})
}
