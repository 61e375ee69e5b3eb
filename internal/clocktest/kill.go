package clocktest

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

const childFile = "CAUSEWAY_TEST_CLOCK_FILE"

// Kills runs the calling test again and again as a process that opens one
// durable clock and prints its times until it is killed. No time may repeat or
// go back, and while the process lives, this one may not open the clock.
func Kills(t *testing.T, open func(path string) (next func() (uint64, error), err error)) (secondOpen error) {
	t.Helper()
	if path := os.Getenv(childFile); path != "" {
		for next := Must(open(path)); ; {
			Must(fmt.Println(Must(next())))
		}
	}
	path, random := filepath.Join(t.TempDir(), "clock"), rand.New(rand.NewPCG(1, 1))
	var last uint64
	for life := range 25 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), childFile+"="+path)
		lines := bufio.NewScanner(Must(child.StdoutPipe()))
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		left := 1 + random.IntN(100)
		for ; lines.Scan(); left-- {
			if left == 1 {
				_, secondOpen = open(path)
				_ = child.Process.Kill()
			}
			now, err := strconv.ParseUint(lines.Text(), 10, 64)
			if err != nil || now <= last {
				_ = child.Process.Kill()
				t.Fatalf("life %d gives %q after %d", life, lines.Text(), last)
			}
			last = now
		}
		if _ = child.Wait(); left > 0 {
			t.Fatalf("life %d ended by itself", life)
		}
	}
	return secondOpen
}
