package logfile

import (
	"slices"
	"strings"
)

// The two parsers that nearly all ShiViz files have. They are read by hand, for speed.
const (
	ClockFirstParser = `(?<host>\S*) (?<clock>{.*})\n(?<event>.*)`
	eventFirstParser = `(?<event>.*)\n(?<host>\S*) (?<clock>{.*})`
)

// pairs reads events of two lines: "host {clock}" and a message. GoVector writes
// the clock first, perhaps after a time in Unix nanoseconds.
type pairs struct {
	eventFirst bool

	// If nobody has said that the file is in this format, a line like
	// `payload {"id":7}` is no event: its clock must name a host.
	wary  bool
	hosts map[string]bool
}

func hasOwn(host, clock string) bool {
	for rest := clock; host != ""; {
		i := strings.Index(rest, host)
		if i < 0 {
			break
		} else if rest = rest[i+len(host):]; strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, `\"`) || strings.HasPrefix(rest, ":") {
			return true
		}
	}
	return false
}

func (p *pairs) believes(host, text string) bool {
	if !p.wary || p.hosts[host] {
		return true
	}
	var clock Clock
	if !hasOwn(host, text) && (clock.Parse(text) != nil || !slices.ContainsFunc(clock.Entries, func(e Entry) bool { return p.hosts[e.Host] })) {
		return false
	}
	if p.hosts == nil {
		p.hosts = map[string]bool{}
	}
	p.hosts[strings.Clone(host)] = true
	return true
}

func (p *pairs) next(t *text, r *Record) int {
	both := t.window(2, 0)
	first, second, _ := strings.Cut(both[:len(both)-1], "\n")
	stamped, message := first, second
	if p.eventFirst {
		stamped, message = second, first
	}
	var ok bool
	if r.Time, r.Host, r.Clock, ok = clockLine(stamped); !ok || !p.believes(r.Host, r.Clock) {
		if label, marker := markerLabel(second); marker && strings.HasPrefix(second, "=== Execution #") && strings.Trim(first, "0123456789 ") == "" {
			r.Kind, r.Message = Delimiter, label // GoVector gives it an empty stamp
			return len(both)
		}
		return len(first) + 1
	}
	r.Kind, r.Message = Event, message
	return len(both)
}

func clockLine(line string) (time, host, clock string, ok bool) {
	host, clock, _ = strings.Cut(line, " ")
	if !strings.HasPrefix(clock, "{") && host != "" && strings.Trim(host, "0123456789") == "" {
		time = host
		host, clock, _ = strings.Cut(clock, " ")
	}
	clock = strings.TrimRight(clock, " \t")
	return time, host, clock, host != "" && host[0] != '{' && strings.HasPrefix(clock, "{") && strings.HasSuffix(clock, "}")
}
