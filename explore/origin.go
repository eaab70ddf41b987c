// Package explore holds what the commands share that read results and make further sweeps from them.
package explore

import (
	"path/filepath"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// An Origin is a bundle with the sweep that made it.
type Origin struct {
	*bundle.Provenance
	Spec *sweep.Spec
}

// ReadOrigins refuses any input that is not a bundle.
func ReadOrigins(inputs ...string) ([]Origin, error) {
	var origins []Origin
	for _, input := range inputs {
		provenance, err := bundle.ReadProvenance(input)
		if err != nil {
			return nil, err
		}
		if provenance == nil {
			return nil, usage.Errorf("%s is not a bundle: only a bundle says which generators and parameters made its instances", input)
		}
		spec, err := sweep.Parse(filepath.Join(input, bundle.SweepFile), provenance.SweepText)
		if err != nil {
			return nil, err
		}
		origins = append(origins, Origin{provenance, spec})
	}
	return origins, nil
}

// Generated returns the table of one parameter set.
func Generated(generator, source string, names []string, values []float64) sweep.Instances {
	table := sweep.Instances{Generator: generator, Params: map[string]sweep.Param{}}
	if source != generator {
		table.Source = source
	}
	for i, name := range names {
		table.Params[name] = sweep.Numbers(values[i])
	}
	return table
}
