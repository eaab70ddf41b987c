package maxflow_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/maxflow"
)

// pictured gives most of a nasty network's arcs an opposite, and each node a terminal arc.
func pictured(random *rand.Rand) *flow.Network {
	plain, limit := nasty(random, 200), int64(1)<<random.IntN(40)
	net := &flow.Network{Nodes: plain.Nodes, Source: plain.Source, Sink: plain.Sink}
	for _, arc := range plain.Arcs {
		net.Arcs = append(net.Arcs, flow.Arc{Tail: arc.Tail, Head: arc.Head, Capacity: random.Int64N(limit + 1)})
		if random.IntN(5) > 0 {
			net.Arcs = append(net.Arcs, flow.Arc{Tail: arc.Head, Head: arc.Tail, Capacity: random.Int64N(limit + 1)})
		}
	}
	for v := range int32(net.Nodes) {
		terminal := []flow.Arc{{Tail: net.Source, Head: v}, {Tail: v, Head: net.Sink}}[random.IntN(2)]
		terminal.Capacity = 1 + random.Int64N(2*limit)
		net.Arcs = append(net.Arcs, terminal)
	}
	return net
}

func TestStripsOfAnySizeFindTheMaximum(t *testing.T) {
	reference, random := maxflow.Dinic().NewSolver(), rand.New(rand.NewPCG(7, 7))
	for _, nodes := range []int64{1, 2, 7, 12} {
		for _, passes := range []int64{1, 100} {
			solver := maxflow.StripedSurge(nodes, passes).NewSolver()
			for round := range 500 {
				net := pictured(random)
				got, want := certified(t, solver, net), certified(t, reference, net)
				if got != want {
					t.Fatalf("strips of %d nodes, %d passes, round %d: flow %d, want %d", nodes, passes, round, got, want)
				}
			}
		}
	}
}

func TestStripsGiveOneSolutionOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	net, solver := generated(t, "segment", "width=250 height=220 smooth=60", 1), maxflow.StripedSurge(5000, 24).NewSolver()
	var wantFlows []int64
	var wantCounters maxflow.Counters
	for cores := 1; cores <= 4; cores++ {
		runtime.GOMAXPROCS(cores)
		certified(t, solver, net)
		flows := make([]int64, len(net.Arcs))
		for arc := range flows {
			flows[arc] = solver.Solution().Flow(arc)
		}
		if cores == 1 {
			wantFlows, wantCounters = flows, solver.Counters()
		}
		if !slices.Equal(flows, wantFlows) || solver.Counters() != wantCounters {
			t.Errorf("%d cores give other flows, or the counters %+v and not %+v", cores, solver.Counters(), wantCounters)
		}
	}
}

func TestStripsAllObeyOneStop(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	net, solver := generated(t, "segment", "width=250 height=220 smooth=60", 1), maxflow.StripedSurge(5000, 24).NewSolver()
	for _, allowed := range []int{1, 5, 20} {
		left := allowed
		err := errors.Join(solver.Load(net), solver.Solve(func() bool { left--; return left == 0 }))
		if !errors.Is(err, flow.ErrStopped) || left != 0 {
			t.Errorf("stop at poll %d: %v, with %d more polls", allowed, err, -left)
		}
	}
	certified(t, solver, net)
}

func TestStripsAllocateNothingOnOneCore(t *testing.T) {
	net, solver := generated(t, "segment", "width=60 height=60", 1), maxflow.StripedSurge(400, 24).NewSolver()
	var err error
	allocations := testing.AllocsPerRun(3, func() { err = errors.Join(err, solver.Load(net), solver.Solve(nil)) })
	if allocations != 0 || err != nil {
		t.Errorf("%v allocations: %v", allocations, err)
	}
}
