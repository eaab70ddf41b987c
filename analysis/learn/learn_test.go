package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/results/table"
)

// noisyDisc labels points by whether they lie near the origin, with some labels flipped.
func noisyDisc(n, dims int, rng *rand.Rand) (*mat.Dense, []bool) {
	x, positive := mat.NewDense(n, dims, nil), make([]bool, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range positive {
		positive[i] = (mat.Norm(x.RowView(i), 2) < 0.8*math.Sqrt(float64(dims))) != (rng.Float64() < 0.1)
	}
	return x, positive
}

func exactKernel(k Kernel, u, v mat.Vector) float64 {
	var difference mat.VecDense
	difference.SubVec(u, v)
	linear := k.Gamma*mat.Dot(u, v) + k.Offset
	return map[KernelKind]float64{
		Gaussian: math.Exp(-k.Gamma * mat.Dot(&difference, &difference)), Linear: linear, Cubic: linear * linear * linear, Sigmoid: math.Tanh(linear),
	}[k.Kind]
}

// The conditions of Karush, Kuhn and Tucker certify the optimum. They are checked with a kernel computed apart.
func TestSolutionIsOptimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := rapid.IntRange(1, 150).Draw(t, "rows")
		x, positive := noisyDisc(n, rapid.IntRange(1, 5).Draw(t, "dims"), rng)
		for i := 0; i+1 < n; i += 7 {
			x.SetRow(i+1, x.RawRowView(i)) // twins make the kernel singular
		}
		settings := GaussianCandidates(1, -10, 4, rng)[0]
		if kind := rapid.SampledFrom([]KernelKind{Gaussian, Gaussian, Linear, Cubic, Sigmoid}).Draw(t, "kind"); kind != Gaussian {
			settings.Kernel = Kernel{kind, 0.1, 0.5}
		}
		costs := Task{Positive: positive, Balanced: rapid.Bool().Draw(t, "balanced")}.costs(settings.C)
		cache := newKernelCache(allPoints(x))
		cache.use(settings.Kernel)
		d := newDual(cache, positive)
		d.setCosts(costs, func(row int) bool { return row%3 != 0 })
		d.solve()
		d.setCosts(costs, func(int) bool { return true })
		bias, sum := d.solve(), 0.0
		for i, beta := range d.beta {
			decision := bias
			for j, other := range d.beta {
				decision += other * exactKernel(settings.Kernel, x.RowView(i), x.RowView(j))
			}
			alpha, margin := beta*d.target[i], decision*d.target[i]
			if alpha < 0 || alpha > costs[i] || alpha > 0 && margin > 1+2*tolerance || alpha < costs[i] && margin < 1-2*tolerance {
				t.Fatalf("row %d has α = %g of %g and margin %g", i, alpha, costs[i], margin)
			}
			sum += beta
		}
		if math.Abs(sum) > 1e-9 {
			t.Fatalf("the coefficients sum to %g", sum)
		}
	})
}

func TestSearchEqualsSeparateFits(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	x, positive := noisyDisc(400, 2, rng)
	folds, candidates := GroupedFolds(rng.Perm(400), nil, 5, rng), GaussianCandidates(6, -1, 4, rng)
	rowsOf := func(rows []int) *mat.Dense {
		part := mat.NewDense(len(rows), 2, nil)
		for i, row := range rows {
			part.SetRow(i, x.RawRowView(row))
		}
		return part
	}
	for c, got := range SearchSVM(x, []Task{{Positive: positive}}, folds, candidates)[0] {
		predicted, undecided := make([]bool, len(positive)), 0
		for fold := range folds.Count() {
			train, test := folds.Split(fold)
			for i, decision := range TrainSVM(rowsOf(train), Task{Positive: table.Pick(positive, train)}, candidates[c]).Decisions(rowsOf(test)) {
				predicted[test[i]] = decision > 0
				if math.Abs(decision) < 2*tolerance {
					undecided++
				}
			}
		}
		want := Compare(predicted, positive)
		differ := math.Abs(float64(got.TruePositives-want.TruePositives)) + math.Abs(float64(got.TrueNegatives-want.TrueNegatives))
		if differ > float64(undecided) || got.Accuracy() < 0.7 {
			t.Errorf("%+v: the search counts %+v, separate fits %+v", candidates[c], got, want)
		}
	}
}

func TestFullCacheChangesNothing(t *testing.T) {
	x, positive := noisyDisc(1200, 3, rand.New(rand.NewPCG(4, 0)))
	solve := func(limit int) []float64 {
		cache := newKernelCache(allPoints(x))
		cache.limit = limit
		cache.use(Kernel{Kind: Gaussian, Gamma: 2})
		d := newDual(cache, positive)
		d.setCosts(Task{Positive: positive}.costs(4), func(int) bool { return true })
		d.solve()
		if len(cache.slots) > limit {
			t.Errorf("%d rows are cached, over the limit of %d", len(cache.slots), limit)
		}
		return d.beta
	}
	if !slices.Equal(solve(4*workingSetSize), solve(1200)) {
		t.Error("the solution depends on the size of the cache")
	}
}

func TestOneClass(t *testing.T) {
	x, _ := noisyDisc(20, 2, rand.New(rand.NewPCG(5, 0)))
	for _, class := range []bool{true, false} {
		labels := slices.Repeat([]bool{class}, 20)
		svm := TrainSVM(x, Task{Positive: labels, Balanced: true}, SVMSettings{1, Kernel{Kind: Gaussian, Gamma: 1}})
		if got := svm.Predict(x); !slices.Equal(got, labels) || svm.Check(2) != nil {
			t.Errorf("trained on %t alone, it predicts %v", class, got)
		}
	}
}

func TestGroupedFolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := rapid.SliceOfN(rapid.IntRange(0, 40), 1, 200).Draw(t, "groups")
		k := rapid.IntRange(2, 10).Draw(t, "k")
		folds := GroupedFolds(groups, rapid.SliceOfN(rapid.IntRange(-1, 3), len(groups), len(groups)).Draw(t, "strata"), k, rand.New(rand.NewPCG(1, 0)))
		for row, group := range groups {
			if folds[row] != folds[slices.Index(groups, group)] {
				t.Fatalf("group %d is split", group)
			}
		}
		for fold := range min(k, len(groupMembers(groups))) {
			if !slices.Contains(folds, fold) {
				t.Fatalf("fold %d is empty", fold)
			}
		}
	})
}

func TestFoldsSpreadARareStratum(t *testing.T) {
	rng, strata := rand.New(rand.NewPCG(6, 0)), make([]int, 100)
	copy(strata, []int{1, 1, 1, 1, 1})
	if got := slices.Sorted(slices.Values(GroupedFolds(rng.Perm(100), strata, 5, rng)[:5])); !slices.Equal(got, []int{0, 1, 2, 3, 4}) {
		t.Errorf("the rare rows are in folds %v", got)
	}
}

func TestRepetitionsDoNotNarrowAnInterval(t *testing.T) {
	values, groups := make([]float64, 400), make([]int, 400)
	for i := range values {
		values[i], groups[i] = float64(i%2), i
	}
	got := Mean(slices.Repeat(values, 10), slices.Repeat(groups, 10), rand.New(rand.NewPCG(7, 0)))
	if want := 1.96 * 0.5 / 20; got.Value != 0.5 || math.Abs((got.High-got.Low)/2-want) > 0.006 {
		t.Errorf("got %+v, want 0.5 ± %.3f", got, want)
	}
}

// With labels that are mostly noise, the optimum is nearly flat and the rows crowd on its margin.
func TestHasteCostsLittle(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 0))
	x, positive := noisyDisc(2500, 12, rng)
	for i := range positive {
		positive[i] = rng.IntN(5) == 0
	}
	solve := func(hasty bool) (decisions []float64, work int) {
		d := Task{Positive: positive}.dual(allPoints(x), SVMSettings{1.5, Kernel{Kind: Gaussian, Gamma: 0.02}})
		d.hasty = hasty
		bias := d.solve()
		for i, residual := range d.residual {
			decisions = append(decisions, d.target[i]-residual+bias)
		}
		return decisions, d.cache.clock
	}
	exact, fullWork := solve(false)
	rough, work := solve(true)
	if worst := floats.Distance(exact, rough, math.Inf(1)); worst > roughTolerance || work > fullWork*3/4 {
		t.Errorf("decisions differ by up to %g, for %d uses of rows in place of %d", worst, work, fullWork)
	}
}
