package isa

import (
	"slices"
	"testing"
)

func TestTheMarginNeedsEvidenceFromSeveralParameterSets(t *testing.T) {
	spread := func(count, gain int, lead float64) (departures []departure) {
		for group := range count {
			departures = append(departures, departure{lead, gain, group + 100*gain})
		}
		return departures
	}
	for name, c := range map[string]struct {
		departures []departure
		want       float64
	}{
		"no departure":         {nil, widestMargin},
		"clear gains":          {spread(10, 1, 0.05), 0},
		"a lead by chance":     {slices.Concat(spread(11, 1, 0.9), spread(9, -1, 0.9)), widestMargin},
		"one parameter set":    {slices.Repeat(spread(1, 1, 0.9), 50), widestMargin},
		"close calls are lost": {slices.Concat(spread(10, 1, 0.9), spread(10, -1, 0.15)), 0.2},
	} {
		if got := bestMargin(c.departures); got != c.want {
			t.Errorf("%s: the margin is %g, want %g", name, got, c.want)
		}
	}
}

// Thirty features of noise let a projection separate any labels of so few rows.
func TestNoiseDoesNotLureTheChoiceFromTheLeader(t *testing.T) {
	const rows = 80
	lost := 0.0
	for seed := range uint64(4) {
		x := normals(31, rows, seed)
		times := [][]float64{slices.Repeat([]float64{2}, rows), make([]float64, rows)}
		for i, chance := range x[30] {
			times[1][i] = map[bool]float64{true: 1, false: 3}[chance > 0.5]
		}
		input := tableOf(x[:30], times)
		input.ParameterSets = input.Instances
		a := run(t, input, func(o *Options) { o.Method = Separating })
		lost -= a.Candidates[0].Selector.Gain.Value / 4
	}
	if lost > 0.02 {
		t.Errorf("choosing by place loses %g on the leader", lost)
	}
}
