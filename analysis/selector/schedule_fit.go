package selector

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	schedulerTrees = 128
	// rehearsedRows bounds the training instances on which feature steps and the presolver are chosen.
	rehearsedRows = 1500
	// mostPresolvers run before the features, each for at most a sixteenth of the limit.
	mostPresolvers, longestPresolver = 3, 3
	// leastGain is the share of the gap that a presolver must gain, or a feature step cost, to be worth the attention.
	leastGain = 0.005
)

// gapOn returns the sum over the rows of what the single best solver loses to the oracle, and the part of that which it
// loses by having no result.
func (tr *trainer) gapOn(rows []int) (gap, fromFailures float64) {
	single := tr.singleBest(rows)
	for _, row := range rows {
		loss := tr.Loss(tr.Charges[single][row] - tr.Charges[tr.Oracle(row)][row])
		gap += loss
		if tr.Table.Solvers[single].Statuses[row] != table.Measured {
			fromFailures += loss
		}
	}
	return gap, fromFailures
}

// wantsSchedule reports whether time-outs make up most of the gap, or a choice of feature steps could save a tenth of it.
// Otherwise a schedule would only run solvers that are not the fastest. Racing leaves too little known to plan with.
func (tr *trainer) wantsSchedule(rows []int) bool {
	if !tr.Table.Penalised() || tr.Table.Has(table.Cutoff) || tr.options.Small {
		return false
	}
	gap, fromFailures := tr.gapOn(rows)
	_, dear := tr.withoutDearest(tr.steps, rows, gap/10/float64(len(rows)))
	return fromFailures > gap/2 || dear
}

// A rehearsal is a scheduled model with the schedules that it makes for training instances when it has not seen them.
type rehearsal struct {
	model *Model
	bill  bill
	times [][]float64 // by rehearsed row
	rows  []int
	plans [][]Run
}

// fitScheduled chooses the feature steps and the presolver on the given rows alone. It returns nil if no row has both
// features and a result.
//
// It begins with the default steps, and drops the dearest one after another while their cost matters. Each set is judged
// by the trees that left a row out.
func (tr *trainer) fitScheduled(rows []int) *Model {
	gap, _ := tr.gapOn(rows)
	worthwhile := leastGain * gap / float64(len(rows))
	var best *rehearsal
	least := math.Inf(1)
	for steps, more := tr.steps, true; more; steps, more = tr.withoutDearest(steps, rows, worthwhile) {
		m := tr.fitScheduler(rows, steps)
		if m == nil {
			break
		}
		if best == nil && tr.burden(billOf(tr.Table, m.Steps), rows) < worthwhile {
			return m
		}
		r := tr.rehearse(m, rows)
		if charge := r.meanCharge(nil); charge < least {
			best, least = r, charge
		}
	}
	if best == nil {
		return nil
	}
	best.model.Scheduler.Presolve = best.presolver(worthwhile)
	return best.model
}

// timesOn returns each solver's time on a row, which is infinite if it has no result.
func (tr *trainer) timesOn(row int) []float64 {
	times := make([]float64, len(tr.Charges))
	for s, solver := range tr.Table.Solvers {
		times[s] = math.Inf(1)
		if solver.Statuses[row] == table.Measured {
			times[s] = max(0, solver.Values[row])
		}
	}
	return times
}

// teaches reports whether a scheduler can learn from a row: it has features, and some solver is needed and succeeds.
func (tr *trainer) teaches(columns [][]float64, b bill, row int) bool {
	return hasValue(columns, row) && !b.presolved[row] && tr.Labels.Best[row] != portfolio.None
}

func (tr *trainer) fitScheduler(rows, steps []int) *Model {
	m := tr.newModel(steps)
	columns, b := tr.columnsOf(m), billOf(tr.Table, m.Steps)
	taught := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !tr.teaches(columns, b, row) })
	if len(taught) == 0 {
		return nil
	}
	s := &Scheduler{Limit: tr.Table.TimeLimit, FeatureSeconds: stat.Mean(table.Pick(b.seconds, rows), nil)}
	for _, row := range taught {
		s.Times = append(s.Times, tr.timesOn(row))
	}
	m.Scaler = learn.FitScaler(columns, taught)
	gap, _ := tr.gapOn(rows)
	forest := learn.RegressionForest{Trees: schedulerTrees}
	s.Forest = forest.Fit(m.Scaler.Matrix(columns, taught), s.profiles(gap/float64(len(rows))), table.Pick(tr.Groups, taught), random(tr.options.Seed, fitStream, 0))
	m.Scheduler, m.Classifier, m.SingleBest = s, s.lonePicker(), tr.singleBest(rows)
	return m
}

// profiles are what the forest groups instances by: each solver's logarithmic PAR10, less the mean of all. Times far
// below both the limit and the mean gap count as equal, since telling them apart gains nothing.
func (s *Scheduler) profiles(meanGap float64) *mat.Dense {
	negligible := max(min(s.Limit/100, meanGap/10), math.SmallestNonzeroFloat32)
	profiles := mat.NewDense(len(s.Times), len(s.Times[0]), nil)
	for row, times := range s.Times {
		profile := profiles.RawRowView(row)
		for solver, took := range times {
			profile[solver] = math.Log(min(took, table.Penalty*s.Limit) + negligible)
		}
		floats.AddConst(-stat.Mean(profile, nil), profile)
	}
	return profiles
}

// rehearse plans with one slice at most, which is enough to compare feature steps and several times quicker.
func (tr *trainer) rehearse(m *Model, rows []int) *rehearsal {
	columns, s := tr.columnsOf(m), m.Scheduler
	r := &rehearsal{model: m, bill: billOf(tr.Table, m.Steps), rows: tr.sample(rows, rehearsedRows, 0)}
	examples := map[int]int{} // by row
	for _, row := range rows {
		if tr.teaches(columns, r.bill, row) {
			examples[row] = len(examples)
		}
	}
	x := m.Scaler.Matrix(columns, r.rows)
	r.times, r.plans = make([][]float64, len(r.rows)), make([][]Run, len(r.rows))
	parallel.Chunks(len(r.rows), func(from, to int) {
		p := s.planner()
		p.mostSlices = 1
		for i := from; i < to; i++ {
			row := r.rows[i]
			r.times[i] = tr.timesOn(row)
			if r.bill.presolved[row] || tr.Labels.Best[row] == portfolio.None {
				continue
			}
			var near []learn.Neighbour
			if example, ok := examples[row]; ok {
				near = p.finder.NearUnseen(x.RawRowView(i), example)
			}
			r.plans[i] = p.plan(near, s.Limit-r.bill.seconds[row])
		}
	})
	return r
}

// meanCharge returns the expected PAR10 if the presolver came first, and the runs after the features shrank to make room.
func (r *rehearsal) meanCharge(presolve []Run) float64 {
	s := *r.model.Scheduler
	s.Presolve = presolve
	sum := 0.0
	var runs []Run
	for i, row := range r.rows {
		passed := Seconds(presolve) + r.bill.seconds[row]
		after := table.Penalty * s.Limit
		switch {
		case passed >= s.Limit:
		case r.bill.presolved[row]:
			after = passed
		default:
			runs = append(runs[:0], r.plans[i]...)
			shrink := (s.Limit - passed) / (s.Limit - r.bill.seconds[row])
			for j := range runs {
				runs[j].Seconds *= shrink
			}
			after = s.expectedCharge(r.times[i], runs, passed)
		}
		failure, seconds := s.expect(r.times[i], nil, presolve, 0)
		sum += seconds + failure*after
	}
	return sum / float64(len(r.rows))
}

// presolver adds the run that lowers the rehearsed PAR10 most, for as long as one lowers it by a worthwhile amount.
func (r *rehearsal) presolver(worthwhile float64) []Run {
	s := r.model.Scheduler
	var presolve []Run
	least := r.meanCharge(nil)
	for range mostPresolvers {
		var candidates [][]Run
		for solver := range s.Times[0] {
			for length := longestPresolver; length < sliceLengths && !uses(presolve, solver); length++ {
				runs := append(slices.Clone(presolve), Run{solver, s.sliceSeconds(length)})
				slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(a.Seconds, b.Seconds) })
				candidates = append(candidates, runs)
			}
		}
		if candidates == nil {
			break
		}
		charges := make([]float64, len(candidates))
		parallel.For(len(candidates), func(c int) { charges[c] = r.meanCharge(candidates[c]) })
		best := floats.MinIdx(charges)
		if charges[best] > least-worthwhile {
			break
		}
		presolve, least = candidates[best], charges[best]
	}
	return presolve
}
