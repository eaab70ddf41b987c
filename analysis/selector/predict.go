package selector

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Prediction holds a model's decisions for the rows of a table.
type Prediction struct {
	Decisions []Decision
	Picks     []int      // each decision's solver, as an index into the model's
	Outside   [][]string // see Picker.Outside
	// Unseen lists the rows that have results, and whose decision was made without them and their parameter set.
	// Score is for them, and nil if there are none.
	Unseen []int
	Score  *Score
	Notes  []string
}

// Predict decides for every row. Features match by name, and results are optional. A row that trained the model gets
// the decision that cross-validation made for it, if the model has kept that.
func (m *Model) Predict(t *table.Table) (*Prediction, error) {
	if err := t.CheckLike(m.Origin, "model"); err != nil {
		return nil, err
	}
	picker, err := m.Picker(t.FeatureNames())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	features := table.Pick(t.Features, picker.places)
	if !slices.ContainsFunc(features, func(f table.Column) bool { return len(table.Present(f.Values)) > 0 }) {
		return nil, usage.Errorf("%s has no value of any feature that the model uses", t.Name)
	}
	p := &Prediction{Decisions: m.decide(t, valuesOf(features), table.UpTo(t.Len()))}
	p.inspectFeatures(t, picker)
	heldOut := p.recall(m, t.Instances, features)
	p.Picks = Picks(p.Decisions)
	p.scoreUnseen(m, t, picker.places, heldOut)
	return p, nil
}

func (p *Prediction) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// inspectFeatures finds the values that are missing or lie outside the training range.
func (p *Prediction) inspectFeatures(t *table.Table, picker *Picker) {
	p.Outside = make([][]string, t.Len())
	values := make([]float64, len(t.Features))
	var outside, incomplete, featureless int
	for row := range t.Len() {
		missing := 0
		for _, place := range picker.places {
			values[place] = t.Features[place].Values[row]
			if math.IsNaN(values[place]) {
				missing++
			}
		}
		p.Outside[row] = picker.Outside(values)
		if p.Outside[row] != nil {
			outside++
		}
		if missing == len(picker.places) {
			featureless++
		} else if missing > 0 {
			incomplete++
		}
	}
	if outside > 0 {
		p.notef("The picks for %s are guesses, because a feature lies outside the training range.", portfolio.Instances(outside))
	}
	if incomplete > 0 {
		p.notef("A feature value is missing for %s, so the median of the training instances is used.", portfolio.Instances(incomplete))
	}
	if featureless > 0 {
		p.notef("There are no features at all for %s, so the pick there is the single best solver.", portfolio.Instances(featureless))
	}
}

// recall puts in the stored decisions of the training rows, and flags those rows.
func (p *Prediction) recall(m *Model, instances []string, features []table.Column) []bool {
	recalled := make([]bool, len(instances))
	for row, name := range instances {
		at, found := slices.BinarySearchFunc(m.HeldOut, fingerprint(name, features, row), func(d HeldOutDecision, key uint64) int {
			return cmp.Compare(d.Fingerprint, key)
		})
		if found {
			p.Decisions[row], recalled[row] = m.HeldOut[at].Decision, true
		}
	}
	if count := portfolio.Count(recalled); count > 0 {
		p.notef("The model was trained on %s of this input. For a fair score, each gets the pick that cross-validation made without it.", portfolio.Instances(count))
	}
	return recalled
}

// scoreUnseen takes the places of the model's features, and flags for the rows whose decisions were recalled.
func (p *Prediction) scoreUnseen(m *Model, input *table.Table, places []int, recalled []bool) {
	measured := table.Where(input.Len(), input.HasResult)
	t := input.Rows(measured)
	t.Maximize = m.Maximize
	if math.IsNaN(t.Worst()) {
		return
	}
	sc, features := newScorer(t, 1), table.Pick(t.Features, places)
	// A further repetition of a training instance is no test, just as in Train.
	trained := make([]bool, t.Len()) // by group
	for row, group := range sc.Groups {
		if _, seen := slices.BinarySearch(m.Seen, fingerprint("", features, row)); seen {
			trained[group] = true
		}
	}
	rows := table.Where(t.Len(), func(row int) bool { return recalled[measured[row]] || !trained[sc.Groups[row]] })
	p.Unseen = table.Pick(measured, rows)
	if len(rows) < t.Len() {
		p.notef("The score leaves out %s whose parameter sets were used to train the model.", portfolio.Instances(t.Len()-len(rows)))
	}
	columns := make([]int, len(m.Solvers))
	for s, name := range m.Solvers {
		columns[s] = table.IndexOf(t.SolverNames(), name)
		if columns[s] < 0 {
			p.notef("The picks are not scored, since there are no results for %s.", name)
			return
		}
	}
	if len(rows) == 0 {
		return
	}
	p.Notes = append(p.Notes, portfolio.HiddenLimit(t)...)
	if m.Scheduler != nil && (!t.Penalised() || t.Has(table.Cutoff)) {
		p.notef("Only the picks are scored, not the schedules: that takes a time limit, and runs that racing did not stop.")
	}
	decisions := table.Pick(p.Decisions, p.Unseen)
	for i, d := range decisions {
		decisions[i] = d.renumbered(columns)
	}
	baseline := slices.Repeat([]int{p.baseline(sc, rows, columns[m.SingleBest])}, len(rows))
	p.Score = new(scoreRows(sc, rows, decisions, baseline))
}

// renumbered returns the decision with other numbers for its solvers.
func (d Decision) renumbered(numbers []int) Decision {
	d.Solver = numbers[d.Solver]
	d.Presolve, d.Runs = slices.Clone(d.Presolve), slices.Clone(d.Runs)
	for _, runs := range [][]Run{d.Presolve, d.Runs} {
		for i := range runs {
			runs[i].Solver = numbers[runs[i].Solver]
		}
	}
	return d
}

// baseline returns the solver to beat on the unseen rows, which is normally the single best of the training rows.
// But racing can make the slowest solver look like that, by charging it little more than the winner everywhere. While its
// cells are bounds, no other solver is better than they say. Once they are measured again, beating it proves nothing.
func (p *Prediction) baseline(whole *portfolio.Scorer, unseen []int, single int) int {
	sc, solvers := whole.Rows(unseen), whole.Table.Solvers
	raced := func(sc *portfolio.Scorer, s int) bool {
		return slices.Contains(sc.Table.Solvers[s].Statuses, table.Cutoff)
	}
	mean := func(s int) float64 { return sc.Loss(sc.Average(portfolio.Always(s)).Mean) }
	switch best := sc.SingleBest(); {
	case raced(sc, single) || mean(best) >= mean(single):
	case raced(whole, single):
		p.notef("%s had the best mean in training only because racing cut its runs short. So the picks are compared with %s, whose mean is the best on the scored instances.",
			solvers[single].Name, solvers[best].Name)
		return best
	case !raced(sc, best):
		p.notef("On the scored instances %s has a better mean than %s, the single best solver of the training instances.", solvers[best].Name, solvers[single].Name)
	}
	return single
}
