package selector

import (
	"cmp"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// A trainer fits models to rows of one table. A fit sees nothing of the other rows.
type trainer struct {
	*portfolio.Scorer
	options Options
	columns [][]float64 // of all features
	steps   []int       // the default ones; nil if the table has none
}

func newTrainer(input *table.Table, options Options) (*trainer, error) {
	t, err := usable(input)
	if err != nil {
		return nil, err
	}
	wanted := options.Kinds
	switch {
	case options.Small && slices.ContainsFunc(wanted, func(kind Kind) bool { return kind != Runtime }):
		return nil, usage.Errorf("only the model %s comes in a small size", Runtime)
	case len(wanted) == 0 && options.Exhaustive && !options.Small:
		wanted = Kinds()
	case len(wanted) == 0:
		wanted = []Kind{Runtime}
	}
	options.Kinds = slices.DeleteFunc(Kinds(), func(kind Kind) bool { return !slices.Contains(wanted, kind) })
	options.Maximize = t.Maximize
	tr := &trainer{newScorer(t, options.Seed), options, valuesOf(t.Features), defaultSteps(t)}
	if sets := slices.Max(tr.Groups) + 1; sets < LeastParameterSets {
		return nil, usage.Errorf("%s has %d instances of %d different parameter sets, and training needs %d sets: repetitions stay on one side of a split",
			t.Name, t.Len(), sets, LeastParameterSets)
	}
	return tr, nil
}

// usable returns the rows with results, and the features of the default steps that can be of use.
func usable(input *table.Table) (*table.Table, error) {
	offered := *input
	offered.Features = featuresFrom(input, defaultSteps(input))
	t, err := portfolio.Measured(&offered)
	if err != nil {
		return nil, err
	}
	if len(t.Solvers) < 2 {
		return nil, usage.Errorf("%s has only the solver %s, so there is nothing to choose", t.Name, t.Solvers[0].Name)
	}
	if unused := len(input.Features) - len(offered.Features); unused > 0 {
		t.Notef("default_steps leaves out %d of the features, so the model neither uses nor pays for those.", unused)
	}
	if featureless := t.Len() - len(table.Where(t.Len(), t.HasFeature)); featureless > 0 {
		t.Notef("There are no features for %s. Such instances get the model's fallback, and count in every score.", portfolio.Instances(featureless))
	}
	return t, nil
}

func (tr *trainer) grid(kind Kind) []learn.Learner {
	if tr.options.Small {
		return []learn.Learner{learn.LeastRegret{Trees: 8, Leaves: 64}}
	}
	return kind.grid()
}

// folds deals rows into folds that keep groups together and spread each solver's wins evenly.
func (tr *trainer) folds(rows []int, stream uint64) learn.Folds {
	return learn.GroupedFolds(table.Pick(tr.Groups, rows), table.Pick(tr.Labels.Best, rows), foldCount, random(tr.options.Seed, stream, 0))
}

// split sets one fold aside: the first that holds at most a third of the rows. One huge group can make a fold larger.
func (tr *trainer) split() (train, test []int) {
	folds := tr.folds(table.UpTo(tr.Table.Len()), splitStream)
	for fold := range foldCount {
		train, test = folds.Split(fold)
		if 2*len(test) <= len(train) {
			break
		}
	}
	return train, test
}

// sample returns at most n of the rows.
func (tr *trainer) sample(rows []int, n, index int) []int {
	return table.Pick(rows, learn.Sample(len(rows), n, random(tr.options.Seed, sampleStream, index)))
}

func (tr *trainer) refitRows(kind Kind, rows []int) []int {
	if _, limit := kind.rowLimits(); !tr.options.Exhaustive {
		return tr.sample(rows, limit, 0)
	}
	return rows
}

// singleBest prefers, of solvers with equal means, the one with most results.
func (tr *trainer) singleBest(rows []int) int {
	sums, stopped := make([]float64, len(tr.Charges)), make([]int, len(tr.Charges))
	for s, solver := range tr.Table.Solvers {
		for _, row := range rows {
			sums[s] += tr.Loss(tr.Charges[s][row])
			if solver.Statuses[row] != table.Measured {
				stopped[s]++
			}
		}
	}
	return slices.MinFunc(table.UpTo(len(sums)), func(a, b int) int {
		return cmp.Or(cmp.Compare(sums[a], sums[b]), cmp.Compare(stopped[a], stopped[b]))
	})
}

// A lesson is training rows, scaled and labelled.
type lesson struct {
	learn.Examples
	scaler learn.Scaler
}

func (tr *trainer) lesson(rows []int) lesson {
	// Where no solver finished, no pick is better than another, and where there are no features, none is asked for.
	telling := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return tr.Labels.Best[row] == portfolio.None || !hasValue(tr.columns, row) })
	if len(telling) > 0 {
		rows = telling
	}
	scaler := learn.FitScaler(tr.columns, rows)
	l := lesson{learn.Examples{X: scaler.Matrix(tr.columns, rows), Classes: len(tr.Charges)}, scaler}
	l.Regrets, l.Credit = tr.regrets(rows)
	for _, row := range rows {
		l.Labels = append(l.Labels, tr.Oracle(row))
	}
	return l
}

// newModel returns a model that knows the names of the solvers, and of the steps and their features.
func (tr *trainer) newModel(steps []int) *Model {
	m := &Model{Solvers: tr.Table.SolverNames(), Steps: stepNames(tr.Table, steps)}
	for _, feature := range featuresFrom(tr.Table, steps) {
		m.Features = append(m.Features, Feature{Name: feature.Name})
	}
	return m
}

func (tr *trainer) featuresOf(m *Model) []table.Column {
	places := table.IndexByName(tr.Table.FeatureNames())
	features := make([]table.Column, len(m.Features))
	for f, feature := range m.Features {
		features[f] = tr.Table.Features[places[feature.Name]]
	}
	return features
}

func (tr *trainer) columnsOf(m *Model) [][]float64 { return valuesOf(tr.featuresOf(m)) }

// fit returns a model that can decide. It lacks what only its file needs.
func (tr *trainer) fit(best finalist, rows []int) *Model {
	if best.kind == Runtime && tr.wantsSchedule(rows) {
		if m := tr.fitScheduled(rows); m != nil {
			return m
		}
	}
	m, l := tr.newModel(tr.steps), tr.lesson(rows)
	m.SingleBest, m.Scaler = tr.singleBest(rows), l.scaler
	m.Classifier = best.learner.Fit(l.Examples, random(tr.options.Seed, fitStream, 0))
	return m
}

func (tr *trainer) decide(m *Model, rows []int) []Decision {
	return m.decide(tr.Table, tr.columnsOf(m), rows)
}

// decisionsOf returns the decisions to pay for the default steps, and to run one solver.
func (tr *trainer) decisionsOf(picks []int) []Decision {
	decisions, steps := make([]Decision, len(picks)), stepNames(tr.Table, tr.steps)
	for i, pick := range picks {
		decisions[i] = Decision{Solver: pick, Steps: steps}
	}
	return decisions
}

// Picks returns each decision's solver.
func Picks(decisions []Decision) []int {
	picks := make([]int, len(decisions))
	for i, d := range decisions {
		picks[i] = d.Solver
	}
	return picks
}

// A tally counts picks.
type tally struct{ picks, best, good int }

func (tr *trainer) tally(rows, picks []int) tally {
	t := tally{picks: len(rows)}
	for i, row := range rows {
		if tr.IsBest(picks[i], row) {
			t.best++
		}
		if tr.Labels.Good[picks[i]][row] {
			t.good++
		}
	}
	return t
}

func (t tally) accuracy() float64  { return float64(t.best) / float64(t.picks) }
func (t tally) goodShare() float64 { return float64(t.good) / float64(t.picks) }
