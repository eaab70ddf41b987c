package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/results/table"
)

// An Average is a mean of charges (see table.Charges). It is all zero if there are no instances.
type Average struct {
	Instances int     `json:"instances"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Stopped is the share of the cells that hold no measured value, and StoppedWeight their share of the mean.
	Stopped       float64 `json:"stopped"`
	StoppedWeight float64 `json:"stopped_weight"`
}

// A SolverScore describes one solver and its classifier.
type SolverScore struct {
	Name      string         `json:"name"`
	Unchecked bool           `json:"unchecked"`
	GoodCount int            `json:"good_count"`
	Good      learn.Estimate `json:"good"` // share of the instances
	Wins      int            `json:"wins"` // without ties
	All       Average        `json:"all"`
	Selected  Average        `json:"selected"` // where it is predicted good

	Confusion learn.Confusion `json:"confusion"`
	// Rates are nil where there is nothing to count.
	Accuracy         *float64 `json:"accuracy"`
	Precision        *float64 `json:"precision"`
	Recall           *float64 `json:"recall"`
	BalancedAccuracy *float64 `json:"balanced_accuracy"`

	GoodFootprint Coverage `json:"good_footprint"`
	BestFootprint Coverage `json:"best_footprint"`
	Picks         int      `json:"picks"` // by the selector
}

// A SelectorScore describes the selector's picks. The cost of the features is not charged.
type SelectorScore struct {
	Good learn.Estimate `json:"good"`
	// Gain is its share of good picks minus that of the solver that is good most often.
	Gain      learn.Estimate `json:"gain"`
	All       Average        `json:"all"`
	Selected  Average        `json:"selected"`  // where some solver is predicted good
	Precision *float64       `json:"precision"` // good picks among those
	Recall    *float64       `json:"recall"`    // good picks among the instances that have a good solver
	// GapClosed is its share of the way from the single best solver's mean to the oracle's. It is nil if there is no
	// gap, or if a mean at either end or its own holds a run stopped by racing, whose cost is unknown.
	GapClosed *learn.Estimate `json:"gap_closed"`
}

// Scores compare predictions with measurements.
type Scores struct {
	Solvers  []SolverScore  `json:"solvers"`
	Selector *SelectorScore `json:"selector"` // nil if a solver that it may pick was not measured
	Oracle   Average        `json:"oracle"`
	Solvable float64        `json:"solvable"` // share of the instances with a good solver
	Ties     int            `json:"ties"`     // instances with several best solvers

	// Leader is good most often, and Lead is its share minus that of RunnerUp, which is "" if there is no other solver.
	Leader   string         `json:"leader"`
	RunnerUp string         `json:"runner_up"`
	Lead     learn.Estimate `json:"lead"`
	// SingleBest has the best mean. That is proven if it would hold whatever the stopped runs had needed.
	SingleBest       string `json:"single_best"`
	SingleBestProven bool   `json:"single_best_proven"`

	Space Coverage `json:"space"`
	Hard  Coverage `json:"hard"`
}

func defined(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}

type scorer struct {
	table   *table.Table
	labels  *Labels
	charges [][]float64
	groups  []int
	options Options
}

// average takes from each row the solver that choose names, and skips the row for None.
func (sc scorer) average(choose func(row int) int) Average {
	var values []float64
	var stopped, stoppedSize, size float64
	for i := range sc.table.Len() {
		if s := choose(i); s != None {
			y := sc.charges[s][i]
			values, size = append(values, y), size+math.Abs(y)
			if sc.table.Solvers[s].Outcomes[i] != table.Measured {
				stopped, stoppedSize = stopped+1, stoppedSize+math.Abs(y)
			}
		}
	}
	a := Average{Instances: len(values), Stopped: ratioOrZero(stopped, float64(len(values))), StoppedWeight: ratioOrZero(stoppedSize, size)}
	if len(values) > 1 {
		a.Mean, a.Deviation = stat.MeanStdDev(values, nil)
	} else if len(values) == 1 {
		a.Mean = values[0]
	}
	return a
}

func (sc scorer) mean(values []float64) learn.Estimate {
	return learn.Mean(values, sc.groups, sc.options.random(intervalStream))
}

// advantage estimates the share of rows where a holds minus the share where b does.
func (sc scorer) advantage(a, b []bool) learn.Estimate {
	differences := Indicator(a)
	for i, value := range Indicator(b) {
		differences[i] -= value
	}
	return sc.mean(differences)
}

// oracle returns a row's best solver or, where none finished, the one charged least.
func (sc scorer) oracle(row int) int {
	if best := sc.labels.Best[row]; best != None {
		return best
	}
	s, _ := lowest(len(sc.charges), func(s int) float64 { return sc.loss(sc.charges[s][row]) })
	return s
}

// loss orients a value so that less is better.
func (sc scorer) loss(value float64) float64 {
	if sc.table.Maximize {
		return -value
	}
	return value
}

// score judges the predictions for the solvers of the table. modelOf gives each solver's index in the space, or None.
func score(space *Space, t *table.Table, modelOf []int, points []plane.Point, labels *Labels, predicted Prediction, o Options) *Scores {
	sc := scorer{t, labels, t.Charges(), t.Groups(), o}
	scores := &Scores{
		Solvers: make([]SolverScore, len(t.Solvers)), Oracle: sc.average(sc.oracle), Ties: count(labels.Tied),
		Solvable: stat.Mean(Indicator(flagsOf(t.Len(), func(i int) bool { return labels.GoodCount[i] > 0 })), nil),
		Space:    cover(space.Footprints.Space, points, func(int) bool { return true }, Coverage{}),
	}
	scores.Space.RelativeArea, scores.Space.RelativeDensity = 1, 1
	scores.Hard = cover(space.Footprints.Hard, points, func(i int) bool { return !labels.Easy[i] }, scores.Space)
	parallel.For(len(t.Solvers), func(s int) {
		solver, good, m := t.Solvers[s], labels.Good[s], modelOf[s]
		r := &scores.Solvers[s]
		*r = SolverScore{
			Name: solver.Name, Unchecked: solver.Unchecked, GoodCount: count(good), Good: sc.mean(Indicator(good)),
			Wins: labels.Wins[s], All: sc.average(func(int) int { return s }),
		}
		if m == None {
			return
		}
		r.Selected = sc.average(func(i int) int {
			if predicted.Good[m][i] {
				return s
			}
			return None
		})
		r.Confusion = learn.Compare(predicted.Good[m], good)
		r.Accuracy, r.Precision = defined(r.Confusion.Accuracy()), defined(r.Confusion.Precision())
		r.Recall, r.BalancedAccuracy = defined(r.Confusion.Recall()), defined(r.Confusion.BalancedAccuracy())
		r.GoodFootprint = cover(space.Footprints.Good[m], points, func(i int) bool { return good[i] }, scores.Space)
		r.BestFootprint = cover(space.Footprints.Best[m], points, func(i int) bool { return solver.Values[i] == labels.BestValue[i] }, scores.Space)
		r.Picks = count(flagsOf(t.Len(), func(i int) bool { return predicted.Final[i] == m }))
	})
	leader := labels.mostOftenGood()
	scores.Leader = t.Solvers[leader].Name
	if others := slices.Delete(upTo(len(t.Solvers)), leader, leader+1); len(others) > 0 {
		second, _ := lowest(len(others), func(i int) float64 { return -scores.Solvers[others[i]].Good.Value })
		scores.RunnerUp, scores.Lead = t.Solvers[others[second]].Name, sc.advantage(labels.Good[leader], labels.Good[others[second]])
	}
	single, _ := lowest(len(t.Solvers), func(s int) float64 { return sc.loss(scores.Solvers[s].All.Mean) })
	scores.SingleBest, scores.SingleBestProven = t.Solvers[single].Name, sc.provenBest(single)
	// A table that has all of the space's solvers has them first, in the same order.
	if last := len(space.Solvers) - 1; last < len(modelOf) && modelOf[last] == last {
		scores.Selector = sc.selector(predicted, leader, single)
	}
	return scores
}

// provenBest reports whether the solver has no stopped run, and beats each other solver even if that one's stopped runs
// had ended the moment they were stopped. Of a failed or empty cell nothing is known, so it is taken to tie.
func (sc scorer) provenBest(best int) bool {
	own := sc.table.Solvers[best].Values
	for s, solver := range sc.table.Solvers {
		margin := 0.0
		for i, outcome := range solver.Outcomes {
			switch {
			case outcome == table.Measured || outcome == table.Cutoff:
				margin += sc.loss(sc.charges[s][i] - own[i])
			case outcome == table.Timeout && sc.table.Measure == table.Time:
				margin += sc.table.TimeLimit - own[i]
			}
		}
		if s != best && !(margin > 0) {
			return false
		}
	}
	return len(present(own)) == len(own)
}

func (sc scorer) selector(predicted Prediction, leader, single int) *SelectorScore {
	n := sc.table.Len()
	good := flagsOf(n, func(i int) bool { return sc.labels.Good[predicted.Final[i]][i] })
	s := &SelectorScore{
		Good: sc.mean(Indicator(good)), Gain: sc.advantage(good, sc.labels.Good[leader]),
		All: sc.average(func(i int) int { return predicted.Final[i] }), Selected: sc.average(func(i int) int { return predicted.Pick[i] }),
	}
	var hits, solvable float64
	saved, gap, raced := make([]float64, n), make([]float64, n), false
	for i, pick := range predicted.Final {
		if good[i] && predicted.Pick[i] != None {
			hits++
		}
		if sc.labels.GoodCount[i] > 0 {
			solvable++
		}
		saved[i], gap[i] = sc.charges[single][i]-sc.charges[pick][i], sc.charges[single][i]-sc.charges[sc.oracle(i)][i]
		raced = raced || sc.table.Solvers[pick].Outcomes[i] == table.Cutoff || sc.table.Solvers[single].Outcomes[i] == table.Cutoff
	}
	s.Precision, s.Recall = defined(hits/float64(s.Selected.Instances)), defined(hits/solvable)
	if closed, ok := learn.Ratio(saved, gap, sc.groups, sc.options.random(intervalStream)); ok && !raced {
		s.GapClosed = &closed
	}
	return s
}
