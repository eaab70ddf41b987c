package maxflow_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/maxflow"
)

// Surge's safeguards come into play only on large networks, unless they are made eager.
func TestSurgeSafeguardsOnNastyNetworks(t *testing.T) {
	reference := maxflow.Dinic().NewSolver()
	for _, algorithm := range []maxflow.Algorithm{maxflow.EagerSurge(), maxflow.WavySurge(), maxflow.GraftingSurge()} {
		solver, random := algorithm.NewSolver(), rand.New(rand.NewPCG(3, 3))
		for round := range 3000 {
			net := nasty(random, 120)
			if round%100 == 0 {
				net = generated(t, "rmf", "a=4 b=8", uint64(round))
			}
			got, want := certified(t, solver, net), certified(t, reference, net)
			if got != want {
				t.Fatalf("%s, round %d: flow %d, want %d", algorithm.Name, round, got, want)
			}
		}
	}
}

func reversed(net *flow.Network) *flow.Network {
	net.Source, net.Sink = net.Sink, net.Source
	for i, arc := range net.Arcs {
		net.Arcs[i].Tail, net.Arcs[i].Head = arc.Head, arc.Tail
	}
	return net
}

// Pseudoflow takes thousands of operations for each arc of these.
func TestSurgeIsLinearWherePseudoflowIsQuadratic(t *testing.T) {
	for name, net := range map[string]*flow.Network{
		"ak":                generated(t, "ak", "k=20000", 1),
		"goldbad":           generated(t, "goldbad", "k=20000", 1),
		"reversed dinicbad": reversed(generated(t, "dinicbad", "k=20000", 1)),
	} {
		checkWork(t, name, net, 50)
	}
}

func checkWork(t *testing.T, name string, net *flow.Network, operationsPerArc int64) {
	t.Helper()
	solver := maxflow.Surge().NewSolver()
	certified(t, solver, net)
	if c := solver.Counters(); c.ArcScans+c.Pushes+c.Relabels > operationsPerArc*int64(len(net.Arcs)) {
		t.Errorf("%s, %d arcs: %+v, want at most %d operations an arc", name, len(net.Arcs), c, operationsPerArc)
	}
}

// Without scaling, these take hundreds or thousands of operations for each arc.
func TestSurgeIsLinearOnAWidePathAmongNarrowArcs(t *testing.T) {
	for _, settings := range []string{
		"n=18879 m=37758 cap=64", "n=12145 m=24290 cap=4", "n=10000 m=80000 cap=16",
		"n=10000 m=20000 cap=1024 supply=500000", "n=10000 m=30000 cap=16 supply=100000000000",
	} {
		for seed := range uint64(3) {
			checkWork(t, settings, generated(t, "netgen", settings, seed), 10)
			checkWork(t, "reversed "+settings, reversed(generated(t, "netgen", settings, seed)), 10)
		}
	}
}

// The first look misses these, so they need the new start.
func TestSurgeFindsAWidePathLate(t *testing.T) {
	net := generated(t, "netgen", "n=20000 m=40000 cap=16 supply=500000", 1)
	source, sink := int32(net.Nodes), int32(net.Nodes+1)
	net.Arcs = append(net.Arcs, flow.Arc{Tail: source, Head: net.Source, Capacity: 1e9}, flow.Arc{Tail: net.Sink, Head: sink, Capacity: 1e9})
	net.Nodes, net.Source, net.Sink = net.Nodes+2, source, sink
	checkWork(t, "unbounded terminal arcs", net, 60)
	checkWork(t, "few shortcuts", generated(t, "netgen", "n=40000 m=40400 cap=16 supply=500000", 1), 60)
}

func TestSurgeDoesNotWander(t *testing.T) {
	checkWork(t, "one unit in a deep tree", generated(t, "random", "n=28436 m=142180 cap=4", 1038109969), 8)
	checkWork(t, "no arc into the sink", generated(t, "random", "n=30766 m=92298 cap=1048576", 1853745372), 0)
}

// classed spreads a nasty network's capacities over classes, and lays wide paths through it.
func classed(random *rand.Rand) *flow.Network {
	net, step := nasty(random, 300), 5+random.IntN(12)
	draw := func(class int) int64 { return (2 + random.Int64N(3)) << (step * class) }
	for i := range net.Arcs {
		net.Arcs[i].Capacity = draw(random.IntN(1 + random.IntN(3)))
	}
	for range random.IntN(3) {
		tail, class := net.Source, 1+random.IntN(3)
		for _, v := range append(random.Perm(net.Nodes)[:random.IntN(net.Nodes)], int(net.Sink)) {
			if head := int32(v); head != net.Source && tail != net.Sink {
				net.Arcs = append(net.Arcs, flow.Arc{Tail: tail, Head: head, Capacity: draw(class)})
				tail = head
			}
		}
	}
	return net
}

func TestSurgeScalesCorrectly(t *testing.T) {
	reference := maxflow.Dinic().NewSolver()
	for _, algorithm := range []maxflow.Algorithm{maxflow.Surge(), maxflow.EagerSurge(), maxflow.WavySurge(), maxflow.GraftingSurge()} {
		solver, random := algorithm.NewSolver(), rand.New(rand.NewPCG(4, 4))
		for round := range 800 {
			net := classed(random)
			got, want := certified(t, solver, net), certified(t, reference, net)
			if got != want {
				t.Fatalf("%s, round %d: flow %d, want %d", algorithm.Name, round, got, want)
			}
		}
	}
}

// pooled joins stretches of a nasty network's nodes by wide arcs, of which some are too narrow or lead only one way.
func pooled(random *rand.Rand) *flow.Network {
	net, wide := nasty(random, 400), int64(1)<<(8+random.IntN(30))
	net.Arcs = net.Arcs[:min(len(net.Arcs), net.Nodes)]
	for i := range net.Arcs {
		net.Arcs[i].Capacity = 1 + random.Int64N(15)
	}
	var backwards []flow.Arc
	size, adjacent := 2+random.Int32N(60), random.IntN(2) == 0
	for v := range int32(net.Nodes) {
		for k := 0; k < 2 && v%size > 0; k++ {
			w := v - 1 - random.Int32N(v%size)
			net.Arcs = append(net.Arcs, flow.Arc{Tail: v, Head: w, Capacity: wide})
			back := flow.Arc{Tail: w, Head: v, Capacity: wide * min(random.Int64N(20), 1)}
			if adjacent {
				net.Arcs = append(net.Arcs, back)
			} else {
				backwards = append(backwards, back)
			}
		}
	}
	net.Arcs = append(net.Arcs, backwards...)
	return net
}

func TestSurgeSweepsPoolsCorrectly(t *testing.T) {
	solver, reference, random := maxflow.Surge().NewSolver(), maxflow.Dinic().NewSolver(), rand.New(rand.NewPCG(5, 5))
	for round := range 3000 {
		net := pooled(random)
		got, want := certified(t, solver, net), certified(t, reference, net)
		if got != want {
			t.Fatalf("round %d: flow %d, want %d", round, got, want)
		}
	}
	for _, settings := range []string{"a=40 b=6", "a=8 b=150 c2=100"} {
		checkWork(t, settings, generated(t, "rmf", settings, 1), 8)
	}
}

func TestSurgeReadsLittleOfARandomGraph(t *testing.T) {
	solver, reference, random := maxflow.Surge().NewSolver(), maxflow.Dinic().NewSolver(), rand.New(rand.NewPCG(6, 6))
	for round := range 2000 {
		net, kept := nasty(random, 400), 0
		net.Arcs = slices.DeleteFunc(net.Arcs, func(arc flow.Arc) bool {
			terminal := arc.Tail == net.Source || arc.Head == net.Sink
			if terminal {
				kept++
			}
			return terminal && kept > 2+round%6
		})
		got, want := certified(t, solver, net), certified(t, reference, net)
		if got != want {
			t.Fatalf("round %d: flow %d, want %d", round, got, want)
		}
	}
	net := generated(t, "random", "n=20000 m=200000 cap=1000", 1)
	certified(t, solver, net)
	if scans := solver.Counters().ArcScans; scans > int64(len(net.Arcs))/2 {
		t.Errorf("%d scans of %d arcs", scans, len(net.Arcs))
	}
}

// hubbed joins each node both ways to earlier ones, which it draws by their degree, and gives some nodes a terminal arc.
func hubbed(random *rand.Rand, nodes, terminals int) *flow.Network {
	net, ends, limit := &flow.Network{Nodes: nodes, Sink: 1}, []int32{2}, int64(1)<<random.IntN(34)
	for v := int32(3); int(v) < nodes; v++ {
		earlier := len(ends)
		for range 3 {
			other, capacity := ends[random.IntN(earlier)], 1+random.Int64N(limit)
			net.Arcs = append(net.Arcs, flow.Arc{Tail: v, Head: other, Capacity: capacity}, flow.Arc{Tail: other, Head: v, Capacity: capacity})
			ends = append(ends, v, other)
		}
	}
	for range terminals {
		net.Arcs = append(net.Arcs, flow.Arc{Head: 2 + random.Int32N(int32(nodes-2)), Capacity: 1 + random.Int64N(20*limit)},
			flow.Arc{Tail: 2 + random.Int32N(int32(nodes-2)), Head: 1, Capacity: 1 + random.Int64N(20*limit)})
	}
	return net
}

func TestSurgeAmongHubs(t *testing.T) {
	solver, reference, random := maxflow.Surge().NewSolver(), maxflow.EIBFS().NewSolver(), rand.New(rand.NewPCG(8, 8))
	impatient, handedOver := maxflow.GraftingSurge().NewSolver(), 0
	for round := range 300 {
		net := hubbed(random, 300+random.IntN(2000), 1+random.IntN(60))
		got, resumed, want := certified(t, solver, net), certified(t, impatient, net), certified(t, reference, net)
		if got != want || resumed != want {
			t.Fatalf("round %d: flows %d and %d, want %d", round, got, resumed, want)
		}
		if own := solver.Counters().Relabels; own > 0 && own == reference.Counters().Relabels {
			handedOver++
		}
	}
	if handedOver < 100 {
		t.Errorf("only %d of 300 networks went straight to breadth-first search", handedOver)
	}
}

func TestSurgeSuitsItsStartToTheGraph(t *testing.T) {
	work := func(algorithm maxflow.Algorithm, net *flow.Network) int64 {
		solver := algorithm.NewSolver()
		certified(t, solver, net)
		return solver.Counters().Relabels
	}
	for _, family := range [][2]string{
		{"rlg", "rows=16 cols=400 cap=1000"}, {"rmf", "a=12 b=100 c2=100"}, {"segment", "width=90 height=90 smooth=400"},
	} {
		net := generated(t, family[0], family[1], 1)
		if own, plain := work(maxflow.Surge(), net), work(maxflow.Pseudoflow(), net); own > plain*3/4 {
			t.Errorf("%v: %d relabels, and %d from the plain start", family, own, plain)
		}
	}
}
