package plugins

import (
	"context"
	"slices"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Planner is the part of the contract that turns a sweep file into jobs.
// A [Service] is one in this process, and a plugin process is one over gRPC.
type Planner interface {
	Describe(context.Context, *pluginpb.DescribeRequest) (*pluginpb.Description, error)
	Estimate(context.Context, *pluginpb.EstimateRequest) (*pluginpb.EstimateResponse, error)
	Inspect(context.Context, *pluginpb.InspectRequest) (*pluginpb.InspectResponse, error)
}

// Service implements the gRPC contract for a Plugin. It takes one call at a time.
type Service struct {
	pluginpb.UnimplementedPluginServer
	plugin    Plugin
	progress  *Progress
	heap      heap
	problem   string
	instances []Instance
	engines   map[string]Engine
	watch     *stopwatch
	// ownsChildren is false inside another program, whose children are none of a solver's doing.
	ownsChildren bool
}

// NewService serves plugin in this process.
func NewService(plugin Plugin) *Service {
	progress, _ := OpenProgress("") // It cannot fail without a file.
	return &Service{plugin: plugin, progress: progress, engines: map[string]Engine{}, watch: newStopwatch()}
}

// find returns the item of that name, or an error that suggests another.
func find[T any](kind, name string, items []T, nameOf func(T) string) (T, error) {
	if i := slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name }); i >= 0 {
		return items[i], nil
	}
	var names []string
	for _, item := range items {
		names = append(names, nameOf(item))
	}
	var none T
	return none, usage.Unknown(kind, name, names)
}

// Problem finds a problem by name.
func (p Plugin) Problem(name string) (Problem, error) {
	return find("problem", name, p.Problems, func(p Problem) string { return p.Name })
}

// Solver finds one of a problem's solvers by name.
func (p Plugin) Solver(problem, name string) (Solver, error) {
	solvers := slices.DeleteFunc(slices.Clone(p.Solvers), func(s Solver) bool { return s.Problem != problem })
	return find("solver", name, solvers, func(s Solver) string { return s.Name })
}

// Generator finds a generator by name.
func (p Problem) Generator(name string) (Generator, error) {
	return find("generator", name, p.Generators, func(g Generator) string { return g.Name })
}

// FeatureSet finds a feature set by name.
func (p Problem) FeatureSet(name string) (FeatureSet, error) {
	return find("feature set", name, p.FeatureSets, func(f FeatureSet) string { return f.Name })
}

func (v Version) text() string {
	if v == nil {
		return ""
	}
	return v()
}

// Describe lists what the plugin offers.
func (s *Service) Describe(context.Context, *pluginpb.DescribeRequest) (*pluginpb.Description, error) {
	description := &pluginpb.Description{}
	for _, problem := range s.plugin.Problems {
		description.Problems = append(description.Problems, describeProblem(problem))
	}
	floor := s.watch.floor()
	for _, solver := range s.plugin.Solvers {
		description.Solvers = append(description.Solvers, &pluginpb.Solver{
			Name: solver.Name, Problem: solver.Problem, Summary: solver.Summary, Version: solver.Version.text(),
			Counters: solver.Counters, Metrics: solver.Metrics, Settings: solver.Settings, FloorNanos: floor.Nanoseconds(),
		})
	}
	return description, nil
}

func describeProblem(problem Problem) *pluginpb.Problem {
	described := &pluginpb.Problem{Name: problem.Name, Summary: problem.Summary, Version: problem.Version.text(), Certifies: problem.Reference != ""}
	for _, g := range problem.Generators {
		generator := &pluginpb.Generator{Name: g.Name, Summary: g.Summary, Version: g.Version.text(), Deterministic: g.Deterministic}
		for _, p := range g.Parameters {
			generator.Parameters = append(generator.Parameters, &pluginpb.Parameter{
				Name: p.Name, Summary: p.Summary, Integer: p.Integer, Min: p.Min, Max: p.Max, Default: p.Default,
			})
		}
		described.Generators = append(described.Generators, generator)
	}
	for _, set := range problem.FeatureSets {
		described.FeatureSets = append(described.FeatureSets,
			&pluginpb.FeatureSet{Name: set.Name, Version: set.Version.text(), Features: set.Features})
	}
	return described
}

// Estimate checks parameter sets and predicts their memory.
func (s *Service) Estimate(_ context.Context, request *pluginpb.EstimateRequest) (*pluginpb.EstimateResponse, error) {
	problem, err := s.plugin.Problem(request.Problem)
	if err != nil {
		return nil, err
	}
	generator, err := problem.Generator(request.Generator)
	if err != nil {
		return nil, err
	}
	response := &pluginpb.EstimateResponse{}
	for values := range slices.Chunk(request.Values, max(1, len(generator.Parameters))) {
		var memory int64
		if generator.Estimate != nil {
			memory, err = generator.Estimate(values)
			if err != nil {
				response.Invalid = tail.Text(err.Error())
				break
			}
		}
		response.Memory = append(response.Memory, memory)
	}
	return response, nil
}

// Inspect lists the instances in files.
func (s *Service) Inspect(_ context.Context, request *pluginpb.InspectRequest) (*pluginpb.InspectResponse, error) {
	problem, err := s.plugin.Problem(request.Problem)
	if err != nil {
		return nil, err
	}
	response := &pluginpb.InspectResponse{}
	for _, path := range request.Paths {
		members := []Member{{}}
		if problem.Inspect != nil {
			// A malformed file's error is reported by its job.
			found, err := problem.Inspect(path)
			if err == nil && len(found) > 0 {
				members = found
			}
		}
		for _, member := range members {
			response.Entries = append(response.Entries, &pluginpb.FileEntry{Path: path, Member: member.Name, Memory: member.Memory})
		}
	}
	return response, nil
}
