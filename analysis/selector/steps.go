package selector

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// A bill says, by row, what computing a model's features costs and yields.
type bill struct {
	seconds   []float64 // zero where they are not known
	presolved []bool    // computing them solved the instance
}

// billOf adds up the named steps and those that they require. Without such steps, all of the table's features are charged.
func billOf(t *table.Table, names []string) bill {
	b := bill{make([]float64, t.Len()), make([]bool, t.Len())}
	if t.Measure != table.Time {
		return b
	}
	var steps []int
	for _, name := range names {
		steps = append(steps, t.StepIndex(name))
	}
	if len(steps) == 0 || slices.Contains(steps, -1) {
		copy(b.seconds, t.FeatureCosts)
		return b
	}
	for _, step := range table.Pick(t.Steps, t.WithRequired(steps)) {
		if step.Costs != nil {
			floats.Add(b.seconds, step.Costs)
		}
		for row, presolved := range step.Presolved {
			b.presolved[row] = b.presolved[row] || presolved
		}
	}
	return b
}

// defaultSteps returns nil for a table without steps.
func defaultSteps(t *table.Table) []int {
	return t.WithRequired(table.Where(len(t.Steps), func(step int) bool { return t.Steps[step].Default }))
}

func stepNames(t *table.Table, steps []int) []string {
	var names []string
	for _, step := range steps {
		names = append(names, t.Steps[step].Name)
	}
	return names
}

// featuresFrom returns the features that the steps provide, which are all in a table without steps.
func featuresFrom(t *table.Table, steps []int) []table.Column {
	provided := map[string]bool{}
	for _, step := range steps {
		for _, name := range t.Steps[step].Features {
			provided[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(t.Features), func(f table.Column) bool { return t.Steps != nil && !provided[f.Name] })
}

// burden returns what a bill adds to the oracle's mean PAR10 on the rows.
func (tr *trainer) burden(b bill, rows []int) float64 {
	sum := 0.0
	for _, row := range rows {
		switch best := tr.Labels.BestValue[row]; {
		case tr.Labels.Best[row] == portfolio.None:
		case best+b.seconds[row] < tr.Table.TimeLimit:
			sum += b.seconds[row]
		case b.seconds[row] > 0:
			sum += table.Penalty*tr.Table.TimeLimit - best
		}
	}
	return sum / float64(len(rows))
}

// withoutDearest drops the step whose loss, with that of the steps which require it, saves most for each step dropped.
// It keeps some feature, and reports whether the saving is worthwhile.
func (tr *trainer) withoutDearest(steps, rows []int, worthwhile float64) (cheaper []int, ok bool) {
	t := tr.Table
	whole, most := tr.burden(billOf(t, stepNames(t, steps)), rows), worthwhile
	for _, dropped := range steps {
		rest := slices.DeleteFunc(slices.Clone(steps), func(step int) bool { return slices.Contains(t.WithRequired([]int{step}), dropped) })
		if len(featuresFrom(t, rest)) == 0 {
			continue
		}
		saving := (whole - tr.burden(billOf(t, stepNames(t, rest)), rows)) / float64(len(steps)-len(rest))
		if saving > most {
			cheaper, most = rest, saving
		}
	}
	return cheaper, cheaper != nil
}
