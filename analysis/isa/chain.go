package isa

import (
	"context"
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// selectRowsAndFeatures follows the paper: thin, select features on what is left, and thin the whole table again in the
// space of those features.
func selectRowsAndFeatures(t *table.Table, o Options) (rows, features []int, selections []*Selection) {
	if !o.Thin {
		return table.UpTo(t.Len()), selectFeatures(t, o), nil
	}
	thinner := newThinner(t, o)
	thin := func(features []int) []int {
		selections = append(selections, thinner.over(features).choose(o.Theta, fewestAfterThinning))
		return selections[len(selections)-1].Kept()
	}
	varying := varyingFeatures(t)
	if varying == nil {
		return table.UpTo(t.Len()), nil, nil
	}
	rows = thin(varying)
	if features = selectFeatures(t.Rows(rows), o); 0 < len(features) && len(features) < len(varying) {
		rows = thin(features)
	}
	return rows, features, selections
}

func varyingFeatures(t *table.Table) []int {
	return table.Where(len(t.Features), func(f int) bool { return !t.Features[f].Constant() })
}

// selectFeatures returns the features that vary among the table's rows and pass SIFTED.
func selectFeatures(t *table.Table, o Options) []int {
	varying := varyingFeatures(t)
	if !o.Sift || len(varying) <= 3 {
		return varying
	}
	features := table.Pick(t.Features, varying)
	x := scale(fitScalers(features, o.Clip, o.Normalise), features)
	return table.Pick(varying, sift(x, performance(t, o.Normalise), portfolio.Label(t, o.Goodness).Good, t.Groups(), o))
}

// fit normalises, projects and trains the classifiers, all on the given table alone.
func fit(t *table.Table, selected []int, folds int, o Options) (*Space, error) {
	space, x, err := fitPlane(t, selected, o)
	if err == nil {
		space.Selector = fitSelector(space.Projection.Apply(x), t, portfolio.Label(t, o.Goodness), t.Groups(), folds, o)
	}
	return space, err
}

// fitPlane also returns the processed features.
func fitPlane(t *table.Table, selected []int, o Options) (*Space, [][]float64, error) {
	features := slices.DeleteFunc(table.Pick(t.Features, selected), table.Column.Constant)
	if len(features) < 2 {
		return nil, nil, errFlat
	}
	space := &Space{
		Format: SpaceFormat, Name: t.Title(), Problem: t.Problem, Measure: t.Measure, Maximize: t.Maximize, FeatureSet: t.FeatureSet,
		Goodness: o.Goodness, Solvers: t.SolverNames(), Unchecked: t.UncheckedSolvers(), PredictedFootprints: o.PredictedFootprints,
		Features: fitScalers(features, o.Clip, o.Normalise),
	}
	x := scale(space.Features, features)
	var err error
	space.Projection, err = pilot(x, performance(t, o.Normalise), o.Analytic)
	return space, x, err
}

// crossValidate predicts each fold with a whole chain, from thinning to tuning, that is fitted to the other folds.
func crossValidate(ctx context.Context, t *table.Table, folds learn.Folds, o Options, progress func(string)) (Prediction, error) {
	heldOut := Prediction{Pick: make([]int, t.Len()), Final: make([]int, t.Len())}
	for range t.Solvers {
		heldOut.Good = append(heldOut.Good, make([]bool, t.Len()))
	}
	for fold := range folds.Count() {
		if err := ctx.Err(); err != nil {
			return Prediction{}, err
		}
		progress(fmt.Sprintf("scoring out of sample, fold %d of %d", fold+1, folds.Count()))
		trainRows, testRows := folds.Split(fold)
		train := t.Rows(trainRows)
		rows, features, _ := selectRowsAndFeatures(train, o)
		space, err := fit(train.Rows(rows), features, innerFolds, o)
		if err != nil {
			return Prediction{}, usage.Errorf("%s: too few distinct instances to score out of sample: without one fold, %w", t.Name, err)
		}
		test, err := space.Place(t.Rows(testRows))
		if err != nil {
			return Prediction{}, err
		}
		predicted := space.Selector.Predict(test.Points)
		for i, row := range testRows {
			heldOut.Pick[row], heldOut.Final[row] = predicted.Pick[i], predicted.Final[i]
			for s, good := range predicted.Good {
				heldOut.Good[s][row] = good[i]
			}
		}
	}
	return heldOut, nil
}
