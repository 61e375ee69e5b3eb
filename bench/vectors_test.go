package bench

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/syncthing/syncthing/lib/protocol"
	"google.golang.org/protobuf/proto"

	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/vclock"
)

// A pair is two vectors, in our form and in Syncthing's. Ours have ids like
// "phone-0001", and each has been through the wire on its own. Syncthing's ids are the integers that it uses.
type pair struct {
	a, b           vclock.Vector
	theirA, theirB protocol.Vector
}

// pairs is how many different ones a benchmark goes through, so that the
// processor cannot learn one by heart.
const pairs = 16

func bothForms(counts map[string]uint64) (ours vclock.Vector, theirs protocol.Vector) {
	OK(ours.UnmarshalBinary(Must(Must(vclock.FromMap(counts)).MarshalBinary())))
	for id, count := range counts {
		hash := fnv.New64a()
		hash.Write([]byte(id))
		theirs.Counters = append(theirs.Counters, protocol.Counter{ID: protocol.ShortID(hash.Sum64()), Value: count})
	}
	slices.SortFunc(theirs.Counters, func(a, b protocol.Counter) int { return cmp.Compare(a.ID, b.ID) })
	return ours, theirs
}

// makePairs has change touch a tenth of the entries of b, and at least two.
func makePairs(size int, base uint64, change func(a, b map[string]uint64, id string, nth int)) *[pairs]pair {
	var all [pairs]pair
	random := rand.New(rand.NewPCG(uint64(size), 0))
	for i := range all {
		a := map[string]uint64{}
		for _, n := range random.Perm(9999)[:size] {
			a[fmt.Sprintf("phone-%04d", n)] = base + random.Uint64N(1000)
		}
		b, ids := maps.Clone(a), slices.Sorted(maps.Keys(a))
		for nth, j := range random.Perm(size)[:max(2, size/10)] {
			change(a, b, ids[j], nth)
		}
		all[i].a, all[i].theirA = bothForms(a)
		all[i].b, all[i].theirB = bothForms(b)
	}
	return &all
}

func ordered(_, b map[string]uint64, id string, _ int) { b[id]++ }

func concurrent(a, b map[string]uint64, id string, nth int) { []map[string]uint64{a, b}[nth%2][id]++ }

func differing(a, b map[string]uint64, id string, nth int) {
	delete([]map[string]uint64{a, b}[nth%2], id)
}

// Syncthing's Merge overwrites its receiver. So our values, which stay as they
// are, meet it with a Copy, and our Builder meets it in place, both starting
// each time from a in memory that they already have.
func duelMerging(b *testing.B, name string, all *[pairs]pair, asValues, inPlace float64) {
	duel(b, name+"/values", asValues, func(n int) {
		for i := range n {
			p := &all[i%pairs]
			sink = uint64(p.a.Compare(p.b)) + uint64(p.a.Merge(p.b).Len())
		}
	}, func(n int) {
		for i := range n {
			p := &all[i%pairs]
			sink = uint64(p.theirA.Compare(p.theirB)) + uint64(len(p.theirA.Copy().Merge(p.theirB).Counters))
		}
	})
	if inPlace == 0 {
		return
	}
	var ours vclock.Builder
	var theirs protocol.Vector
	duel(b, name+"/in-place", inPlace, func(n int) {
		for i := range n {
			p := &all[i%pairs]
			ours.Reset(p.a)
			sink = uint64(ours.Merge(p.b))
		}
	}, func(n int) {
		for i := range n {
			p := &all[i%pairs]
			theirs.Counters = append(theirs.Counters[:0], p.theirA.Counters...)
			sink = uint64(theirs.Compare(p.theirB)) + uint64(len(theirs.Merge(p.theirB).Counters))
		}
	})
}

func decodeTheirs(data []byte) protocol.Vector {
	wire := new(protocol.Vector).ToWire()
	OK(proto.Unmarshal(data, wire))
	return protocol.VectorFromWire(wire)
}

func BenchmarkClockVector(b *testing.B) {
	for _, c := range []struct {
		size            int
		same, differing float64
	}{{3, 2, 1}, {16, 2, 1}, {128, 4, 2.5}, {1200, 6, 2.5}} {
		duelMerging(b, fmt.Sprint("ordered/", c.size), makePairs(c.size, 1, ordered), c.same, c.same)
		duelMerging(b, fmt.Sprint("concurrent/", c.size), makePairs(c.size, 1, concurrent), c.same, c.same)
		duelMerging(b, fmt.Sprint("differing-ids/", c.size), makePairs(c.size, 1, differing), c.differing, 0)

		// Larger counters are packed less densely.
		for _, bits := range []int{20, 40} {
			duelMerging(b, fmt.Sprintf("ordered-%d-bit/%d", bits, c.size), makePairs(c.size, 1<<bits, ordered), c.same, 0)
			duelMerging(b, fmt.Sprintf("concurrent-%d-bit/%d", bits, c.size), makePairs(c.size, 1<<bits, concurrent), c.same, 0)
		}

		all := makePairs(c.size, 1, ordered)
		duel(b, fmt.Sprint("encode/", c.size), 4, func(n int) {
			for i := range n {
				sink = uint64(len(Must(all[i%pairs].a.MarshalBinary())))
			}
		}, func(n int) {
			for i := range n {
				sink = uint64(len(Must(proto.Marshal(all[i%pairs].theirA.ToWire()))))
			}
		})
		var ours, theirs [pairs][]byte
		for i, p := range all {
			ours[i], theirs[i] = Must(p.a.MarshalBinary()), Must(proto.Marshal(p.theirA.ToWire()))
		}
		// Each turn decodes a vector, and so pays for finding its shape.
		duel(b, fmt.Sprint("from-the-wire/", c.size), c.same, func(n int) {
			for i := range n {
				var v vclock.Vector
				OK(v.UnmarshalBinary(ours[i%pairs]))
				sink = uint64(v.Compare(all[i%pairs].b)) + uint64(v.Merge(all[i%pairs].b).Len())
			}
		}, func(n int) {
			for i := range n {
				v := decodeTheirs(theirs[i%pairs])
				sink = uint64(v.Compare(all[i%pairs].theirB)) + uint64(len(v.Merge(all[i%pairs].theirB).Counters))
			}
		})
		// A set of ids that has never been seen must be interned.
		unseen, serial := slices.Clone(ours[0]), 0
		duel(b, fmt.Sprint("decode-unseen-ids/", c.size), 4, func(n int) {
			for range n {
				serial++
				for digit := range 4 { // the last id's, which stays the last
					unseen[len(unseen)-2-digit] = 'A' + byte(serial>>(5*digit)&31)
				}
				var v vclock.Vector
				OK(v.UnmarshalBinary(unseen))
			}
		}, func(n int) {
			for range n {
				sink = uint64(len(decodeTheirs(theirs[0]).Counters))
			}
		})
		duel(b, fmt.Sprint("decode/", c.size), 4, func(n int) {
			for i := range n {
				var v vclock.Vector
				OK(v.UnmarshalBinary(ours[i%pairs]))
				sink = uint64(v.Len())
			}
		}, func(n int) {
			for i := range n {
				sink = uint64(len(decodeTheirs(theirs[i%pairs]).Counters))
			}
		})
	}
}
