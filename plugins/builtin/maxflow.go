package builtin

import (
	"image"
	"io"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/plugins"
)

func maxFlow() problem[*flow.Network] {
	p := problem[*flow.Network]{
		name: "maxflow", summary: "maximum flow and minimum cut",
		formats: []string{"max"}, read: (*dimacs.Reader).MaxFlow, write: dimacs.WriteMaxFlow,
		generators: generate.MaxFlow(), featureSets: features.MaxFlow(),
		bytesPerNode: 132, bytesPerArc: 76,
	}
	for _, algorithm := range maxflow.Algorithms() {
		p.solvers = append(p.solvers, plugins.Solver{
			Name: algorithm.Name, Summary: algorithm.Summary, Version: algorithm.Version,
			Counters: []string{"arc_scans", "saturating_pushes", "other_pushes", "relabels", "global_updates", "cut_nanoseconds"},
			New:      func() plugins.Engine { return &maxFlowEngine{solver: algorithm.NewSolver()} },
		})
	}
	return p
}

// SegmentImage returns the generator maxflow/segment for a given image.
func SegmentImage(img image.Image) plugins.Generator {
	return maxFlow().generator(generate.SegmentImage(img))
}

type maxFlowEngine struct {
	solver   *maxflow.Solver
	checker  maxflow.Checker
	net      *flow.Network
	checks   bool
	toCut    split
	counters [6]int64
	// The text of the last value serves again, so that further runs allocate nothing.
	value     int64
	decimals  int
	objective string
}

func (e *maxFlowEngine) Load(input plugins.Input) error {
	e.net, e.checks = networkOf[*flow.Network](input.Instance), !input.SkipCheck
	err := e.solver.Load(e.net)
	e.toCut.prepare()
	return err
}

func (e *maxFlowEngine) Solve(stop func() bool) error {
	e.toCut.start()
	err := e.solver.FindCut(stop)
	if err != nil {
		return err
	}
	e.toCut.take()
	return e.solver.Solve(stop)
}

func (e *maxFlowEngine) Answer() (plugins.Answer, error) {
	solution := e.solver.Solution()
	if solution == nil {
		return plugins.Answer{}, flow.ErrStopped
	}
	if e.checks {
		err := e.checker.CheckSolver(e.net, e.solver)
		if err != nil {
			return plugins.Answer{}, err
		}
	}
	value, notation := solution.Value(), e.net.Notation
	if value != e.value || notation.FlowDecimals != e.decimals || e.objective == "" {
		e.value, e.decimals, e.objective = value, notation.FlowDecimals, notation.Amount(value)
	}
	c := e.solver.Counters()
	e.counters = [...]int64{c.ArcScans, c.SaturatingPushes, c.Pushes - c.SaturatingPushes, c.Relabels, c.GlobalUpdates, e.toCut.elapsed.Nanoseconds()}
	return plugins.Answer{Outcome: plugins.Optimal, Objective: e.objective, Certified: e.checks, Counters: e.counters[:]}, nil
}

func (e *maxFlowEngine) FileObjective() string { return e.net.Notation.CutCapacity(e.value) }

func (e *maxFlowEngine) WriteFlow(w io.Writer) error {
	solution := e.solver.Solution()
	return dimacs.WriteFlowIn(w, e.net.Notation, e.objective, len(e.net.Arcs), func(i int) (int32, int32, int64) {
		return e.net.Arcs[i].Tail, e.net.Arcs[i].Head, solution.Flow(i)
	})
}

func (e *maxFlowEngine) WriteCut(w io.Writer) error {
	return dimacs.WriteCut(w, e.net, e.value, e.solver.Solution().OnSourceSide)
}
