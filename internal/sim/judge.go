package sim

import (
	"slices"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

// maxRounds is far more than a sound world needs to settle.
const maxRounds = 12

// read gets a record, unless the device may not, and checks what it says.
func (w *world) read(d *device, n name) (client.Record, bool) {
	o := w.oracle
	r, err := d.Get(background, n.space, n.key)
	if !allow(err) {
		d.shown = set{}
		return r, false
	}
	now := o.setOf(r.Versions)
	for _, v := range r.Versions {
		e := o.edit(v.ID)
		if r.State(v.ID) == client.Stored && !d.home.census.ever.has(e) && !o.count(&d.home.machine, onServer).ever.has(e) {
			breakf(FalseStatus, "%s says that %s is on the server, which never had it", d.host, e)
		}
	}
	if r.Held > 0 {
		w.seen.Held++
	}
	// A rejection rightly takes an edit away.
	for _, e := range o.each(d.shown.minus(o.cover(now))) {
		if e.record == n && !w.rejected {
			breakf(FalseStatus, "%s has shown %s, and now shows %s in %s", d.host, e, o.list(now), n)
		}
	}
	d.shown = d.shown.plus(now)
	return r, true
}

// wantUpToDate checks a device that has just synced with no error.
func (w *world) wantUpToDate(d *device, promise Promise) {
	status := must(d.Status(background))
	if status.Pending > 0 || !status.Complete {
		breakf(promise, "%s has synced, and yet has %d pending and complete %t", d.host, status.Pending, status.Complete)
	}
	if status.Review+status.Rejected > 0 {
		return // it rightly shows edits that the log lacks
	}
	for _, n := range slices.Compact(slices.Clone(records)) {
		r, ok := w.read(d, n)
		if !ok {
			continue
		}
		live := d.home.live(n)
		shown, all := w.oracle.setOf(r.Versions), w.oracle.setOf(live)
		held := w.oracle.each(all.minus(shown))
		if len(r.Versions)+len(held) != len(live) || len(held) != r.Held || r.Held > 0 && len(r.Siblings()) < record.Cap ||
			slices.ContainsFunc(held, func(e *edit) bool { return e.Author == status.Name }) {
			breakf(promise, "%s has synced, and shows %s with %d held in %s, where %s has %s",
				d.host, w.oracle.list(shown), r.Held, n, d.home.host, w.oracle.list(all))
		}
	}
}

// live returns a record's versions, and asks again only after a write.
func (s *site) live(n name) []record.Version {
	if s.saidAt != s.disk.Writes {
		s.saidAt, s.said = s.disk.Writes, map[name][]record.Version{}
	}
	if _, known := s.said[n]; !known {
		s.said[n] = must(s.Get(background, n.space, n.key)).Versions
	}
	return s.said[n]
}

// settle ends every fault, gives everyone their access back, accepts all that
// waits for review, and syncs until nothing moves.
func (w *world) settle() {
	w.story.settle()
	for _, m := range w.machines() {
		m.offline, m.full, m.disk.Fault = false, false, nil
	}
	for len(w.delayed) > 0 {
		w.resume(step{})
	}
	if w.regranted {
		w.regrant()
	}
	// A machine need sync again only if its server, or its own log, has changed since.
	synced := map[*machine][2]int{}
	for round, moved := 0, true; moved; round++ {
		if round == maxRounds {
			breakf(Diverged, "the world does not settle")
		}
		moved = false
		visit := func(m *machine, own *site, sync func()) {
			if synced[m] != w.lengths(m.home, own) {
				sync()
				synced[m], moved = w.lengths(m.home, own), true
			}
		}
		for _, d := range w.devices {
			visit(&d.machine, d.home, func() { w.settleDevice(d) })
		}
		for _, relay := range w.servers[1:] {
			visit(&relay.machine, relay, func() { w.settleRelay(relay) })
		}
		for _, s := range w.servers {
			if reviews := collect(s.Reviews(background)); len(reviews) > 0 {
				check(s.Accept(background, reviews...))
				moved = true
			}
		}
	}
}

// regrant starts with the relays, which can grant only what they have heard that they have.
func (w *world) regrant() {
	for i, m := range w.machines()[1:] {
		for _, space := range spaces {
			check(m.home.Grant(background, m.name, space, server.Write))
		}
		if relays := w.servers[1:]; i < len(relays) {
			w.settleRelay(relays[i])
		}
	}
}

// lengths returns numbers, never zero, that grow with the logs of two servers.
func (w *world) lengths(a, b *site) (n [2]int) {
	for i, s := range []*site{a, b} {
		n[i] = must(sqldb.Collect(s.disk.Rows(`SELECT 1 + sum(head) FROM spaces`), sqldb.One[int]))[0]
	}
	return n
}

// twice reports whether a sync ends well. The second try is for a machine that
// was shut out, and has joined again.
func twice(sync func() bool) bool {
	for range 2 {
		if sync() {
			return true
		}
	}
	return false
}

func (w *world) settleDevice(d *device) {
	if !twice(func() bool { return w.syncDevice(d, step{}) != nil }) {
		breakf(Diverged, "%s cannot sync: %s", d.host, must(d.Status(background)).Problem)
	}
}

func (w *world) settleRelay(relay *site) {
	if !twice(func() bool { return w.syncRelay(relay, step{}) != nil }) {
		breakf(Diverged, "%s cannot sync: %s", relay.host, must(relay.Upstream(background)).Problem)
	}
}

// judge checks a world that has settled.
func (w *world) judge() {
	o, top := w.oracle, w.servers[0]
	var logged, live set
	logs := map[string][]server.Entry{}
	for _, space := range spaces {
		logs[space] = collect(top.Log(background, space))
		for _, entry := range logs[space] {
			this := o.setOf([]record.Version{entry.Version})
			if logged = logged.plus(this); entry.Live {
				live = live.plus(this)
			}
		}
	}
	kept := o.cover(live)
	for _, e := range o.edits {
		if e.saved && !kept.has(e) && !o.uncovered.has(e) {
			breakf(Lost, "%s of %s is not live, and no live version's author had seen it", e, e.record)
		} else if e.saved && !kept.has(e) {
			w.seen.Destroyed++
		}
	}
	w.judgeConflicts(live)
	for _, e := range o.edits {
		if e.saved && !logged.has(e) && !o.destroyed.has(e) {
			breakf(Lost, "%s of %s is missing from history", e, e.record)
		}
	}
	for _, space := range spaces {
		w.judgeOrder(space, logs[space])
	}
	for _, d := range w.devices {
		w.wantUpToDate(d, Diverged)
		if s := must(d.Status(background)); s.Review+s.Rejected+s.Refused > 0 {
			breakf(FalseStatus, "%s still has edits in its outbox: %+v", d.host, s.Counts)
		}
	}
	// One server's own check, by turns: it is slow, and mostly repeats the above.
	at := pick(w.servers, len(o.edits))
	if problems := must(at.Check(background)).Problems; len(problems) > 0 {
		breakf(Failed, "%s fails its check: %+v", at.host, problems[0])
	}
}

// judgeConflicts fails if a live version was seen by the author of another,
// unless a version between the two was destroyed.
func (w *world) judgeConflicts(live set) {
	o := w.oracle
	for _, newer := range o.each(live) {
		for _, older := range o.each(live.minus(live.minus(newer.behind))) {
			if newer.shown.has(older) || !slices.ContainsFunc(o.each(newer.behind), func(e *edit) bool { return e.shown.has(older) && o.destroyed.has(e) }) {
				breakf(FalseConflict, "%s and %s are both live, though the author of the second had seen the first", older, newer)
			}
			w.seen.Gaps++
		}
	}
}

func (w *world) judgeOrder(space string, log []server.Entry) {
	o := w.oracle
	var passed set // behind a version that has been listed
	for _, entry := range log {
		e := o.edit(entry.ID)
		if passed.has(e) || entry.Wild {
			breakf(Misordered, "the log of %s has %s after a version whose author had seen it, or marks it wild", space, e)
		}
		passed = passed.plus(e.behind)
	}
	for _, relay := range w.servers[1:] {
		other := collect(relay.Log(background, space))
		if !slices.EqualFunc(log, other, func(a, b server.Entry) bool { return a.Same(b.Version) && a.Live == b.Live }) {
			promise := Diverged
			if len(log) == len(other) {
				promise = Misordered
			}
			breakf(promise, "%s's log of %s, with %d versions, is not hq's, with %d", relay.host, space, len(other), len(log))
		}
	}
}
