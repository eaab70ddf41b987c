package isa

// These tests reproduce Alipour, Muñoz and Smith-Miles (2023) from the tables that they published.

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
)

var (
	equation4         = Projection{{0.9272, -0.2228}, {0.2074, 0.5812}, {0.3866, 0.5068}, {-0.4044, -0.5475}, {-0.2502, 0.1752}}
	equation4Features = []string{"Size", "AVScPotNetExcess", "cvCap", "ScAvCap", "ScCapDens"}
	equation9         = Projection{{-0.4208, -0.0738}, {-1.0599, 0.7700}, {0.0458, 0.5908}, {0.4662, 0.3763}, {-0.3384, -0.2591}, {0.4274, 0.2908}}
	equation9Features = []string{"Order", "Size", "AvNdDgr", "AVScPotNetExcess", "cvAvNdDg", "ScCapDens"}
)

func featureIndices(t *table.Table, names []string) (indices []int) {
	for _, name := range names {
		indices = append(indices, table.IndexOf(t.FeatureNames(), name))
	}
	return indices
}

func processedFeatures(t *table.Table, names []string) [][]float64 {
	features := table.Pick(t.Features, featureIndices(t, names))
	return scale(fitScalers(features, 5, true), features)
}

func TestPaperLabels(t *testing.T) {
	for name, want := range map[string][]int{"M0": {839, 2274, 1051, 5875, 470, 8170}, "M2": {311, 916, 664, 2899, 315, 3628}} {
		labels := portfolio.Label(published(t, name), DefaultOptions().Goodness)
		var got []int
		for _, good := range labels.Good {
			got = append(got, portfolio.Count(good))
		}
		got = append(got, portfolio.Count(labels.Tied), len(labels.Easy)-portfolio.Count(labels.Easy))
		if !slices.Equal(got, want) {
			t.Errorf("%s: good counts, ties and hard rows are %v, want %v", name, got, want)
		}
	}
}

func TestPaperNormalisation(t *testing.T) {
	features := published(t, "M2").Features
	for reach, want := range map[float64][]float64{
		5:         {0.088329, 0.113959, -0.358169, -0.658180, -0.794204, -589.2103},
		unclipped: {0.058167, 0.056808, -0.363039, -0.588511, -0.697725, -43.4389},
	} {
		var got []float64
		for _, scaler := range fitScalers(features, reach, true) {
			got = append(got, scaler.BoxCox.Lambda)
		}
		allNear(t, "lambda", got[:5], want[:5], 1e-4)
		near(t, "last lambda", got[5], want[5], 1e-3)
	}
}

func TestPaperProjections(t *testing.T) {
	for _, test := range []struct {
		name       string
		features   []string
		printed    Projection
		j, allowed float64
	}{
		{"M2", equation9Features, equation9, 0.1961406, 1e-3},
		{"M0", equation4Features, equation4, 0.2753628, 5e-3},
	} {
		input := published(t, test.name)
		x, y := processedFeatures(input, test.features), performance(input, true)
		points := testenv.Sure(pilotPlane(x, y, false)).Apply(x)
		j, rSquared := reconstruction(coordinates(points), slices.Concat(x, y))
		near(t, test.name+" J", j, test.j, 2e-5)
		near(t, test.name+" affine residual", affineResidual(points, test.printed.Apply(x)), 0, test.allowed)
		if test.name == "M2" {
			allNear(t, "R²", rSquared, []float64{.9176, .9925, .9400, .8339, .4599, .7498, .7736, .7894, .7931, .7883}, 1e-3)
		}
	}
}

func TestPaperBoundary(t *testing.T) {
	x := processedFeatures(published(t, "M2"), equation9Features)
	points := equation9.Apply(x)
	allNear(t, "first rows", slices.Concat(points[0][:], points[1][:]), []float64{3.1673, 2.1605, 0.5660, 3.7351}, 1e-3)
	full, pruned := cloister(x, equation9, 0.05, 0.7)
	allNear(t, "areas", []float64{full.Area(), pruned.Area()}, []float64{57.758, 44.969}, 0.02)
}

func TestPaperSurvivors(t *testing.T) {
	m0 := published(t, "M0")
	got := table.Pick(m0.FeatureNames(), selectFeatures(m0, DefaultOptions()))
	if want := []string{"Order", "Size", "Density", "PercLoCap", "PercHiCap", "AVScPotNetExcess", "ScCapDens"}; !slices.Equal(got, want) {
		t.Errorf("selected %v, want %v", got, want)
	}
}

func TestPaperTable3(t *testing.T) {
	if testing.Short() {
		t.Skip("trains hundreds of machines")
	}
	m2 := published(t, "M2")
	labels, points := portfolio.Label(m2, DefaultOptions().Goodness), equation9.Apply(processedFeatures(m2, equation9Features))
	selector := Selector{Mean: make([]float64, 2), Deviation: make([]float64, 2)}
	for axis, values := range coordinates(points) {
		selector.Mean[axis], selector.Deviation[axis] = stat.MeanStdDev(values, nil)
	}
	var tasks []learn.Task
	for _, good := range labels.Good {
		tasks = append(tasks, learn.Task{Positive: good, Balanced: true})
	}
	// The winner of a random search varies with the draw, its recall by 20 points and more, so several are averaged.
	const draws = 6
	atEight, winners := mat.NewDense(len(tasks), 3, nil), mat.NewDense(len(tasks), 3, nil)
	add := func(means []float64, c learn.Confusion) {
		floats.AddScaled(means, 100.0/draws, []float64{c.Accuracy(), c.Precision(), c.Recall()})
	}
	for seed := range uint64(draws) {
		rng := rand.New(rand.NewPCG(seed+1, 0))
		folds := learn.GroupedFolds(table.UpTo(m2.Len()), labels.Best, 5, rng)
		candidates := append(learn.GaussianCandidates(30, -10, 4, rng), learn.SVMSettings{C: 8, Kernel: learn.Kernel{Kind: learn.Gaussian, Gamma: 8}})
		for s, scores := range learn.SearchSVM(matrixOf(selector.standardise(coordinates(points))), tasks, folds, candidates) {
			add(atEight.RawRowView(s), scores[30])
			// The paper tunes on plain accuracy, but its winners are not the ones that always give one answer.
			searched := slices.DeleteFunc(scores[:30], func(c learn.Confusion) bool { return c.BalancedAccuracy() < 0.6 })
			best, _ := portfolio.Lowest(len(searched), func(c int) float64 { return -searched[c].Accuracy() })
			add(winners.RawRowView(s), searched[best])
		}
	}
	libsvm := [][]float64{{80.4, 27.0, 83.6}, {69.9, 42.9, 81.8}, {75.0, 39.1, 81.6}, {78.5, 94.4, 75.9}}
	paper := [][]float64{{81.9, 28.2, 80.4}, {70.2, 42.5, 72.9}, {80.4, 45.2, 66}, {81.4, 89.1, 85.8}}
	for s, solver := range m2.Solvers {
		allNear(t, solver.Name+" at C = γ = 8", atEight.RawRowView(s), libsvm[s], 3)
		got := winners.RawRowView(s)
		t.Logf("%s: %.1f, the paper has %.1f", solver.Name, got, paper[s])
		allNear(t, solver.Name+" accuracy and precision", got[:2], paper[s][:2], 3)
		near(t, solver.Name+" recall", got[2], paper[s][2], 10)
	}
}

func TestPaperTable4(t *testing.T) {
	m2 := published(t, "M2")
	tests := testFeatures(m2, m2.Features, portfolio.Label(m2, DefaultOptions().Goodness))
	want := readColumns(t, "table4_M2.csv")[2:]
	if len(tests) != len(want[0]) {
		t.Fatalf("%d tests, want %d", len(tests), len(want[0]))
	}
	for i, test := range tests {
		for c, got := range []float64{test.PooledP, test.MeanLow, test.MeanHigh, test.WelchP} {
			near(t, test.Feature+" for "+test.Solver, got/want[c][i], 1, 1e-6)
		}
	}
}

func TestPaperTable6(t *testing.T) {
	m2 := published(t, "M2")
	for features, want := range map[int][2][]float64{
		6: {{.7952, .8139, .8200, .7926}, {.7985, .8235, .8273, .7986}},
		2: {{.7653, .7532, .7638, .7609}, {.7637, .7596, .7680, .7665}},
	} {
		var got []float64
		for _, r := range regressions(m2, func(table.Solver) []table.Column { return m2.Features[:features] }) {
			got = append(got, r.AdjustedR2)
		}
		allNear(t, "adjusted R²", got, want[0], 5e-4)
		allNear(t, "adjusted R² against the paper", got, want[1], 0.01)
	}
}

func TestPaperAlgorithm1(t *testing.T) {
	m0 := published(t, "M0")
	thinner, want := newThinner(m0, DefaultOptions()), matrixOf(readColumns(t, "algorithm1_M0.csv"))
	for phase, features := range [][]int{table.UpTo(14), featureIndices(m0, equation9Features)} {
		selection := thinner.over(features).choose(nil, 1)
		near(t, "chosen theta", selection.Theta, 0.25, 0)
		near(t, "uniformity before", selection.UniformityBefore, []float64{-1.7042, -2.7816}[phase], 1e-3)
		for i, got := range selection.Curve[1:] {
			row := want.RawRowView(10*phase + i)
			allNear(t, "counts", []float64{float64(len(features)), got.Theta, float64(got.Critical), float64(got.Dissimilar), float64(got.ViSA)}, row[:5], 0)
			allNear(t, "ratio and uniformity", []float64{got.ViSARatio, got.Uniformity}, row[5:7], 1e-3)
		}
	}
	o := DefaultOptions()
	o.Theta = new(0.15)
	again, kept, err := Thin(published(t, "M2"), o)
	if err != nil || again.Dissimilar != 2138 || again.ViSA != 539 || kept.Len() != 2677 {
		t.Errorf("thinning M2 gives %+v, %v", again.Thinning, err)
	}
}
