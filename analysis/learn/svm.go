package learn

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/internal/simd"
)

// cachesAtOnce bounds the memory of a search or a fit.
const cachesAtOnce = 8

// A Task is one yes-or-no question about the rows of a matrix.
type Task struct {
	Positive []bool
	Weights  []float64 // multiply the rows' penalties; nil for all ones
	Balanced bool      // positive rows weigh negatives/positives times more; in a search, that is counted over all folds
}

// SVMSettings are the hyperparameters of a support vector machine.
type SVMSettings struct {
	C      float64 `json:"c"`
	Kernel Kernel  `json:"kernel"`
}

// An SVM is a trained soft-margin support vector machine (Cortes and Vapnik 1995).
// Trained on one class, it has no support vectors and always answers that class.
type SVM struct {
	SVMSettings
	Bias         float64     `json:"bias"`
	Coefficients []float64   `json:"coefficients"`
	Support      [][]float32 `json:"support"` // by coordinate, then by support vector
}

// costs returns each row's penalty.
func (t Task) costs(c float64) []float64 {
	positives := 0
	for _, positive := range t.Positive {
		if positive {
			positives++
		}
	}
	costs := slices.Repeat([]float64{c}, len(t.Positive))
	for i, positive := range t.Positive {
		if t.Weights != nil {
			costs[i] *= t.Weights[i]
		}
		if negatives := len(costs) - positives; positive && t.Balanced && negatives > 0 {
			costs[i] *= float64(negatives) / float64(positives)
		}
	}
	return costs
}

// dual returns the problem of fitting all the points.
func (t Task) dual(p pointSet, settings SVMSettings) *dual {
	cache := newKernelCache(p)
	cache.use(settings.Kernel)
	d := newDual(cache, t.Positive)
	d.setCosts(t.costs(settings.C), func(int) bool { return true })
	return d
}

// TrainSVM fits a machine to the rows of x. It holds up to 256 MB of the kernel matrix.
func TrainSVM(x *mat.Dense, task Task, settings SVMSettings) *SVM {
	p := allPoints(x)
	d := task.dual(p, settings)
	svm := &SVM{SVMSettings: settings, Bias: d.solve(), Coefficients: []float64{}, Support: slices.Repeat([][]float32{{}}, p.dims)}
	for i, beta := range d.beta {
		if beta != 0 {
			svm.Coefficients = append(svm.Coefficients, beta)
			for axis, column := range svm.Support {
				svm.Support[axis] = append(column, p.at(i, axis))
			}
		}
	}
	return svm
}

// Decisions returns a value for each row of x, which is above zero for the positive class.
func (s *SVM) Decisions(x *mat.Dense) []float64 {
	decisions := make([]float64, x.RawMatrix().Rows)
	support := newPoints(len(s.Coefficients), len(s.Support), func(i, axis int) float32 { return s.Support[axis][i] })
	parallel.Chunks(len(decisions), func(from, to int) {
		likeness, query := make([]float32, support.padded()), make([]float32, support.dims)
		for row := from; row < to; row++ {
			simd.Narrow(query, x.RawRowView(row))
			s.Kernel.fill(likeness, support.panels, query)
			sum := s.Bias
			for i, coefficient := range s.Coefficients {
				sum += coefficient * float64(likeness[i])
			}
			decisions[row] = sum
		}
	})
	return decisions
}

// Predict reports for each row of x whether it is positive.
func (s *SVM) Predict(x *mat.Dense) []bool {
	positive := make([]bool, x.RawMatrix().Rows)
	for i, decision := range s.Decisions(x) {
		positive[i] = decision > 0
	}
	return positive
}

// Check reports whether a machine that was read from a file can classify points with so many coordinates.
func (s *SVM) Check(dims int) error {
	ragged := slices.ContainsFunc(s.Support, func(column []float32) bool { return len(column) != len(s.Coefficients) })
	if len(s.Support) != dims || ragged {
		return errors.New("the support vectors have the wrong shape")
	}
	return s.Kernel.check()
}

// SearchSVM cross-validates every candidate on every task, and returns the out-of-fold answers by task and candidate.
// A candidate's kernel matrix serves all tasks and folds, and each fold starts from the solution of the one before.
// The optimum keeps no trace of that start, except with the sigmoid kernel, whose problem is not convex.
func SearchSVM(x *mat.Dense, tasks []Task, folds Folds, candidates []SVMSettings) [][]Confusion {
	scores := make([][]Confusion, len(tasks))
	for t := range scores {
		scores[t] = make([]Confusion, len(candidates))
	}
	var caches [cachesAtOnce]*kernelCache
	parallel.Limited(cachesAtOnce, len(candidates), func(worker, c int) {
		if caches[worker] == nil {
			caches[worker] = newKernelCache(allPoints(x))
		}
		caches[worker].use(candidates[c].Kernel)
		for t, task := range tasks {
			d, costs := newDual(caches[worker], task.Positive), task.costs(candidates[c].C)
			for fold := range folds.Count() {
				d.setCosts(costs, func(row int) bool { return folds[row] != fold })
				bias := d.solve()
				for row, positive := range task.Positive {
					if folds[row] == fold {
						scores[t][c].Add(d.target[row]-d.residual[row]+bias > 0, positive)
					}
				}
			}
		}
	})
	return scores
}

// GaussianCandidates returns n settings from a Latin hypercube (McKay, Beckman and Conover 1979) with log₂ C and
// log₂ γ between low and high, in order of rising C.
func GaussianCandidates(n int, low, high float64, rng *rand.Rand) []SVMSettings {
	draw := func(stratum int) float64 {
		return math.Exp2(low + (high-low)*(float64(stratum)+rng.Float64())/float64(n))
	}
	candidates := make([]SVMSettings, n)
	for i, stratum := range rng.Perm(n) {
		candidates[i] = SVMSettings{C: draw(i), Kernel: Kernel{Kind: Gaussian, Gamma: draw(stratum)}}
	}
	return candidates
}
