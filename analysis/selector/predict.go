package selector

import (
	"fmt"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Prediction holds a model's picks for the rows of a table.
type Prediction struct {
	Picks   []int      // indices into the model's solvers
	Outside [][]string // see Picker.Outside
	// Unseen lists the rows that have features and results, and whose parameter set did not train the model.
	// Score is for them, and nil if there are none.
	Unseen []int
	Score  *Score
	Notes  []string
}

// Predict picks a solver for every row. Features match by name, and results are optional.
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
	p := &Prediction{
		Picks:   learn.Predict(m.Classifier, m.Scaler.Matrix(valuesOf(features), table.UpTo(t.Len())), len(m.Solvers)),
		Outside: make([][]string, t.Len()),
	}
	values := make([]float64, len(t.Features))
	var outside, incomplete, featureless int
	for i := range t.Len() {
		if !t.HasFeature(i) {
			p.Picks[i], featureless = m.SingleBest, featureless+1
			continue
		}
		missing := 0
		for _, place := range picker.places {
			if values[place] = t.Features[place].Values[i]; math.IsNaN(values[place]) {
				missing++
			}
		}
		p.Outside[i] = picker.Outside(values)
		outside, incomplete = outside+min(1, len(p.Outside[i])), incomplete+min(1, missing)
	}
	if outside > 0 {
		p.notef("Instances outside the training range: %d. Their picks are guesses.", outside)
	}
	if incomplete > 0 {
		p.notef("Instances that lack a feature value: %d. The training rows' median stands in.", incomplete)
	}
	if featureless > 0 {
		p.notef("Instances with no features at all: %d. They get the single best solver, %s, and are not scored.", featureless, m.Solvers[m.SingleBest])
	}
	m.scoreUnseen(t, picker.places, p)
	return p, nil
}

func (p *Prediction) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// scoreUnseen takes the places of the model's features.
func (m *Model) scoreUnseen(input *table.Table, places []int, p *Prediction) {
	usable := table.Where(input.Len(), func(row int) bool { return input.HasResult(row) && input.HasFeature(row) })
	if len(usable) == 0 {
		return
	}
	t := input.Rows(usable)
	if t.Maximize = m.Maximize; math.IsNaN(t.Worst()) {
		return
	}
	j, features := newScorer(t, 1), table.Pick(t.Features, places)
	// A further repetition of a training instance is no test, just as in Train.
	trained := make([]bool, t.Len()) // by group
	for row, group := range j.Groups {
		if _, seen := slices.BinarySearch(m.Seen, fingerprint(features, row)); seen {
			trained[group] = true
		}
	}
	rows := table.Where(t.Len(), func(row int) bool { return !trained[j.Groups[row]] })
	if p.Unseen = table.Pick(usable, rows); len(rows) < t.Len() {
		p.notef("Instances that are not scored because they, or repetitions of them, trained the model: %d.", t.Len()-len(rows))
	}
	columns := make([]int, len(m.Solvers))
	for s, name := range m.Solvers {
		if columns[s] = table.IndexOf(t.SolverNames(), name); columns[s] < 0 {
			p.notef("The picks are not scored, since there are no results for %s.", name)
			return
		}
	}
	if len(rows) > 0 {
		p.Notes = append(p.Notes, portfolio.HiddenLimit(t)...)
		baseline := slices.Repeat([]int{p.baseline(j, rows, columns[m.SingleBest])}, len(rows))
		p.Score = new(scoreRows(j, rows, table.Pick(columns, table.Pick(p.Picks, p.Unseen)), baseline))
	}
}

// baseline returns the solver to beat on the unseen rows, which is normally the single best of the training rows.
// But racing can make the slowest solver look like that, by charging it little more than the winner everywhere. While its
// cells are bounds, no other solver is better than they say. Once they are measured again, beating it proves nothing.
func (p *Prediction) baseline(whole *portfolio.Scorer, unseen []int, single int) int {
	j, solvers := whole.Rows(unseen), whole.Table.Solvers
	raced := func(j *portfolio.Scorer, s int) bool {
		return slices.Contains(j.Table.Solvers[s].Statuses, table.Cutoff)
	}
	mean := func(s int) float64 { return j.Loss(j.Average(portfolio.Always(s)).Mean) }
	switch best := j.SingleBest(); {
	case raced(j, single) || mean(best) >= mean(single):
	case raced(whole, single):
		p.notef("%s had the best mean in training only while racing cut it short. So the picks are compared with %s, whose mean is the best on the scored instances.",
			solvers[single].Name, solvers[best].Name)
		return best
	case !raced(j, best):
		p.notef("On the scored instances %s has a better mean than %s, the single best solver of the training instances.", solvers[best].Name, solvers[single].Name)
	}
	return single
}
