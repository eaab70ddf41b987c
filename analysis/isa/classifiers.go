package isa

import (
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// The classes of a solver's classifier.
const (
	notGood = iota
	isGood
	classCount
)

// A Classifier predicts whether one solver is good. One of its models is set.
type Classifier struct {
	SVM       *learn.SVM       `json:"svm,omitempty"`
	Precision float64          `json:"precision,omitempty"` // of the SVM, in the cross-validation that tuned it
	Trees     *learn.Ensemble  `json:"trees,omitempty"`
	Densities *learn.Densities `json:"densities,omitempty"`
	Logistic  *learn.Network   `json:"logistic,omitempty"`
}

// trained returns the model that gives chances, or nil.
func (c Classifier) trained() learn.Classifier {
	switch {
	case c.Trees != nil:
		return c.Trees
	case c.Densities != nil:
		return c.Densities
	case c.Logistic != nil:
		return c.Logistic
	}
	return nil
}

func (c Classifier) check(kind Kind, dims int) error {
	switch {
	case kind == SVM && c.SVM != nil:
		return c.SVM.Check(dims)
	case kind != SVM && c.trained() != nil:
		return c.trained().Check(dims, classCount)
	}
	return errors.New("a classifier is missing")
}

// grid lists the settings of the kinds that fitClassifiers trains.
func (k Kind) grid() []learn.Learner {
	var grid []learn.Learner
	switch k {
	case Tree:
		for _, depth := range []int{1, 2, 3, 4, 6, 8, 10} {
			grid = append(grid, learn.Tree{Criterion: learn.Gini, Depth: depth})
		}
	case Ensemble:
		for _, depth := range []int{3, 6, 9} {
			grid = append(grid, learn.Forest{Criterion: learn.Gini, Depth: depth, Trees: 30})
		}
	case Linear:
		// A perceptron with no hidden layer is a logistic regression.
		grid = append(grid, learn.MLP{Rate: 0.05})
	default:
		grid = append(grid, learn.NaiveBayes{})
	}
	return grid
}

// fitClassifiers trains for each solver the setting whose chances have the least squared error out of sample (Brier 1950).
func fitClassifiers(l lesson, o Options) []Classifier {
	rng := o.random(selectorStream)
	tuning, training := learn.Sample(l.table.Len(), tuningRows, rng), learn.Sample(l.table.Len(), trainingRows, rng)
	grid, folds := o.Classifier.grid(), l.tuningFolds(tuning, o)
	classifiers := make([]Classifier, len(l.table.Solvers))
	parallel.For(len(classifiers), func(s int) {
		good := l.labels.Good[s]
		fit := func(learner learn.Learner, rows []int) learn.Classifier {
			examples := learn.Examples{X: l.points(rows), Classes: classCount, Labels: make([]int, len(rows))}
			for i, row := range rows {
				if good[row] {
					examples.Labels[i] = isGood
				}
			}
			return learner.Fit(examples, o.random(selectorStream))
		}
		squaredError := func(setting int) (sum float64) {
			for fold := range folds.Count() {
				train, test := folds.Split(fold)
				test = table.Pick(tuning, test)
				chances := chancesOf(fit(grid[setting], table.Pick(tuning, train)), l.points(test))
				distance := floats.Distance(chances, portfolio.Indicator(table.Pick(good, test)), 2)
				sum += distance * distance
			}
			return sum
		}
		best := 0
		if len(grid) > 1 && folds.Count() > 1 {
			best, _ = portfolio.Lowest(len(grid), squaredError)
		}
		switch trained := fit(grid[best], training).(type) {
		case *learn.Ensemble:
			classifiers[s].Trees = trained
		case *learn.Densities:
			classifiers[s].Densities = trained
		case *learn.Network:
			classifiers[s].Logistic = trained
		}
	})
	return classifiers
}

// chancesOf returns each row's chance of being good.
func chancesOf(classifier learn.Classifier, z *mat.Dense) []float64 {
	chances := make([]float64, z.RawMatrix().Rows)
	scores := make([]float64, classCount*len(chances))
	classifier.Scorer()(z.RawMatrix().Data, scores)
	for row := range chances {
		own := scores[classCount*row:]
		chances[row] = own[isGood] / (own[isGood] + own[notGood])
	}
	return chances
}
