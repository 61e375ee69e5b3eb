// Package logtest generates logs of any length for tests and benchmarks.
package logtest

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A Format is a way to write an event.
type Format string

// The formats. Text needs [TextParser].
const (
	Stamped  Format = "stamped" // as package trace writes JSON lines
	JSON     Format = "json"    // with the clock as an object
	GoVector Format = "govector"
	Text     Format = "text"
)

// TextParser reads the format [Text].
const TextParser = `^(?<date>\S+) \[(?<host>[\w-]+)\] (?<clock>{.*}) (?<event>.*)`

// Write writes a sound log into dir, a file for each host, and returns the paths.
// About a third of the events receive a message.
func Write(dir string, format Format, hosts, events int) (paths []string, err error) {
	names, files, clocks := make([]string, hosts), make([]*bufio.Writer, hosts), make([][]uint64, hosts)
	for h := range hosts {
		names[h], clocks[h] = fmt.Sprint("node-", h), make([]uint64, hosts)
		paths = append(paths, filepath.Join(dir, names[h]+".log"))
		file, createErr := os.Create(paths[h])
		if createErr != nil {
			return nil, createErr
		}
		files[h] = bufio.NewWriter(file)
		defer func() { err = errors.Join(err, files[h].Flush(), file.Close()) }()
	}
	random, now := rand.New(rand.NewPCG(1, 1)), time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	inFlight := make([][]uint64, 2*hosts)
	for i := range events {
		h, slot, message := random.IntN(hosts), random.IntN(len(inFlight)), "working"
		if sent := inFlight[slot]; sent != nil && random.IntN(3) > 0 {
			for g, count := range sent {
				clocks[h][g] = max(clocks[h][g], count)
			}
			inFlight[slot], message = nil, "received"
		}
		if clocks[h][h]++; message == "working" && inFlight[slot] == nil {
			inFlight[slot], message = slices.Clone(clocks[h]), "sending"
		}
		now = now.Add(137 * time.Microsecond)
		wall, clock := now.Format(time.RFC3339Nano), clockText(names, clocks[h], format != Stamped)
		switch format {
		case Stamped, JSON:
			fmt.Fprintf(files[h], `{"time":"%s","level":"INFO","msg":"%s","host":"%s","request":%d,"clock":%s}`+"\n", wall, message, names[h], i, clock)
		case GoVector:
			fmt.Fprintf(files[h], "%s %s\n%s request %d\n", names[h], clock, message, i)
		case Text:
			fmt.Fprintf(files[h], "%s [%s] %s %s request %d\n", wall, names[h], clock, message, i)
		}
	}
	return paths, nil
}

func clockText(names []string, counts []uint64, object bool) []byte {
	open, quote, end := `"`, "", `"`
	if object {
		open, quote, end = "{", `"`, "}"
	}
	text := []byte(open)
	for h, count := range counts {
		if count > 0 {
			text = append(strconv.AppendUint(append(text, quote+names[h]+quote+":"...), count, 10), ',')
		}
	}
	return append(text[:len(text)-1], end...)
}
