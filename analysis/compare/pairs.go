package compare

import (
	"slices"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Corrected is one of several comparisons. Its verdict is that of HolmP, while its interval is not widened.
type Corrected struct {
	Comparison
	HolmP Number `json:"p_holm"`
}

// Correct allows for the number of comparisons, so that Level bounds the chance of any false verdict among them.
func Correct(comparisons []Comparison) []Corrected {
	p := make([]float64, len(comparisons))
	for i, c := range comparisons {
		p[i] = float64(c.P)
	}
	corrected := make([]Corrected, len(comparisons))
	for i, holmP := range Holm(p) {
		corrected[i] = Corrected{comparisons[i], Number(holmP)}
		if holmP >= Level {
			corrected[i].Verdict = Unclear
		}
	}
	return corrected
}

// A Ranking is all that a study says of its solvers.
type Ranking struct {
	Solvers     []Score `json:"solvers"` // from the best to the worst
	VirtualBest Total   `json:"virtual_best"`
	// Pairs sets each solver, as B, against each one below it, as A.
	Pairs []Corrected `json:"pairs"`
	// Winner is the first solver, if it is proven ahead of every other and gave no wrong answer; or else "".
	Winner string `json:"winner"`
	// Order has the study's index of each of Solvers.
	Order []int `json:"-"`
}

// Rank scores the solvers and compares all pairs.
func (s *Study) Rank() Ranking {
	scores, virtualBest := s.Scores()
	order := Order(scores)
	var pairs [][2]int
	for place, b := range order {
		for _, a := range order[place+1:] {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	comparisons := make([]Comparison, len(pairs))
	parallel.For(len(pairs), func(i int) { comparisons[i] = s.Compare(pairs[i][0], pairs[i][1]) })
	r := Ranking{Solvers: table.Pick(scores, order), VirtualBest: virtualBest, Pairs: Correct(comparisons), Order: order}

	first := r.Solvers[0]
	beatsAll := !slices.ContainsFunc(r.OfFirst(), func(c Corrected) bool { return !c.Verdict.Gained() })
	if len(order) > 1 && beatsAll && first.Unsolved[runs.Wrong] == 0 {
		r.Winner = first.Name
	}
	return r
}

// OfFirst returns the pairs of the first solver with each other one.
func (r Ranking) OfFirst() []Corrected { return r.Pairs[:len(r.Solvers)-1] }
