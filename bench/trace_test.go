package bench

import (
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/causeway/causeway/internal/logtest"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/trace"
)

// timeTrace runs a command on a generated log from 8 hosts. It reports events a
// second, and peak memory.
func timeTrace(b *testing.B, format logtest.Format, events int, atLeast float64, args ...string) (peakBytes float64) {
	args = append(append([]string{"trace"}, args...), Must(logtest.Write(b.TempDir(), format, 8, events))...)
	if format == logtest.Text {
		args = append(args, "--parser", logtest.TextParser)
	}
	for b.Loop() {
		cmd := exec.Command(binary, args...)
		check(b, cmd.Start())
		var watching sync.WaitGroup
		watching.Go(func() {
			for now := peakMB(cmd.Process); now > 0; now = peakMB(cmd.Process) {
				peakBytes = now * 1e6
				time.Sleep(5 * time.Millisecond)
			}
		})
		check(b, cmd.Wait())
		watching.Wait()
	}
	rate := float64(events) / secondsEach(b)
	b.ReportMetric(rate, "events/s")
	b.ReportMetric(peakBytes/1e6, "MB")
	if rate < atLeast {
		b.Logf("missed the target of %.0f events/s", atLeast)
	}
	return peakBytes
}

func BenchmarkTraceCheck(b *testing.B) {
	for _, c := range []struct {
		format  logtest.Format
		events  int
		atLeast float64
	}{
		{logtest.Stamped, 1e6, 1e6}, {logtest.Stamped, 1e7, 1e6}, {logtest.JSON, 1e6, 1e6}, {logtest.GoVector, 1e6, 1e6}, {logtest.Text, 1e6, 3e5},
	} {
		b.Run(fmt.Sprint(c.format, "/", c.events), func(b *testing.B) {
			target(b, timeTrace(b, c.format, c.events, c.atLeast, "check")/float64(c.events), "bytes/event", 200)
		})
	}
}

func BenchmarkTraceMerge(b *testing.B) {
	for _, events := range []int{3e5, 3e6} {
		b.Run(fmt.Sprint(events), func(b *testing.B) { timeTrace(b, logtest.Stamped, events, 0, "merge") })
	}
}

func BenchmarkTraceView(b *testing.B) { timeTrace(b, logtest.Stamped, 1e5, 0, "view") }

func BenchmarkTraceStamping(b *testing.B) {
	logging := func(name string, options trace.Options, heard string) {
		tracer := Must(trace.New(options))
		if !tracer.Receive(heard) {
			b.Fatal("the stamp is refused")
		}
		plain := slog.NewJSONHandler(io.Discard, nil)
		duel(b, name, 1/1.5, lines(slog.New(tracer.Handler(plain))), lines(slog.New(plain)))
	}
	var hosts []string
	for i := range 7 {
		hosts = append(hosts, fmt.Sprint("node-", i+1, ":123456"))
	}
	logging("vector-of-8", trace.Options{Host: "node-0", TrustCallers: true}, "1;vector;"+strings.Join(hosts, ",")+";")
	logging("lamport", trace.Options{Host: "node-0", TrustCallers: true, Lamport: true}, "1;lamport;123456@node-1;")
}

//go:noinline
func lines(logger *slog.Logger) contender {
	return func(n int) {
		for i := range n {
			logger.Info("order confirmed", "order", i, "customer", "house-14")
		}
	}
}
