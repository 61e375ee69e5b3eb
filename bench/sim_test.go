package bench

import (
	"strconv"
	"testing"
)

// BenchmarkSimSync holds the simulator to 200 histories of 80 steps a second.
func BenchmarkSimSync(b *testing.B) {
	const histories = 5000
	for seed := 1; b.Loop(); seed += histories {
		causeway(b, "sim", "sync", "--seed", strconv.Itoa(seed), "--runs", strconv.Itoa(histories))
	}
	target(b, 1000*secondsEach(b)/histories, "ms/history", 5)
}
