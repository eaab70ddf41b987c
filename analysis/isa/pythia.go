package isa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// An SVM's cost grows with the square of its rows, so larger tables are sampled.
const (
	tuningRows   = 4000
	trainingRows = 8000
)

// A Selector predicts from a place in the plane which solvers are good, and picks one (PYTHIA; Smith-Miles and Muñoz 2023).
type Selector struct {
	Mean        plane.Point  `json:"mean"`
	Deviation   plane.Point  `json:"deviation"`
	Classifiers []Classifier `json:"classifiers"` // by solver
	Fallback    int          `json:"fallback"`    // the solver that was good most often
}

// A Classifier predicts whether one solver is good.
type Classifier struct {
	SVM       *learn.SVM `json:"svm"`
	Precision float64    `json:"precision"` // in the cross-validation that tuned it; 0 if it never said good
}

// A Prediction holds the selector's answers.
type Prediction struct {
	Good  [][]bool // by solver and row
	Pick  []int    // of the solvers predicted good, the one whose classifier is most precise, or None
	Final []int    // Pick, with the fallback in place of None
}

func (p Prediction) rows(rows []int) Prediction {
	return Prediction{rowsOf(p.Good, rows), table.Pick(p.Pick, rows), table.Pick(p.Final, rows)}
}

// fitSelector tunes on balanced accuracy. The toolkit tunes on plain accuracy, by which "never good" wins for a solver
// that is seldom good.
func fitSelector(points []plane.Point, t *table.Table, labels *portfolio.Labels, groups []int, folds int, o Options) Selector {
	s := Selector{Fallback: labels.MostOftenGood(), Classifiers: make([]Classifier, len(t.Solvers))}
	for axis, values := range coordinates(points) {
		s.Mean[axis], s.Deviation[axis] = stat.MeanStdDev(values, nil)
	}
	rng := o.random(selectorStream)
	candidates := learn.GaussianCandidates(30, -10, 4, rng)
	weights := make([][]float64, len(t.Solvers))
	if o.Weighted {
		weights = rowWeights(t)
	}
	sample := func(size int) ([]int, *mat.Dense, []learn.Task) {
		rows := learn.Sample(len(points), size, rng)
		tasks := make([]learn.Task, len(t.Solvers))
		for i := range tasks {
			tasks[i] = learn.Task{Positive: table.Pick(labels.Good[i], rows), Weights: table.Pick(weights[i], rows), Balanced: true}
		}
		return rows, s.standardise(table.Pick(points, rows)), tasks
	}
	if o.Cubic {
		// γ mostly rescales C here, and large values make the problem too ill-conditioned to solve.
		for i := range candidates {
			candidates[i].Kernel = learn.Kernel{Kind: learn.Cubic, Gamma: 0.25, Offset: 1}
		}
	}
	if len(o.FixedSVM) > 0 {
		candidates = slices.Repeat(candidates[:1], len(o.FixedSVM))
		for i, fixed := range o.FixedSVM {
			candidates[i].C, candidates[i].Kernel.Gamma = fixed[0], fixed[1]
		}
	}
	rows, z, tasks := sample(tuningRows)
	scores := searchSVM(z, tasks, learn.GroupedFolds(table.Pick(groups, rows), table.Pick(labels.Best, rows), folds, rng), candidates)
	_, z, tasks = sample(trainingRows)
	parallel.Limited(4, len(tasks), func(_, i int) {
		best, _ := portfolio.Lowest(len(candidates), func(c int) float64 { return -scores[i][c].BalancedAccuracy() })
		if len(o.FixedSVM) > 0 {
			best = i
		}
		s.Classifiers[i].SVM = trainSVM(z, tasks[i], candidates[best])
		if precision := scores[i][best].Precision(); !math.IsNaN(precision) {
			s.Classifiers[i].Precision = precision
		}
	})
	return s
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

func (s Selector) standardise(points []plane.Point) *mat.Dense {
	z := mat.NewDense(len(points), 2, nil)
	z.Apply(func(i, axis int, _ float64) float64 { return (points[i][axis] - s.Mean[axis]) / s.Deviation[axis] }, z)
	return z
}

// Predict classifies the points.
func (s Selector) Predict(points []plane.Point) Prediction {
	z := s.standardise(points)
	good := make([][]bool, len(s.Classifiers))
	for i, classifier := range s.Classifiers {
		good[i] = classifier.SVM.Predict(z)
	}
	return s.pick(good)
}

func (s Selector) pick(good [][]bool) Prediction {
	p := Prediction{Good: good, Pick: make([]int, len(good[0])), Final: make([]int, len(good[0]))}
	for row := range p.Pick {
		p.Pick[row], p.Final[row] = portfolio.None, s.Fallback
		for i, classifier := range s.Classifiers {
			if good[i][row] && (p.Pick[row] == portfolio.None || classifier.Precision > s.Classifiers[p.Pick[row]].Precision) {
				p.Pick[row], p.Final[row] = i, i
			}
		}
	}
	return p
}
