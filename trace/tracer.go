// Package trace stamps the log lines of several services, so that the command
// "causeway trace" can put them in causal order whatever their wall clocks say.
//
// Each process has one [Tracer]. Its [Tracer.Handler] stamps each slog line, and
// [Tracer.Middleware] and [Tracer.Transport] carry its clock over HTTP. Package
// otelclock does that for gRPC and queues.
//
// Only lines are events. A message carries the clock of its sender's latest line,
// and shows in the receiver's next, so the log has no holes.
package trace

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"
)

// Header is the name under which a stamp travels.
const Header = "Causeway-Clock"

// Limits on what a message can do to a clock.
const (
	DefaultMaxHosts = 100
	MaxHostBytes    = 64
	maxJump         = 1 << 32
)

const stampVersion = "1"

// Options describes a tracer.
type Options struct {
	// Host names this process, in up to 64 letters, digits and "-_./". A process
	// that restarts counts from 1 again, which "causeway trace check" reports;
	// to keep its lives apart, give each its own name, such as that of its pod.
	Host string

	// Key is a secret of at least 16 bytes that the services share. A stamp that
	// was not signed with it is ignored, so outside callers cannot touch the clock.
	Key []byte

	// TrustCallers does without a Key, for services that no outsider can reach.
	// The limits still hold, but a caller can then falsify the order.
	TrustCallers bool

	// Lamport stamps each line with one number in place of a vector. It stays
	// small however many hosts there are, but can prove far less.
	Lamport bool

	// MaxHosts bounds the size of a vector. Zero means [DefaultMaxHosts].
	MaxHosts int

	// Logger hears of missing and bad stamps: the first ten of each, and then
	// ever fewer. Nil means [slog.Default].
	Logger *slog.Logger
}

// A Tracer is the clock of one process. It is safe for concurrent use.
type Tracer struct {
	options Options

	mu    sync.Mutex
	clock clock

	received, missing, refused atomic.Uint64
}

// A clock is not safe for concurrent use.
type clock interface {
	kind() string
	tick() (now, cause slog.Attr) // for a line; cause may be empty
	stamp() string
	absorb(stamp string) error // an error changes nothing
}

// New returns the tracer of a process.
func New(options Options) (*Tracer, error) {
	if err := checkHost(options.Host); err != nil {
		return nil, fmt.Errorf("trace: %w", err)
	}
	if len(options.Key) < 16 && (len(options.Key) > 0 || !options.TrustCallers) {
		return nil, errors.New("trace: give the services a shared Key of at least 16 bytes or, if no outsider can reach them, set TrustCallers")
	}
	options.MaxHosts = cmp.Or(options.MaxHosts, DefaultMaxHosts)
	t := &Tracer{options: options, clock: &vectorClock{host: options.Host, maxHosts: options.MaxHosts}}
	if options.Lamport {
		t.clock = &lamportClock{host: options.Host}
	}
	return t, nil
}

func checkHost(host string) error {
	if host == "" || len(host) > MaxHostBytes || strings.ContainsFunc(host, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./", r)
	}) {
		return fmt.Errorf(`the host %.80q is not 1 to %d ASCII letters, digits and "-_./"`, host, MaxHostBytes)
	}
	return nil
}

// Send returns the stamp to put on a message, as printable ASCII: the format's
// version, the kind of clock, its reading and a signature, joined by ";".
func (t *Tracer) Send() string {
	t.mu.Lock()
	signed := stampVersion + ";" + t.clock.kind() + ";" + t.clock.stamp() + ";"
	t.mu.Unlock()
	return signed + t.sign(signed)
}

func (t *Tracer) sign(text string) string {
	if len(t.options.Key) == 0 {
		return ""
	}
	mac := hmac.New(sha256.New, t.options.Key)
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:16])
}

// Receive takes in the stamp of a message, and reports whether it did. One that
// is missing or bad is counted and logged, and changes nothing.
func (t *Tracer) Receive(stamp string) bool {
	if stamp == "" {
		t.complain(&t.missing, "a message has no stamp")
		return false
	}
	if err := t.absorb(stamp); err != nil {
		t.complain(&t.refused, "a message's stamp is ignored", "reason", err)
		return false
	}
	t.received.Add(1)
	return true
}

func (t *Tracer) absorb(stamp string) error {
	if len(stamp) > 64+t.options.MaxHosts*(MaxHostBytes+22) {
		return errors.New("it is too long")
	}
	parts := strings.SplitN(stamp, ";", 4)
	switch {
	case len(parts) != 4 || parts[0] != stampVersion:
		return errors.New("it is malformed")
	case len(t.options.Key) > 0 && !hmac.Equal([]byte(parts[3]), []byte(t.sign(stamp[:len(stamp)-len(parts[3])]))):
		return errors.New("it is not signed with this service's key")
	case parts[1] != t.clock.kind():
		return fmt.Errorf("it is not from a %s clock", t.clock.kind())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.clock.absorb(parts[2])
}

// complain thins out its lines, so that a caller cannot flood the log.
func (t *Tracer) complain(counter *atomic.Uint64, message string, args ...any) {
	if n := counter.Add(1); n <= 10 || bits.OnesCount64(n) == 1 {
		cmp.Or(t.options.Logger, slog.Default()).Warn(message, append(args, "count", n)...)
	}
}

// Stats counts the messages that a tracer has had, by their stamps.
type Stats struct {
	Received uint64 `json:"received"`
	Missing  uint64 `json:"missing"`
	Refused  uint64 `json:"refused"`
}

// Stats returns the counts so far.
func (t *Tracer) Stats() Stats { return Stats{t.received.Load(), t.missing.Load(), t.refused.Load()} }
