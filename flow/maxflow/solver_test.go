package maxflow_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/generate"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func eachSolver(t *testing.T, test func(*testing.T, *maxflow.Solver)) {
	for _, algorithm := range maxflow.Algorithms() {
		t.Run(algorithm.Name, func(t *testing.T) { test(t, algorithm.NewSolver()) })
	}
}

// certified solves net and returns the value, once the certificate has proved it.
func certified(t testing.TB, solver *maxflow.Solver, net *flow.Network) int64 {
	t.Helper()
	err := errors.Join(solver.Load(net), solver.Solve(nil))
	if err == nil {
		err = maxflow.Check(net, solver.Solution())
	}
	if err != nil {
		t.Fatalf("%v\n%d nodes, %d to %d, first arcs %v", err, net.Nodes, net.Source, net.Sink, net.Arcs[:min(len(net.Arcs), 60)])
	}
	return solver.Solution().Value()
}

func generated(t testing.TB, name, settings string, seed uint64) *flow.Network {
	t.Helper()
	all := generate.MaxFlow()
	generator := all[slices.IndexFunc(all, func(g generate.Generator[*flow.Network]) bool { return g.Name == name })]
	net, err := generator.Generate(flowtest.Values(t, settings), seed)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

// nasty draws a network with loops, parallel and opposite arcs, arcs into the source and out of
// the sink, chains, zero capacities and capacities at the limits of both widths.
func nasty(random *rand.Rand, maxNodes int) *flow.Network {
	n := 2 + random.IntN(1+random.IntN(maxNodes-1))
	net := &flow.Network{Nodes: n, Source: random.Int32N(int32(n))}
	net.Sink = (net.Source + 1 + random.Int32N(int32(n-1))) % int32(n)
	limit := []int64{1, 3, 100, 1e6, math.MaxUint32, math.MaxUint32 + 2, math.MaxInt64}[random.IntN(7)]
	reach, terminalShare, nearLimit := 1+random.Int32N(int32(n)), random.Float64()/3, random.IntN(3) == 0
	if random.IntN(2) == 0 {
		reach, terminalShare = min(reach, 3), terminalShare/10
	}
	var totals flow.TerminalTotals
	for range random.IntN(1 + n*(1+random.IntN(8))) {
		arc := flow.Arc{Tail: random.Int32N(int32(n)), Capacity: int64(random.Uint64N(uint64(limit) + 1))}
		arc.Head = (arc.Tail + int32(n) + random.Int32N(2*reach+1) - reach) % int32(n)
		if nearLimit {
			arc.Capacity = limit - random.Int64N(2)
		}
		draw := random.Float64()
		switch {
		case draw < terminalShare:
			arc.Tail = net.Source
		case draw < 2*terminalShare:
			arc.Head = net.Sink
		case draw > 0.8 && len(net.Arcs) > 0:
			last := net.Arcs[len(net.Arcs)-1]
			arc.Tail, arc.Head = last.Head, last.Tail
		}
		if with := totals; with.Add(net, arc) {
			totals, net.Arcs = with, append(net.Arcs, arc)
		}
	}
	return net
}

// smallestCut tries every cut.
func smallestCut(net *flow.Network) int64 {
	best := int64(math.MaxInt64)
	for side := range 1 << net.Nodes {
		if side>>net.Source&1 == 0 || side>>net.Sink&1 == 1 {
			continue
		}
		total := int64(0)
		for _, arc := range net.Arcs {
			if side>>arc.Tail&1 == 1 && side>>arc.Head&1 == 0 {
				total += min(arc.Capacity, math.MaxInt64-total)
			}
		}
		best = min(best, total)
	}
	return best
}

func TestTinyNetworksAgainstEveryCut(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *maxflow.Solver) {
		random := rand.New(rand.NewPCG(1, 1))
		for range 3000 {
			net := nasty(random, 8)
			got, want := certified(t, solver, net), smallestCut(net)
			if got != want {
				t.Fatalf("flow %d, want %d: %+v", got, want, net)
			}
		}
	})
}

func TestSolversAgreeOnNastyNetworks(t *testing.T) {
	var solvers []*maxflow.Solver
	for _, algorithm := range maxflow.Algorithms() {
		solvers = append(solvers, algorithm.NewSolver())
	}
	random, rounds := rand.New(rand.NewPCG(2, 2)), 6000
	if testing.Short() {
		rounds = 300
	}
	for round := range rounds {
		net := nasty(random, []int{30, 30, 100, 100, 1500}[round%5])
		untouched, want := slices.Clone(net.Arcs), certified(t, solvers[0], net)
		for i, solver := range solvers[1:] {
			got := certified(t, solver, net)
			if got != want {
				t.Fatalf("round %d: solver %d finds %d, the first %d", round, i+1, got, want)
			}
		}
		if !slices.Equal(net.Arcs, untouched) {
			t.Fatalf("round %d: the network was changed", round)
		}
	}
}

// These are large enough for global updates, and have the structure that random networks lack.
func TestFamilies(t *testing.T) {
	families := [][2]string{
		{"ac", "n=90 cap=1000"}, {"ac_dense_special", "n=120"}, {"ac_sparse_special", "n=700"},
		{"ak", "k=300"}, {"ak", "k=300 cap=100"}, {"rmf", "a=12 b=9"}, {"rmf", "a=4 b=90 c2=1000000000"},
		{"tg", "side=50 cap=100"}, {"tg_oneway", "side=40 cap=100"}, {"mesh", "rows=40 cols=60 cap=1000"},
		{"rlg", "rows=200 cols=16 cap=10"}, {"rlg2", "rows=16 cols=200 cap=10000"},
		{"sqmesh", "side=40 deg=6 cap=1000"}, {"line", "rows=500 cols=4 deg=6"},
		{"dexpline", "rows=60 cols=30 deg=8"}, {"dinicbad", "k=400"}, {"goldbad", "k=400"},
		{"cheriyan", "w=20 g=15 len=9"}, {"random", "n=2000 m=9000 cap=100"},
	}
	seeds := uint64(3)
	if testing.Short() {
		seeds = 1
	}
	eachSolver(t, func(t *testing.T, solver *maxflow.Solver) {
		for _, family := range families {
			for seed := range seeds {
				certified(t, solver, generated(t, family[0], family[1], seed))
				if c := solver.Counters(); c.SaturatingPushes > c.Pushes || c.ArcScans == 0 {
					t.Errorf("%v: counters %+v", family, c)
				}
			}
		}
	})
}

func TestReferenceInstances(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds under the race detector")
	}
	dir := testenv.Data(t, "maxflow/instances")
	for _, row := range flowtest.Table(t, filepath.Join(dir, "expected.csv")) {
		net, err := dimacs.ReadMaxFlow(filepath.Join(dir, row["file"]))
		if err != nil {
			t.Fatal(err)
		}
		for _, algorithm := range maxflow.Algorithms() {
			got := certified(t, algorithm.NewSolver(), net)
			if strconv.FormatInt(got, 10) != row["maxflow"] {
				t.Errorf("%s, %s: flow %d, want %s", row["file"], algorithm.Name, got, row["maxflow"])
			}
		}
	}
}

// The narrow arc is in the middle, so excess has far to go both forwards and back.
func TestLongPath(t *testing.T) {
	n := 10_000_000
	if testing.Short() {
		n = 50_000
	}
	net := &flow.Network{Nodes: n, Sink: int32(n - 1), Arcs: make([]flow.Arc, n-1)}
	for i := range net.Arcs {
		net.Arcs[i] = flow.Arc{Tail: int32(i), Head: int32(i + 1), Capacity: 9}
	}
	net.Arcs[n/2].Capacity = 4
	eachSolver(t, func(t *testing.T, solver *maxflow.Solver) {
		runtime.GC() // so that this solver gets the last one's memory
		got := certified(t, solver, net)
		if got != 4 {
			t.Errorf("flow %d, want 4", got)
		}
	})
}

func TestReuseAllocatesNothingAndRepeatsItself(t *testing.T) {
	net, other := generated(t, "rmf", "a=6 b=8", 1), generated(t, "rlg", "rows=30 cols=30 cap=50", 1)
	eachSolver(t, func(t *testing.T, solver *maxflow.Solver) {
		certified(t, solver, net)
		fresh := solver.Counters()
		certified(t, solver, other)
		var checker maxflow.Checker
		allocations := testing.AllocsPerRun(3, func() {
			err := errors.Join(solver.Load(net), solver.Solve(nil), checker.Check(net, solver.Solution()))
			if err != nil {
				t.Fatal(err)
			}
		})
		if allocations != 0 || solver.Counters() != fresh {
			t.Errorf("%v allocations; counters %+v, at first %+v", allocations, solver.Counters(), fresh)
		}
	})
}

func TestStopAtAnyPoll(t *testing.T) {
	net := generated(t, "rmf", "a=12 b=12", 1)
	eachSolver(t, func(t *testing.T, solver *maxflow.Solver) {
		polls := 0
		err := errors.Join(solver.Load(net), solver.Solve(func() bool { polls++; return false }))
		if err != nil {
			t.Fatal(err)
		}
		want, c := solver.Solution().Value(), solver.Counters()
		if work := c.ArcScans + c.Pushes + c.Relabels; int64(polls) < max(work/20_000, 2) {
			t.Fatalf("%d polls in %d operations", polls, work)
		}
		for allowed := polls; allowed > 0; allowed -= 1 + polls/12 {
			left := allowed
			err := errors.Join(solver.Load(net), solver.Solve(func() bool { left--; return left == 0 }))
			if !errors.Is(err, flow.ErrStopped) || left != 0 || solver.Solution() != nil || solver.Solve(nil) == nil {
				t.Fatalf("stop at poll %d of %d: %v, with %d more polls", allowed, polls, err, -left)
			}
		}
		got := certified(t, solver, net)
		if got != want {
			t.Errorf("flow %d after a stop, want %d", got, want)
		}
	})
}

func TestSolveHonoursContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := maxflow.Solve(ctx, generated(t, "rmf", "a=12 b=12", 1))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestLoadRefusesInvalidNetworks(t *testing.T) {
	arcs := func(arcs ...flow.Arc) flow.Network { return flow.Network{Nodes: 2, Sink: 1, Arcs: arcs} }
	for name, net := range map[string]flow.Network{
		"no nodes":          {},
		"source is sink":    {Nodes: 2},
		"sink out of range": {Nodes: 2, Sink: 2},
		"head out of range": arcs(flow.Arc{Head: 2}),
		"negative tail":     arcs(flow.Arc{Tail: -1}),
		"negative capacity": arcs(flow.Arc{Head: 1, Capacity: -1}),
		"overflow":          arcs(flow.Arc{Head: 1, Capacity: math.MaxInt64}, flow.Arc{Head: 1, Capacity: 1}),
	} {
		if solver := maxflow.HiPR().NewSolver(); solver.Load(&net) == nil || solver.Solve(nil) == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
