package isa

import (
	"math"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// Project places new instances and predicts for them. If the table has results, the predictions are scored.
func (s *Space) Project(input *table.Table) (*View, error) {
	if err := s.CheckFits(input); err != nil {
		return nil, err
	}
	t := input.Rows(table.UpTo(input.Len()))
	t.Maximize = s.Maximize
	if math.IsNaN(t.Worst()) {
		t.Solvers = nil
	}
	modelOf := s.alignSolvers(t)
	placement, err := s.Place(t)
	if err != nil {
		return nil, err
	}
	for i, name := range t.Instances {
		if !slices.ContainsFunc(placement.Features, func(f table.Column) bool { return !math.IsNaN(f.Values[i]) }) {
			return nil, usage.Errorf("%s: the instance %q has none of the features that the space uses", t.Name, name)
		}
	}
	if n := portfolio.Count(placement.Outside); n > 0 {
		t.Notef("A feature of %s lies outside the range that the space was made from. Such instances are placed at its edge, and predictions for them are guesses.", portfolio.Instances(n))
	}
	if n := portfolio.Count(incompleteRows(placement.Features)); n > 0 {
		t.Notef("A feature value is missing for %s. Such instances are placed by that feature's median.", portfolio.Instances(n))
	}
	v := &View{Space: s, Placement: placement, Predicted: s.Selector.Predict(placement.Axes())}
	if len(t.Solvers) == 0 {
		return v, nil
	}
	v.Labels = portfolio.Label(t, s.Goodness)
	rows := table.Where(t.Len(), func(i int) bool { return t.HasResult(i) })
	if len(rows) < t.Len() {
		t.Notef("There are no results for %s. Such instances are placed, but not scored.", portfolio.Instances(t.Len()-len(rows)))
	}
	measured := t.Rows(rows)
	v.HeldOut = v.Predicted
	v.Scores = score(s, measured, modelOf, rowsOf(placement.Axes(), rows), portfolio.Label(measured, s.Goodness), v.HeldOut.rows(rows), DefaultOptions())
	return v, nil
}

// alignSolvers puts the table's solvers in the space's order, with new ones last and empty ones left out.
// It returns each one's index in the space, or None.
func (s *Space) alignSolvers(t *table.Table) (modelOf []int) {
	rest := slices.DeleteFunc(t.Solvers, func(solver table.Solver) bool {
		return !slices.ContainsFunc(solver.Statuses, func(o table.Status) bool { return o != table.Missing })
	})
	var aligned []table.Solver
	var absent []string
	for m, name := range s.Solvers {
		t.Solvers = rest
		if i := table.IndexOf(t.SolverNames(), name); i >= 0 {
			rest[i].Name = name
			aligned, modelOf, rest = append(aligned, rest[i]), append(modelOf, m), slices.Delete(rest, i, i+1)
		} else {
			absent = append(absent, name)
		}
	}
	for _, solver := range rest {
		aligned, modelOf = append(aligned, solver), append(modelOf, portfolio.None)
		t.Notef("%s is new to the space: it counts for who is good, but nothing is predicted for it.", solver.Name)
	}
	t.Solvers = aligned
	if aligned != nil && absent != nil {
		t.Notef("There are no results for %s, so good is judged among the other solvers, and the selector is not scored.", strings.Join(absent, ", "))
	}
	return modelOf
}
