package jobs

import "github.com/solverfarm/solverfarm/proto/farmpb"

// FirstRepetition returns the instance that the sweep would make of a parameter set of one of its generators.
func FirstRepetition(sweep *farmpb.Sweep, generator string, values []float64) *farmpb.Instance {
	block := &farmpb.Block{Generator: generator, Values: values, Repetitions: 1, Memory: []int64{0}}
	return newPlan(sweep, &farmpb.Plan{Blocks: []*farmpb.Block{block}}).Instance(0)
}
