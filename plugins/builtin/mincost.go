package builtin

import (
	"io"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/mincost"
	"github.com/solverfarm/solverfarm/plugins"
)

func minCost() problem[*flow.CostNetwork] {
	p := problem[*flow.CostNetwork]{
		name: "mincost", summary: "minimum-cost flow and assignment",
		formats: []string{"min", "asn"}, read: (*dimacs.Reader).MinCost, write: dimacs.WriteMinCost,
		generators: generate.MinCost(), featureSets: features.MinCost(),
		bytesPerNode: 332, bytesPerArc: 164,
	}
	for _, algorithm := range mincost.Algorithms() {
		p.solvers = append(p.solvers, plugins.Solver{
			Name: algorithm.Name, Summary: algorithm.Summary, Version: algorithm.Version, Counters: algorithm.Counters,
			New: func() plugins.Engine { return &minCostEngine{solver: algorithm.NewSolver()} },
		})
	}
	return p
}

type minCostEngine struct {
	checks bool
	solver *mincost.Solver
	net    *flow.CostNetwork
}

func (e *minCostEngine) Load(input plugins.Input) error {
	e.net, e.checks = networkOf[*flow.CostNetwork](input.Instance), !input.SkipCheck
	return e.solver.Load(e.net)
}

func (e *minCostEngine) Solve(stop func() bool) error { return e.solver.Solve(stop) }

func (e *minCostEngine) Answer() (plugins.Answer, error) {
	solution := e.solver.Solution()
	answer := plugins.Answer{Reason: solution.Reason, Certified: e.checks, Counters: e.solver.Counters()}
	switch solution.Status {
	case mincost.Unsolved:
		return plugins.Answer{}, flow.ErrStopped
	case mincost.Optimal:
		answer.Outcome, answer.Objective = plugins.Optimal, e.net.Notation.TotalCost(solution.Cost)
	case mincost.Infeasible:
		answer.Outcome = plugins.Infeasible
	case mincost.Unbounded:
		answer.Outcome = plugins.Unbounded
	}
	if !e.checks {
		return answer, nil
	}
	err := mincost.Check(e.net, solution)
	if err != nil {
		return plugins.Answer{}, err
	}
	return answer, nil
}

func (e *minCostEngine) WriteFlow(w io.Writer) error {
	solution := e.solver.Solution()
	return dimacs.WriteFlowIn(w, e.net.Notation, e.net.Notation.TotalCost(solution.Cost), len(e.net.Arcs), func(i int) (int32, int32, int64) {
		return e.net.Arcs[i].Tail, e.net.Arcs[i].Head, solution.Flow[i]
	})
}
