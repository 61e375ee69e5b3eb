package bench

import (
	"slices"
	"testing"
	"time"
)

// A contender does its work n times.
type contender func(n int)

// duel times two contenders in turn, so that the machine's moods touch both, and
// reports the medians and their ratio. It says so if ours is not so many times as fast.
func duel(b *testing.B, name string, atLeast float64, ours, theirs contender) {
	b.Run(name, func(b *testing.B) {
		const rounds, length = 15, 15 * time.Millisecond
		var nanos [2][]float64
		counts := [2]int{1, 1}
		for round := range rounds {
			for i, run := range []contender{ours, theirs} {
				for {
					began := time.Now()
					run(counts[i])
					if took := time.Since(began); round > 0 || took > length {
						nanos[i] = append(nanos[i], float64(took)/float64(counts[i]))
						break
					}
					counts[i] *= 2
				}
			}
		}
		median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[rounds/2] }
		ratio := median(nanos[1]) / median(nanos[0])
		b.ReportMetric(median(nanos[0]), "ns/op")
		b.ReportMetric(median(nanos[1]), "peer-ns")
		b.ReportMetric(ratio, "x")
		if ratio < atLeast {
			b.Logf("missed the target of %.2fx", atLeast)
		}
	})
}
