package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/solverfarm/solverfarm/results/table"
)

// SignTest returns the exact two-sided p-value of so many wins against so many losses.
func SignTest(wins, losses int) float64 {
	if wins == losses {
		return 1
	}
	coins := distuv.Binomial{N: float64(wins + losses), P: 0.5}
	return min(1, 2*coins.CDF(float64(min(wins, losses))))
}

// mostRanked bounds the differences for which Wilcoxon's distribution is worked out exactly.
const mostRanked = 200

// Wilcoxon returns the two-sided p-value of the signed-rank test (Wilcoxon 1945). Zeros are dropped, and ties share their
// mean rank. It is exact for up to mostRanked differences, with ties too, and a normal approximation beyond.
func Wilcoxon(differences []float64) float64 {
	sorted := slices.DeleteFunc(slices.Clone(differences), func(d float64) bool { return d == 0 })
	slices.SortFunc(sorted, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	// Twice a mean rank is a whole number.
	ranks := make([]int, 0, len(sorted))
	var positive, total int
	var squares float64
	for first := 0; first < len(sorted); first = len(ranks) {
		end := first + 1
		for end < len(sorted) && math.Abs(sorted[end])-math.Abs(sorted[first]) < 1e-12 {
			end++
		}
		for _, d := range sorted[first:end] {
			rank := first + 1 + end
			ranks = append(ranks, rank)
			total += rank
			squares += float64(rank) * float64(rank)
			if d > 0 {
				positive += rank
			}
		}
	}
	smaller := min(positive, total-positive)
	if len(ranks) > mostRanked {
		return 2 * distuv.Normal{Mu: float64(total) / 2, Sigma: math.Sqrt(squares) / 2}.CDF(float64(smaller))
	}
	chances := make([]float64, smaller+1) // of each sum of the positive ranks
	chances[0] = 1
	for _, rank := range ranks {
		for sum := smaller; sum >= 0; sum-- {
			if sum >= rank {
				chances[sum] += chances[sum-rank]
			}
			chances[sum] /= 2
		}
	}
	return min(1, 2*floats.Sum(chances))
}

// Holm corrects p-values for their number (Holm 1979).
func Holm(p []float64) []float64 {
	order := table.UpTo(len(p))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	corrected := make([]float64, len(p))
	largest := 0.0
	for rank, i := range order {
		largest = max(largest, float64(len(p)-rank)*p[i])
		corrected[i] = min(1, largest)
	}
	return corrected
}
