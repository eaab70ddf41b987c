// Package learntest holds the min-cost paper's experiment, for tests and benchmarks of classifiers.
package learntest

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// An Entry is a learner with the name that train gives its kind.
type Entry struct {
	Name    string
	Learner learn.Learner
}

// Table4 returns the settings of Table 4 in Herrmann et al. (2022), and boosting with scikit-learn's defaults.
func Table4() []Entry {
	return []Entry{
		{"knn", learn.KNN{K: 20, ByDistance: true}},
		{"svm", learn.MultiSVM{C: 1.5, Kernel: learn.Gaussian}},
		{"tree", learn.Tree{Criterion: learn.Entropy, Depth: 8}},
		{"forest", learn.Forest{Criterion: learn.Entropy, Trees: 200}},
		{"mlp", learn.MLP{Hidden: []int{100}, Activation: learn.Tanh, Optimiser: learn.Adam, Rate: 0.001}},
		{"adaboost", learn.AdaBoost{Rounds: 5, Rate: 0.85}},
		{"boosting", learn.Boosting{Rounds: 100, Rate: 0.1, Leaves: 31}},
	}
}

// A Split holds scaled features, labelled with the best solver. A tie goes to the first.
type Split struct{ Train, Test learn.Examples }

// NewSplit scales by the training rows.
func NewSplit(t *table.Table, train, test []int) Split {
	var columns [][]float64
	for _, feature := range t.Features {
		columns = append(columns, feature.Values)
	}
	labels, charges := make([]int, t.Len()), t.Charges()
	for solver, values := range charges {
		for row, value := range values {
			if t.Better(value, charges[labels[row]][row]) {
				labels[row] = solver
			}
		}
	}
	scaler := learn.FitScaler(columns, train)
	examples := func(rows []int) learn.Examples {
		return learn.Examples{X: scaler.Matrix(columns, rows), Labels: table.Pick(labels, rows), Classes: len(t.Solvers)}
	}
	return Split{examples(train), examples(test)}
}

// Pilot returns the authors' own split of their table of 3,109 instances.
func Pilot(tb testing.TB) Split {
	tb.Helper()
	t, err := load.Table(testenv.Data(tb, "mincost/selection/metadata.csv"))
	if err != nil {
		tb.Fatal(err)
	}
	text, err := os.ReadFile(testenv.Data(tb, "mincost/selection/test_ids.txt"))
	if err != nil {
		tb.Fatal(err)
	}
	ids := strings.Fields(string(text))
	side := func(test bool) []int {
		return table.Where(t.Len(), func(row int) bool { return slices.Contains(ids, t.Instances[row]) == test })
	}
	return NewSplit(t, side(false), side(true))
}

// Run fits a classifier, and returns it with the share of test rows that it gets right.
func (s Split) Run(learner learn.Learner, seed uint64) (learn.Classifier, float64) {
	c := learner.Fit(s.Train, rand.New(rand.NewPCG(seed, 0)))
	picks := learn.Predict(c, s.Test.X, s.Test.Classes)
	right := table.Where(len(picks), func(row int) bool { return picks[row] == s.Test.Labels[row] })
	return c, float64(len(right)) / float64(len(picks))
}
