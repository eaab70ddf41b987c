package isa

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

// A classifier's cost can grow with the square of its rows, so larger tables are sampled.
const (
	tuningRows   = 4000
	trainingRows = 8000
)

// A Selector predicts from an instance's place which solvers are good, and picks one (PYTHIA; Smith-Miles and Muñoz 2023).
type Selector struct {
	Kind      Kind      `json:"kind"`
	Mean      []float64 `json:"mean"` // by axis
	Deviation []float64 `json:"deviation"`
	// The kind KNN has Voters, which serve all solvers. The other kinds have a classifier for each solver.
	Voters      *Voters      `json:"voters,omitempty"`
	Classifiers []Classifier `json:"classifiers,omitempty"`
	Fallback    int          `json:"fallback"` // the solver that was good most often
	// Margin is how far another solver's chance of being good must exceed the fallback's before that solver is run.
	Margin float64 `json:"margin,omitempty"`
	// AlwaysFallback says that choosing by place gained nothing on the fallback out of sample, and is not recommended.
	AlwaysFallback bool `json:"always_fallback,omitempty"`
}

// A Prediction holds the selector's answers.
type Prediction struct {
	Good  [][]bool // by solver and row
	Pick  []int    // the most promising of the solvers that are predicted good, or None
	Final []int    // the solver to run: the most promising one, or the fallback where the evidence for that is weak
}

func newPrediction(solvers, rows int) Prediction {
	p := Prediction{Good: make([][]bool, solvers), Pick: make([]int, rows), Final: make([]int, rows)}
	for s := range p.Good {
		p.Good[s] = make([]bool, rows)
	}
	return p
}

func (p Prediction) rows(rows []int) Prediction {
	return Prediction{rowsOf(p.Good, rows), table.Pick(p.Pick, rows), table.Pick(p.Final, rows)}
}

// extended adds rows up to the given number, for which nothing is predicted good and the fallback is run.
func (p Prediction) extended(rows, fallback int) Prediction {
	longer := newPrediction(len(p.Good), rows)
	for row := range rows {
		longer.Pick[row], longer.Final[row] = portfolio.None, fallback
	}
	longer.set(table.UpTo(len(p.Pick)), p)
	return longer
}

// set copies the answers for some rows.
func (p Prediction) set(rows []int, from Prediction) {
	for i, row := range rows {
		p.Pick[row], p.Final[row] = from.Pick[i], from.Final[i]
		for s, good := range from.Good {
			p.Good[s][row] = good[i]
		}
	}
}

// A lesson is what classifiers learn from.
type lesson struct {
	axes   [][]float64 // standardised
	table  *table.Table
	labels *portfolio.Labels
	groups []int
	folds  int // for tuning
}

func fitSelector(axes [][]float64, t *table.Table, folds int, o Options) Selector {
	labels := portfolio.Label(t, o.Goodness)
	s := Selector{Kind: o.Classifier, Fallback: labels.MostOftenGood()}
	for _, values := range axes {
		mean, deviation := stat.MeanStdDev(values, nil)
		s.Mean = append(s.Mean, mean)
		s.Deviation = append(s.Deviation, deviation)
	}
	l := lesson{axes: s.standardise(axes), table: t, labels: labels, groups: t.Groups(), folds: folds}
	switch o.Classifier {
	case KNN:
		s.Voters = fitVoters(l, o.random(selectorStream))
	case SVM:
		s.Classifiers = fitMachines(l, o)
	default:
		s.Classifiers = fitClassifiers(l, o)
	}
	return s
}

func (s Selector) standardise(axes [][]float64) [][]float64 {
	standard := make([][]float64, len(axes))
	for axis, values := range axes {
		standard[axis] = make([]float64, len(values))
		for i, value := range values {
			standard[axis][i] = (value - s.Mean[axis]) / s.Deviation[axis]
		}
	}
	return standard
}

// Predict classifies places, which are given by axis.
func (s Selector) Predict(axes [][]float64) Prediction {
	var p Prediction
	if s.Kind == SVM {
		z, good := matrixOf(s.standardise(axes)), make([][]bool, len(s.Classifiers))
		for i, classifier := range s.Classifiers {
			good[i] = classifier.SVM.Predict(z)
		}
		p = s.mostPrecise(good)
	} else {
		chances := s.chances(axes)
		p = likeliest(chances)
		for row, pick := range p.Final {
			if chances[pick][row]-chances[s.Fallback][row] <= s.Margin {
				p.Final[row] = s.Fallback
			}
		}
	}
	if s.AlwaysFallback {
		p.Final = slices.Repeat([]int{s.Fallback}, len(p.Final))
	}
	return p
}

// chances returns, by solver and row, the chance of being good. The kind SVM has none.
func (s Selector) chances(axes [][]float64) [][]float64 {
	z := matrixOf(s.standardise(axes))
	if s.Kind == KNN {
		return s.Voters.chances(z)
	}
	chances := make([][]float64, len(s.Classifiers))
	for i, classifier := range s.Classifiers {
		chances[i] = chancesOf(classifier.trained(), z)
	}
	return chances
}

// likeliest picks the solver with the highest chance of being good. The chances are by solver and row.
func likeliest(chances [][]float64) Prediction {
	p := newPrediction(len(chances), len(chances[0]))
	for row := range p.Pick {
		for s := range chances {
			p.Good[s][row] = chances[s][row] >= 0.5
		}
		best, _ := portfolio.Lowest(len(chances), func(s int) float64 { return -chances[s][row] })
		p.Pick[row], p.Final[row] = portfolio.None, best
		if p.Good[best][row] {
			p.Pick[row] = best
		}
	}
	return p
}

// mostPrecise is the paper's rule: of the solvers that are predicted good, it picks the one with the most precise
// classifier, and the fallback if there is none.
func (s Selector) mostPrecise(good [][]bool) Prediction {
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

// check reports whether a selector that was read from a file can predict without failing.
func (s Selector) check(dims, solvers int) error {
	switch {
	case len(s.Mean) != dims || len(s.Deviation) != dims || slices.Min(s.Deviation) <= 0:
		return errors.New("the axes have no scale")
	case s.Fallback < 0 || s.Fallback >= solvers:
		return errors.New("the fallback is no solver")
	case s.Kind == KNN && s.Voters != nil:
		return s.Voters.check(dims, solvers)
	case s.Kind == KNN || len(s.Classifiers) != solvers:
		return errors.New("the classifiers do not match the solvers")
	}
	for _, classifier := range s.Classifiers {
		if err := classifier.check(s.Kind, dims); err != nil {
			return err
		}
	}
	return nil
}

// tuningFolds deals some of the lesson's rows into folds.
func (l lesson) tuningFolds(rows []int, o Options) learn.Folds {
	return learn.GroupedFolds(table.Pick(l.groups, rows), table.Pick(l.labels.Best, rows), l.folds, o.random(tuningStream))
}

func (l lesson) points(rows []int) *mat.Dense { return matrixOf(rowsOf(l.axes, rows)) }
