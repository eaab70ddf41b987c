package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

// impurity is the textbook's, weighted by the number of rows.
func impurity(criterion Criterion, counts []float64) float64 {
	n := floats.Sum(counts)
	if n == 0 {
		return 0
	}
	shares := floats.ScaleTo(make([]float64, len(counts)), 1/n, counts)
	if criterion == Entropy {
		return n * stat.Entropy(shares)
	}
	return n * (1 - floats.Dot(shares, shares))
}

func TestAStumpTakesTheBestOfAllCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		e := blobs(rapid.IntRange(2, 150).Draw(t, "rows"), 3, []int{0, 1, 4, 6}, rng)
		steps := rapid.SampledFrom([]float64{1, 4, 1024}).Draw(t, "steps")
		e.X.Apply(func(_, _ int, x float64) float64 { return math.Round(x*steps) / steps }, e.X)
		criterion := rapid.SampledFrom([]Criterion{Gini, Entropy}).Draw(t, "criterion")
		after := func(feature int, threshold float64) float64 {
			left, right := make([]float64, e.Classes), make([]float64, e.Classes)
			for row, class := range e.Labels {
				if e.X.At(row, feature) <= threshold {
					left[class]++
				} else {
					right[class]++
				}
			}
			return impurity(criterion, left) + impurity(criterion, right)
		}
		least := math.Inf(1)
		for i, x := range e.X.RawMatrix().Data {
			least = min(least, after(i%3, x))
		}
		root := Tree{Criterion: criterion, Depth: 1}.Fit(e, rng).(*Ensemble).Trees[0].Nodes[0]
		if got := after(int(root.Feature), float64(root.Threshold)); got > least+1e-4 {
			t.Fatalf("the cut %+v leaves an impurity of %g, and the best %g", root, got, least)
		}
	})
}

func TestAFullTreeKnowsItsRows(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e := blobs(800, 4, []int{0, 1, 2}, rng)
	rng.Shuffle(len(e.Labels), func(i, j int) { e.Labels[i], e.Labels[j] = e.Labels[j], e.Labels[i] })
	for _, tree := range []Tree{{Criterion: Gini}, {Criterion: Entropy, Balanced: true}, {Criterion: Gini, RandomSplits: true}} {
		if !slices.Equal(Predict(tree.Fit(e, rng), e.X, e.Classes), e.Labels) {
			t.Errorf("%v mistakes a training row", tree)
		}
	}
}

func TestDepthAndLeavesAreBounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e := blobs(2000, 2, []int{0, 1, 2, 3, 4}, rng)
	for _, test := range []struct {
		learner Learner
		leaves  int
	}{{Tree{Criterion: Gini, Depth: 2}, 4}, {Boosting{Rounds: 1, Rate: 0.1, Leaves: 13}, 13}, {AdaBoost{Rounds: 1, Rate: 1}, 2}} {
		if nodes := len(test.learner.Fit(e, rng).(*Ensemble).Trees[0].Nodes); nodes != 2*test.leaves-1 {
			t.Errorf("%v has %d nodes", test.learner, nodes)
		}
	}
}

func TestBalancingFindsARareClass(t *testing.T) {
	// The rare class lies above zero, where it is still outnumbered.
	e := Examples{X: mat.NewDense(100, 1, nil), Labels: make([]int, 100), Classes: 2}
	for row := range 20 {
		e.X.Set(row, 0, 1)
		e.Labels[row] = row % 4 / 3
	}
	for class, balanced := range []bool{false, true} {
		for _, learner := range []Learner{Tree{Criterion: Gini, Balanced: balanced}, Forest{Criterion: Gini, Trees: 20, Balanced: balanced}} {
			if got := Predict(learner.Fit(e, rand.New(rand.NewPCG(1, 0))), e.X, 2)[0]; got != class {
				t.Errorf("%v picks %d", learner, got)
			}
		}
	}
}

func TestLeastRegretAvoidsTheClassThatUsuallyWinsButSometimesBlunders(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e := Examples{X: mat.NewDense(400, 1, nil), Labels: make([]int, 400), Classes: 2, Regrets: mat.NewDense(400, 2, nil)}
	for row := range e.Labels {
		e.X.Set(row, 0, float64(row%2))
		e.Regrets.Set(row, 1, 0.1)
		if row%10 == 1 {
			e.Labels[row] = 1
			e.Regrets.SetRow(row, []float64{5, 0})
		}
	}
	if got := Predict(LeastRegret{Trees: 10}.Fit(e, rng), e.X, 2)[:2]; !slices.Equal(got, []int{0, 1}) {
		t.Errorf("it picks %v", got)
	}
	if got := Predict(Forest{Criterion: Gini, Trees: 10}.Fit(e, rng), e.X, 2)[:2]; !slices.Equal(got, []int{0, 0}) {
		t.Errorf("a classifier picks %v", got)
	}
}

func TestPathsPickAsTheTreeDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e := blobs(500, 2, []int{0, 1, 2, 3}, rng)
	tree := Tree{Criterion: Gini, Depth: 4}.Fit(e, rng).(*Ensemble)
	paths := tree.Trees[0].Paths(e.Classes)
	for row, pick := range Predict(tree, e.X, e.Classes) {
		taken := slices.DeleteFunc(slices.Clone(paths), func(p Path) bool {
			return slices.ContainsFunc(p.Steps, func(s Step) bool { return e.X.At(row, s.Feature) > s.Threshold != s.Above })
		})
		if len(taken) != 1 || taken[0].Class != pick {
			t.Fatalf("row %d is picked as %d, and takes the paths %v", row, pick, taken)
		}
	}
}

func TestBinsKeepTheOrderOfValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values, bins := rapid.SliceOfN(rapid.Float32Range(-100, 100), 1, 200).Draw(t, "values"), rapid.IntRange(1, 40).Draw(t, "bins")
		f := binValues(values, bins)
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(values)))); len(f.low) != min(bins, distinct) {
			t.Fatalf("%d distinct values are in %d bins", distinct, len(f.low))
		}
		for row, bin := range f.bin {
			if values[row] < f.low[bin] || values[row] > f.high[bin] || bin > 0 && f.high[bin-1] >= f.low[bin] {
				t.Fatalf("%g is in bin %d of %v to %v", values[row], bin, f.low, f.high)
			}
		}
	})
}

func TestScalingIsFiniteMonotoneAndInvertible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.Float64Range(-1e150, 1e150), rapid.Float64Range(0, 1e-6), rapid.Just(math.NaN()))
		column := rapid.SliceOfN(value, 1, 30).Draw(t, "column")
		scaler := FitScaler([][]float64{column}, Sample(len(column), len(column), rand.New(rand.NewPCG(1, 0))))
		a, b := value.Draw(t, "a"), value.Draw(t, "b")
		if za, zb := scaler[0].Apply(a), scaler[0].Apply(b); scaler.Check() != nil || !(math.Abs(za) <= farthest) || a < b && za > zb {
			t.Fatalf("%+v takes %g and %g to %g and %g", scaler, a, b, za, zb)
		}
	})
	densities := []float64{1e-8, 1e-7, 1e-6, 0.5, 1e9}
	scale := FitScaler([][]float64{densities}, []int{0, 1, 2, 3})[0]
	if apart := scale.Apply(1e-7) - scale.Apply(1e-8); apart < 0.1 || math.Abs(scale.Invert(scale.Apply(-3e-7))/-3e-7-1) > 1e-9 {
		t.Errorf("%+v sets small values %g apart, or does not invert", scale, apart)
	}
	if scale.Apply(1e9) < 3 {
		t.Errorf("%+v has seen a row outside the training rows", scale)
	}
}

func TestLeastRegretLearnsAmongManyClasses(t *testing.T) {
	rng, present := rand.New(rand.NewPCG(1, 0)), []int{3, 17, 18, 40, 99}
	train, test := blobs(1000, 5, present, rng), blobs(200, 5, present, rng)
	wrong := 0
	for row, pick := range Predict(LeastRegret{Trees: 20}.Fit(train, rng), test.X, test.Classes) {
		wrong += int(test.Regrets.At(row, pick))
	}
	if wrong > 6 {
		t.Errorf("%d of 200 picks are wrong", wrong)
	}
}

func TestACommitteeSettlesCloseCallsButOutvotesNoBlunder(t *testing.T) {
	// Class 0 is the best on four rows of five. On the fifth it is a blunder at 1, and a little behind at 0.
	e := Examples{X: mat.NewDense(400, 1, nil), Labels: make([]int, 400), Classes: 2, Regrets: mat.NewDense(400, 2, nil)}
	for row := range e.Labels {
		e.X.Set(row, 0, float64(row%2))
		e.Regrets.Set(row, 1, 0.1)
		if row%5 == 0 {
			e.Labels[row] = 1
			e.Regrets.SetRow(row, []float64{0.6 + 10*float64(row%2), 0})
		}
	}
	rng := rand.New(rand.NewPCG(1, 0))
	alone, together := LeastRegret{Trees: 10}.Fit(e, rng), Committee{LeastRegret{Trees: 10}}.Fit(e, rng)
	if got := slices.Concat(Predict(alone, e.X, 2)[:2], Predict(together, e.X, 2)[:2]); !slices.Equal(got, []int{1, 1, 0, 1}) {
		t.Errorf("alone and together they pick %v", got)
	}
}
