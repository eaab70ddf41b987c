package isa

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
)

func TestStacksGiveTheSameMachines(t *testing.T) {
	const rows = 400
	rng := rand.New(rand.NewPCG(1, 0))
	z, task, folds := mat.NewDense(rows, 2, nil), learn.Task{Balanced: true}, make(learn.Folds, rows)
	for row := range rows {
		x, y := rng.IntN(4), rng.IntN(4)
		z.SetRow(row, []float64{float64(x), float64(y)})
		task.Positive, task.Weights = append(task.Positive, rng.Float64() < 0.05+0.7*float64(x*y/4%2)), append(task.Weights, 0.5+rng.Float64())
		folds[row] = (x + y) % 3
	}
	settings := learn.SVMSettings{C: 0.3, Kernel: learn.Kernel{Kind: learn.Gaussian, Gamma: 0.6}}
	stacked, plain := trainSVM(z, task, settings), learn.TrainSVM(z, task, settings)
	if len(stacked.Coefficients) > 32 || !floats.EqualApprox(stacked.Decisions(z), plain.Decisions(z), 0.01) {
		t.Errorf("%d support vectors give %v, want %v", len(stacked.Coefficients), stacked.Decisions(z)[:8], plain.Decisions(z)[:8])
	}
	tasks, candidates := []learn.Task{task}, []learn.SVMSettings{settings}
	if got, want := searchSVM(z, tasks, folds, candidates), learn.SearchSVM(z, tasks, folds, candidates); !slices.Equal(got[0], want[0]) {
		t.Errorf("the search gives %v, want %v", got, want)
	}
}
