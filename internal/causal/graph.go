package causal

import "slices"

// A linker finds the messages that events received. It is not safe for concurrent use.
type linker struct {
	*Execution
	candidates, found []ref
	covered           []uint64 // by host
}

// causes returns the events of other hosts from which a message reached r: the
// latest that r knows of and its host's previous event did not, less those that
// it knows of through another. Where the very event is missing from the log, the
// one before it stands in. The result lasts until the next call.
func (l *linker) causes(r ref) []ref {
	l.found, l.candidates = l.found[:0], l.candidates[:0]
	e := l.at(r)
	if l.Lamport {
		for _, named := range l.receipts[e.place] {
			if h := l.byName[named.Host]; h != nil && h.index != r.host && h.rank(named.Count) > 0 {
				l.found = append(l.found, ref{h.index, h.rank(named.Count) - 1})
			}
		}
		return l.found
	}

	var known []entry
	if r.index > 0 {
		before := l.at(ref{r.host, r.index - 1})
		if before.vector == e.vector {
			return nil
		}
		known = l.vector(before)
	}
	for _, now := range l.vector(e) {
		h, had := l.hosts[now.host()], 0
		for len(known) > 0 && known[0].host() < h.index {
			known = known[1:]
		}
		if len(known) > 0 && known[0].host() == h.index {
			had = h.rank(known[0].count())
		}
		if rank := h.rank(now.count()); rank > had {
			l.candidates = append(l.candidates, ref{h.index, rank - 1})
		}
	}
	if len(l.candidates) == 0 {
		return nil
	}
	// Usually one message brought them all, and one pass finds its send.
	latest := l.candidates[0]
	for _, c := range l.candidates[1:] {
		if l.follows(c, latest) {
			latest = c
		}
	}
	l.found = append(l.found, latest)
	l.candidates = slices.DeleteFunc(l.candidates, func(c ref) bool { return l.follows(latest, c) })
	if len(l.candidates) > 0 {
		l.addUncovered()
	}
	return l.found
}

// addUncovered adds the candidates that no other knows of.
func (l *linker) addUncovered() {
	if l.covered == nil {
		l.covered = make([]uint64, len(l.hosts))
	}
	for _, c := range l.candidates {
		l.covered[c.host] = 0
	}
	for _, c := range l.candidates {
		for _, known := range l.vector(l.at(c)) {
			l.covered[known.host()] = max(l.covered[known.host()], known.count())
		}
	}
	for _, c := range l.candidates {
		if l.covered[c.host] < max(l.at(c).count, 1) {
			l.found = append(l.found, c)
		}
	}
}

// follows reports whether a's vector covers the event b, or a is b.
func (x *Execution) follows(a, b ref) bool {
	if a.host == b.host {
		return a.index >= b.index
	}
	return x.knows(x.at(a), b.host) >= max(x.at(b).count, 1)
}

// walk visits each event after its host's previous one and its causes. Where
// they form a cycle, it tells cycle of one, and goes on as if that had no causes.
func (x *Execution) walk(visit func(r ref, causes []ref), cycle func(ring []ref)) {
	l := linker{Execution: x}
	next := make([]int, len(x.hosts))  // the first event of each host not yet visited
	depth := make([]int, len(x.hosts)) // 1 + the host's place in the stack, or 0
	var stack []ref                    // each host must get past its event, for the one below
	for _, h := range x.hosts {
		stack, depth[h.index] = append(stack, ref{h.index, len(h.events) - 1}), 1
		for len(stack) > 0 {
			goal := stack[len(stack)-1]
			if next[goal.host] > goal.index {
				stack, depth[goal.host] = stack[:len(stack)-1], 0
				continue
			}
			r := ref{goal.host, next[goal.host]}
			causes := l.causes(r)
			i := slices.IndexFunc(causes, func(c ref) bool { return next[c.host] <= c.index })
			if i >= 0 && depth[causes[i].host] == 0 {
				stack = append(stack, causes[i])
				depth[causes[i].host] = len(stack)
				continue
			} else if i >= 0 {
				ring := []ref{r, causes[i]}
				cycle(append(ring, stack[depth[causes[i].host]:]...))
			}
			visit(r, causes)
			next[r.host]++
		}
	}
}
