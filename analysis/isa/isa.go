// Package isa is Instance Space Analysis (Smith-Miles and Muñoz 2023) with the instance selection of Alipour, Muñoz and
// Smith-Miles (2023). It projects a table's instances to a plane in which solvers' performance shows as regions.
// A result depends on the table and the options alone, never on the number of cores.
package isa

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

const (
	// MinInstances is the size of the smallest table that is analysed.
	MinInstances = 10
	// fewestAfterThinning keeps the threshold rule from trading a small table's rows for uniformity.
	fewestAfterThinning = 30
	// fewSets is the number of parameter sets below which a bootstrap over them cannot be trusted.
	fewSets = 20
	// innerFolds tune the classifiers within each fold that scores them.
	innerFolds    = 3
	landmarkCount = 5000
)

// Each use of chance has its own stream, so that changing one stage leaves the others as they were.
const (
	sampleStream = iota
	siftStream
	selectorStream
	foldStream
	intervalStream
	landmarkStream
)

func (o Options) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, stream)) }

// A View is a table seen in a space.
type View struct {
	Space *Space
	*Placement
	Predicted Prediction // by the space's solvers
	// HeldOut predicts each row by a chain that never saw it or its repetitions. Scores judge it, and not Predicted.
	HeldOut Prediction
	Labels  *portfolio.Labels // by the table's solvers; nil without results, like Scores
	Scores  *Scores
}

// An Analysis is the outcome of Run. Its View holds the rows that instance selection kept.
type Analysis struct {
	View
	Whole   View // every usable row, thinned out or not
	Options Options
	Folds   int
	// Selections holds instance selection on all features and then, if some were dropped, on the selected ones.
	// The last one decides. It is empty without thinning.
	Selections []*Selection

	Performance [][]float64 // processed, by solver
	Statistics  Statistics
}

// Statistics are the paper's tables, on the rows that were kept.
type Statistics struct {
	ProjectionError float64       `json:"projection_error"`
	FeatureR2       []float64     `json:"feature_r2"` // how well the plane recovers each selected feature
	SolverR2        []float64     `json:"solver_r2"`
	FeatureTests    []FeatureTest `json:"feature_tests"` // Table 4
	OnCounters      []Regression  `json:"on_counters"`   // Table 5
	OnFeatures      []Regression  `json:"on_features"`   // Table 6
	OnSize          []Regression  `json:"on_size"`       // Table 6: on features named Order and Size
}

// Run analyses a table. It tells progress the name of each stage as that begins.
func Run(ctx context.Context, input *table.Table, o Options, progress func(stage string)) (*Analysis, error) {
	all, err := analysable(input, o)
	if err != nil {
		return nil, err
	}
	progress("selecting, projecting and training")
	rows, features, selections := selectRowsAndFeatures(all, o)
	t := all.Rows(rows)
	if t.Len() < MinInstances {
		return nil, usage.Errorf("%s: thinning leaves %d instances, and %d are needed: use a smaller theta, or --thin=false", t.Name, t.Len(), MinInstances)
	}
	space, err := fit(t, features, o.Folds, o)
	if err != nil {
		return nil, usage.Errorf("%s: %w", t.Name, err)
	}
	folds := learn.GroupedFolds(all.Groups(), portfolio.Label(all, o.Goodness).Best, o.Folds, o.random(foldStream))
	heldOut, err := crossValidate(ctx, all, folds, o, progress)
	if err != nil {
		return nil, err
	}

	progress("tracing footprints")
	a := &Analysis{Options: o, Folds: folds.Count(), Selections: selections, Performance: performance(t, o.Normalise)}
	if a.View, err = space.view(t, heldOut.rows(rows)); err != nil {
		return nil, err
	}
	a.drawRegions()
	a.score(o)
	a.computeStatistics()
	a.noteLimits()
	if a.Whole = a.View; t.Len() < all.Len() {
		if a.Whole, err = space.view(all, heldOut); err != nil {
			return nil, err
		}
		a.Whole.score(o)
	}
	return a, nil
}

// Chart makes the plane and the boundary that Run would, without the classifiers and footprints that take most of its time.
func Chart(input *table.Table, o Options) (*Space, error) {
	all, err := analysable(input, o)
	if err != nil {
		return nil, err
	}
	rows, features, _ := selectRowsAndFeatures(all, o)
	space, x, err := fitPlane(all.Rows(rows), features, o)
	if err != nil {
		return nil, usage.Errorf("%s: %w", all.Name, err)
	}
	space.Boundary, space.PrunedBoundary = cloister(x, space.Projection, o.Significance, o.StrongCorrelation)
	return space, nil
}

func (s *Space) view(t *table.Table, heldOut Prediction) (View, error) {
	placement, err := s.Place(t)
	if err != nil {
		return View{}, err
	}
	return View{Space: s, Placement: placement, Predicted: s.Selector.Predict(placement.Points), HeldOut: heldOut, Labels: portfolio.Label(t, s.Goodness)}, nil
}

func (v *View) score(o Options) {
	v.Scores = score(v.Space, v.Table, table.UpTo(len(v.Table.Solvers)), v.Points, v.Labels, v.HeldOut, o)
}

func (a *Analysis) drawRegions() {
	o, space := a.Options, a.Space
	space.Boundary, space.PrunedBoundary = cloister(a.Processed, space.Projection, o.Significance, o.StrongCorrelation)
	good, best := a.Labels.Good, a.Labels.Best
	if o.PredictedFootprints {
		good, best = a.Predicted.Good, a.Predicted.Pick
	}
	space.Footprints = trace(a.Points, good, best, a.Labels.Easy, o.MinPurity)
	space.Landmarks = table.Pick(a.Points, learn.Sample(len(a.Points), landmarkCount, o.random(landmarkStream)))
}

func (a *Analysis) computeStatistics() {
	t, s := a.Table, &a.Statistics
	var rSquared []float64
	s.ProjectionError, rSquared = reconstruction(a.Points, slices.Concat(a.Processed, a.Performance))
	s.FeatureR2, s.SolverR2 = rSquared[:len(a.Features)], rSquared[len(a.Features):]
	s.FeatureTests = testFeatures(t, a.Features, a.Labels)
	s.OnCounters = regressions(t, func(solver table.Solver) []table.Column { return solver.Counters })
	s.OnFeatures = regressions(t, func(table.Solver) []table.Column { return a.Features })
	var size []table.Column
	if order, arcs := table.IndexOf(t.FeatureNames(), "Order"), table.IndexOf(t.FeatureNames(), "Size"); order >= 0 && arcs >= 0 {
		size = table.Pick(t.Features, []int{order, arcs})
	}
	s.OnSize = regressions(t, func(table.Solver) []table.Column { return size })
}

func (a *Analysis) noteLimits() {
	t := a.Table
	if a.Selections != nil {
		noteUniformity(t, a.Selections[len(a.Selections)-1], a.Options)
	}
	for _, solver := range a.Scores.Solvers {
		switch solver.GoodCount {
		case 0:
			t.Notef("%s is never good, so there is nothing to predict for it.", solver.Name)
		case t.Len():
			t.Notef("%s is always good, so there is nothing to predict for it.", solver.Name)
		}
	}
	if t.Len() < 100 {
		t.Notef("With only %d instances, the space, the scores and their intervals are all rough.", t.Len())
	}
	if sets := slices.Max(t.Groups()) + 1; sets < min(fewSets, t.Len()) {
		t.Notef("The instances are repetitions of only %d parameter sets, so the intervals are too narrow and the tests too sure.", sets)
	}
	if t.Len() > tuningRows {
		t.Notef("The classifiers are tuned on %d random instances and trained on up to %d. Scores count every instance.", tuningRows, trainingRows)
	}
}
