package learn

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A Confusion counts a binary classifier's answers. A rate with nothing to count is NaN.
type Confusion struct {
	TruePositives  int `json:"true_positives"`
	FalsePositives int `json:"false_positives"`
	TrueNegatives  int `json:"true_negatives"`
	FalseNegatives int `json:"false_negatives"`
}

// Compare counts predictions against the truth.
func Compare(predicted, truth []bool) Confusion {
	var c Confusion
	for i := range truth {
		c.Add(predicted[i], truth[i])
	}
	return c
}

// Add counts one answer.
func (c *Confusion) Add(predicted, truth bool) {
	switch {
	case predicted && truth:
		c.TruePositives++
	case predicted:
		c.FalsePositives++
	case truth:
		c.FalseNegatives++
	default:
		c.TrueNegatives++
	}
}

func share(part, rest int) float64 { return float64(part) / float64(part+rest) }

// Accuracy is the share of right answers.
func (c Confusion) Accuracy() float64 {
	return share(c.TruePositives+c.TrueNegatives, c.FalsePositives+c.FalseNegatives)
}

// Precision is the share of positive answers that are right.
func (c Confusion) Precision() float64 { return share(c.TruePositives, c.FalsePositives) }

// Recall is the share of positive rows that are found.
func (c Confusion) Recall() float64 { return share(c.TruePositives, c.FalseNegatives) }

// BalancedAccuracy is the mean of the two classes' recalls: one half for any constant answer.
func (c Confusion) BalancedAccuracy() float64 {
	return (c.Recall() + share(c.TrueNegatives, c.FalsePositives)) / 2
}

// An Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Ratio estimates the sum of numerators over the sum of denominators, by row. Its interval is a percentile bootstrap
// (Efron 1979) that draws whole groups, since repetitions are not independent. Draws whose denominator is zero are
// left out. ok is false if the ratio itself is undefined.
func Ratio(numerators, denominators []float64, groups []int, rng *rand.Rand) (estimate Estimate, ok bool) {
	type sums struct{ above, below float64 }
	members := groupMembers(groups)
	parts := make([]sums, len(members))
	var total sums
	for g, rows := range members {
		for _, row := range rows {
			parts[g].above += numerators[row]
			parts[g].below += denominators[row]
		}
		total = sums{total.above + parts[g].above, total.below + parts[g].below}
	}
	if total.below == 0 {
		return Estimate{}, false
	}
	const draws = 1000
	value := total.above / total.below
	ratios := []float64{value}
	for range draws {
		var drawn sums
		for range parts {
			part := parts[rng.IntN(len(parts))]
			drawn = sums{drawn.above + part.above, drawn.below + part.below}
		}
		if drawn.below != 0 {
			ratios = append(ratios, drawn.above/drawn.below)
		}
	}
	slices.Sort(ratios)
	tail := int(math.Floor(0.025 * float64(len(ratios))))
	return Estimate{value, ratios[tail], ratios[len(ratios)-1-tail]}, true
}

// Mean estimates the mean of the values, as Ratio does. There must be some.
func Mean(values []float64, groups []int, rng *rand.Rand) Estimate {
	estimate, _ := Ratio(values, slices.Repeat([]float64{1}, len(values)), groups, rng)
	return estimate
}
