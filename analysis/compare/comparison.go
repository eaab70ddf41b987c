package compare

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Verdict says how B did against A.
type Verdict string

// The verdicts. Better and Worse are for objectives.
const (
	Faster  Verdict = "faster"
	Slower  Verdict = "slower"
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Unclear Verdict = "unclear"
)

// Gained reports whether B is proven ahead.
func (v Verdict) Gained() bool { return v == Faster || v == Better }

// Lost reports whether B is proven behind.
func (v Verdict) Lost() bool { return v == Slower || v == Worse }

// A Bound says how a ratio that rests on raced runs relates to the true one. The zero value means that none was raced.
type Bound string

// The bounds.
const (
	AtLeast   Bound = "at_least"
	AtMost    Bound = "at_most"
	EitherWay Bound = "either_way"
)

// A Comparison sets solver B against solver A, instance by instance.
type Comparison struct {
	A string `json:"a"`
	B string `json:"b"`
	// Ratio is the geometric mean, over the groups, of B's time over A's, where an unsolved run counts as the
	// limit. For objectives it is that of one plus the primal gap, so that less is better there too.
	Ratio Number `json:"ratio"`
	Bound Bound  `json:"bound,omitempty"`
	// Low and High are the ends of its 95% interval, which excludes 1 exactly if P is below Level.
	Low  Number `json:"low"`
	High Number `json:"high"`
	P    Number `json:"p"`

	Verdict Verdict `json:"verdict"`
	// Doubt says why the verdict is unclear, if noise is not the reason.
	Doubt string `json:"doubt,omitempty"`

	Instances int `json:"instances"`
	Groups    int `json:"groups"`
}

// Compare sets solver b against solver a.
func (s *Study) Compare(a, b int) Comparison {
	c := s.compareCells(a, b)
	c.AllowFor(DriftBetween(s.Solvers[a], s.Solvers[b], nil))
	return c
}

// compareCells gives the verdict of the numbers alone.
func (s *Study) compareCells(a, b int) Comparison {
	least, most := s.logRatios(a, b)
	least, most = s.groupMeans(least), s.groupMeans(most)
	c := Comparison{A: s.Solvers[a].Name, B: s.Solvers[b].Name, Verdict: Unclear, Instances: s.Len(), Groups: len(least)}
	c.Ratio, c.Bound = ratioBetween(stat.Mean(least, nil), stat.Mean(most, nil))

	// Each direction is tested on the times that least favour it.
	pSlower, low := above(least)
	floats.Scale(-1, most)
	pFaster, negatedHigh := above(most)
	c.Low, c.High = Number(math.Exp(low)), Number(math.Exp(-negatedHigh))
	c.P = Number(min(1, 2*pSlower, 2*pFaster))

	gained, lost := Faster, Slower
	if s.Measure == table.Objective {
		gained, lost = Better, Worse
	}
	switch {
	case c.P < Level && pFaster < pSlower:
		c.Verdict = gained
	case c.P < Level:
		c.Verdict = lost
	case c.Groups < LeastGroups:
		c.Doubt = fmt.Sprintf("A verdict needs at least %d instances, where repetitions of one parameter set count as one.", LeastGroups)
	case c.Bound == EitherWay:
		c.Doubt = "Racing stopped too many of their runs to tell them apart."
	}
	return c
}

// ratioBetween returns the ratio nearest to 1 among those whose logarithms lie between the bounds.
func ratioBetween(least, most float64) (Number, Bound) {
	switch {
	case least == most:
		return Number(math.Exp(least)), ""
	case least > 0:
		return Number(math.Exp(least)), AtLeast
	case most < 0:
		return Number(math.Exp(most)), AtMost
	}
	return unknown, EitherWay
}

// logRatios returns, by instance, bounds on the logarithm of b's cost over a's. They differ only where racing stopped one.
func (s *Study) logRatios(a, b int) (least, most []float64) {
	least, most = make([]float64, s.Len()), make([]float64, s.Len())
	if s.Measure == table.Objective {
		for i := range least {
			least[i] = s.logGapRatio(s.Cells[a][i], s.Cells[b][i])
		}
		copy(most, least)
		return least, most
	}
	floor := Resolution(s.Cells[a], s.Cells[b])
	for i := range least {
		leastA, mostA := s.cappedSeconds(s.Cells[a][i], floor)
		leastB, mostB := s.cappedSeconds(s.Cells[b][i], floor)
		least[i] = math.Log(leastB / mostA)
		most[i] = least[i]
		if leastA != mostA || leastB != mostB {
			most[i] = math.Log(mostB / leastA)
		}
	}
	return least, most
}

// Resolution returns the least time above zero. It stands in for a time of zero, which no ratio can hold.
func Resolution(columns ...[]runs.Cell) float64 {
	least := math.Inf(1)
	for _, column := range columns {
		for _, cell := range column {
			if cell.Value > 0 && cell.Value < least {
				least = cell.Value
			}
		}
	}
	if math.IsInf(least, 1) {
		return 1e-3
	}
	return least
}

// cappedSeconds returns bounds on the lesser of a cell's time and the limit.
func (s *Study) cappedSeconds(cell runs.Cell, floor float64) (least, most float64) {
	seconds := max(cell.Value, floor)
	if s.Limit > 0 && !(seconds < s.Limit) {
		seconds = s.Limit
	}
	if cell.Status == runs.Cutoff {
		return seconds, s.Limit
	}
	return seconds, seconds
}

func (s *Study) logGapRatio(a, b runs.Cell) float64 {
	gap := PrimalGap(a.Value, b.Value)
	switch {
	case a.Status != runs.OK && b.Status != runs.OK:
		return 0
	case a.Status != runs.OK || s.better(b.Value, a.Value):
		return -math.Log1p(gap)
	}
	return math.Log1p(gap)
}

func (s *Study) groupMeans(values []float64) []float64 {
	count := slices.Max(s.Groups) + 1
	if count == len(values) {
		return values
	}
	means := make([]table.Mean, count)
	for i, value := range values {
		means[s.Groups[i]].Add(value)
	}
	return table.Means(means)
}

// Reversed returns the comparison of A against B.
func (c Comparison) Reversed() Comparison {
	c.A, c.B = c.B, c.A
	c.Ratio, c.Low, c.High = 1/c.Ratio, 1/c.High, 1/c.Low
	c.Bound = map[Bound]Bound{AtLeast: AtMost, AtMost: AtLeast, EitherWay: EitherWay}[c.Bound]
	c.Verdict = map[Verdict]Verdict{Faster: Slower, Slower: Faster, Better: Worse, Worse: Better, Unclear: Unclear}[c.Verdict]
	return c
}
