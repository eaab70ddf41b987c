// Package learn_test measures the classifiers beside scikit-learn's. Run it with -bench . -benchtime 1x on an idle machine.
package learn_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/learn/learntest"
	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

var (
	input   = flag.String("table", "", "a bundle, table or scenario to measure as well, under the name \"given\"")
	svmRows = flag.Int("svm-rows", 20_000, "beside scikit-learn, both SVMs get at most so many training rows")
	epochs  = flag.Int("epochs", 20, "beside scikit-learn, both MLPs get at most so many epochs on over 10,000 rows")
)

// Each side repeats until it has used so many seconds, and its fastest run counts.
const leastSeconds = 0.5

// heldOut keeps a fifth of the parameter sets for testing. The training rows are shuffled, so any prefix is a sample.
func heldOut(t *table.Table) learntest.Split {
	rng := rand.New(rand.NewPCG(1, 0))
	train, test := learn.GroupedFolds(t.Groups(), nil, 5, rng).Split(0)
	return learntest.NewSplit(t, table.Pick(train, rng.Perm(len(train))), test)
}

// study has 60,000 training rows and 15,000 test rows of 21 features, a third of which take only powers of two. The
// first of 7 solvers wins most often, and the noise of the times makes that of the labels.
func study() *table.Table {
	t := tabletest.Study(75_000, 21, 7, 1)
	for f := 0; f < len(t.Features); f += 3 {
		for row, value := range t.Features[f].Values {
			t.Features[f].Values[row] = math.Exp2(math.Round(math.Log2(value)))
		}
	}
	for row := range t.Len() {
		t.Solvers[0].Values[row] /= 2
	}
	return t
}

// unclustered is the worst case for a search of neighbours: all features but the three causes are independent noise.
func unclustered() *table.Table {
	t, rng := study(), rand.New(rand.NewPCG(2, 0))
	for _, feature := range t.Features[3:] {
		for row := range feature.Values {
			feature.Values[row] = 100 * math.Exp(rng.NormFloat64())
		}
	}
	return t
}

// eachTable makes a table only if one of its benchmarks runs.
func eachTable(b *testing.B, entries []learntest.Entry, measure func(*testing.B, learntest.Split, learntest.Entry)) {
	run := func(name string, entries []learntest.Entry, load func(*testing.B) learntest.Split) {
		b.Run(name, func(b *testing.B) {
			split := load(b)
			for _, entry := range entries {
				b.Run(entry.Name, func(b *testing.B) {
					for b.Loop() {
						measure(b, split, entry)
					}
					b.ReportMetric(0, "ns/op")
				})
			}
		})
	}
	run("pilot", entries, func(b *testing.B) learntest.Split { return learntest.Pilot(b) })
	run("study", entries, func(*testing.B) learntest.Split { return heldOut(study()) })
	run("unclustered", entries[:1], func(*testing.B) learntest.Split { return heldOut(unclustered()) })
	if *input != "" {
		run("given", entries, func(b *testing.B) learntest.Split {
			t, err := load.Table(*input)
			testenv.Must(b, err)
			return heldOut(t)
		})
	}
}

type result struct{ Seconds, Accuracy float64 }

// ours times a fit and the prediction of all test rows, and then single predictions.
func ours(b *testing.B, split learntest.Split, learner learn.Learner) result {
	var classifier learn.Classifier
	r := result{Seconds: math.Inf(1)}
	for began := time.Now(); time.Since(began).Seconds() < leastSeconds; {
		start := time.Now()
		classifier, r.Accuracy = split.Run(learner, 0)
		r.Seconds = min(r.Seconds, time.Since(start).Seconds())
	}
	b.ReportMetric(r.Seconds, "ours-s")
	b.ReportMetric(100*r.Accuracy, "ours-%")

	// Rows come in a random order, since neighbouring rows are alike and would find the cache warm.
	rows := rand.New(rand.NewPCG(3, 0)).Perm(len(split.Test.Labels))
	rows = rows[:min(len(rows), 3000)]
	scorer, scores := classifier.Scorer(), make([]float64, split.Test.Classes)
	start := time.Now()
	for _, row := range rows {
		scorer(split.Test.X.RawRowView(row), scores)
	}
	b.ReportMetric(1e6*time.Since(start).Seconds()/float64(len(rows)), "one-prediction-µs")
	return r
}

func theirs(b *testing.B, split learntest.Split, entry learntest.Entry) result {
	task := struct {
		Name        string        `json:"name"`
		Learner     learn.Learner `json:"learner"`
		Cores       int           `json:"cores"`
		Seconds     float64       `json:"seconds"`
		Train       []float64     `json:"train"`
		Test        []float64     `json:"test"`
		TrainLabels []int         `json:"train_labels"`
		TestLabels  []int         `json:"test_labels"`
	}{
		entry.Name, entry.Learner, runtime.GOMAXPROCS(0), leastSeconds,
		split.Train.X.RawMatrix().Data, split.Test.X.RawMatrix().Data, split.Train.Labels, split.Test.Labels,
	}
	// OpenBLAS is left to choose its own routines.
	environment := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "OPENBLAS_") })
	return peer.Python[result](b, "peer.py", environment, task)
}

// BenchmarkClassifiers fits and predicts beside scikit-learn, with the same scaled rows, settings and cores.
// Targets: the forest at least 3 times faster and no classifier slower; one prediction in under 20 µs.
func BenchmarkClassifiers(b *testing.B) {
	peer.NeedSklearn(b)
	eachTable(b, learntest.Table4(), func(b *testing.B, split learntest.Split, entry learntest.Entry) {
		rows, features := split.Train.X.Dims()
		switch learner := entry.Learner.(type) {
		case learn.MultiSVM:
			rows = min(rows, *svmRows)
			split.Train.X, split.Train.Labels = split.Train.X.Slice(0, rows, 0, features).(*mat.Dense), split.Train.Labels[:rows]
		case learn.MLP:
			if rows > 10_000 {
				learner.Epochs = *epochs
				entry.Learner = learner
			}
		}
		us, them := ours(b, split, entry.Learner), theirs(b, split, entry)
		b.ReportMetric(float64(rows), "rows")
		b.ReportMetric(them.Seconds, "sklearn-s")
		b.ReportMetric(100*them.Accuracy, "sklearn-%")
		b.ReportMetric(them.Seconds/us.Seconds, "times-faster")
	})
}

// BenchmarkCostly times the costly corners of the paper's grids with no cap, and so with no peer.
func BenchmarkCostly(b *testing.B) {
	entries := []learntest.Entry{{Name: "knn-90", Learner: learn.KNN{K: 90, ByDistance: true}}}
	for _, kernel := range []learn.KernelKind{learn.Gaussian, learn.Linear, learn.Cubic, learn.Sigmoid} {
		entries = append(entries, learntest.Entry{Name: "svm-" + string(kernel), Learner: learn.MultiSVM{C: 1.5, Kernel: kernel}})
	}
	entries = append(entries,
		learntest.Entry{Name: "mlp-1-layer", Learner: learn.MLP{Hidden: []int{100}, Activation: learn.Tanh, Optimiser: learn.Adam, Rate: 0.001}},
		learntest.Entry{Name: "mlp-4-layers", Learner: learn.MLP{Hidden: []int{50, 100, 100, 50}, Activation: learn.ReLU, Optimiser: learn.Adam, Rate: 0.001}},
	)
	eachTable(b, entries, func(b *testing.B, split learntest.Split, entry learntest.Entry) { ours(b, split, entry.Learner) })
}
