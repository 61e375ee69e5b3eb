// Package diagram draws executions as space-time diagrams: a line for each host,
// a row for each event, and an arrow for each message.
package diagram

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/causeway/causeway/internal/causal"
)

// MaxHTMLEvents is the most events in one page. Browsers cannot scroll much further.
const MaxHTMLEvents = 1_000_000

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed model.js
	modelScript string
	//go:embed draw.js
	drawScript string
	//go:embed page.js
	pageScript string
)

// palette tells hosts apart, for most kinds of colour vision too.
var palette = []string{"#0072b2", "#d55e00", "#009e73", "#a855a0", "#b8860b", "#3d9fd6", "#6b5b95", "#666666"}

// execution is the type Data in model.js. It has a list for each column of the
// rows, which is a third the size of a list of objects.
type execution struct {
	Label    string         `json:"label"`
	Lamport  bool           `json:"lamport"`
	Hosts    []string       `json:"hosts"`
	Colours  []string       `json:"colours"`
	Files    []string       `json:"files"`
	Host     []int          `json:"host"`
	Counter  []uint64       `json:"counter"`
	File     []int          `json:"file"`
	Line     []int          `json:"line"`
	Message  []string       `json:"message"`
	Lines    []string       `json:"lines"`
	Faults   map[int]string `json:"faults"`
	Sends    []int          `json:"sends"`
	Receives []int          `json:"receives"`
}

func columnsOf(l causal.Layout) execution {
	x := execution{Label: l.Label, Lamport: l.Lamport, Hosts: l.Hosts, Colours: palette, Faults: map[int]string{}, Sends: []int{}, Receives: []int{}}
	files := map[string]int{}
	for i, row := range l.Rows {
		if _, ok := files[row.File]; !ok {
			files[row.File], x.Files = len(x.Files), append(x.Files, row.File)
		}
		x.Host, x.Counter = append(x.Host, row.Column), append(x.Counter, row.Count)
		x.File, x.Line = append(x.File, files[row.File]), append(x.Line, row.Line)
		x.Message, x.Lines = append(x.Message, row.Message), append(x.Lines, row.Lines)
		if row.Fault != "" {
			x.Faults[i] = row.Fault
		}
	}
	for _, edge := range l.Edges {
		x.Sends, x.Receives = append(x.Sends, edge[0]), append(x.Receives, edge[1])
	}
	return x
}

// HTML writes one page that needs nothing else. Its policy lets it run only its
// own script, and load nothing.
func HTML(out io.Writer, layouts []causal.Layout) error {
	var executions []execution
	for _, l := range layouts {
		executions = append(executions, columnsOf(l))
	}
	script := inline(modelScript, drawScript, pageScript)
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; base-uri 'none'; form-action 'none'", hash(script), hash(style))
	before, after, _ := strings.Cut(strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script).Replace(page), "{{data}}")
	if _, err := io.WriteString(out, before); err != nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(executions); err != nil { // it escapes "<", so no text can end the element
		return err
	}
	_, err := io.WriteString(out, after)
	return err
}

// inline joins modules into one, without their imports of each other.
func inline(modules ...string) string {
	var joined strings.Builder
	for line := range strings.Lines(strings.Join(modules, "")) {
		if !strings.HasPrefix(line, "import ") {
			joined.WriteString(line)
		}
	}
	return joined.String()
}
