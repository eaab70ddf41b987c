package fill

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/internal/sequel"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func (f *family) table(values []float64) sequel.Instances {
	t := sequel.Generated(f.name, f.source, f.names, values)
	for i, parameter := range f.generator.GetParameters() {
		if parameter.Default != nil && *parameter.Default == values[i] {
			delete(t.Params, f.names[i])
		}
	}
	return t
}

// loadExamples loads a sweep with one instance of each family, which tells the families their generators.
func loadExamples(ctx context.Context, d *sequel.Draft, families []*family, planner plugins.Planner) (sweep *farmpb.Sweep, err error) {
	if len(families) == 0 {
		return nil, usage.Errorf("the bundles have no instance from a generator with parameters, so there is nothing to search: add some to the sweep")
	}
	var tables []sequel.Instances
	for _, f := range families {
		tables = append(tables, f.table(f.known[0].values))
	}
	err = d.Load(ctx, tables, planner, func(loaded *jobs.Loaded) (bool, error) {
		sweep = loaded.Sweep
		return false, d.CheckUnchanged(sweep)
	})
	if err != nil {
		return nil, err
	}
	for _, f := range families {
		f.generator = sweep.Generators[sweep.GeneratorIndex(f.name)]
		if !slices.EqualFunc(f.names, f.generator.Parameters, func(name string, p *pluginpb.Parameter) bool { return name == p.Name }) {
			return nil, d.Changed("the parameters of " + f.name)
		}
	}
	return sweep, nil
}

// write puts the sweep in place, once loading it has given just the chosen instances. It sorts them as the file does.
func write(ctx context.Context, d *sequel.Draft, chosen []*candidate, planner plugins.Planner) error {
	slices.SortFunc(chosen, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Generator, b.Generator), slices.Compare(a.Values, b.Values))
	})
	var tables []sequel.Instances
	for _, c := range chosen {
		tables = append(tables, c.family.table(c.Values))
	}
	return d.Load(ctx, tables, planner, func(loaded *jobs.Loaded) (bool, error) {
		for job, c := range chosen {
			if job >= loaded.Plan.Jobs() || loaded.Plan.Key(job) != jobs.Key(c.Key) {
				return false, fmt.Errorf("the sweep would not make %s as it was found: has its generator just changed?", loaded.Sweep.InstanceName(c.Instance))
			}
		}
		return true, nil
	})
}
