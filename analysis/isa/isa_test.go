package isa

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func run(t *testing.T, input *table.Table, change func(*Options)) *Analysis {
	t.Helper()
	o := DefaultOptions()
	if change != nil {
		change(&o)
	}
	a, err := Run(t.Context(), input, o, quietly)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func unthinned(o *Options) { o.Thin = false }

func TestFindsAKnownStructure(t *testing.T) {
	a := run(t, tabletest.Study(600, 3, 3, 1), unthinned)
	for _, s := range a.Scores.Solvers {
		if *s.BalancedAccuracy < 0.85 || s.GoodFootprint.Purity < 0.8 || 5*s.GoodFootprint.Instances < 4*s.GoodCount {
			t.Errorf("%s: balanced accuracy %.2f, footprint %+v", s.Name, *s.BalancedAccuracy, s.GoodFootprint)
		}
	}
	if s := a.Scores.Selector; s.Gain.Low < 0.3 || s.GapClosed.Value < 0.9 {
		t.Errorf("the selector gains %+v and closes %+v", s.Gain, s.GapClosed)
	}
}

// Times that are noise shared by repetitions can be predicted only by a leak between folds.
func TestNoiseScoresAsChance(t *testing.T) {
	input, rng := tabletest.Study(600, 12, 2, 2), rand.New(rand.NewPCG(2, 0))
	for _, solver := range input.Solvers {
		for i := range solver.Values {
			solver.Values[i] = rng.ExpFloat64()
			if i%5 > 0 {
				solver.Values[i] = solver.Values[i-1]
			}
		}
	}
	a := run(t, input, func(o *Options) { o.Thin, o.Sift = false, false })
	for _, s := range a.Scores.Solvers {
		near(t, "balanced accuracy", *s.BalancedAccuracy, 0.5, 0.12)
	}
}

func TestHeldOutIgnoresItsOwnResults(t *testing.T) {
	input := tabletest.Study(200, 5, 3, 3)
	folds := make([]int, input.Len())
	for i := range folds {
		folds[i] = i / 5 % 2
	}
	predict := func() (byMethod []Prediction) {
		for _, trial := range testenv.Sure(crossValidate(t.Context(), input, folds, DefaultOptions(), quietly)) {
			byMethod = append(byMethod, trial.heldOut.rows(table.Where(len(folds), func(i int) bool { return folds[i] == 0 })))
		}
		return byMethod
	}
	before := predict()
	for i, fold := range folds {
		if fold == 0 {
			input.Solvers[0].Values[i] /= 1000
		}
	}
	if !reflect.DeepEqual(before, predict()) {
		t.Error("a fold's results changed its own predictions")
	}
}

func TestSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	input := tabletest.Study(500, 16, 3, 4)
	result := func(cores int, seed uint64) string {
		runtime.GOMAXPROCS(cores)
		a := run(t, input, func(o *Options) { o.Seed, o.Clusters = seed, 4 })
		return fmt.Sprintf("%s %s %v", testenv.Sure(json.Marshal(a.Space)), testenv.Sure(json.Marshal(a.Scores)), a.Statistics)
	}
	if one := result(1, 1); one != result(7, 1) || one == result(1, 2) {
		t.Error("the result must depend on the seed, and not on the cores")
	}
}

func TestSiftTakesOneOfEachKind(t *testing.T) {
	input := tabletest.Study(500, 3, 3, 5)
	for _, feature := range input.Features[:3] {
		mirror := table.Column{Name: feature.Name + "-mirror", Values: slices.Clone(feature.Values)}
		for i, x := range mirror.Values {
			mirror.Values[i] = 1e4 / x
		}
		input.Features = append(input.Features, mirror)
	}
	o := DefaultOptions()
	o.Clusters = 3
	var kinds []int
	for _, f := range selectFeatures(input, o) {
		kinds = append(kinds, f%3)
	}
	slices.Sort(kinds)
	if !slices.Equal(kinds, []int{0, 1, 2}) {
		t.Errorf("selected features of kinds %v", kinds)
	}
}

func TestStoppedRuns(t *testing.T) {
	// The quitter is quickest where it finishes, and times out on the rest.
	input := tabletest.Study(100, 3, 2, 6)
	input.Solvers[0].Name, input.Solvers[1].Name = "quitter", "steady"
	for i := range input.Len() {
		input.Solvers[0].Values[i], input.Solvers[1].Values[i] = 1, 4
		if i%4 == 0 {
			input.Solvers[0].Values[i] = 5
		}
	}
	if err := input.SetTimeLimit(5); err != nil {
		t.Fatal(err)
	}
	scores := run(t, input, unthinned).Scores
	if q := scores.Solvers[0]; q.GoodCount != 75 || q.All.Mean != 13.25 || q.All.Stopped != 0.25 || q.All.StoppedWeight != 12.5/13.25 {
		t.Errorf("the quitter scores %+v", q)
	}
	if scores.SingleBest != "steady" || scores.SingleBestProven {
		t.Errorf("the single best is %s, proven: %t; but the quitter's true mean may be as low as 2", scores.SingleBest, scores.SingleBestProven)
	}

	quitter := &input.Solvers[0]
	quitter.Bounds = slices.Repeat([]float64{12}, input.Len())
	for i := 0; i < input.Len(); i += 4 {
		quitter.Statuses[i] = table.Cutoff
	}
	scores = run(t, input, unthinned).Scores
	if scores.SingleBest != "quitter" || scores.SingleBestProven || scores.Selector.GapClosed != nil {
		t.Errorf("a ranking or a gap is claimed from bounds: %+v", scores)
	}
}

func TestLabels(t *testing.T) {
	nan := math.NaN()
	for name, test := range map[string]struct {
		row      []float64
		goodness portfolio.Goodness
		maximize bool
		want     []float64
	}{
		"exactly 5%":          {[]float64{0.020, 0.021, 0.0211}, portfolio.Goodness{Epsilon: 0.05}, false, []float64{1, 1, 0}},
		"zero":                {[]float64{0, 0, 1e-9}, portfolio.Goodness{Epsilon: 0.05}, false, []float64{1, 1, 0}},
		"negative":            {[]float64{-100, -96, -94}, portfolio.Goodness{Epsilon: 0.05}, false, []float64{1, 1, 0}},
		"maximise":            {[]float64{100, 95, 94}, portfolio.Goodness{Epsilon: 0.05}, true, []float64{1, 1, 0}},
		"absolute, maximise":  {[]float64{0.8, 0.7, nan}, portfolio.Goodness{Absolute: true, Epsilon: 0.8}, true, []float64{1, 0, 0}},
		"nothing is measured": {[]float64{nan, nan, nan}, portfolio.Goodness{Epsilon: 0.05}, false, []float64{0, 0, 0}},
	} {
		input := tableOf(nil, [][]float64{test.row[:1], test.row[1:2], test.row[2:]})
		input.Maximize = test.maximize
		allNear(t, name, portfolio.Indicator(slices.Concat(portfolio.Label(input, test.goodness).Good...)), test.want, 0)
	}
	if best := portfolio.Label(tableOf(nil, [][]float64{{1, 2}, {1, 1}}), portfolio.Goodness{}).Best; !slices.Equal(best, []int{1, 1}) {
		t.Errorf("a tie goes to %v, and not to the solver that wins more", best)
	}
}

// Whatever a small table holds, the result is finite (or JSON would refuse it) or the error is the user's to fix.
func TestAwkwardTables(t *testing.T) {
	values := []float64{0, 0, 1, 1, 2, 3, 0.001, 1e9, -5, 1 + 1e-15, math.NaN()}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(9, 30).Draw(t, "rows")
		column := rapid.Custom(func(t *rapid.T) []float64 {
			return rapid.SliceOfN(rapid.SampledFrom(values[:rapid.IntRange(1, len(values)).Draw(t, "kinds")]), n, n).Draw(t, "column")
		})
		input := tableOf(rapid.SliceOfN(column, 2, 7).Draw(t, "features"), rapid.SliceOfN(column, 1, 3).Draw(t, "solvers"))
		o := DefaultOptions()
		for _, flag := range []*bool{&o.Thin, &o.Sift, &o.Clip, &o.Normalise, &o.Analytic, &o.Cubic, &o.Weighted, &o.PredictedFootprints, &o.Goodness.Absolute, &input.Maximize} {
			*flag = *flag != (rapid.IntRange(0, 3).Draw(t, "flip") == 3)
		}
		o.Clusters = 2
		o.Method = rapid.SampledFrom(Methods()).Draw(t, "method")
		o.Classifier = rapid.SampledFrom(Kinds()).Draw(t, "classifier")
		o.Tracer = rapid.SampledFrom(Tracers()).Draw(t, "tracer")
		o.Cubic, o.Weighted = o.Cubic && o.Classifier == SVM, o.Weighted && o.Classifier == SVM
		if o.Tracer == Trace3 {
			o.Dims = rapid.IntRange(2, 3).Draw(t, "dims")
		}
		a, err := Run(t.Context(), input, o, quietly)
		if err == nil {
			_, err = json.Marshal(struct {
				Space      *Space
				Points     []plane.Point
				Scores     []*Scores
				Selections []*Selection
				Statistics Statistics
			}{a.Space, a.Points, []*Scores{a.Scores, a.Kept.Scores}, a.Selections, a.Statistics})
		}
		if err != nil && !usage.Is(err) {
			t.Fatal(err)
		}
	})
}

func TestUselessColumnsChangeNothing(t *testing.T) {
	clean, messy := tabletest.Study(100, 3, 2, 7), tabletest.Study(100, 3, 2, 7)
	messy.Features = append(messy.Features,
		table.Column{Name: "flat", Values: make([]float64, 100)}, table.Column{Name: "again", Values: messy.Features[0].Values},
		table.Column{Name: "sparse", Values: slices.Concat(messy.Features[1].Values[:80], table.Blank(20))})
	got := run(t, messy, nil)
	if !slices.Equal(got.Points, run(t, clean, nil).Points) {
		t.Error("the points moved")
	}
	if want := "again (a duplicate of f0); flat (constant); sparse (missing in 20%"; !strings.Contains(strings.Join(got.Table.Notes, " "), want) {
		t.Errorf("notes %q lack %q", got.Table.Notes, want)
	}
}

func TestMissingResultsAreLeftOutOfTheProjection(t *testing.T) {
	input := tabletest.Study(2000, 5, 3, 8)
	x, y := scale(fitScalers(input.Features, 5, true), input.Features), performance(input, true)
	for i := 0; i < input.Len(); i += 2 {
		y[0][i] = math.NaN()
	}
	errorOf := func(a Projection) (sum float64) {
		for _, column := range slices.Concat(x, y) {
			sum += regress(coordinates(a.Apply(x)), column).squaredError
		}
		return sum
	}
	best := testenv.Sure(pilotPlane(x, y, false))
	for f := range best {
		for _, step := range []plane.Point{{0.01, 0}, {-0.01, 0}, {0, 0.01}, {0, -0.01}} {
			nearby := slices.Clone(best)
			nearby[f] = (plane.Point{best[f][0] + step[0], best[f][1] + step[1]})
			if errorOf(nearby) < errorOf(best) {
				t.Errorf("moving feature %d by %v lowers the error on the cells that are there", f, step)
			}
		}
	}
}

func TestFootprintsKeepHolesAndDoNotOverlap(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 0))
	var points []plane.Point
	var best []int
	for range 4000 {
		p := plane.Point{rng.Float64()*4 - 2, rng.Float64()*4 - 2}
		points, best = append(points, p), append(best, min(1, int(p.Distance(plane.Point{}))))
	}
	good := [][]bool{portfolio.Flags(len(best), func(i int) bool { return best[i] == 0 }), portfolio.Flags(len(best), func(i int) bool { return best[i] == 1 })}
	footprints := trace(points, good, best, good[0], 0.55)
	// A footprint lies within the true region, and loses a rim.
	near(t, "share of the disc", footprints.Good[0].Area()/math.Pi, 0.92, 0.08)
	near(t, "share of the square without the disc", footprints.Good[1].Area()/(16-math.Pi), 0.92, 0.08)
	if footprints.Good[1].Locator().Contains(plane.Point{}) {
		t.Error("the hole is filled")
	}

	// Without purification the outer footprint covers the disc, so only the overlap rule can free it.
	footprints = trace(points, good, best, good[0], 0)
	inner, outer := footprints.Best[0].Locator(), footprints.Best[1].Locator()
	for range 5000 {
		if p := (plane.Point{rng.NormFloat64(), rng.NormFloat64()}); inner.Contains(p) && outer.Contains(p) {
			t.Fatalf("%v lies in both best footprints", p)
		}
	}
	for i := range best {
		best[i] = 1 - best[i]
	}
	if swapped := trace(points, good, best, good[0], 0).Best; !reflect.DeepEqual(swapped[1], footprints.Best[0]) || !inner.Contains(plane.Point{}) {
		t.Error("the disc must keep its footprint, whichever solver comes first")
	}
}

func TestRankTest(t *testing.T) {
	// U = 3 of 20 pairs, with ties of sizes 2 and 2.
	larger, p := rankTest([]float64{1, 2, 3, 5}, []float64{3, 4, 5, 6, 7})
	near(t, "chance of being larger", larger, 3.0/20, 1e-12)
	near(t, "p", p, math.Erfc(7/math.Sqrt(2*20.0/12*(10-12.0/72))), 1e-12)
}

func TestRegressionOnCounters(t *testing.T) {
	input := tabletest.Study(500, 3, 2, 10)
	input.Solvers[0].Values = input.Features[0].Values
	input.Solvers[0].Counters = []table.Column{{Name: "scans", Values: input.Features[0].Values}, {Name: "idle", Values: make([]float64, 500)}, input.Features[1]}
	got := regressions(input, func(s table.Solver) []table.Column { return s.Counters })
	if len(got) != 1 || !slices.Equal(got[0].Terms, []string{"scans", "f1"}) {
		t.Fatalf("got %+v", got)
	}
	allNear(t, "coefficients and R²", append(got[0].Coefficients, got[0].AdjustedR2), []float64{1, 0, 1}, 0.01)
}

func TestProjectFromAStoredSpace(t *testing.T) {
	input := tabletest.Study(200, 4, 3, 11)
	a := run(t, input, unthinned)
	space := stored(t, a.Space)
	slices.Reverse(input.Features)
	slices.Reverse(input.Solvers)
	v := testenv.Sure(space.Project(input))
	if !slices.Equal(v.Points, a.Points) || !reflect.DeepEqual(v.Predicted, a.Predicted) || v.Scores.Solvers[0].GoodFootprint != a.Scores.Solvers[0].GoodFootprint {
		t.Error("the training rows, with their columns reordered, are not placed and predicted as before")
	}

	input.Solvers = input.Solvers[:2]
	input.Solvers[0].Name = "newcomer"
	if scores := testenv.Sure(space.Project(input)).Scores; scores.Selector != nil || scores.Solvers[0].Name != "s1" || scores.Solvers[1].Accuracy != nil {
		t.Errorf("with solvers absent and new: %+v", scores)
	}

	input.Solvers = nil
	for _, feature := range input.Features {
		feature.Values[0] = -1e9
	}
	v = testenv.Sure(space.Project(input))
	if v.Scores != nil || !v.Outside[0] || portfolio.Count(v.Outside) != 1 || math.IsNaN(v.Points[0][0]) {
		t.Errorf("a row far below the range lies at %v, outside: %t", v.Points[0], v.Outside[0])
	}

	space.FeatureSet, input.FeatureSet = "published", "default"
	if _, err := space.Project(input); !usage.Is(err) {
		t.Errorf("another feature set gives %v", err)
	}
	space.FeatureSet, space.FeatureVersion, input.FeatureVersion = "default", "a", "b"
	if _, err := space.Project(input); !usage.Is(err) || !strings.Contains(err.Error(), "extractor") {
		t.Errorf("another extractor gives %v", err)
	}
}

func TestScenario(t *testing.T) {
	scores := run(t, testenv.Sure(load.Table(testenv.Data(t, "isa/aslib/MIP-2016"))), unthinned).Scores
	single := scores.Solvers[slices.IndexFunc(scores.Solvers, func(s SolverScore) bool { return s.Name == scores.SingleBest })]
	if single.Name != "Gurobi" || scores.SingleBestProven {
		t.Errorf("the single best is %s, proven: %t", single.Name, scores.SingleBestProven)
	}
	allNear(t, "PAR10 of the single best and the oracle", []float64{single.All.Mean, scores.Oracle.Mean}, []float64{3007.927, 281.518}, 1e-3)
}
