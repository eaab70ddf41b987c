package learn

import (
	"bytes"
	"encoding/gob"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/results/table"
)

var learners = []Learner{
	KNN{K: 8}, KNN{K: 20, ByDistance: true},
	MultiSVM{C: 1.5, Kernel: Gaussian}, MultiSVM{C: 1, Kernel: Linear}, MultiSVM{C: 1, Kernel: Cubic}, MultiSVM{C: 0.5, Kernel: Sigmoid, Gamma: 0.05},
	MLP{Hidden: []int{100}, Activation: Tanh, Optimiser: Adam, Rate: 0.01, Epochs: 20},
	MLP{Hidden: []int{16, 7, 9}, Activation: ReLU, Optimiser: SGD, Rate: 0.1, Epochs: 20},
	Tree{Criterion: Entropy, Depth: 5}, Forest{Criterion: Gini, Trees: 20, Balanced: true}, AdaBoost{Rounds: 50, Rate: 0.85},
	Boosting{Rounds: 40, Rate: 0.1, Leaves: 8}, LeastRegret{Trees: 20}, Committee{LeastRegret{Trees: 20}},
}

// blobs draws rows of the given classes, each of which lies along an axis of its own if there are enough.
func blobs(rows, features int, present []int, rng *rand.Rand) Examples {
	e := Examples{X: mat.NewDense(rows, features, nil), Classes: slices.Max(present) + 2}
	e.X.Apply(func(int, int, float64) float64 { return 0.5 * rng.NormFloat64() }, e.X)
	e.Regrets = mat.NewDense(rows, e.Classes, slices.Repeat([]float64{1}, rows*e.Classes))
	for row := range rows {
		blob := rng.IntN(len(present))
		e.X.RawRowView(row)[blob%features] += 2
		e.Labels = append(e.Labels, present[blob])
		e.Regrets.Set(row, present[blob], 0)
	}
	return e
}

func finiteScores(t rapid.TB, c Classifier, e Examples) []float64 {
	scores := slices.Repeat([]float64{math.NaN()}, len(e.Labels)*e.Classes)
	c.Scorer()(e.X.RawMatrix().Data, scores)
	if math.IsNaN(0 * floats.Sum(scores)) {
		t.Fatalf("%T scores %v", c, scores)
	}
	return scores
}

func TestLearnersLearn(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	train, test := blobs(1500, 5, []int{0, 2, 3, 5}, rng), blobs(300, 5, []int{0, 2, 3, 5}, rng)
	for _, learner := range learners {
		c := learner.Fit(train, rand.New(rand.NewPCG(2, 0)))
		picks := Predict(c, test.X, test.Classes)
		if wrong := table.Where(len(picks), func(i int) bool { return picks[i] != test.Labels[i] }); len(wrong) > 9 {
			t.Errorf("%v: %d of %d picks are wrong", learner, len(wrong), len(picks))
		}
		scorer, scores := c.Scorer(), finiteScores(t, c, test)
		if testing.AllocsPerRun(1, func() { scorer(test.X.RawMatrix().Data, scores) }) > 0 {
			t.Errorf("%v allocates while it scores", learner)
		}
		cores := runtime.GOMAXPROCS(1)
		if !reflect.DeepEqual(c, learner.Fit(train, rand.New(rand.NewPCG(2, 0)))) {
			t.Errorf("%v depends on the number of cores", learner)
		}
		runtime.GOMAXPROCS(cores)
	}
}

func TestLearnersTakeAnyExamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		rows, features := rapid.IntRange(1, 210).Draw(t, "rows"), rapid.IntRange(1, 9).Draw(t, "features")
		e := blobs(rows, features, rapid.SliceOfN(rapid.IntRange(0, 9), 1, 10).Draw(t, "classes"), rng)
		for row, distinct := 0, rapid.IntRange(1, rows).Draw(t, "distinct"); row < rows; row++ {
			e.X.SetRow(row, e.X.RawRowView(row%distinct))
		}
		trained := rapid.SampledFrom(learners).Draw(t, "learner").Fit(e, rng)
		var file bytes.Buffer
		read := reflect.New(reflect.TypeOf(trained).Elem()).Interface().(Classifier)
		for _, err := range []error{gob.NewEncoder(&file).Encode(trained), gob.NewDecoder(&file).Decode(read), read.Check(features, e.Classes)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		scorer, alone := read.Scorer(), make([]float64, e.Classes)
		for row, together := range slices.Collect(slices.Chunk(finiteScores(t, trained, e), e.Classes)) {
			scorer(e.X.RawRowView(row), alone)
			if !slices.Equal(alone, together) || !slices.Contains(e.Labels, floats.MaxIdx(alone)) {
				t.Fatalf("row %d scores %v in a batch, and %v alone from a file", row, together, alone)
			}
		}
		e.X.Scale(1e30, e.X)
		finiteScores(t, read, e)
	})
}

// spoil changes one number, text or length somewhere in a value.
func spoil(t *rapid.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		spoil(t, v.Field(rapid.IntRange(0, v.NumField()-1).Draw(t, "field")))
	case reflect.Slice:
		if v.Len() > 0 && rapid.Bool().Draw(t, "inside") {
			spoil(t, v.Index(rapid.IntRange(0, v.Len()-1).Draw(t, "index")))
		} else {
			v.Set(reflect.AppendSlice(v, v).Slice(0, rapid.IntRange(0, 2*v.Len()).Draw(t, "length")))
		}
	case reflect.Int, reflect.Int32:
		v.SetInt(rapid.SampledFrom([]int64{-1, 0, v.Int() - 1, v.Int() + 1, 1 << 30, math.MaxInt64}).Draw(t, "int"))
	case reflect.Float32, reflect.Float64:
		v.SetFloat(rapid.SampledFrom([]float64{-1, 0, 3e38, -3e38, math.Inf(1), math.NaN()}).Draw(t, "float"))
	default:
		v.SetZero()
	}
}

func TestCheckedClassifiersAreSafe(t *testing.T) {
	e := blobs(40, 3, []int{0, 1, 3}, rand.New(rand.NewPCG(1, 0)))
	for _, learner := range learners {
		rapid.Check(t, func(t *rapid.T) {
			c := learner.Fit(e, rand.New(rand.NewPCG(2, 0)))
			spoil(t, reflect.ValueOf(c).Elem())
			if c.Check(3, e.Classes) == nil {
				finiteScores(t, c, e)
			}
		})
	}
}

func TestNeighboursVote(t *testing.T) {
	e := Examples{X: mat.NewDense(4, 1, []float64{0, 3, 5, 100}), Labels: []int{0, 1, 1, 2}, Classes: 3}
	for _, c := range []struct {
		byDistance bool
		point      float64
		want       []float64
	}{{false, 1, []float64{1. / 3, 2. / 3, 0}}, {true, 1, []float64{4. / 7, 3. / 7, 0}}, {true, 3, []float64{0, 1, 0}}} {
		got := make([]float64, 3)
		(KNN{3, c.byDistance}).Fit(e, rand.New(rand.NewPCG(1, 0))).Scorer()([]float64{c.point}, got)
		if !floats.EqualApprox(got, c.want, 1e-6) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestMachinesVoteAsSeparateSVMs(t *testing.T) {
	e := blobs(400, 2, []int{0, 1, 2}, rand.New(rand.NewPCG(1, 0)))
	for _, kind := range []KernelKind{Gaussian, Linear, Cubic, Sigmoid} {
		want := make([]float64, len(e.Labels)*e.Classes)
		for _, d := range duelsAmong(3) {
			_, members := rowsByClass(e)
			rows := slices.Concat(members[d.first], members[d.second])
			x, positive := mat.NewDense(len(rows), 2, nil), make([]bool, len(rows))
			for i, row := range rows {
				x.SetRow(i, e.X.RawRowView(row))
				positive[i] = e.Labels[row] == d.first
			}
			for row, decision := range TrainSVM(x, Task{Positive: positive}, SVMSettings{2, Kernel{Kind: kind, Gamma: 0.3}}).Decisions(e.X) {
				win, margin := 0.5+math.Copysign(0.5, decision), decision/(1+math.Abs(decision))/6
				want[row*e.Classes+d.first] += win + margin
				want[row*e.Classes+d.second] += 1 - win - margin
				want[row*e.Classes+3] = -1
			}
		}
		if got := finiteScores(t, MultiSVM{2, kind, 0.3}.Fit(e, nil), e); !floats.EqualApprox(got, want, 1e-3) {
			t.Errorf("%s: the scores differ by up to %g", kind, floats.Distance(got, want, math.Inf(1)))
		}
	}
}

func TestGradientMatchesDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e, rows := blobs(13, 3, []int{0, 1, 2}, rng), rng.Perm(13)
	for _, activation := range []Activation{Tanh, ReLU} {
		network := randomNetwork([]int{3, 8, 5, 3}, rng)
		network.Activation, network.Classes = activation, []int{0, 1, 2}
		d := newDescent(MLP{}, network, e)
		for i, l := range d.layers {
			d.differentiate(rows)
			for j, got := range slices.Clone(d.states[i].gradient) {
				const step = 1e-3
				weight := l.weights[j]
				l.weights[j] = weight + step
				above := d.differentiate(rows)
				l.weights[j] = weight - step
				want := (above - d.differentiate(rows)) / (2 * step) / float64(len(rows))
				l.weights[j] = weight
				if math.Abs(float64(got)-want) > 1e-3 {
					t.Errorf("%s: weight %d of layer %d has gradient %g, want %g", activation, j, i, got, want)
				}
			}
		}
	}
}

func TestDivergingNetworkStillScores(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	e := blobs(500, 4, []int{0, 1, 2}, rng)
	e.X.Scale(30, e.X)
	for _, rate := range []float64{0.1, 1e3, 1e30} {
		for _, optimiser := range []Optimiser{SGD, Adam} {
			c := MLP{Hidden: []int{50, 100, 100, 50}, Activation: ReLU, Optimiser: optimiser, Rate: rate, Epochs: 10}.Fit(e, rng)
			if err := c.Check(4, e.Classes); err != nil {
				t.Errorf("%s at rate %g: %v", optimiser, rate, err)
			}
			finiteScores(t, c, e)
		}
	}
}
