package fill

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func (f *family) table(values []float64) sweep.Instances {
	t := explore.Generated(f.name, f.source, f.names, values)
	for i, parameter := range f.generator.GetParameters() {
		if parameter.Default != nil && *parameter.Default == values[i] {
			delete(t.Params, f.names[i])
		}
	}
	return t
}

// prepareExamples prepares a sweep with one instance of each family, which tells the families their generators.
func prepareExamples(ctx context.Context, next *explore.Next, families []*family) (*farm.Prepared, error) {
	if len(families) == 0 {
		return nil, usage.Errorf("the bundles have no instance from a generator with parameters, so there is nothing to search: add some to the sweep")
	}
	for _, f := range families {
		next.Spec.Instances = append(next.Spec.Instances, f.table(f.known[0].values))
	}
	prepared, err := next.Prepare(ctx)
	if err != nil {
		return nil, err
	}
	loaded := prepared.Loaded()
	for _, f := range families {
		f.generator = loaded.Sweep.Generators[loaded.Sweep.GeneratorIndex(f.name)]
		if !slices.EqualFunc(f.names, f.generator.Parameters, func(name string, p *pluginpb.Parameter) bool { return name == p.Name }) {
			return nil, next.Changed("the parameters of " + f.name)
		}
	}
	return prepared, nil
}

// write saves the sweep, once loading it has given just the chosen instances. It sorts them as the file does.
func write(ctx context.Context, next *explore.Next, chosen []*candidate) error {
	slices.SortFunc(chosen, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Generator, b.Generator), slices.Compare(a.Values, b.Values))
	})
	next.Spec.Instances = nil
	for _, c := range chosen {
		next.Spec.Instances = append(next.Spec.Instances, c.family.table(c.Values))
	}
	prepared, err := next.Prepare(ctx)
	if err != nil {
		return err
	}
	loaded := prepared.Loaded()
	for job, c := range chosen {
		if job >= loaded.Plan.Jobs() || loaded.Plan.Key(job) != jobs.Key(c.Key) {
			return fmt.Errorf("the sweep would not make %s as it was found: has its generator just changed?", loaded.Sweep.InstanceName(c.Instance))
		}
	}
	return next.Save()
}
