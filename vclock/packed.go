package vclock

// A lane is the width of a vector's counters, as a power of two bits. It is the
// narrowest that holds the largest of them. Narrow counters are packed into
// words with their top bit spare, so one subtraction compares a word of them.
type lane uint32

const (
	lane16 lane = 4
	lane32 lane = 5
	lane64 lane = 6
)

func laneFor(count uint64) lane {
	switch {
	case count < 1<<15:
		return lane16
	case count < 1<<31:
		return lane32
	}
	return lane64
}

// words returns how many hold n counters.
func (l lane) words(n int) int { return (n<<(l&7) + 63) / 64 }

func (l lane) get(words []uint64, i int) uint64 {
	bit := uint(i) << (l & 7)
	return words[bit/64] >> (bit % 64) & (^uint64(0) >> ((64 - 1<<(l&7)) % 64))
}

// add adds to a counter, which must have room.
func (l lane) add(words []uint64, i int, count uint64) {
	bit := uint(i) << (l & 7)
	words[bit/64] += count << (bit % 64)
}

// spare returns the top bit of each counter in a word, and its place in a counter.
func (l lane) spare() (bits uint64, place uint) {
	if l == lane16 {
		return 0x8000_8000_8000_8000, 15
	}
	return 0x8000_0000_8000_0000, 31
}

// compare says how the counters of a stand to those of b.
func (l lane) compare(a, b []uint64) Order {
	b = b[:len(a)]
	if l == lane64 {
		order := Equal
		for i := 0; i < len(a) && order != Concurrent; i++ {
			order |= orderOf(a[i] < b[i], a[i] > b[i])
		}
		return order
	}
	// Subtracting borrows a spare bit just where the counter is the smaller.
	spare, _ := l.spare()
	atLeast, atMost := spare, spare
	for i, word := range a {
		atLeast, atMost = atLeast&(word|spare-b[i]), atMost&(b[i]|spare-word)
		if atLeast != spare && atMost != spare {
			return Concurrent
		}
	}
	return orderOf(atLeast != spare, atMost != spare)
}

// merge writes the larger of each two counters into merged, which may be a, and
// says how a stood to b.
func (l lane) merge(merged, a, b []uint64) Order {
	merged, b = merged[:len(a)], b[:len(a)]
	var lower, higher uint64
	if l == lane64 {
		for i, count := range a {
			larger := max(count, b[i])
			merged[i], lower, higher = larger, lower|(larger^count), higher|(larger^b[i])
		}
		return orderOf(lower != 0, higher != 0)
	}
	spare, place := l.spare()
	for i, word := range a {
		difference := word | spare - b[i]
		atLeast := difference & spare
		lead := difference & (atLeast - atLeast>>(place%64)) // how far a is ahead, where it is
		merged[i], lower, higher = b[i]+lead, lower|^difference, higher|lead
	}
	return orderOf(lower&spare != 0, higher != 0)
}

func orderOf(lower, higher bool) (order Order) {
	if lower {
		order = Before
	}
	if higher {
		order |= After
	}
	return order
}

// pack returns the vector with a list of ids and their counters, none 0. It has
// no shape if valid refuses the ids; see [intern].
func pack(ids []byte, counts []uint64, valid func(string, int) bool) Vector {
	if len(counts) == 0 {
		return Vector{}
	}
	var all uint64
	for _, count := range counts {
		all |= count
	}
	l := laneFor(all)
	words := make([]uint64, l.words(len(counts)))
	for i, count := range counts {
		l.add(words, i, count)
	}
	return Vector{intern(ids, len(counts), l, valid), words}
}

// counts appends the counters of v to a slice.
func (v Vector) counts(counts []uint64) []uint64 {
	s := v.open()
	for i := range int(s.n) {
		counts = append(counts, s.lane.get(v.words, i))
	}
	return counts
}
