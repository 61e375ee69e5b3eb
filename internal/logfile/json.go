package logfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Fields names the parts of an event in JSON lines. "a.b" is the field b of the
// object a, unless a field has that whole name. Those left empty are looked for
// under their usual names.
type Fields struct{ Host, Clock, Message, Time, Cause string }

// usualNames are in the order of Fields, best first, as [plain] writes them.
var usualNames = [5][]string{
	{"host", "node", "traceridentity", "process", "service", "nodeid", "replica", "instance", "hostname", "pid"},
	{"clock", "vectorclock", "vclock", "vc", "vector", "lamport", "lamportclock", "lamporttime", "logicalclock", "logicaltime"},
	{"msg", "message", "event", "tag"},
	{"time", "timestamp", "@timestamp", "ts", "date"},
	{"clockcause"},
}

const hostField, clockField, causeField = 0, 1, 4

type jsonLines struct {
	fields   Fields
	fileHost string
	known    bool
	failures int     // of learn, which is slow
	seen     [5]bool // each part, on any line
	guessed  string  // the host's field, if it has no usual name
	lamport  bool
	top      [5]string // the top-level field that holds each part
	inner    [5]string // the path inside it, if any
}

// A leaf is a field at any depth.
type leaf struct {
	path  []string
	value gjson.Result
}

// leaves returns the fields of an object, the shallowest first.
func leaves(line string) []leaf {
	all := []leaf{{value: gjson.Parse(line)}}
	for i := 0; i < len(all) && len(all) < 10_000; i++ {
		if parent := all[i]; parent.value.IsObject() && len(parent.path) < 10 {
			parent.value.ForEach(func(key, value gjson.Result) bool {
				all = append(all, leaf{append(slices.Clip(parent.path), strings.Clone(key.Str)), value})
				return true
			})
		}
	}
	return all[1:]
}

var separators = strings.NewReplacer("_", "", "-", "")

func plain(name string) string { return strings.ToLower(separators.Replace(name)) }

// learn finds the fields from a line, and reports whether it has a clock.
func (j *jsonLines) learn(line string) bool {
	all := leaves(line)
	var clock Clock
	top, inner := j.top, j.inner
	find := func(part int, named string, fits func(leaf) bool) bool {
		names := usualNames[part]
		if named != "" {
			names = []string{named}
		}
		j.top[part], j.inner[part], _ = strings.Cut(cmp.Or(named, [5]string{"host", "clock", "msg", "time", "clock_cause"}[part]), ".") // in case only later lines have it
		for _, name := range names {
			for _, l := range all {
				if named == "" && plain(l.path[len(l.path)-1]) == name && fits(l) || strings.Join(l.path, ".") == named {
					j.use(part, l)
					return fits(l)
				}
			}
		}
		return false
	}
	if !find(clockField, j.fields.Clock, func(l leaf) bool { return clock.Parse(textOf(l.value)) == nil }) {
		j.top, j.inner = top, inner
		return false
	}
	inClock := func(l leaf) bool {
		return clock.Lamport && !l.value.IsObject() || slices.ContainsFunc(clock.Entries, func(e Entry) bool { return e.Host == textOf(l.value) })
	}
	// Failing the file's name, a field of any name that holds one of the clock's hosts is likely to be the host.
	if !find(hostField, j.fields.Host, inClock) && j.fields.Host == "" && !clock.Lamport && clock.Own(j.fileHost) == 0 {
		if i := slices.IndexFunc(all, func(l leaf) bool { return l.value.Type == gjson.String && inClock(l) }); i >= 0 {
			j.use(hostField, all[i])
			j.guessed = strings.Join(all[i].path, ".")
		}
	}
	for i, named := range []string{j.fields.Message, j.fields.Time, j.fields.Cause} {
		find(2+i, named, func(l leaf) bool { return len(l.path) == 1 && !l.value.IsObject() })
	}
	j.known, j.lamport = true, clock.Lamport
	return true
}

func (j *jsonLines) use(part int, l leaf) {
	var inner []string
	for _, name := range l.path[1:] {
		inner = append(inner, gjson.Escape(name))
	}
	j.top[part], j.inner[part] = l.path[0], strings.Join(inner, ".")
}

func textOf(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	}
	return value.Raw
}

// maxFailures is how often a file whose fields are known looks in vain for others.
const maxFailures = 100

func (j *jsonLines) next(t *text, r *Record) int {
	line := t.line()
	start := strings.IndexByte(line, '{') // after any prefix, such as that of kubectl logs
	if start < 0 || !gjson.Valid(line[start:]) {
		return len(line)
	}
	parts := j.read(line[start:])
	// Another service's lines may have other names.
	if (parts[clockField] == "" || parts[hostField] == "") && (!j.known || j.failures < maxFailures) {
		before := parts
		if j.learn(line[start:]) {
			parts = j.read(line[start:])
		}
		if parts == before && j.known {
			j.failures++
		}
	}
	if parts[clockField] != "" {
		r.Kind, r.Host, r.Clock, r.Message, r.Time, r.Cause = Event, parts[0], parts[1], parts[2], parts[3], parts[causeField]
		for part, text := range &parts {
			j.seen[part] = j.seen[part] || text != ""
		}
	}
	return len(line)
}

// review says, at the end of a file, what about its fields is doubtful or wrong.
func (j *jsonLines) review() (doubts []string, err error) {
	switch {
	case !j.known:
		return nil, nil
	case j.fields.Host != "" && !j.seen[hostField]:
		return nil, fmt.Errorf("no event has the field %q that --host-field names", j.fields.Host)
	case j.guessed != "":
		doubts = append(doubts, fmt.Sprintf("the host is taken from the field %q; if that is wrong, pass --host-field", j.guessed))
	case j.lamport && !j.seen[hostField]:
		doubts = append(doubts, fmt.Sprintf("no field names a host, so all its events are taken to be of %q; if not, pass --host-field", j.fileHost))
	}
	for i, named := range []string{j.fields.Message, j.fields.Time, j.fields.Cause} {
		if named != "" && !j.seen[2+i] {
			doubts = append(doubts, fmt.Sprintf("no event has the field %q", named))
		}
	}
	return doubts, nil
}

func (j *jsonLines) read(line string) (parts [5]string) {
	if !j.known {
		return parts
	}
	var lastHost string
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		for part, top := range &j.top {
			if key.Str != top {
				continue
			}
			text := textOf(value)
			if j.inner[part] != "" {
				text = textOf(value.Get(j.inner[part]))
			}
			// slog lets a program's own attributes repeat a name. The stamp comes
			// after them, and the rest before.
			if parts[part] == "" || part == clockField {
				parts[part] = text
			}
			if part == hostField {
				lastHost = text
			}
		}
		return true
	})
	if lastHost != parts[hostField] && strings.HasPrefix(parts[clockField], lastHost+":") {
		parts[hostField] = lastHost
	}
	return parts
}

// Describe returns an event in one line for people: its message and, if it is
// JSON, its other fields.
func (r *Record) Describe() string {
	if !strings.HasPrefix(r.Text, "{") || !gjson.Valid(r.Text) {
		if r.Message == "" {
			return strings.ReplaceAll(r.Text, "\n", " ")
		}
		return strings.ReplaceAll(r.Message, "\n", " ")
	}
	text := r.Message
	gjson.Parse(r.Text).ForEach(func(key, value gjson.Result) bool {
		field, name := textOf(value), plain(key.Str)
		shown := field == r.Message || key.Str == "level" && field == "INFO"
		for part, known := range [5]string{r.Host, r.Clock, r.Message, r.Time, r.Cause} {
			shown = shown || field == known && slices.Contains(usualNames[part], name)
		}
		if !shown {
			text += " " + key.Str + "=" + field
		}
		return true
	})
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", " ")
}
