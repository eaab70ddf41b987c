package results

import (
	"math/rand/v2"
	"testing"
)

func TestSecondsAreWrittenLikeOtherNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	times := []int64{0, 1, -1, 1e9, 10e9, 100e9 + 1e8}
	for range 10_000 {
		times = append(times, random.Int64N(1e15)>>random.IntN(50))
	}
	for _, nanos := range times {
		if got, want := formatSeconds(nanos), formatNumber(seconds(nanos)); got != want {
			t.Fatalf("%d ns are written as %s, not as %s", nanos, got, want)
		}
	}
}
