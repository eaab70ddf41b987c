package maxflow

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
	"github.com/solverfarm/solverfarm/flow/internal/parallel"
)

// Solution is a flow, and a cut that proves it maximal.
type Solution interface {
	// Value is the net flow into the sink.
	Value() int64
	// Flow is the flow on an arc, given by its index in the network.
	Flow(arc int) int64
	// OnSourceSide tells on which side of the cut a node lies. Where there are several minimum
	// cuts, algorithms may differ.
	OnSourceSide(node int32) bool
}

// Counters counts an algorithm's operations up to the minimum cut.
type Counters struct {
	// ArcScans counts the arcs looked at, in global updates too.
	ArcScans int64
	// Pushes counts changes of the flow on one arc, other than a terminal arc.
	// SaturatingPushes counts those of them that left the arc full.
	Pushes, SaturatingPushes int64
	// Relabels counts changes of one node's label, apart from those made by gaps and global updates.
	Relabels int64
	// GlobalUpdates counts breadth-first searches that set labels.
	GlobalUpdates int64
}

func (c *Counters) addCounters(other Counters) {
	c.ArcScans += other.ArcScans
	c.Pushes += other.Pushes
	c.SaturatingPushes += other.SaturatingPushes
	c.Relabels += other.Relabels
	c.GlobalUpdates += other.GlobalUpdates
}

// Algorithm is a way to find maximum flows.
type Algorithm struct {
	Name, Summary string

	// files lists the algorithm's source, beyond what all algorithms share.
	files []string
	// bytesPerNode bounds the workspace, and capacities of 64 bits add wideBytesPerNode.
	bytesPerNode, wideBytesPerNode int64
	// narrow and wide make engines for capacities of 32 and 64 bits.
	narrow, wide func() engine
}

// engine is an algorithm for one width of capacities. The two phases return false when stopped.
type engine interface {
	Solution
	// These two and completeFlow are the graph's, so every timed span starts and ends in the same state.
	buildLists(l *layout)
	foldTerminalArcs()
	// reserve sizes and clears the workspace, and must do nothing else: it is not timed.
	// It may look at the lists, but not at the excesses, which are made meanwhile.
	reserve()
	findCut() bool
	completeFlow() bool
	flows(first int, into []int64)
	account() *meter
}

// meter is where an engine counts its work.
type meter struct {
	Counters
	poller flow.Poller
	pollAt int64
}

func (m *meter) account() *meter { return m }

func (m *meter) scan(arcs uint32) { m.ArcScans += int64(arcs) }

// stopped reports whether to give up. It is short enough to be inlined into the hottest loops.
func (m *meter) stopped() bool { return m.ArcScans+m.Pushes+m.Relabels > m.pollAt && m.poll() }

func (m *meter) poll() bool {
	m.pollAt = m.ArcScans + m.Pushes + m.Relabels + pollAfter
	return m.poller.Spend(pollAfter)
}

// pollAfter is the number of operations that are charged to the poller at once.
const pollAfter = 2100

type stage int

const (
	unloaded stage = iota
	loaded
	cutFound
	solved
)

var errUnloaded = errors.New("maxflow: Load must come before each solve")

// Solver runs one algorithm on one network after another, and keeps its memory between them.
// It is not safe for concurrent use.
type Solver struct {
	algorithm            Algorithm
	narrow, wide, engine engine
	stage                stage
	layout               layout
	budget               memory.Budget
}

// NewSolver returns a solver with no network loaded.
func (a Algorithm) NewSolver() *Solver {
	return &Solver{algorithm: a}
}

// Load validates the network, builds the graph, which is the same for every algorithm, and touches
// all the memory that solving needs. It uses several cores for a large network, and refuses one that does not fit.
// Whatever came before is forgotten. The solver keeps no reference to net.
func (s *Solver) Load(net *flow.Network) error {
	s.stage = unloaded
	defer func() { s.layout.net = nil }()
	err := s.layout.plan(net, &s.budget)
	if err != nil {
		return err
	}
	err = s.budget.Grow(s.bytes(net), net.Nodes, len(net.Arcs))
	if err != nil {
		return err
	}
	engine, build := &s.narrow, s.algorithm.narrow
	if s.layout.wide {
		engine, build = &s.wide, s.algorithm.wide
	}
	if *engine == nil {
		*engine = build()
	}
	s.engine, s.stage = *engine, loaded
	s.engine.buildLists(&s.layout)
	parallel.Run((*preparing)(s), min(len(s.layout.parts), 2))
	return nil
}

// preparing does two steps that cannot be split, on a core each if there are several.
type preparing Solver

func (s *preparing) Do(part int) {
	if part == 0 {
		s.engine.foldTerminalArcs()
	}
	if part == 1 || len(s.layout.parts) == 1 {
		s.engine.reserve()
	}
}

// bytes is the memory to solve a network that has been laid out, and to check the solution.
func (s *Solver) bytes(net *flow.Network) int64 {
	checking := int64(1 + 8*len(s.layout.parts))
	workspace := s.algorithm.bytesPerNode
	if s.layout.wide {
		workspace += s.algorithm.wideBytesPerNode
	}
	return s.layout.bytes(net) + (workspace+checking)*int64(net.Nodes)
}

// FindCut does the first part of [Solver.Solve], up to where the minimum cut is known.
// It lets a caller read a clock in between.
func (s *Solver) FindCut(stop func() bool) error {
	return s.advance(cutFound, engine.findCut, stop)
}

// Solve runs the algorithm from its initialisation, or from where FindCut left it, to a complete
// maximum flow. It allocates only to start the goroutines with which [Surge] shares out a large picture.
// It calls stop, unless that is nil, from one goroutine at a time: every few thousand
// operations, or after a step that passes once over part of the network. If stop returns true,
// the result is [flow.ErrStopped] and the network must be loaded again.
func (s *Solver) Solve(stop func() bool) error {
	err := s.FindCut(stop)
	if err != nil {
		return err
	}
	return s.advance(solved, engine.completeFlow, stop)
}

func (s *Solver) advance(to stage, phase func(engine) bool, stop func() bool) error {
	if s.stage == unloaded {
		return errUnloaded
	}
	if s.stage >= to {
		return nil
	}
	s.engine.account().poller = flow.NewPoller(stop)
	if !phase(s.engine) {
		s.stage = unloaded
		return flow.ErrStopped
	}
	s.stage = to
	return nil
}

// Solution returns the result of Solve, or nil if that has not succeeded.
// It is a view of the solver's memory, valid until the next Load.
func (s *Solver) Solution() Solution {
	if s.stage < solved {
		return nil
	}
	return s.engine
}

// Counters returns the operations since Load, those of a stopped solve included.
func (s *Solver) Counters() Counters {
	if s.engine == nil {
		return Counters{}
	}
	return s.engine.account().Counters
}
