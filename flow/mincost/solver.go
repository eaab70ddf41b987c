package mincost

import (
	"errors"
	"fmt"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Algorithm is a way to find minimum-cost flows.
type Algorithm struct {
	Name, Summary string
	// Counters names the values of [Solver.Counters].
	Counters []string

	// files lists the algorithm's source, beyond what all algorithms share.
	files  []string
	method func() method
}

// method is an algorithm with its workspace. It sees only balanced supplies, finite capacities,
// lower bounds of zero and no loops.
type method interface {
	// reserve sizes and clears the workspace, and must do nothing else: it is not timed.
	reserve(g *residual) error
	// run leaves an optimal flow and its potentials in g. Otherwise it returns flow.ErrStopped,
	// or errNoFlow with excess left on nodes that can reach no deficit.
	run(g *residual) error
	counters() []int64
}

var errNoFlow = errors.New("mincost: no feasible flow")

// Solver runs one algorithm. It is not safe for concurrent use.
type Solver struct {
	method method
	graph  residual
	// cycles finds the proof of unboundedness.
	cycles   labeller
	budget   memory.Budget
	loaded   bool
	solution Solution
}

// NewSolver returns a solver with no network loaded.
func (a Algorithm) NewSolver() *Solver { return &Solver{method: a.method()} }

// Load prepares one call of Solve. It validates net, builds the adjacency lists, which are the same
// for every algorithm, and clears the workspace. net must stay unchanged until the answer is read.
func (s *Solver) Load(net *flow.CostNetwork) error {
	s.loaded = false
	s.solution.reset()
	nodes, arcs := len(net.Supply), len(net.Arcs)
	err := s.budget.Grow(flow.Footprint{PerNode: 320, PerArc: 128}.Bytes(nodes, arcs), nodes, arcs)
	if err != nil {
		return err
	}
	if err := s.graph.load(net); err != nil {
		return err
	}
	s.cycles.reserve(&s.graph)
	if err := s.method.reserve(&s.graph); err != nil {
		return err
	}
	s.loaded = true
	return nil
}

// Solve runs the algorithm, from its initialisation to a complete answer, without allocating.
// It calls stop, which may be nil, every few thousand operations, and returns flow.ErrStopped once
// that reports true. An infeasible or unbounded network is an answer, not an error.
func (s *Solver) Solve(stop func() bool) error {
	if !s.loaded {
		return errors.New("mincost: every Solve needs a Load before it")
	}
	s.loaded = false
	g := &s.graph
	g.poller = flow.NewPoller(stop)
	if err := g.start(); err != nil {
		return err
	}
	if g.imbalance != 0 {
		s.solution.Status = Infeasible
		return nil
	}
	switch err := s.method.run(g); {
	case errors.Is(err, errNoFlow):
		if _, err := g.measureDistances(); err != nil {
			return err
		}
		s.solution.Status = Infeasible
		return nil
	case err != nil:
		return err
	case g.limitBinds():
		return s.proveUnbounded()
	}
	s.solution.Status = Optimal
	return nil
}

// proveUnbounded finds a negative cycle among the arcs without an upper bound. The flow stays as it is.
func (s *Solver) proveUnbounded() error {
	g := &s.graph
	for v := range g.spans {
		g.spans[v].closed = g.spans[v].first
	}
	for i := range g.net.Arcs {
		switch arc := &g.net.Arcs[i]; {
		case arc.Capacity != flow.Unlimited:
		case arc.Tail != arc.Head:
			g.open(int32(2 * i))
		case arc.Cost < 0:
			s.cycles.cycle = append(s.cycles.cycle[:0], int32(2*i))
			s.solution.Status = Unbounded
			return nil
		}
	}
	s.cycles.begin(1, 0)
	if _, err := s.cycles.findCycle(g); err != nil {
		return err
	}
	s.solution.Status = Unbounded
	return nil
}

// Solution returns the answer of the last Solve. It is overwritten by the next Load.
func (s *Solver) Solution() *Solution {
	g, solution := &s.graph, &s.solution
	status := solution.Status
	solution.reset()
	solution.Status = status
	switch status {
	case Optimal:
		solution.Cost = s.readFlow()
		solution.Potential = append(solution.Potential, g.potential...)
	case Infeasible:
		s.explainInfeasible()
	case Unbounded:
		solution.Reason = "a cycle of negative cost has no upper bound"
		s.readFlow()
		for i := len(s.cycles.cycle) - 1; i >= 0; i-- {
			solution.Cycle = append(solution.Cycle, s.cycles.cycle[i]/2)
		}
	case Unsolved:
	}
	return solution
}

// readFlow fills in the solution's flow and returns its cost.
func (s *Solver) readFlow() (cost int64) {
	g := &s.graph
	s.solution.Flow = memory.Zeroed(s.solution.Flow, len(g.net.Arcs))
	for i := range g.net.Arcs {
		arc := &g.net.Arcs[i]
		carried := arc.Lower + g.halves[2*i+1].room
		s.solution.Flow[i] = carried
		cost += carried * arc.Cost
	}
	return cost
}

func (s *Solver) explainInfeasible() {
	g, solution := &s.graph, &s.solution
	solution.Reason = "the arcs' bounds let no flow meet the supplies"
	switch notation, nodes := g.net.Notation, int64(g.nodes); {
	case notation.Assignment && g.imbalance != 0:
		solution.Reason = fmt.Sprintf("the sides have %d and %d nodes, so not every node can be matched", (nodes+g.imbalance)/2, (nodes-g.imbalance)/2)
	case notation.Assignment:
		solution.Reason = "some nodes have too few neighbours for every node to be matched"
	case g.imbalance != 0:
		solution.Reason = "supplies do not balance: they sum to " + notation.Amount(g.imbalance)
	}
	for v := range int32(g.nodes) {
		if g.imbalance != 0 || g.hops[v] == unreachable {
			solution.Cut = append(solution.Cut, v)
		}
	}
}

// Counters reports the operations of the last Solve, also of one that was stopped.
func (s *Solver) Counters() []int64 { return s.method.counters() }
