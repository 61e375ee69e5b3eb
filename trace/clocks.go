package trace

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/causeway/causeway/lamport"
	"github.com/causeway/causeway/vclock"
)

// The attributes that a line gains.
const (
	hostKey  = "host"
	clockKey = "clock"
	causeKey = "clock_cause" // programs have their own use for "cause"
)

// A vectorClock reads "api:12,db:7", its own host first. As one string it costs
// a line a fraction of what a group of attributes would.
type vectorClock struct {
	host     string
	maxHosts int
	own      uint64
	others   vclock.Vector
	rest     string // others, as text
}

func (c *vectorClock) kind() string { return "vector" }

func (c *vectorClock) tick() (now, cause slog.Attr) {
	c.own++
	return slog.String(clockKey, c.stamp()), slog.Attr{}
}

func (c *vectorClock) stamp() string {
	var digits [20]byte
	return c.host + ":" + string(strconv.AppendUint(digits[:0], c.own, 10)) + c.rest
}

func (c *vectorClock) absorb(stamp string) error {
	counts := map[string]uint64{}
	for entry := range strings.SplitSeq(stamp, ",") {
		host, digits, _ := strings.Cut(entry, ":")
		count, err := strconv.ParseUint(digits, 10, 47)
		if err != nil || checkHost(host) != nil {
			return errors.New("it is malformed")
		}
		if known := c.others.Get(host); host == c.host && count > c.own+maxJump || host != c.host && known > 0 && count > known+maxJump {
			return fmt.Errorf("it has %s too far ahead", host)
		}
		counts[host] = count
	}
	// Others remember an earlier life of this host. Going on from there keeps
	// its new lines after all that they know.
	own := max(c.own, counts[c.host])
	delete(counts, c.host)
	sent, err := vclock.FromMap(counts)
	if err != nil {
		return err
	}
	others := c.others.Merge(sent)
	if others.Len() >= c.maxHosts {
		return fmt.Errorf("it would make more than %d hosts; see Options.MaxHosts", c.maxHosts)
	}
	var rest []byte
	for host, count := range others.All() {
		rest = strconv.AppendUint(append(append(append(rest, ','), host...), ':'), count, 10)
	}
	c.own, c.others, c.rest = own, others, string(rest)
	return nil
}

// maxCauses bounds the messages that one line names.
const maxCauses = 8

// A lamportClock has each line name the lines that were heard of since the one
// before. Those links are all that can prove an order between hosts.
type lamportClock struct {
	host   string
	latest lamport.Stamp // the latest line of any host that this one knows of
	causes []string
}

func (c *lamportClock) kind() string { return "lamport" }

func (c *lamportClock) tick() (now, cause slog.Attr) {
	next, _ := c.latest.Time.Next() // at the very end, a line is still worth having
	c.latest = lamport.Stamp{Time: next, Node: c.host}
	if len(c.causes) > 0 {
		cause, c.causes = slog.String(causeKey, strings.Join(c.causes, ",")), c.causes[:0]
	}
	return slog.Uint64(clockKey, uint64(next)), cause
}

func (c *lamportClock) stamp() string { return c.latest.String() }

func (c *lamportClock) absorb(stamp string) error {
	sent, err := lamport.Parse(stamp)
	if err != nil || sent.Scope != (lamport.Scope{}) || sent.Time > 0 && checkHost(sent.Node) != nil {
		return errors.New("it is malformed")
	}
	if _, err := c.latest.Time.Witness(sent.Time, maxJump); err != nil {
		return err
	}
	if sent.Time > c.latest.Time {
		c.latest = sent
	}
	if stamp = sent.String(); sent.Time > 0 && sent.Node != c.host && !slices.Contains(c.causes, stamp) {
		c.causes = append(c.causes[max(0, len(c.causes)+1-maxCauses):], stamp)
	}
	return nil
}
