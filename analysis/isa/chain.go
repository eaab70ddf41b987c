package isa

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// An excerpt is the rows that thinning keeps of a table, and the features that sifting keeps.
type excerpt struct {
	rows, features []int
	selections     []*Selection
}

// excerptOf follows the paper: thin, select features on what is left, and thin the whole table again in the space of
// those features.
func excerptOf(t *table.Table, o Options) excerpt {
	varying := varyingFeatures(t)
	if !o.Thin || varying == nil {
		return excerpt{rows: table.UpTo(t.Len()), features: selectFeatures(t, o)}
	}
	var e excerpt
	thinner := newThinner(t, o)
	thin := func(features []int) {
		selection := thinner.over(features).choose(o.Theta, fewestAfterThinning)
		e.selections = append(e.selections, selection)
		e.rows = selection.Kept()
	}
	thin(varying)
	e.features = selectFeatures(t.Rows(e.rows), o)
	if 0 < len(e.features) && len(e.features) < len(varying) {
		thin(e.features)
	}
	return e
}

// excerptFor skips the work for a method that uses no excerpt.
func excerptFor(t *table.Table, method Method, o Options) excerpt {
	if method == Separating {
		return excerpt{}
	}
	return excerptOf(t, o)
}

func varyingFeatures(t *table.Table) []int {
	return table.Where(len(t.Features), func(f int) bool { return !t.Features[f].Constant() })
}

// selectFeatures returns the features that vary among the table's rows and pass SIFTED, or all that vary if those are
// fewer than the space's axes.
func selectFeatures(t *table.Table, o Options) []int {
	varying := varyingFeatures(t)
	if !o.Sift || len(varying) <= 3 {
		return varying
	}
	features := table.Pick(t.Features, varying)
	x := scale(fitScalers(features, o.reach(), o.Normalise), features)
	sifted := sift(x, performance(t, o.Normalise), portfolio.Label(t, o.Goodness).Good, t.Groups(), o)
	if len(sifted) < o.Dims {
		return varying
	}
	return table.Pick(varying, sifted)
}

// fitAxes returns a space that can place instances. Pilot and PLS are fitted to the excerpt, as in the paper.
// Separating is fitted to all rows and features: thinning keeps just the rows that cannot be separated, and sifting
// drops a feature that tells who wins if it is not correlated with the time.
func fitAxes(all *table.Table, e excerpt, method Method, o Options) (*Space, error) {
	t, features := all, all.Features
	if method != Separating {
		t = all.Rows(e.rows)
		features = table.Pick(t.Features, e.features)
	}
	features = slices.DeleteFunc(slices.Clone(features), table.Column.Constant)
	if len(features) < o.Dims {
		return nil, errFlat
	}
	space := &Space{
		Format: SpaceFormat, Name: t.Title(), Problem: t.Problem, Measure: t.Measure, Maximize: t.Maximize,
		FeatureSet: t.FeatureSet, FeatureVersion: t.FeatureVersion, Goodness: o.Goodness, Solvers: t.SolverNames(), Unchecked: t.UncheckedSolvers(),
		Method: method, Features: fitScalers(features, o.reach(), o.Normalise),
	}
	x, y := scale(space.Features, features), targets(t, method, o)
	var a *mat.Dense
	var err error
	switch method {
	case Separating:
		a, err = separate(x, portfolio.Label(t, o.Goodness).Good, o.Dims, o.random(separateStream))
	case PLS:
		a, err = partialLeastSquares(x, y, o.Dims)
	default:
		a, err = pilot(x, y, pilotSettings{o.Dims, o.ResultWeight, o.Analytic})
	}
	if err == nil && o.Dims == 3 {
		a, err = turnToBestView(a, x, y)
	}
	if err != nil {
		return nil, err
	}
	space.Projection = pointsOf([][]float64{mat.Col(nil, 0, a), mat.Col(nil, 1, a)})
	if o.Dims == 3 {
		space.Depth = mat.Col(nil, 2, a)
	}
	return space, nil
}

// targets returns, by solver, what a method's axes are meant to show.
func targets(t *table.Table, method Method, o Options) [][]float64 {
	if method == Separating {
		return indicators(portfolio.Label(t, o.Goodness).Good)
	}
	return performance(t, o.Normalise)
}

// trainSelector trains the classifiers, and decides how far to trust them.
func (s *Space) trainSelector(t *table.Table, folds int, o Options) error {
	if err := s.trainClassifiers(t, folds, o); err != nil {
		return err
	}
	return s.chooseMargin(t, o)
}

// trainClassifiers lets them learn from all of the table's rows, whichever of those shaped the space.
func (s *Space) trainClassifiers(t *table.Table, folds int, o Options) error {
	placement, err := s.Place(t)
	if err != nil {
		return err
	}
	s.Selector = fitSelector(placement.Axes(), t, folds, o)
	return nil
}

// A trial holds a method's predictions for every row, each from a chain that was fitted without the row's fold.
type trial struct {
	method  Method
	heldOut Prediction
	err     error // why some fold has no space
}

// crossValidate fits the whole chain, from thinning to tuning, once for each fold and method. It returns the trials of
// the methods that gave a space every time.
func crossValidate(ctx context.Context, t *table.Table, folds learn.Folds, o Options, progress func(string)) ([]trial, error) {
	var trials []trial
	for _, method := range o.methods() {
		trials = append(trials, trial{method: method, heldOut: newPrediction(len(t.Solvers), t.Len())})
	}
	for fold := range folds.Count() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress(fmt.Sprintf("scoring out of sample, fold %d of %d", fold+1, folds.Count()))
		trainRows, testRows := folds.Split(fold)
		train := t.Rows(trainRows)
		e := excerptFor(train, o.Method, o)
		for i := range trials {
			predicted, err := fitAndPredict(train, t.Rows(testRows), e, trials[i].method, o)
			if err != nil {
				trials[i].err = err
				continue
			}
			trials[i].heldOut.set(testRows, predicted)
		}
	}
	firstErr := trials[0].err
	trials = slices.DeleteFunc(trials, func(tr trial) bool { return tr.err != nil })
	if len(trials) == 0 {
		return nil, usage.Errorf("%s: too few distinct instances to score out of sample: without one fold, %w", t.Name, firstErr)
	}
	return trials, nil
}

func fitAndPredict(train, test *table.Table, e excerpt, method Method, o Options) (Prediction, error) {
	space, err := fitAxes(train, e, method, o)
	if err != nil {
		return Prediction{}, err
	}
	if err := space.trainSelector(train, innerFolds, o); err != nil {
		return Prediction{}, err
	}
	placement, err := space.Place(test)
	if err != nil {
		return Prediction{}, err
	}
	return space.Selector.Predict(placement.Axes()), nil
}
