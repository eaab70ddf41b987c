package mincost

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
)

// awkwardNetwork has everything that files can: loops, parallel arcs, zero and unlimited capacities,
// bounds and costs of both signs. Most are made feasible by deriving the supplies from a flow.
func awkwardNetwork(random *rand.Rand, mostNodes int) *flow.CostNetwork {
	pick := func(values ...int64) int64 { return values[random.IntN(len(values))] }
	nodes := 1 + random.IntN(mostNodes)
	net := &flow.CostNetwork{Supply: make([]int64, nodes)}
	costs, capacities := pick(1, 2, 10, 1000, 1<<20), pick(1, 3, 100, 1<<24)
	negative, bounded, unlimited, loaded := pick(0, 0, 5, 50), pick(0, 0, 20), pick(0, 0, 10, 60), pick(5, 30, 100)
	for range random.IntN(1 + nodes*int(pick(1, 3, 8, 40))) {
		arc := flow.CostArc{Tail: random.Int32N(int32(nodes)), Head: random.Int32N(int32(nodes)), Cost: random.Int64N(costs + 1)}
		if random.Int64N(100) < negative {
			arc.Cost = -arc.Cost
		}
		if random.Int64N(100) < bounded {
			arc.Lower = random.Int64N(2*capacities+1) - capacities
		}
		span := random.Int64N(capacities + 1)
		carried := arc.Lower
		if random.Int64N(100) < loaded {
			carried += random.Int64N(span + 1)
		}
		net.Supply[arc.Tail] += carried
		net.Supply[arc.Head] -= carried
		arc.Capacity = arc.Lower + span
		if random.Int64N(100) < unlimited {
			arc.Capacity = flow.Unlimited
		}
		net.Arcs = append(net.Arcs, arc)
	}
	extra := pick(0, 0, 1, capacities)
	net.Supply[random.IntN(nodes)] += extra
	net.Supply[random.IntN(nodes)] -= extra - pick(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1)
	return net
}

func eachSolver(t *testing.T, test func(t *testing.T, solver *Solver)) {
	for _, algorithm := range Algorithms() {
		t.Run(algorithm.Name, func(t *testing.T) {
			test(t, algorithm.NewSolver())
		})
	}
}

func solveChecked(solver *Solver, net *flow.CostNetwork) (*Solution, error) {
	err := solver.Load(net)
	if err != nil {
		return nil, err
	}
	err = solver.Solve(nil)
	if err != nil {
		return nil, err
	}
	solution := solver.Solution()
	return solution, Check(net, solution)
}

func TestSolversAgreeAndCertify(t *testing.T) {
	count := 6000
	if testing.Short() {
		count = 400
	}
	eachSolver(t, func(t *testing.T, solver *Solver) {
		seen := map[Status]int{}
		for seed := range uint64(count) {
			net := awkwardNetwork(rand.New(rand.NewPCG(seed, 1)), []int{3, 8, 8, 20, 20, 60}[seed%6])
			want, err := Solve(t.Context(), net)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			got, err := solveChecked(solver, net)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if got.Status != want.Status || got.Cost != want.Cost {
				t.Fatalf("seed %d: %v at %d, but ns says %v at %d", seed, got.Status, got.Cost, want.Status, want.Cost)
			}
			seen[got.Status]++
		}
		if min(seen[Optimal], seen[Infeasible], seen[Unbounded]) < count/50 {
			t.Errorf("the networks are one-sided: %v", seen)
		}
	})
}

func TestEmptyNetwork(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *Solver) {
		got, err := solveChecked(solver, &flow.CostNetwork{})
		if err != nil || got.Status != Optimal {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestNumbersNearTheLimits(t *testing.T) {
	const cost, amount = 1 << 49, 1 << 59
	dear := &flow.CostNetwork{Supply: []int64{5, 0, -5}, Arcs: []flow.CostArc{
		{Tail: 0, Head: 1, Capacity: 3, Cost: cost}, {Tail: 1, Head: 2, Capacity: 9, Cost: -cost + 1},
		{Tail: 0, Head: 2, Capacity: flow.Unlimited - 1, Cost: cost},
	}}
	heavy := &flow.CostNetwork{Supply: []int64{amount + 1, 0, -amount - 1}, Arcs: []flow.CostArc{
		{Tail: 0, Head: 1, Capacity: amount}, {Tail: 1, Head: 2, Capacity: flow.Unlimited, Cost: 1},
		{Tail: 0, Head: 2, Capacity: flow.Unlimited, Cost: 2},
	}}
	eachSolver(t, func(t *testing.T, solver *Solver) {
		for net, want := range map[*flow.CostNetwork]int64{dear: 3 + 2*cost, heavy: amount + 2} {
			got, err := solveChecked(solver, net)
			if err != nil || got.Cost != want {
				t.Errorf("got %+v, %v; want cost %d", got, err, want)
			}
		}
	})
}

func TestLoadRefuses(t *testing.T) {
	two := func(supply int64, arc flow.CostArc) *flow.CostNetwork {
		return &flow.CostNetwork{Supply: []int64{supply, -supply}, Arcs: []flow.CostArc{arc}}
	}
	for cause, net := range map[string]*flow.CostNetwork{
		"of only 2":                 two(1, flow.CostArc{Head: 2}),
		"below its lower bound":     two(1, flow.CostArc{Head: 1, Lower: 2, Capacity: 1}),
		"at most 2^52":              two(1, flow.CostArc{Head: 1, Capacity: 1, Cost: -1 << 63}),
		"flows could overflow":      two(1<<62, flow.CostArc{Head: 1, Capacity: 1 << 62}),
		"total cost could overflow": two(1<<40, flow.CostArc{Head: 1, Capacity: 1 << 40, Cost: 1 << 40}),
	} {
		_, err := Solve(t.Context(), net)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// busyNetwork keeps every algorithm at work for many polls.
func busyNetwork() *flow.CostNetwork {
	random := rand.New(rand.NewPCG(1, 2))
	const nodes = 150
	net := &flow.CostNetwork{Supply: make([]int64, nodes)}
	for v := range int32(nodes) {
		net.Supply[v] = int64(v%2*80 - 40)
		net.Arcs = append(net.Arcs, flow.CostArc{Tail: v, Head: (v + 1) % nodes, Capacity: flow.Unlimited, Cost: 5000})
		for range 15 {
			net.Arcs = append(net.Arcs, flow.CostArc{Tail: v, Head: random.Int32N(nodes), Capacity: random.Int64N(20), Cost: random.Int64N(1000)})
		}
	}
	return net
}

func TestStoppingLeavesNoTrace(t *testing.T) {
	net := busyNetwork()
	eachSolver(t, func(t *testing.T, solver *Solver) {
		_, err := solveChecked(solver, net)
		if err != nil {
			t.Fatal(err)
		}
		want := solver.Counters()
		for _, allowed := range []int{0, 1, 3, 7} {
			err := solver.Load(net)
			if err != nil {
				t.Fatal(err)
			}
			polls := 0
			err = solver.Solve(func() bool { polls++; return polls > allowed })
			if !errors.Is(err, flow.ErrStopped) || polls != allowed+1 {
				t.Fatalf("stopping at poll %d: %v after %d polls", allowed+1, err, polls)
			}
			status := solver.Solution().Status
			if status != Unsolved {
				t.Errorf("a stopped solver says %v", status)
			}
			_, err = solveChecked(solver, net)
			if err != nil || !slices.Equal(solver.Counters(), want) {
				t.Errorf("after a stop: %v and %v, want %v", err, solver.Counters(), want)
			}
		}
		err = solver.Solve(nil)
		if err == nil {
			t.Error("solved again without a Load")
		}
	})
}

func TestReusedSolverAllocatesNothing(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *Solver) {
		for seed := range uint64(40) {
			net := awkwardNetwork(rand.New(rand.NewPCG(seed, 3)), 40)
			// The first Load happens outside the count, and no Solve before it.
			solves := 0
			allocations := testing.AllocsPerRun(1, func() {
				err := solver.Load(net)
				if err != nil {
					t.Fatal(err)
				}
				solves++
				if solves > 1 {
					err := solver.Solve(nil)
					if err != nil {
						t.Fatal(err)
					}
				}
			})
			if allocations != 0 {
				t.Errorf("seed %d: %v allocations", seed, allocations)
			}
		}
	})
}

// Multiplying all costs or all amounts multiplies the optimum, up to where the network is refused.
func TestScaledUpToTheLimits(t *testing.T) {
	eachSolver(t, func(t *testing.T, solver *Solver) {
		for seed := range uint64(150) {
			net := awkwardNetwork(rand.New(rand.NewPCG(seed, 4)), 16)
			want, err := Solve(t.Context(), net)
			if err != nil {
				t.Fatal(err)
			}
			factor := int64(1)
			for ; factor < 1<<61; factor *= 2 {
				larger := doubled(net, seed%2 == 0)
				if solver.Load(larger) != nil {
					break
				}
				net = larger
			}
			got, err := solveChecked(solver, net)
			if err != nil || got.Status != want.Status || got.Cost != want.Cost*factor {
				t.Fatalf("seed %d, factor %d: got %+v, %v; want %v at %d", seed, factor, got, err, want.Status, want.Cost*factor)
			}
		}
	})
}

// doubled doubles either the costs or the amounts. What would wrap round is made invalid instead.
func doubled(net *flow.CostNetwork, costs bool) *flow.CostNetwork {
	twice := &flow.CostNetwork{Supply: slices.Clone(net.Supply), Arcs: slices.Clone(net.Arcs)}
	for i := range twice.Arcs {
		switch arc := &twice.Arcs[i]; {
		case costs:
			arc.Cost *= 2
		case arc.Capacity == flow.Unlimited:
			arc.Lower *= 2
		case arc.Capacity >= 1<<62:
			arc.Tail = -1
		default:
			arc.Lower, arc.Capacity = 2*arc.Lower, 2*arc.Capacity
		}
	}
	for v := range twice.Supply {
		if !costs {
			twice.Supply[v] *= 2
		}
	}
	return twice
}

// Each cycle that mmcc cancels must have the least mean, which Karp's formula (1978) gives.
func TestMeanSearchIsExact(t *testing.T) {
	for seed := range uint64(300) {
		g := residualOf(t, awkwardNetwork(rand.New(rand.NewPCG(seed, 5)), 12))
		var search meanSearch
		err := search.reserve(&g)
		if err != nil {
			t.Fatal(err)
		}
		for found := true; found; {
			want := min(karpMean(&g), 0)
			found, _ = search.find(&g)
			if got := float64(search.cost) / float64(max(len(search.cycle), 1)); got != want {
				t.Fatalf("seed %d: mean %v, want %v", seed, got, want)
			}
			g.cancel(search.cycle)
		}
	}
}

func residualOf(t *testing.T, net *flow.CostNetwork) residual {
	t.Helper()
	solver := SCC().NewSolver()
	err := errors.Join(solver.Load(net), solver.graph.setRooms())
	if err != nil {
		t.Fatal(err)
	}
	return solver.graph
}

func karpMean(g *residual) float64 {
	walks := [][]float64{make([]float64, g.nodes)}
	for k := range g.nodes {
		next := slices.Repeat([]float64{math.Inf(1)}, g.nodes)
		for v := range int32(g.nodes) {
			for _, l := range g.openLinks(v) {
				next[l.head] = min(next[l.head], walks[k][v]+float64(l.cost))
			}
		}
		walks = append(walks, next)
	}
	least := math.Inf(1)
	for v, longest := range walks[g.nodes] {
		if !math.IsInf(longest, 1) {
			most := math.Inf(-1)
			for k := range g.nodes {
				most = max(most, (longest-walks[k][v])/float64(g.nodes-k))
			}
			least = min(least, most)
		}
	}
	return least
}

func TestScalingAlgorithmsRefuseWhatOthersSolve(t *testing.T) {
	net := &flow.CostNetwork{Supply: make([]int64, 5000), Arcs: []flow.CostArc{{Head: 1, Lower: 1, Capacity: 1, Cost: 1 << 39}}}
	net.Supply[0], net.Supply[1] = 1, -1
	for _, algorithm := range Algorithms() {
		_, err := solveChecked(algorithm.NewSolver(), net)
		refused := err != nil && strings.Contains(err.Error(), "could overflow")
		if scales := slices.Contains(algorithm.files, "scaling.go") && algorithm.Name != "blend"; refused != scales || !scales && err != nil {
			t.Errorf("%s: %v", algorithm.Name, err)
		}
	}
}

func TestLabelsStartAgainBeforeTheyOverflow(t *testing.T) {
	g := residualOf(t, &flow.CostNetwork{Supply: []int64{0, 0}, Arcs: []flow.CostArc{{Head: 1, Capacity: 1, Cost: -3}}})
	var search labeller
	search.reserve(&g)
	search.label[0] = labelFloor
	search.begin(1, 0)
	found, err := search.findCycle(&g)
	if found || err != nil || !slices.Equal(search.label, []int64{0, -3}) {
		t.Errorf("got %v, %v and labels %v", found, err, search.label)
	}
}
