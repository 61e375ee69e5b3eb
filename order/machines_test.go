package order

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/causeway/causeway/internal/clocktest"
	"github.com/causeway/causeway/lamport"
	"github.com/causeway/causeway/vclock"
)

var names = []string{"a", "b", "c"}

func check(err error) { Must(0, err) }

func clockOf(name string) *lamport.Clock { return Must(lamport.New(name, lamport.Options{})) }

type machine interface {
	Receive(Message) error
	Outgoing() []Message
	Waiting() Wait
}

// A schedule runs three machines over links that keep order, and nothing more.
type schedule[M machine] struct {
	*rand.Rand
	build    func(Group, *lamport.Clock) (M, error)
	machines []M
	links    [3][3][]Message
	runs     uint64
}

func newSchedule[M machine](seed uint64, build func(Group, *lamport.Clock) (M, error)) *schedule[M] {
	s := &schedule[M]{Rand: rand.New(rand.NewPCG(seed, 0)), build: build, machines: make([]M, 3)}
	for i := range names {
		s.start(i)
	}
	return s
}

// start gives a member a new life. Some of what its last one sent is lost.
func (s *schedule[M]) start(i int) {
	s.runs++
	s.machines[i] = Must(s.build(Group{names[i], names, s.runs}, clockOf(names[i])))
	for to, link := range s.links[i] {
		s.links[i][to] = link[:s.IntN(len(link)+1)]
	}
}

// carry moves one message on a link, and now and then leaves a repeat behind.
func (s *schedule[M]) carry(from, to int) (moved bool) {
	for _, m := range s.machines[from].Outgoing() {
		for other := range names {
			if other != from {
				s.links[from][other] = append(s.links[from][other], m)
			}
		}
	}
	link := &s.links[from][to]
	if len(*link) == 0 {
		return false
	}
	if err := s.machines[to].Receive((*link)[0]); s.runs == 3 {
		check(err)
	}
	if s.IntN(5) > 0 {
		*link = (*link)[1:]
	}
	return true
}

func (s *schedule[M]) step() { s.carry(s.IntN(3), s.IntN(3)) }

// settle moves every message among the first n members.
func (s *schedule[M]) settle(n int) {
	for quiet := 0; quiet < 2; quiet++ {
		for link := range n * n {
			if s.carry(link/n, link%n) {
				quiet = -1
			}
		}
	}
}

func drain(l *Log) (entries []string) {
	for e, ok := l.Next(); ok; e, ok = l.Next() {
		entries = append(entries, fmt.Sprintf("%06d %s %s", e.Stamp.Time, e.Stamp.Node, e.Data))
	}
	return entries
}

// runLogs returns what each life of each member applied.
func runLogs(seed uint64, restarts bool) (s *schedule[*Log], applied map[*Log][]string, appended int) {
	s, applied = newSchedule(seed, NewLog), map[*Log][]string{}
	for step := range 300 {
		i := s.IntN(3)
		switch {
		case restarts && s.IntN(10+step) == 0:
			s.start(i)
		case s.IntN(8) == 0:
			Must(s.machines[i].Append(fmt.Append(nil, appended)))
			appended++
		default:
			s.step()
		}
		applied[s.machines[i]] = append(applied[s.machines[i]], drain(s.machines[i])...)
	}
	s.settle(3)
	for _, l := range s.machines {
		applied[l] = append(applied[l], drain(l)...)
	}
	return s, applied, appended
}

func TestLogGivesEveryMemberOneOrder(t *testing.T) {
	for seed := range uint64(300) {
		s, applied, appended := runLogs(seed, false)
		for _, got := range applied {
			if len(got) != appended || !slices.IsSorted(got) || !slices.Equal(got, applied[s.machines[0]]) {
				t.Fatalf("seed %d: of %d entries, one member has %q and another %q", seed, appended, got, applied[s.machines[0]])
			}
		}
	}
}

func TestLogStaysSafeThroughRestarts(t *testing.T) {
	progressed := 0
	for seed := range uint64(1500) {
		_, applied, _ := runLogs(seed, true)
		for l, a := range applied {
			for other, b := range applied {
				// Lives that have not met are different groups, as after a restart of all.
				met := l.roster[other.self] == other.roster[other.self] || slices.ContainsFunc(names, func(name string) bool {
					return l.roster[name] == other.roster[name]
				})
				n := min(len(a), len(b))
				if met && !slices.Equal(a[:n], b[:n]) {
					t.Fatalf("seed %d: %s has %q, and %s has %q", seed, l.self, a, other.self, b)
				}
				progressed += min(n, 1)
			}
		}
	}
	if progressed < 100 {
		t.Errorf("entries were applied only %d times, which shows little", progressed)
	}
}

func TestLogSaysWhomItWaitsFor(t *testing.T) {
	s := newSchedule(1, NewLog)
	a := s.machines[0]
	wantWait := func(l *Log, want string) {
		t.Helper()
		if got := fmt.Sprint(l.Waiting().For, l.Waiting().Restarted, drain(l)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	Must(a.Append([]byte("first")))
	s.settle(2)
	wantWait(a, "[c] [] []")
	s.settle(3)
	wantWait(a, "[] [] [000001 a first]")

	Must(a.Append([]byte("second")))
	s.settle(2)
	wantWait(a, "[c] [] []")
	s.start(2)
	s.settle(3)
	wantWait(a, "[c] [c] []")
	wantWait(s.machines[2], "[a b] [c] []")
}

func TestSlowReaderSlowsTheWritersAndLosesNothing(t *testing.T) {
	s, data := newSchedule(1, NewLog), make([]byte, MaxDataBytes)
	appended, taken := 0, make([]int, 3)
	for err := error(nil); !errors.Is(err, ErrBacklog); {
		if _, err = s.machines[0].Append(data); err == nil {
			appended++
		}
		if s.settle(3); appended > 3*maxBacklogBytes/MaxDataBytes {
			t.Fatal("the backlog has no bound")
		}
		for i, l := range s.machines[:2] {
			for _, ok := l.Next(); ok; _, ok = l.Next() {
				taken[i]++
			}
		}
	}
	if got := fmt.Sprint(s.machines[0].Waiting().For, s.machines[2].Waiting().For); got != "[c] [c]" {
		t.Errorf("a and c wait for %s", got)
	}
	for range 3 {
		for i, l := range s.machines {
			for _, ok := l.Next(); ok; _, ok = l.Next() {
				taken[i]++
			}
		}
		s.settle(3)
	}
	if !slices.Equal(taken, []int{appended, appended, appended}) {
		t.Errorf("of %d entries they took %v", appended, taken)
	}
}

func TestOneDeadLinkSlowsTheWriters(t *testing.T) {
	s, data := newSchedule(1, NewLog), make([]byte, MaxDataBytes)
	s.settle(3)
	for appended := 0; ; appended++ {
		if _, err := s.machines[1].Append(data); errors.Is(err, ErrBacklog) {
			break
		} else if appended > 3*maxBacklogBytes/MaxDataBytes {
			t.Fatal("the backlog has no bound")
		}
		for range 3 {
			for link := range 9 {
				for moved := link != 2; moved; { // a cannot reach c
					moved = s.carry(link/3, link%3)
				}
				for ok := true; ok; {
					_, ok = s.machines[link%3].Next()
				}
			}
		}
	}
	if got := fmt.Sprint(s.machines[2].Waiting().For); got != "[a]" {
		t.Errorf("c waits for %s", got)
	}
}

func TestLockIsExclusiveAndInRequestOrder(t *testing.T) {
	for seed := range uint64(400) {
		s, restarts := newSchedule(seed, NewLock), seed%2 == 1
		open := map[lamport.Stamp]*Lock{}
		var last lamport.Stamp
		inspect := func() (holder lamport.Stamp, held bool) {
			for request, l := range open {
				if !l.Granted(request) {
					continue
				}
				if held || request.Compare(last) < 0 {
					t.Fatalf("seed %d: %s is granted with or after %s", seed, request, last)
				}
				holder, held, last = request, true, request
			}
			return holder, held
		}
		for step := range 300 {
			holder, held := inspect()
			requests := slices.SortedFunc(maps.Keys(open), lamport.Stamp.Compare)
			switch l := s.machines[s.IntN(3)]; {
			case restarts && step == int(seed)%200:
				s.start(2) // its old life may still think that it holds the lock
			case s.IntN(12) == 0:
				open[Must(l.Request())] = l
			case s.IntN(40) == 0 && len(open) > 0:
				holder = requests[s.IntN(len(open))] // withdrawn
				fallthrough
			case held && s.IntN(3) == 0:
				check(open[holder].Release(holder))
				delete(open, holder)
			default:
				s.step()
			}
		}
		for !restarts && len(open) > 0 {
			s.settle(3)
			holder, _ := inspect()
			if first := slices.MinFunc(slices.Collect(maps.Keys(open)), lamport.Stamp.Compare); holder != first {
				t.Fatalf("seed %d: %s holds the lock, and %s asked first", seed, holder, first)
			}
			check(open[holder].Release(holder))
			delete(open, holder)
		}
	}
}

func TestCausalDeliveryAgainstTrueOrder(t *testing.T) {
	type parcel struct {
		to int
		Broadcast
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var members []*Causal
		for i, name := range names {
			members = append(members, Must(NewCausal(Group{name, names, uint64(i + 1)})))
		}
		var causes []uint64 // for each broadcast, a bit for each that its sender had sent or been delivered
		var sent, delivered [3]uint64
		var flying []parcel
		deliver := func(i int) bool {
			b, ok := members[i].Next()
			if ok {
				if n := b.Data[0]; causes[n]&^delivered[i] != 0 || delivered[i]&(1<<n) != 0 {
					t.Fatalf("seed %d: %s gets broadcast %d early or twice", seed, names[i], n)
				}
				delivered[i] |= 1 << b.Data[0]
			}
			return ok
		}
		for len(causes) < 40 || len(flying) > 0 {
			switch i := random.IntN(3); {
			case len(causes) < 40 && random.IntN(5) == 0:
				b := Must(members[i].Send([]byte{byte(len(causes))}))
				flying = append(flying, parcel{(i + 1) % 3, b}, parcel{(i + 2) % 3, b})
				causes, sent[i] = append(causes, sent[i]|delivered[i]), sent[i]|1<<len(causes)
			case len(flying) > 0 && random.IntN(2) == 0:
				j := random.IntN(len(flying))
				if check(members[flying[j].to].Receive(flying[j].Broadcast)); random.IntN(5) > 0 {
					flying = slices.Delete(flying, j, j+1)
				}
			default:
				deliver(i)
			}
		}
		for i := range members {
			for deliver(i) {
			}
			if delivered[i] != 1<<40-1 {
				t.Fatalf("seed %d: %s has only %b", seed, names[i], delivered[i])
			}
		}
	}
}

func TestCausalWaitsOnlyForCausesAndRefusesANewLife(t *testing.T) {
	start := func(name string, run uint64) *Causal { return Must(NewCausal(Group{name, names, run})) }
	a, b, c := start("a", 1), start("b", 2), start("c", 3)
	check(b.Receive(Must(c.Send(nil))))
	b.Next()
	check(a.Receive(Must(b.Send(nil))))
	if _, ok := a.Next(); ok || fmt.Sprint(a.Waiting().For) != "[c]" {
		t.Fatalf("a is %s", a.Waiting())
	}
	// This is not the broadcast that b saw, though it has the same vector.
	if err := a.Receive(Must(start("c", 4).Send(nil))); !errors.Is(err, ErrRestarted) {
		t.Fatalf("got %v", err)
	}
	Must(a.Send([]byte("own")))
	if got, _ := a.Next(); string(got.Data) != "own" {
		t.Errorf("a's own broadcast is held up: %+v", got)
	}
}

func TestRefusals(t *testing.T) {
	l, roster := Must(NewLog(Group{"a", names, 1}, clockOf("a"))), Roster{"a": 1, "b": 2, "c": 3}
	errOf := func(_ any, err error) error { return err }
	for phrase, err := range map[string]error{
		"not among":         errOf(NewLog(Group{"z", names, 1}, clockOf("z"))),
		"name of its own":   errOf(NewCausal(Group{"a", []string{"a", "a"}, 1})),
		"other than 0":      errOf(NewCausal(Group{"a", names, 0})),
		"clock is that of":  errOf(NewLock(Group{"a", names, 1}, clockOf("b"))),
		"the limit":         errOf(l.Append(make([]byte, MaxDataBytes+1))),
		"has the members":   l.Receive(Message{From: "b", Seq: 1, Roster: Roster{"a": 1, "b": 2}}),
		"not another":       l.Receive(Message{From: "z", Seq: 1, Roster: roster}),
		"came before":       l.Receive(Message{From: "b", Seq: 2, Roster: roster}),
		"breaks":            l.Receive(Message{From: "b", Seq: 1, Roster: roster, Entry: true, Stamp: lamport.Stamp{Time: 1, Node: "c"}}),
		"too far ahead":     l.Receive(Message{From: "b", Seq: 1, Roster: roster, Stamp: lamport.Stamp{Time: 1 << 50, Node: "b"}}),
		"not an open":       Must(NewLock(Group{"a", names, 1}, clockOf("a"))).Release(lamport.Stamp{Time: 1, Node: "a"}),
		"that \"a\" never ": Must(NewCausal(Group{"a", names, 1})).Receive(Broadcast{From: "b", Roster: roster, Vector: Must(vclock.Parse(`{"a":1,"b":1}`))}),
	} {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
	if got := fmt.Sprint(l.Waiting().For); got != "[b c]" {
		t.Errorf("after refusals it waits for %s", got)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(`{"from":"b","seq":1,"roster":{"a":1,"b":2},"stamp":"3@b","entry":true,"data":"Mw==","vector":{"b":1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		group := Group{"a", names[:2], 1}
		lock, causal := Must(NewLock(group, clockOf("a"))), Must(NewCausal(group))
		var m Message
		var b Broadcast
		if json.Unmarshal([]byte(text), &m) != nil || json.Unmarshal([]byte(text), &b) != nil {
			return
		}
		request := Must(lock.Request())
		if err := lock.Receive(m); err != nil && lock.Granted(request) {
			t.Fatalf("a refused message grants the lock: %v", err)
		}
		err := causal.Receive(b)
		if _, ok := causal.Next(); ok && (err != nil || b.Vector.String() != `{"b":1}`) {
			t.Fatalf("%+v is delivered: %v", b, err)
		}
		Must(json.Marshal(lock.Outgoing()))
	})
}
