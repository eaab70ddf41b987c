// Package tabletest makes tables with a known structure, for tests and benchmarks.
package tabletest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/results/table"
)

// Study returns a table that resembles a sweep's: eight families, five repetitions of each parameter set, heavy-tailed
// features and noisy times. The times depend on the first three features: all grow with f0, and which solver is fastest
// turns with the angle of (f1, f2). The later features are noisy mixtures of those. It needs three features or more.
func Study(rows, features, solvers int, seed uint64) *table.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	t := &table.Table{Name: "study"}
	mixtures := make([][3]float64, features)
	for f := range features {
		t.Features = append(t.Features, table.Column{Name: fmt.Sprint("f", f), Values: make([]float64, rows)})
		mixtures[f] = [3]float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
		if f < 3 {
			mixtures[f] = [3]float64{}
			mixtures[f][f] = 1
		}
	}
	for s := range solvers {
		t.Solvers = append(t.Solvers, table.NewSolver(fmt.Sprint("s", s), make([]float64, rows)))
	}
	var cause [3]float64
	logs := make([]float64, features)
	for i := range rows {
		family := i / 5 % 8
		if i%5 == 0 {
			sin, cos := math.Sincos(float64(family) * math.Pi / 4)
			cause = [3]float64{rng.NormFloat64(), cos + 0.4*rng.NormFloat64(), sin + 0.4*rng.NormFloat64()}
			for f, m := range mixtures {
				logs[f] = m[0]*cause[0] + m[1]*cause[1] + m[2]*cause[2]
				if f >= 3 {
					logs[f] += 0.3 * rng.NormFloat64()
				}
			}
		}
		t.Sources = append(t.Sources, fmt.Sprint("family", family))
		t.Instances = append(t.Instances, fmt.Sprintf("family%d_set%d_%d", family, i/5, i%5+1))
		for f, feature := range t.Features {
			feature.Values[i] = 100 * math.Exp(logs[f]+0.02*rng.NormFloat64())
		}
		for s, solver := range t.Solvers {
			sin, cos := math.Sincos(2 * math.Pi * float64(s) / float64(solvers))
			solver.Values[i] = math.Exp(0.5*cause[0] - cos*cause[1] - sin*cause[2] + 0.1*rng.NormFloat64())
		}
	}
	return t
}
