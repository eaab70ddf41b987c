package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// estimateBatch keeps a call to a plugin within gRPC's limit on messages.
const estimateBatch = 8192

// expansion remembers what earlier tables hold, so that equal instances collapse into the first.
type expansion struct {
	*loader
	repetitions map[Key]uint32
	companions  map[string]Key // by file name, a hash of its companions' paths
	jobs        int
	budget      budget
}

// tableKey names an [[instances]] table in errors.
func tableKey(position int) string { return "instances." + strconv.Itoa(position+1) }

func (l *loader) expand(ctx context.Context) (*farmpb.Plan, error) {
	if len(l.spec.Instances) == 0 {
		return nil, l.errorf("instances", "the file needs at least one [[instances]] table")
	}
	e := &expansion{loader: l, repetitions: map[Key]uint32{}, companions: map[string]Key{}}
	plan := &farmpb.Plan{}
	for i, table := range l.spec.Instances {
		block, err := e.block(ctx, tableKey(i), table)
		if err != nil {
			return nil, err
		}
		if len(block.Memory) > 0 {
			plan.Blocks = append(plan.Blocks, block)
		}
	}
	return plan, nil
}

func (e *expansion) block(ctx context.Context, key string, table sweep.Instances) (*farmpb.Block, error) {
	err := e.checkTable(key, table)
	if err != nil {
		return nil, err
	}
	block := &farmpb.Block{Source: cmp.Or(table.Source, table.Generator, "files"), Generator: table.Generator, Repetitions: 1}
	if table.Generator != "" {
		err = e.generated(ctx, key, table, block)
	} else {
		err = e.fromFiles(ctx, key, table, block)
	}
	for i, estimate := range block.Memory {
		block.Memory[i] = cmp.Or(int64(table.Memory), estimate)
		if limit := e.sweep.MemoryLimit; limit > 0 {
			block.Memory[i] = min(block.Memory[i], limit)
		}
	}
	return block, err
}

func (e *expansion) checkTable(key string, table sweep.Instances) error {
	generated := table.Generator != ""
	namesPath := slices.ContainsFunc(pathPlaceholders, func(name string) bool { return mentions([]string{table.Source}, name) })
	switch {
	case generated == (table.Files != nil):
		return e.errorf(key, "an [[instances]] table has either a generator or files")
	case !generated && (len(table.Params) > 0 || table.Where != "" || table.Repetitions != 0):
		return e.errorf(key, "params, where and repetitions go with a generator, not with files")
	case generated && (len(table.With) > 0 || namesPath):
		return e.errorf(key, "with, and placeholders in source, go with files, not with a generator")
	case table.Repetitions < 0 || table.Repetitions > MaxJobs:
		return e.errorf(key+".repetitions", "repetitions must be from 1 to %d (found: %d)", MaxJobs, table.Repetitions)
	}
	return cmp.Or(e.wrap(key+".memory", checkSize(table.Memory)), e.wrap(key+".source", checkPlaceholders([]string{table.Source}, pathPlaceholders...)))
}

// add reports how many of an instance's repetitions earlier tables hold, and counts the rest.
func (e *expansion) add(identity digest, repetitions uint32) (repeated uint32, err error) {
	key := identity.key()
	repeated = e.repetitions[key]
	if repeated < repetitions {
		e.repetitions[key] = repetitions
		e.jobs += int(repetitions - repeated)
	}
	if e.jobs > MaxJobs {
		return 0, fmt.Errorf("the sweep has more than %d instances: split it", MaxJobs)
	}
	return repeated, nil
}

func (e *expansion) generated(ctx context.Context, key string, table sweep.Instances, block *farmpb.Block) error {
	by, generator, err := lookUp(e.loader, "generator", table.Generator, func(p *provider) []*pluginpb.Generator { return p.problem.GetGenerators() })
	if err != nil {
		return e.wrap(key+".generator", err)
	}
	if e.sweep.GeneratorIndex(generator.Name) < 0 {
		e.sweep.Generators = append(e.sweep.Generators, generator)
		e.sweep.GeneratorProviders = append(e.sweep.GeneratorProviders, e.use(by))
	}
	if !generator.Deterministic {
		block.Repetitions = uint32(max(table.Repetitions, 1))
	}
	sets, err := newGrid(e.written, key, table, generator, &e.budget)
	if err != nil {
		return err
	}
	passed := false
	prefix := make(digest, 0, 256).text("generator", generator.Name)
	err = sets.each(ctx, func(values []float64) error {
		passed = true
		repeated, err := e.add(prefix.real(values...), block.Repetitions)
		if repeated < block.Repetitions {
			block.Values = append(block.Values, values...)
			block.Repeated = append(block.Repeated, repeated)
		}
		return e.wrap(key, err)
	})
	if err != nil {
		return err
	}
	if !passed {
		return e.errorf(key+".where", "no parameter set is left, so this table would make no instance")
	}
	block.Memory = make([]int64, len(block.Repeated))
	if !slices.ContainsFunc(block.Repeated, func(repeated uint32) bool { return repeated > 0 }) {
		block.Repeated = nil
	}
	return e.wrap(key+".params", e.estimate(ctx, by, generator, block))
}

// estimate has the generator's plugin check every parameter set and fill in its memory.
func (e *expansion) estimate(ctx context.Context, by *provider, generator *pluginpb.Generator, block *farmpb.Block) error {
	width := len(generator.Parameters)
	if by.planner == nil || width == 0 {
		return nil
	}
	for first := 0; first < len(block.Memory); first += estimateBatch {
		values := block.Values[first*width : min(first+estimateBatch, len(block.Memory))*width]
		response, err := by.planner.Estimate(ctx, &pluginpb.EstimateRequest{Problem: e.sweep.Problem, Generator: generator.Name, Values: values})
		if err != nil {
			return err
		}
		valid := copy(block.Memory[first:], response.Memory)
		if valid*width < len(values) {
			return fmt.Errorf("%s with %s: %s", generator.Name, farmpb.FormatParameters(generator, values[valid*width:]), response.Invalid)
		}
	}
	return nil
}
