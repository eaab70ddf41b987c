package isa

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func normals(columns, rows int, seed uint64) [][]float64 {
	rng, x := rand.New(rand.NewPCG(seed, 0)), make([][]float64, columns)
	for c := range x {
		for range rows {
			x[c] = append(x[c], rng.NormFloat64())
		}
	}
	return x
}

// ball has two solvers whose times grow with the last two of six features. The first solver wins by a little, inside a
// ball in the first so many features, so no feature is correlated with who wins.
func ball(dims int) *table.Table {
	const rows = 1200
	x, times := normals(6, rows, 1), [][]float64{make([]float64, rows), make([]float64, rows)}
	for i := range rows {
		squared := 0.0
		for _, column := range x[:dims] {
			squared += column[i] * column[i]
		}
		times[0][i] = math.Exp(x[4][i] + x[5][i])
		times[1][i] = times[0][i] * map[bool]float64{true: 1.2, false: 0.8}[squared < float64(dims)-0.65]
	}
	t := tableOf(x, times)
	t.ParameterSets = t.Instances
	return t
}

func stored(t *testing.T, space *Space) *Space {
	t.Helper()
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, SpaceFile), testenv.Sure(json.Marshal(space)), 0o600))
	return testenv.Sure(LoadSpace(dir))
}

func TestTheProjectionThatPredictsBetterLeads(t *testing.T) {
	a := run(t, ball(2), nil)
	lead, other := a.Candidates[0], a.Candidates[1]
	if a.Space.Method != Separating || lead.Selector.Good.Value < 0.9 || other.Selector.Good.Value > 0.7 {
		t.Errorf("%s leads with %+v, against %+v", a.Space.Method, lead.Selector.Good, other.Selector.Good)
	}
	if !reflect.DeepEqual(a.Scores.Selector, lead.Selector) {
		t.Errorf("the recommended choice scores %+v, and the leading projection %+v", a.Scores.Selector, lead.Selector)
	}
}

func TestAChoiceThatLosesIsNotRecommended(t *testing.T) {
	// One solver wins three times in four, at random. Class-weighted machines pick the other half of the time.
	x := normals(4, 300, 2)
	times := [][]float64{slices.Repeat([]float64{2}, 300), make([]float64, 300)}
	for i, chance := range x[3] {
		times[1][i] = map[bool]float64{true: 1, false: 3}[chance > 0.67]
	}
	input := tableOf(x[:3], times)
	input.ParameterSets = input.Instances
	a := run(t, input, func(o *Options) { *o = PaperOptions() })
	if a.Candidates[0].Selector.Gain.Value >= 0 || a.Scores.Selector.Good.Value != a.Scores.Solvers[0].Good.Value {
		t.Errorf("by place %+v, recommended %+v", a.Candidates[0].Selector.Good, a.Scores.Selector.Good)
	}
	if final := testenv.Sure(stored(t, a.Space).Project(input)).Predicted.Final; slices.Max(final) != 0 {
		t.Error("the stored space does not follow the recommendation")
	}
}

func TestEveryClassifierLearnsAndSurvivesItsFile(t *testing.T) {
	input := tabletest.Study(300, 3, 3, 1)
	for _, kind := range Kinds() {
		a := run(t, input, func(o *Options) { o.Classifier, o.Method = kind, PLS })
		if good := a.Scores.Selector.Good.Value; good < 0.7 {
			t.Errorf("%s picks a good solver for %g", kind, good)
		}
		if again := testenv.Sure(stored(t, a.Space).Project(input)); !reflect.DeepEqual(again.Predicted, a.Predicted) {
			t.Errorf("%s predicts otherwise from its file", kind)
		}
	}
}

// The axes of partial least squares with one result span Xᵀy and XᵀX·Xᵀy (Helland 1988).
func TestPartialLeastSquaresSpansTheKrylovSpace(t *testing.T) {
	x := centred(normals(6, 200, 3))
	floats.AddScaled(x[1], 2, x[0])
	y := x[5]
	floats.AddScaled(y, 1, x[1])
	features := matrixOf(x[:5])
	var first, second mat.VecDense
	first.MulVec(features.T(), mat.NewVecDense(len(y), y))
	second.MulVec(gramOf(features), &first)
	want := project(x[:5], matrixOf([][]float64{first.RawVector().Data, second.RawVector().Data}))
	got := project(x[:5], testenv.Sure(partialLeastSquares(x[:5], [][]float64{y}, 2)))
	near(t, "affine residual", affineResidual(pointsOf(got), pointsOf(want)), 0, 1e-8)
}

func TestThreeDimensions(t *testing.T) {
	input := ball(3)
	flat, a := run(t, input, nil), run(t, input, func(o *Options) { o.Dims = 3 })
	if got, inPlane := a.Scores.Selector.Good.Value, flat.Scores.Selector.Good.Value; got < 0.88 || got < inPlane+0.05 {
		t.Errorf("three axes pick a good solver for %g, and two for %g", got, inPlane)
	}
	inner := a.Scores.Solvers[0]
	if f := inner.GoodFootprint; f.Purity < 0.95 || 10*f.Instances < 8*inner.GoodCount || f.RelativeArea > 0.2 {
		t.Errorf("the ball's footprint is %+v", f)
	}
	again := testenv.Sure(stored(t, a.Space).Project(input))
	if !slices.Equal(again.Depths, a.Depths) || again.Scores.Solvers[0].GoodFootprint != inner.GoodFootprint {
		t.Error("the stored space places or covers otherwise")
	}
}

func TestAViewpointShowsItsSolversResults(t *testing.T) {
	axes := normals(3, 500, 4)
	results := [][]float64{floats.AddTo(make([]float64, 500), axes[0], axes[2]), axes[1]}
	for _, viewpoint := range testenv.Sure(viewpoints(axes, results, Options{ViewGroups: [][]int{{1}, {1, 2}}})) {
		var depths []float64
		for i := range 500 {
			towards := viewpoint.View.Depth()
			p := solid.Point{axes[0][i], axes[1][i], axes[2][i]}
			depths = append(depths, floats.Dot(towards[:], p[:]))
		}
		for _, s := range viewpoint.Solvers {
			near(t, "correlation of a result with the hidden direction", stat.Correlation(depths, results[s], nil), 0, 0.1)
		}
	}
}

func TestTrace3LeavesOutWhereTheLeaderLoses(t *testing.T) {
	// The solver is good on four fifths of the square, so the whole square would be pure enough.
	rng := rand.New(rand.NewPCG(5, 0))
	axes := [][]float64{make([]float64, 2000), make([]float64, 2000)}
	for i := range 2000 {
		axes[0][i], axes[1][i] = 4*rng.Float64()-2, 4*rng.Float64()-2
	}
	good := portfolio.Flags(2000, func(i int) bool { return math.Hypot(axes[0][i], axes[1][i]) > 1 })
	all, none := slices.Repeat([]bool{true}, 2000), make([]bool, 2000)
	scattered := portfolio.Flags(2000, func(i int) bool { return i%10 == 0 })
	measured := Footprints[[]bool]{Space: all, Hard: none, Good: [][]bool{good, scattered}, Best: [][]bool{good, none}}
	footprints, _ := trace3(axes, Footprints[[]bool]{all, all, [][]bool{all, all}, [][]bool{all, all}}, measured, DefaultOptions())
	near(t, "hull", footprints.Space.Area(), 16, 0.3)
	near(t, "share of the square without the disc", footprints.Good[0].Area()/(16-math.Pi), 0.96, 0.04)
	if footprints.Good[1].Area() > 0.05*16 || len(footprints.Hard) > 0 {
		t.Errorf("a solver that is good on a random tenth has an area of %g", footprints.Good[1].Area())
	}
}

// On the paper's first table, thinning keeps 344 of 8,508 instances, and those are the ones that mislead.
func TestM0IsJudgedOnAllInstances(t *testing.T) {
	if testing.Short() {
		t.Skip("analyses 8,508 instances twice")
	}
	m0 := published(t, "M0")
	legacy := func(o *Options) { o.Method, o.Tracer, o.Classifier = Pilot, LegacyTrace, NaiveBayes }
	for _, change := range []func(*Options){nil, legacy} {
		a := run(t, m0, change)
		if a.Kept.Table.Len() != 344 || a.Scores.Oracle.Instances != 8508 || a.Scores.Selector.Gain.Value < 0 {
			t.Errorf("%d are kept and %d scored, with a gain of %+v", a.Kept.Table.Len(), a.Scores.Oracle.Instances, a.Scores.Selector.Gain)
		}
		for s, region := range a.Space.Footprints.Good {
			locator := region.Locator()
			inside := table.Where(m0.Len(), func(i int) bool { return locator.Contains(a.Points[i]) })
			if good := portfolio.Count(table.Pick(a.Labels.Good[s], inside)); float64(good) < a.Options.MinPurity*float64(len(inside)) {
				t.Errorf("%s is good on %d of the %d instances in its footprint", a.Space.Solvers[s], good, len(inside))
			}
		}
		if good := a.Scores.Selector.Good.Value; change == nil && good < 0.83 {
			t.Errorf("choosing by place picks a good solver for %g", good)
		}
	}
}
