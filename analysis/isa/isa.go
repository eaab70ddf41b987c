package isa

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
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
	separateStream
	tuningStream
	cornerStream
	marginStream
)

func (o Options) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(o.Seed, stream)) }

// A View is a table seen in a space.
type View struct {
	Space *Space
	*Placement
	Predicted Prediction // by the space's solvers
	// HeldOut predicts each row by a chain that never saw it or its repetitions. Scores rest on it, not on Predicted.
	HeldOut Prediction
	Labels  *portfolio.Labels // by the table's solvers; nil without results, like Scores
	Scores  *Scores
}

// An Analysis is the result of Run. Its View holds every row that has features and results.
type Analysis struct {
	View
	// Measured adds the rows without features to the View's table, labels, held-out predictions and scores.
	// All claims about who is better rest on it.
	Measured View
	Kept     View // the rows that instance selection kept
	Options  Options
	Folds    int
	// Selections holds instance selection on all features and then, if some were dropped, on the selected ones.
	// The last one decides. It is empty without thinning.
	Selections []*Selection
	// Candidates holds each projection that was tried. The first leads, and is that of the View.
	Candidates []Candidate

	Performance [][]float64 // processed, by solver and kept row
	Statistics  Statistics
}

// A Candidate is one projection of all instances.
type Candidate struct {
	Space  *Space // without classifiers and footprints, unless it leads
	Points []plane.Point
	// Selector scores choosing by place out of sample, whether that is recommended or not.
	Selector *SelectorScore
}

// Statistics are the paper's tables. The tests count all rows, and the rest those that were kept.
type Statistics struct {
	ProjectionError float64       `json:"projection_error"`
	FeatureR2       []float64     `json:"feature_r2"` // how well the place recovers each feature of the space
	SolverR2        []float64     `json:"solver_r2"`
	FeatureTests    []FeatureTest `json:"feature_tests"` // Table 4, on the features that sifting kept
	OnCounters      []Regression  `json:"on_counters"`   // Table 5
	OnFeatures      []Regression  `json:"on_features"`   // Table 6, likewise
	OnSize          []Regression  `json:"on_size"`       // Table 6: on features named Order and Size
}

// Run analyses a table. It tells progress the name of each stage as that begins.
func Run(ctx context.Context, input *table.Table, o Options, progress func(stage string)) (*Analysis, error) {
	all, err := analysable(input, o)
	if err != nil {
		return nil, err
	}
	progress("selecting instances and features")
	e := excerptOf(all, o)
	if len(e.rows) < MinInstances {
		return nil, usage.Errorf("%s: thinning leaves %d instances, and %d are needed: use a smaller theta, or --thin=false", all.Name, len(e.rows), MinInstances)
	}
	labels := portfolio.Label(all, o.Goodness)
	folds := learn.GroupedFolds(all.Groups(), labels.Best, o.Folds, o.random(foldStream))
	trials, err := crossValidate(ctx, all, folds, o, progress)
	if err != nil {
		return nil, err
	}

	progress("projecting, training and tracing footprints")
	a := &Analysis{Options: o, Folds: folds.Count(), Selections: e.selections}
	measured, err := withFeatureless(input, o)
	if err != nil {
		return nil, err
	}
	scorer := newScorer(measured, portfolio.Label(measured, o.Goodness), o)
	heldOut, err := a.rankCandidates(all, e, trials, scorer)
	if err != nil {
		return nil, usage.Errorf("%s: %w", all.Name, err)
	}
	space := a.Candidates[0].Space
	if err := space.trainSelector(all, o.Folds, o); err != nil {
		return nil, err
	}
	// Instances without features can make this another solver than the selector's fallback.
	leader := scorer.Labels.MostOftenGood()
	picksOnlyLeader := space.Selector.Margin == widestMargin && space.Selector.Fallback == leader
	if picksOnlyLeader || a.Candidates[0].Selector.Gain.Value <= 0 {
		space.Selector.Fallback, space.Selector.AlwaysFallback = leader, true
		heldOut.Final = slices.Repeat([]int{leader}, all.Len())
	}
	if err := a.complete(space, all, e, heldOut); err != nil {
		return nil, usage.Errorf("%s: %w", all.Name, err)
	}
	a.Measured = a.View
	if measured.Len() > all.Len() {
		placement := *a.Placement
		placement.Table = measured
		a.Measured = View{Space: space, Placement: &placement, Labels: scorer.Labels, HeldOut: heldOut.extended(measured.Len(), leader)}
		a.Measured.score(o)
	}
	a.noteLimits()
	return a, nil
}

// rankCandidates fits each trial's method to the whole table, and puts first the one whose picks were good most often.
// It returns that one's held-out predictions.
func (a *Analysis) rankCandidates(all *table.Table, e excerpt, trials []trial, scorer *portfolio.Scorer) (Prediction, error) {
	var heldOut Prediction
	for _, trial := range trials {
		space, err := fitAxes(all, e, trial.method, a.Options)
		if err != nil {
			return Prediction{}, err
		}
		placement, err := space.Place(all)
		if err != nil {
			return Prediction{}, err
		}
		candidate := Candidate{space, placement.Points, scoreSelector(scorer, trial.heldOut.extended(scorer.Table.Len(), scorer.Labels.MostOftenGood()))}
		if len(a.Candidates) == 0 || candidate.Selector.Good.Value > a.Candidates[0].Selector.Good.Value {
			a.Candidates = slices.Insert(a.Candidates, 0, candidate)
			heldOut = trial.heldOut
		} else {
			a.Candidates = append(a.Candidates, candidate)
		}
	}
	return heldOut, nil
}

// complete draws the leading space's regions, and scores it on all rows and on those that were kept.
func (a *Analysis) complete(space *Space, all *table.Table, e excerpt, heldOut Prediction) error {
	o := a.Options
	var err error
	a.View, err = space.view(all, heldOut)
	if err != nil {
		return err
	}
	space.Boundary, space.PrunedBoundary = cloister(a.Processed, space.Projection, o.Significance, o.StrongCorrelation)
	space.Landmarks = table.Pick(a.Points, learn.Sample(len(a.Points), landmarkCount, o.random(landmarkStream)))
	if o.Dims == 3 {
		space.Viewpoints, err = viewpoints(a.Axes(), targets(all, space.Method, o), o)
		if err != nil {
			return err
		}
	}
	a.drawFootprints(o)
	a.score(o)

	a.Kept = a.View
	if len(e.rows) < all.Len() {
		a.Kept, err = space.view(all.Rows(e.rows), heldOut.rows(e.rows))
		if err != nil {
			return err
		}
		a.Kept.score(o)
	}
	a.Performance = performance(a.Kept.Table, o.Normalise)
	a.computeStatistics(e.features)
	return nil
}

// Chart makes the paper's plane and its boundary, without the classifiers and footprints that take most of Run's time.
func Chart(input *table.Table, o Options) (*Space, error) {
	all, err := analysable(input, o)
	if err != nil {
		return nil, err
	}
	e := excerptOf(all, o)
	space, err := fitAxes(all, e, Pilot, o)
	if err != nil {
		return nil, usage.Errorf("%s: %w", all.Name, err)
	}
	kept, err := space.Place(all.Rows(e.rows))
	if err != nil {
		return nil, err
	}
	space.Boundary, space.PrunedBoundary = cloister(kept.Processed, space.Projection, o.Significance, o.StrongCorrelation)
	return space, nil
}

func (s *Space) view(t *table.Table, heldOut Prediction) (View, error) {
	placement, err := s.Place(t)
	if err != nil {
		return View{}, err
	}
	return View{Space: s, Placement: placement, Predicted: s.Selector.Predict(placement.Axes()), HeldOut: heldOut, Labels: portfolio.Label(t, s.Goodness)}, nil
}

func (v *View) score(o Options) {
	v.Scores = score(v.Space, v.Table, table.UpTo(len(v.Table.Solvers)), v.Axes(), v.Labels, v.HeldOut, o)
}

func (a *Analysis) computeStatistics(sifted []int) {
	t, s := a.Kept.Table, &a.Statistics
	var rSquared []float64
	s.ProjectionError, rSquared = reconstruction(a.Kept.Axes(), slices.Concat(a.Kept.Processed, a.Performance))
	s.FeatureR2, s.SolverR2 = rSquared[:len(a.Features)], rSquared[len(a.Features):]
	s.FeatureTests = testFeatures(a.Table, table.Pick(a.Table.Features, sifted), a.Labels)
	s.OnCounters = regressions(t, func(solver table.Solver) []table.Column { return solver.Counters })
	s.OnFeatures = regressions(t, func(table.Solver) []table.Column { return table.Pick(t.Features, sifted) })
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
	if a.Measured.Table.Len() > t.Len() {
		t.Notef("Instances without features count in every ranking and score. The choice by place gives them the solver that is good most often.")
	}
	for _, solver := range a.Measured.Scores.Solvers {
		switch solver.GoodCount {
		case 0:
			t.Notef("%s is never good, so there is nothing to predict for it.", solver.Name)
		case a.Measured.Table.Len():
			t.Notef("%s is always good, so there is nothing to predict for it.", solver.Name)
		}
	}
	if t.Len() < 100 {
		t.Notef("With only %d instances, the space, the scores and their intervals are all rough.", t.Len())
	}
	if sets := slices.Max(t.Groups()) + 1; sets < min(fewSets, t.Len()) {
		t.Notef("The instances are repetitions of only %d parameter sets, so the intervals are too narrow and the p-values too small.", sets)
	}
	if t.Len() > tuningRows && a.Options.Classifier != KNN {
		t.Notef("The classifiers are tuned on %d random instances and trained on up to %d. Scores count every instance.", tuningRows, trainingRows)
	}
}
