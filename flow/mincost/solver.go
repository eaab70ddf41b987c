package mincost

import (
	"errors"
	"fmt"
	"slices"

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

// method is an algorithm with its workspace. It sees only balanced supplies.
type method interface {
	// plan returns the memory that reserve will take.
	plan(p *problem) flow.Footprint
	// reserve builds adjacency lists and clears the workspace, and must do nothing else: it is not timed.
	reserve(g *residual) error
	// run leaves an optimal flow and its potentials in the problem, or a cut with errNoFlow, or returns flow.ErrStopped.
	run(g *residual) error
	counters() []int64
}

// checkFootprint is that of [Check], and labellerFootprint that of the search for an unbounded cycle.
var checkFootprint, labellerFootprint = flow.Footprint{PerNode: 16}, flow.Footprint{PerNode: 40}

var errNoFlow = errors.New("mincost: no feasible flow")

// Solver runs one algorithm. It is not safe for concurrent use.
type Solver struct {
	method method
	graph  residual
	// cycles finds the proof of unboundedness.
	cycles labeller
	budget memory.Budget
	loaded bool
	// imbalance is the sum of the supplies.
	imbalance int64
	solution  Solution
}

// NewSolver returns a solver with no network loaded.
func (a Algorithm) NewSolver() *Solver { return &Solver{method: a.method()} }

// Load prepares one call of Solve. It validates net, builds the adjacency lists that the algorithm
// needs, and clears the workspace. It refuses a network for which there is no memory.
// net must stay unchanged until the answer is read.
func (s *Solver) Load(net *flow.CostNetwork) error {
	s.loaded = false
	s.solution = Solution{Cycle: s.solution.Cycle[:0]}
	g := &s.graph
	extent, err := net.Validate()
	if err != nil {
		return err
	}
	g.net, g.extent, g.nodes, g.hasLinks = net, extent, len(net.Supply), false
	err = s.budget.Grow(s.plan().Bytes(g.nodes, len(net.Arcs)), g.nodes, len(net.Arcs))
	if err != nil {
		return err
	}
	g.reserve()
	if extent.UnlimitedGain {
		g.buildLinks()
		s.cycles.reserve(g)
	}
	err = s.method.reserve(g)
	s.loaded = err == nil
	return err
}

// plan returns the memory to solve the network and check the answer.
func (s *Solver) plan() flow.Footprint {
	footprint := s.method.plan(&s.graph.problem).Plus(problemFootprint).Plus(checkFootprint)
	if s.graph.extent.UnlimitedGain {
		footprint = footprint.Plus(linksFootprint).Plus(labellerFootprint)
	}
	return footprint
}

// Solve runs the algorithm, from its initialisation to the flow on each arc and the potentials, without allocating.
// It calls stop, which may be nil, every few thousand operations, and returns flow.ErrStopped once
// that reports true. An infeasible or unbounded network is an answer, not an error.
func (s *Solver) Solve(stop func() bool) error {
	if !s.loaded {
		return errors.New("mincost: every Solve needs a Load before it")
	}
	s.loaded = false
	g := &s.graph
	g.poller = flow.NewPoller(stop)
	g.setExcesses()
	s.imbalance = 0
	for _, supply := range g.net.Supply {
		s.imbalance += supply
	}
	if s.imbalance != 0 {
		for v := range int32(g.nodes) {
			g.cut = append(g.cut, v)
		}
		s.solution.Status = Infeasible
		return nil
	}
	err := s.method.run(g)
	switch {
	case errors.Is(err, errNoFlow):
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
	_, err := s.cycles.findCycle(g)
	if err != nil {
		return err
	}
	s.solution.Status = Unbounded
	return nil
}

// Solution returns the answer of the last Solve. It is overwritten by the next Load.
func (s *Solver) Solution() *Solution {
	g, solution := &s.graph, &s.solution
	*solution = Solution{Status: solution.Status, Cycle: solution.Cycle[:0]}
	switch solution.Status {
	case Optimal:
		solution.Flow, solution.Potential = g.flow, g.potential
		for i, carried := range g.flow {
			if carried != 0 {
				solution.Cost += carried * g.net.Arcs[i].Cost
			}
		}
	case Infeasible:
		solution.Cut, solution.Reason = g.cut, s.whyInfeasible()
	case Unbounded:
		solution.Flow, solution.Reason = g.flow, "a cycle of negative cost has no upper bound"
		for _, h := range slices.Backward(s.cycles.cycle) {
			solution.Cycle = append(solution.Cycle, h/2)
		}
	case Unsolved:
	}
	return solution
}

func (s *Solver) whyInfeasible() string {
	switch notation, nodes := s.graph.net.Notation, int64(s.graph.nodes); {
	case notation.Assignment && s.imbalance != 0:
		return fmt.Sprintf("the sides have %d and %d nodes, so not every node can be matched", (nodes+s.imbalance)/2, (nodes-s.imbalance)/2)
	case notation.Assignment:
		return "some nodes have too few neighbours for every node to be matched"
	case s.imbalance != 0:
		return "supplies do not balance: they sum to " + notation.Amount(s.imbalance)
	}
	return "the arcs' bounds let no flow meet the supplies"
}

// Counters reports the operations of the last Solve, also of one that was stopped.
func (s *Solver) Counters() []int64 { return s.method.counters() }
