package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

const (
	maxRelays  = 2
	maxDevices = 7 // with clones
)

var (
	serverNames = []string{"hq", "east", "west"}
	deviceNames = []string{"A", "B", "C", "D", "E"}
	spaces      = []string{"kolar", "hosur"}

	// Most edits go to one record, so that its siblings pass the cap.
	records = []name{{"kolar", "r"}, {"kolar", "r"}, {"kolar", "r"}, {"kolar", "s"}, {"hosur", "r"}}

	background = context.Background()
)

type name struct{ space, key string }

func (n name) String() string { return n.space + "/" + n.key }

// A world is a server, its relays and their devices, in the course of one history.
type world struct {
	*rig
	random io.Reader
	step   int
	story  *story
	oracle *oracle
	seen   Seen

	servers []*site // the first is the upstream of the rest
	devices []*device

	network

	// What the coordinator has done so far.
	regranted, ungranted, rejected bool
}

// A machine is what servers and devices have in common.
type machine struct {
	host    string // its lane in a diagram
	name    string // as its server knows it
	home    *site  // that server; nil at the top
	disk    *sqldb.Memory
	skew    time.Duration
	offline bool
	full    bool
	restart func()
	census  census
}

type site struct {
	machine
	*server.Server
	backups []sqldb.Image
	rewound int // how often it has gone back

	said   map[name][]record.Version // what it has said is live
	saidAt int                       // the disk's writes, when it did
}

type device struct {
	machine
	*client.Device
	forms []client.Record // read, and not yet saved
	memory
	backup *deviceBackup
}

type deviceBackup struct {
	image sqldb.Image
	memory
}

func pick[T any](from []T, n int) T { return from[n%len(from)] }

func (w *world) clock(m *machine) func() time.Time {
	return func() time.Time { return time.Unix(1_800_000_000+60*int64(w.step), 0).Add(m.skew) }
}

func (w *world) populate(from *start) {
	for i, image := range from.servers {
		s := &site{machine: machine{host: serverNames[i], name: serverNames[i], disk: w.rig.servers[i]}, backups: []sqldb.Image{image}}
		if i > 0 {
			s.home = w.servers[0]
		}
		s.restart = func() {
			w.abandonSyncsOf(&s.machine)
			s.Server = must(server.Open("", server.Options{
				Disk: s.disk, Transport: w, Now: w.clock(&s.machine), Rand: w.random, Logger: slog.New(slog.DiscardHandler),
			}))
		}
		w.servers = append(w.servers, s)
		s.load(image)
		s.restart()
	}
	for i, image := range from.devices {
		w.addDevice(deviceNames[i], deviceNames[i], pick(w.servers, i), image)
	}
}

func (w *world) addDevice(host, name string, home *site, image sqldb.Image) *device {
	d := &device{machine: machine{host: host, name: name, home: home, disk: w.rig.devices[len(w.devices)]}}
	d.restart = func() {
		w.abandonSyncsOf(&d.machine)
		d.forms = nil
		d.Device = must(client.Open("", client.Options{Disk: d.disk, Transport: w, Now: w.clock(&d.machine), Rand: w.random}))
	}
	w.devices = append(w.devices, d)
	d.load(image)
	d.restart()
	return d
}

// load puts an image on m's disk, which then works.
func (m *machine) load(image sqldb.Image) {
	m.full, m.disk.Fault = false, nil
	check(m.disk.Load(image))
}

// machines returns everything that has a disk.
func (w *world) machines() (all []*machine) {
	for _, s := range w.servers {
		all = append(all, &s.machine)
	}
	for _, d := range w.devices {
		all = append(all, &d.machine)
	}
	return all
}

func (w *world) enrol() {
	all := map[string]server.Access{}
	for _, space := range spaces {
		all[space] = server.Write
	}
	for _, relay := range w.servers[1:] {
		check(relay.JoinUpstream(background, relay.link(all, true), false))
	}
	for _, d := range w.devices {
		check(d.Join(background, d.link(all, false)))
	}
}

func (m *machine) link(grants map[string]server.Access, relay bool) string {
	return must(m.home.AddDevice(background, server.Enrolment{Name: m.name, Spaces: grants, URL: "http://" + m.home.host, Relay: relay}))
}

var (
	errCrash = errors.New("the power is cut")
	errDisk  = fmt.Errorf("%w (simulated)", sqldb.ErrDisk)
)

// stumble runs fn with a fault that strikes m's disk at the nth moment, if it
// has so many. A crash fails all that follows too, and m must then restart.
func (m *machine) stumble(n int, fatal bool, fn func()) (struck bool) {
	usual := m.disk.Fault
	defer func() { m.disk.Fault = usual }()
	// Commits are few, and the moments that matter most.
	atCommit, left := n%2 == 0, n/2%24
	if atCommit {
		left %= 4
	}
	m.disk.Fault = func(moment sqldb.Moment) error {
		if !struck && (!atCommit || moment >= sqldb.Committing) {
			if left--; left < 0 {
				if struck = true; !fatal {
					return errDisk
				}
			}
		}
		if struck && fatal {
			return errCrash
		} else if usual != nil {
			return usual(moment)
		}
		return nil
	}
	fn()
	return struck
}

// explained reports whether err is one that a fault, or a lack of access, rightly causes.
func explained(err error) bool {
	if said, ok := errors.AsType[*wire.Error](err); ok && said.Code == wire.DiskFailure {
		return true
	}
	return slices.ContainsFunc([]error{errCrash, errDisk, client.ErrUnreachable, client.ErrShutOut, client.ErrNoAccess, client.ErrReadOnly},
		func(cause error) bool { return errors.Is(err, cause) })
}

// allow fails the history on an error that nothing explains, and reports whether there was none.
func allow(err error) bool {
	if !explained(err) {
		check(err)
	}
	return err == nil
}
