package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// fitMachines trains the paper's class-weighted SVM for each solver, and tunes it on balanced accuracy. The toolkit
// tunes on plain accuracy, by which "never good" wins for a solver that is seldom good.
func fitMachines(l lesson, o Options) []Classifier {
	rng := o.random(selectorStream)
	candidates := svmCandidates(learn.GaussianCandidates(30, -10, 4, rng), o)
	weights := make([][]float64, len(l.table.Solvers))
	if o.Weighted {
		weights = rowWeights(l.table)
	}
	tasksOn := func(rows []int) []learn.Task {
		tasks := make([]learn.Task, len(weights))
		for s := range tasks {
			tasks[s] = learn.Task{Positive: table.Pick(l.labels.Good[s], rows), Weights: table.Pick(weights[s], rows), Balanced: true}
		}
		return tasks
	}
	rows := learn.Sample(l.table.Len(), tuningRows, rng)
	scores := searchSVM(l.points(rows), tasksOn(rows), l.tuningFolds(rows, o), candidates)

	rows = learn.Sample(l.table.Len(), trainingRows, rng)
	z, tasks := l.points(rows), tasksOn(rows)
	classifiers := make([]Classifier, len(tasks))
	const cachesAtOnce = 4
	parallel.Limited(cachesAtOnce, len(tasks), func(_, s int) {
		best, _ := portfolio.Lowest(len(candidates), func(c int) float64 { return -scores[s][c].BalancedAccuracy() })
		if len(o.FixedSVM) > 0 {
			best = s
		}
		classifiers[s].SVM = trainSVM(z, tasks[s], candidates[best])
		if precision := scores[s][best].Precision(); !math.IsNaN(precision) {
			classifiers[s].Precision = precision
		}
	})
	return classifiers
}

// svmCandidates applies the options to drawn settings. With fixed settings, it returns one for each solver.
func svmCandidates(drawn []learn.SVMSettings, o Options) []learn.SVMSettings {
	if o.Cubic {
		// γ mostly rescales C here, and large values make the problem too ill-conditioned to solve.
		for i := range drawn {
			drawn[i].Kernel = learn.Kernel{Kind: learn.Cubic, Gamma: 0.25, Offset: 1}
		}
	}
	if len(o.FixedSVM) == 0 {
		return drawn
	}
	fixed := slices.Repeat(drawn[:1], len(o.FixedSVM))
	for s, pair := range o.FixedSVM {
		fixed[s].C, fixed[s].Kernel.Gamma = pair[0], pair[1]
	}
	return fixed
}

// rowWeights are the distances of each solver's charges from the mean of all, scaled to average one.
func rowWeights(t *table.Table) [][]float64 {
	weights := t.Charges()
	mean := stat.Mean(slices.Concat(weights...), nil)
	for _, column := range weights {
		for i, y := range column {
			column[i] = max(math.Abs(y-mean), 1e-9*math.Abs(mean), 1e-100)
		}
		floats.Scale(1/stat.Mean(column, nil), column)
	}
	return weights
}
