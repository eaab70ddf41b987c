// Package portfolio says which solver is good or best on a table's rows, and what a choice of solvers costs.
// All analyses score through it, so that they treat stopped runs alike.
package portfolio

import (
	"cmp"
	"fmt"
	"math"

	"github.com/solverfarm/solverfarm/results/table"
)

// None stands for no solver where a solver's index is expected.
const None = -1

// Goodness says when a solver is good on an instance.
type Goodness struct {
	Absolute  bool    `json:"absolute"` // Epsilon is a threshold, and not a share of the best value
	Epsilon   float64 `json:"epsilon"`
	EasyShare float64 `json:"easy_share"` // an instance is easy if more than this share of the solvers are good
}

// Describe completes the phrase "good means ...".
func (g Goodness) Describe(maximize bool) string {
	switch {
	case !g.Absolute:
		return fmt.Sprintf("within %.4g%% of the best", 100*g.Epsilon)
	case maximize:
		return fmt.Sprintf("%g or more", g.Epsilon)
	}
	return fmt.Sprintf("%g or less", g.Epsilon)
}

// threshold returns the worst value that is still good. It is a product, with a few units of rounding to spare,
// because a quotient loses exact cases such as 0.021 against 0.020.
func (g Goodness) threshold(best float64, maximize bool) float64 {
	if g.Absolute {
		return g.Epsilon
	}
	slack := math.Abs(best) * g.Epsilon * (1 + 1e-13)
	if maximize {
		return best - slack
	}
	return best + slack
}

// Labels are the verdicts of PRELIM on raw values. A cell without a measured value is never good or best.
type Labels struct {
	Good      [][]bool  // by solver and row
	BestValue []float64 // NaN where no solver has a value
	Best      []int     // None there; of tied solvers, the one with most outright wins, then the first by name
	Tied      []bool
	GoodCount []int
	Easy      []bool
	Wins      []int // by solver, without ties
}

// Label rates every cell of the table.
func Label(t *table.Table, g Goodness) *Labels {
	n := t.Len()
	l := &Labels{
		Good: make([][]bool, len(t.Solvers)), BestValue: table.Blank(n), Best: make([]int, n), Tied: make([]bool, n),
		GoodCount: make([]int, n), Easy: make([]bool, n), Wins: make([]int, len(t.Solvers)),
	}
	for s := range l.Good {
		l.Good[s] = make([]bool, n)
	}
	for i := range n {
		l.Best[i] = None
		for s, solver := range t.Solvers {
			if y := solver.Values[i]; y == l.BestValue[i] {
				l.Tied[i] = true
			} else if !math.IsNaN(y) && (l.Best[i] == None || t.Better(y, l.BestValue[i])) {
				l.Best[i], l.BestValue[i], l.Tied[i] = s, y, false
			}
		}
		if l.Best[i] != None && !l.Tied[i] {
			l.Wins[l.Best[i]]++
		}
		threshold := g.threshold(l.BestValue[i], t.Maximize)
		for s, solver := range t.Solvers {
			if y := solver.Values[i]; y == threshold || t.Better(y, threshold) {
				l.Good[s][i] = true
				l.GoodCount[i]++
			}
		}
		l.Easy[i] = float64(l.GoodCount[i]) > g.EasyShare*float64(len(t.Solvers))
	}
	l.breakTies(t)
	return l
}

// breakTies uses a rule that does not depend on the order of the columns.
func (l *Labels) breakTies(t *table.Table) {
	for i, tied := range l.Tied {
		for s, solver := range t.Solvers {
			if best := l.Best[i]; tied && solver.Values[i] == l.BestValue[i] &&
				cmp.Or(cmp.Compare(l.Wins[best], l.Wins[s]), cmp.Compare(solver.Name, t.Solvers[best].Name)) < 0 {
				l.Best[i] = s
			}
		}
	}
}

// MostOftenGood returns the solver that is good on most rows.
func (l *Labels) MostOftenGood() int {
	leader, _ := Lowest(len(l.Good), func(s int) float64 { return -float64(Count(l.Good[s])) })
	return leader
}
