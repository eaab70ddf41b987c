package builtin

import (
	"io"
	"sync"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/plugins"
)

// problem gathers what flow/ has for networks of type N.
type problem[N any] struct {
	name, summary string
	// formats lists the words that may follow the p of its files.
	formats     []string
	read        func(*dimacs.Reader) (N, error)
	write       func(w io.Writer, net N, comment string) error
	generators  []generate.Generator[N]
	featureSets []features.Set[N]
	// solvers has the default first, which is also the reference. Their Problem is filled in.
	solvers []plugins.Solver
	// The memory to make an instance, run the hungriest solver and check its answer.
	bytesPerNode, bytesPerArc int64
}

var readerVersion, writerVersion = sync.OnceValue(dimacs.Version), sync.OnceValue(dimacs.WriterVersion)

// offer is a problem with its type of network put out of sight.
type offer struct {
	problem plugins.Problem
	solvers []plugins.Solver
	formats []string
	read    func(*dimacs.Reader) (plugins.Instance, error)
}

type instance[N any] struct {
	net   N
	write func(w io.Writer, net N, comment string) error
}

// networkOf returns the network of an instance that a problem[N] made.
func networkOf[N any](i plugins.Instance) N {
	return i.(*instance[N]).net
}

func (i *instance[N]) WriteTo(w io.Writer) (int64, error) {
	counted := &countingWriter{to: w}
	err := i.write(counted, i.net, "")
	return counted.written, err
}

type countingWriter struct {
	to      io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.written += int64(n)
	return n, err
}

func (p problem[N]) offer() offer {
	o := offer{
		problem: plugins.Problem{
			Name: p.name, Summary: p.summary, Version: readerVersion, Read: p.readFile, Inspect: p.inspect, Reference: p.solvers[0].Name,
		},
		formats: p.formats,
		read:    func(r *dimacs.Reader) (plugins.Instance, error) { return p.instance(p.read(r)) },
	}
	for _, solver := range p.solvers {
		solver.Problem, solver.Version = p.name, sync.OnceValue(solver.Version)
		o.solvers = append(o.solvers, solver)
	}
	for _, g := range p.generators {
		o.problem.Generators = append(o.problem.Generators, p.generator(g))
	}
	for _, set := range p.featureSets {
		o.problem.FeatureSets = append(o.problem.FeatureSets, plugins.FeatureSet{
			Name: set.Name, Version: sync.OnceValue(set.Version), Features: set.Columns,
			Compute: func(i plugins.Instance) []float64 { return set.Compute(networkOf[N](i)) },
		})
	}
	return o
}

func (p problem[N]) instance(net N, err error) (plugins.Instance, error) {
	if err != nil {
		return nil, err
	}
	return &instance[N]{net: net, write: p.write}, nil
}

func (p problem[N]) readFile(path, member string) (plugins.Instance, error) {
	r, err := dimacs.OpenMember(path, member)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return p.instance(p.read(r))
}

func (p problem[N]) inspect(path string) ([]plugins.Member, error) {
	found, err := dimacs.Members(path)
	var members []plugins.Member
	for _, m := range found {
		members = append(members, plugins.Member{Name: m.Name, Memory: p.memory(m.Header.Nodes, m.Header.Arcs)})
	}
	return members, err
}

func (p problem[N]) memory(nodes, arcs int) int64 {
	return int64(nodes)*p.bytesPerNode + int64(arcs)*p.bytesPerArc
}

func (p problem[N]) generator(g generate.Generator[N]) plugins.Generator {
	byName := func(values []float64) generate.Values {
		named := make(generate.Values, len(values))
		for i, parameter := range g.Parameters[:min(len(values), len(g.Parameters))] {
			named[parameter.Name] = values[i]
		}
		return named
	}
	// An instance is known by its bytes, which the generator and the writer decide together.
	version := func() string { return g.Version() + writerVersion()[:8] }
	served := plugins.Generator{
		Name: g.Name, Summary: g.Summary, Version: sync.OnceValue(version), Deterministic: g.Deterministic,
		Estimate: func(values []float64) (int64, error) {
			size, err := g.Size(byName(values))
			return p.memory(size.Nodes, size.Arcs), err
		},
		Generate: func(values []float64, seed uint64) (plugins.Instance, error) {
			return p.instance(g.Generate(byName(values), seed))
		},
	}
	for _, from := range g.Parameters {
		parameter := plugins.Parameter{Name: from.Name, Summary: from.Summary, Integer: from.Integer, Min: from.Min, Max: from.Max}
		if from.Optional {
			parameter.Default = &from.Default
		}
		served.Parameters = append(served.Parameters, parameter)
	}
	return served
}
