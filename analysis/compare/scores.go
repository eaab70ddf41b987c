package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// Times are means over the instances, in seconds.
type Times struct {
	// PAR2 and PAR10 charge an unsolved instance twice and ten times the time limit.
	PAR2  Number `json:"par2"`
	PAR10 Number `json:"par10"`
	// SGM is the shifted geometric mean, in which an unsolved instance counts as the limit.
	SGM Number `json:"sgm"`
}

// A Total is what can be said of one column of cells by itself.
type Total struct {
	Name   string `json:"name"`
	Solved int    `json:"solved"`
	// Times are unknown for objectives, and if racing stopped any run. AtLeast then has their lower bounds.
	Times
	AtLeast *Times `json:"at_least,omitempty"`
}

// Least returns the times, or their lower bounds if they are unknown.
func (t Total) Least() Times {
	if t.AtLeast != nil {
		return *t.AtLeast
	}
	return t.Times
}

// A Score is one solver's standing among those of a study.
type Score struct {
	Total
	// Shapley is its fair share of what the virtual best gains in PAR2 over solving nothing, and Marginal is what the
	// virtual best would lose without it. Both are unknown if racing stopped any solver.
	Shapley  Number `json:"shapley"`
	Marginal Number `json:"marginal"`
	// ScaledSGM is its SGM over the least of any solver.
	ScaledSGM Number `json:"scaled_sgm"`
	// LogScore is the sum of Downward Lab's scores for time.
	LogScore Number `json:"log_score"`
	// Gap is the mean primal gap to the best objective of any solver. It is unknown for times.
	Gap Number `json:"gap"`
	// Wins counts the instances on which no solver did better, and Unique those that it alone solved.
	Wins   int `json:"wins"`
	Unique int `json:"uniquely_solved"`
	// Unsolved counts the other instances by their status.
	Unsolved map[runs.Status]int `json:"unsolved"`
}

// Scores returns the solvers' scores in the study's order, and the total of the virtual best.
func (s *Study) Scores() (scores []Score, virtualBest Total) {
	best := s.VirtualBest()
	scores = make([]Score, len(s.Cells))
	for solver := range scores {
		scores[solver] = s.score(solver, best)
	}
	s.countUnique(scores)
	raced := slices.ContainsFunc(scores, func(score Score) bool { return score.AtLeast != nil })
	if s.Measure == table.Time && !raced {
		s.shareGains(scores)
	}
	least := slices.MinFunc(scores, func(a, b Score) int { return cmp.Compare(a.Least().SGM, b.Least().SGM) })
	for solver := range scores {
		scores[solver].ScaledSGM = scores[solver].SGM / least.SGM
	}
	return scores, s.Total("virtual best", best)
}

// VirtualBest returns each instance's best cell. It is only a bound where a raced solver might still have been better.
func (s *Study) VirtualBest() []runs.Cell {
	best := slices.Repeat([]runs.Cell{{Status: runs.Unsolved, Value: math.NaN()}}, s.Len())
	for _, column := range s.Cells {
		for i, cell := range column {
			if cell.Status > runs.Cutoff {
				continue
			}
			winsTie := cell.Value == best[i].Value && cell.Status == runs.OK
			if best[i].Status == runs.Unsolved || s.better(cell.Value, best[i].Value) || winsTie {
				best[i] = cell
			}
		}
	}
	return best
}

// Total sums up any cells, one for each instance: a solver's, or those that a selector picks.
func (s *Study) Total(name string, cells []runs.Cell) Total {
	total := Total{Name: name, Times: Times{unknown, unknown, unknown}}
	var seconds, logs, unsolved float64
	raced := false
	for _, cell := range cells {
		switch cell.Status {
		case runs.OK:
			total.Solved++
		case runs.Cutoff:
			raced = true
		default:
			unsolved++
			continue
		}
		seconds += cell.Value
		logs += s.shiftedLog(cell.Value)
	}
	if s.Measure != table.Time {
		return total
	}
	if unsolved > 0 {
		logs += unsolved * s.shiftedLog(s.Limit)
	}
	n := float64(len(cells))
	times := Times{
		PAR2:  Number((seconds + unsolved*2*s.Limit) / n),
		PAR10: Number((seconds + unsolved*table.Penalty*s.Limit) / n),
		SGM:   Number(math.Exp(logs/n) - s.Shift),
	}
	if raced {
		total.AtLeast = &times
	} else {
		total.Times = times
	}
	return total
}

// shiftedLog departs from the usual ln max(1, t + shift) only under shifts below 1 s, where that would make all times
// under a second equal. It floors at a microsecond instead.
func (s *Study) shiftedLog(seconds float64) float64 { return math.Log(max(seconds+s.Shift, 1e-6)) }

func (s *Study) score(solver int, best []runs.Cell) Score {
	score := Score{
		Total:   s.Total(s.Solvers[solver].Name, s.Cells[solver]),
		Shapley: unknown, Marginal: unknown, LogScore: unknown, Gap: unknown, Unsolved: map[runs.Status]int{},
	}
	var gaps, logScores float64
	for i, cell := range s.Cells[solver] {
		if cell.Status != runs.OK {
			score.Unsolved[cell.Status]++
			gaps++
			continue
		}
		if cell.Value == best[i].Value {
			score.Wins++
		}
		if s.Measure == table.Objective {
			gaps += PrimalGap(cell.Value, best[i].Value)
		} else {
			logScores += logScore(cell.Value, s.Limit)
		}
	}
	if s.Measure == table.Objective {
		score.Gap = Number(gaps / float64(s.Len()))
	} else if s.Limit > 1 && score.AtLeast == nil {
		score.LogScore = Number(logScores)
	}
	return score
}

// logScore falls from 1 at one second to 0 at the limit, on a logarithmic scale (Seipp et al. 2017).
func logScore(seconds, limit float64) float64 {
	if seconds <= 1 {
		return 1
	}
	return 1 - math.Log(min(seconds, limit))/math.Log(limit)
}

// countUnique leaves out instances on which another solver was raced, since that one might have solved them too.
func (s *Study) countUnique(scores []Score) {
	for i := range s.Len() {
		candidates, last := 0, 0
		for solver, column := range s.Cells {
			if column[i].Status <= runs.Cutoff {
				candidates++
				last = solver
			}
		}
		if candidates == 1 && s.Cells[last][i].Status == runs.OK {
			scores[last].Unique++
		}
	}
}

// shareGains sets the Shapley values (Fréchette et al. 2016) and the marginal contributions. On one instance, each step
// between two neighbouring gains is shared by the solvers that reach it, so no orders need to be enumerated.
func (s *Study) shareGains(scores []Score) {
	if s.Limit == 0 {
		return
	}
	type gain struct {
		solver  int
		seconds float64
	}
	shapley, marginal := make([]float64, len(scores)), make([]float64, len(scores))
	var gains []gain
	for i := range s.Len() {
		gains = gains[:0]
		for solver, column := range s.Cells {
			if column[i].Status == runs.OK {
				gains = append(gains, gain{solver, max(2*s.Limit-column[i].Value, 0)})
			}
		}
		slices.SortFunc(gains, func(a, b gain) int { return cmp.Compare(b.seconds, a.seconds) })
		share, below := 0.0, 0.0
		for rank, g := range slices.Backward(gains) {
			step := g.seconds - below
			share += step / float64(rank+1)
			shapley[g.solver] += share
			if rank == 0 {
				marginal[g.solver] += step
			}
			below = g.seconds
		}
	}
	for solver := range scores {
		scores[solver].Shapley = Number(shapley[solver] / float64(s.Len()))
		scores[solver].Marginal = Number(marginal[solver] / float64(s.Len()))
	}
}

// Order returns the solvers from the best to the worst, by PAR2 or by the gap. A raced solver stands where its bound
// puts it, which is the best place that it may have.
func Order(scores []Score) []int {
	order := table.UpTo(len(scores))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[a].Least().PAR2, scores[b].Least().PAR2), cmp.Compare(scores[a].Gap, scores[b].Gap))
	})
	return order
}
