package isa

import (
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/internal/parallel"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
)

// stackHeight is the mean number of rows on one point from which merging them pays.
const stackHeight = 8

// stacks merge rows that lie on the same point, since an SVM converges very slowly on those. A point's good rows become
// one row with the sum of their penalties, and so do its bad ones. The optimum stays the same.
type stacks struct {
	z     *mat.Dense // each point twice: for its bad rows, and for its good ones
	ofRow []int      // the first of the two
}

// stacksOf returns nil unless most rows share their points.
func stacksOf(z *mat.Dense) *stacks {
	s, places := &stacks{ofRow: make([]int, z.RawMatrix().Rows)}, map[[3]float64]int{}
	dims := z.RawMatrix().Cols
	var twice []float64
	for row := range s.ofRow {
		var p [3]float64
		copy(p[:], z.RawRowView(row))
		if _, ok := places[p]; !ok {
			places[p] = len(twice) / dims
			twice = append(append(twice, p[:dims]...), p[:dims]...)
		}
		s.ofRow[row] = places[p]
	}
	if stackHeight*len(places) > len(s.ofRow) {
		return nil
	}
	s.z = mat.NewDense(2*len(places), dims, twice)
	return s
}

// merge returns the task on the stacks, for the rows that pass the test.
func (s *stacks) merge(task learn.Task, train func(row int) bool) learn.Task {
	n := s.z.RawMatrix().Rows
	merged := learn.Task{Positive: portfolio.Flags(n, func(i int) bool { return i%2 == 1 }), Weights: make([]float64, n)}
	good := portfolio.Count(task.Positive)
	for row, stack := range s.ofRow {
		weight := 1.0
		if task.Weights != nil {
			weight = task.Weights[row]
		}
		if task.Positive[row] {
			stack++
			if task.Balanced && good < len(s.ofRow) {
				weight *= float64(len(s.ofRow)-good) / float64(good)
			}
		}
		if train(row) {
			merged.Weights[stack] += weight
		}
	}
	return merged
}

// trainSVM is learn.TrainSVM, on the stacks if there are any.
func trainSVM(z *mat.Dense, task learn.Task, settings learn.SVMSettings) *learn.SVM {
	if s := stacksOf(z); s != nil {
		z, task = s.z, s.merge(task, func(int) bool { return true })
	}
	return learn.TrainSVM(z, task, settings)
}

// searchSVM is learn.SearchSVM, on the stacks if there are any.
func searchSVM(z *mat.Dense, tasks []learn.Task, folds learn.Folds, candidates []learn.SVMSettings) [][]learn.Confusion {
	s := stacksOf(z)
	if s == nil {
		return learn.SearchSVM(z, tasks, folds, candidates)
	}
	scores := make([][]learn.Confusion, len(tasks))
	parallel.For(len(tasks), func(t int) {
		scores[t] = make([]learn.Confusion, len(candidates))
		for fold := range folds.Count() {
			merged := s.merge(tasks[t], func(row int) bool { return folds[row] != fold })
			_, heldOut := folds.Split(fold)
			for c, settings := range candidates {
				predicted := learn.TrainSVM(s.z, merged, settings).Predict(s.z)
				for _, row := range heldOut {
					scores[t][c].Add(predicted[s.ofRow[row]], tasks[t].Positive[row])
				}
			}
		}
	})
	return scores
}
