package selector

import (
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Decision is what a model does with one instance.
type Decision struct {
	Solver int      // the pick: the solver to run if only one is
	Steps  []string // the feature steps that are paid for; nil for all features
	// With a scheduler, Presolve runs before the features and Runs after them, and the first result ends it all.
	Scheduled      bool
	Presolve, Runs []Run
}

func hasValue(columns [][]float64, row int) bool {
	return slices.ContainsFunc(columns, func(column []float64) bool { return !math.IsNaN(column[row]) })
}

// decide takes the columns of the model's features in the table. An instance with no value of any gets the single best
// solver, and the schedule that is best for all training instances.
func (m *Model) decide(t *table.Table, columns [][]float64, rows []int) []Decision {
	x := m.Scaler.Matrix(columns, rows)
	decisions := make([]Decision, len(rows))
	for i, pick := range learn.Predict(m.Classifier, x, len(m.Solvers)) {
		decisions[i] = Decision{Solver: pick, Steps: m.Steps}
		if !hasValue(columns, rows[i]) {
			decisions[i].Solver = m.SingleBest
		}
	}
	s := m.Scheduler
	if s == nil {
		return decisions
	}
	limit, featureSeconds := s.Limit, slices.Repeat([]float64{s.FeatureSeconds}, t.Len())
	if t.Penalised() {
		limit = t.TimeLimit
	}
	if t.FeatureCosts != nil {
		featureSeconds = billOf(t, m.Steps).seconds
	}
	parallel.Chunks(len(rows), func(from, to int) {
		p := s.planner()
		for i := from; i < to; i++ {
			var near []learn.Neighbour
			if hasValue(columns, rows[i]) {
				near = p.finder.Near(x.RawRowView(i))
			}
			d := &decisions[i]
			d.Scheduled, d.Presolve = true, s.Presolve
			d.Runs = p.plan(near, limit-Seconds(s.Presolve)-featureSeconds[rows[i]])
		}
	})
	return decisions
}

// An attempt is how a decision fares on a measured instance.
type attempt struct {
	pick int
	// charge is what enters the mean, less the featureSeconds. Those are zero where a penalty covers them.
	charge, featureSeconds float64
	stopped                bool // it ends with no result
	raced                  bool // racing stopped the pick, so the charge is only a lower bound
	pushed                 bool // the pick alone had a result, but the features pushed it past the limit
}

// alone returns the attempt of one solver, which pays for no features.
func alone(sc *portfolio.Scorer, solver, row int) attempt {
	status := sc.Table.Solvers[solver].Statuses[row]
	return attempt{pick: solver, charge: sc.Charges[solver][row], stopped: status != table.Measured, raced: status == table.Cutoff}
}

// play follows a decision for each of the rows by ASlib's rules (Bischl et al. 2016): the features and all runs share
// one time limit, and a feature step that solves the instance ends it. The decisions' solvers are the table's.
// A schedule is followed only where the table shows what each run would do: with a time limit, and without racing.
func play(sc *portfolio.Scorer, rows []int, decisions []Decision) []attempt {
	t := sc.Table
	bills, canSchedule := map[string]bill{}, t.Penalised() && !t.Has(table.Cutoff)
	attempts := make([]attempt, len(rows))
	for i, row := range rows {
		d, key := decisions[i], strings.Join(decisions[i].Steps, "\n")
		if _, ok := bills[key]; !ok {
			bills[key] = billOf(t, d.Steps)
		}
		if d.Scheduled && canSchedule {
			attempts[i] = playSchedule(t, row, d, bills[key])
		} else {
			attempts[i] = playPick(sc, row, d.Solver, bills[key])
		}
		lone := alone(sc, d.Solver, row)
		attempts[i].pick = d.Solver
		attempts[i].pushed = attempts[i].stopped && !lone.stopped && lone.charge+bills[key].seconds[row] >= t.TimeLimit
	}
	return attempts
}

func timeOut(t *table.Table) attempt {
	return attempt{charge: table.Penalty * t.TimeLimit, stopped: true}
}

func playPick(sc *portfolio.Scorer, row, pick int, b bill) attempt {
	t, a := sc.Table, alone(sc, pick, row)
	if b.presolved[row] {
		a = attempt{}
	}
	a.featureSeconds = b.seconds[row]
	if t.Penalised() && a.featureSeconds > 0 && a.charge+a.featureSeconds >= t.TimeLimit {
		return timeOut(t)
	}
	return a
}

// playSchedule lets a run that fails take all of its time, since the table does not say when a crash came.
func playSchedule(t *table.Table, row int, d Decision, b bill) attempt {
	var a attempt
	follow := func(runs []Run) (solved bool) {
		for _, run := range runs {
			if took := t.Solvers[run.Solver].Values[row]; took <= run.Seconds {
				a.charge += took
				return true
			}
			a.charge += run.Seconds
		}
		return false
	}
	solved := follow(d.Presolve)
	if !solved {
		a.featureSeconds = b.seconds[row]
		solved = b.presolved[row] || follow(d.Runs)
	}
	if !solved || a.charge+a.featureSeconds >= t.TimeLimit {
		return timeOut(t)
	}
	return a
}
