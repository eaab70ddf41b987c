package maxflow

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/generate"
)

func (g *graph[C]) state() (numbers []int64) {
	for v := range g.n {
		self := g.nodes.At(v)
		numbers = append(numbers, self.excess, int64(self.first), int64(self.current), int64(*g.labels.At(v)))
	}
	for i := range g.terminalEnd {
		numbers = append(numbers, int64(g.arcs.At(i).mate), int64(g.arcs.At(i).residual))
	}
	for i := range g.sourceArcs {
		numbers = append(numbers, int64(*g.tips.At(i)))
	}
	return numbers
}

// bare returns the graph without its algorithm, whose workspace therefore cannot hold part of the answer.
func (g *graph[C]) bare() Solution { return g }

type inspected interface {
	state() []int64
	bare() Solution
}

func largeNetworks(t *testing.T) []*flow.Network {
	t.Helper()
	oneWay, errA := generate.Netgen().Generate(generate.Values{"n": 600, "m": 200000, "cap": 1000}, 1)
	twoWay, errB := generate.Segment().Generate(generate.Values{"width": 260, "height": 210, "smooth": 10}, 1)
	err := errors.Join(errA, errB)
	if err != nil {
		t.Fatal(err)
	}
	return []*flow.Network{oneWay, twoWay}
}

// The clock starts when Load returns, and stops when Solve does.
func TestEverySpanStartsAndEndsInTheSameState(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, net := range largeNetworks(t) {
		var want []int64
		for i, algorithm := range Algorithms() {
			runtime.GOMAXPROCS(1 + i%4) // The graph must not depend on the cores either.
			solver := algorithm.NewSolver()
			err := solver.Load(net)
			if err != nil {
				t.Fatal(err)
			}
			engine := solver.engine.(inspected)
			if want == nil {
				want = engine.state()
			}
			if !slices.Equal(engine.state(), want) {
				t.Errorf("%s starts from a graph of its own", algorithm.Name)
			}
			err = errors.Join(solver.Solve(nil), Check(net, engine.bare()))
			if err != nil {
				t.Errorf("%s: %v", algorithm.Name, err)
			}
		}
	}
}

type oneArcOff struct {
	Solution
	arc int
}

func (s oneArcOff) Flow(arc int) int64 {
	if arc == s.arc {
		return s.Solution.Flow(arc) ^ 1
	}
	return s.Solution.Flow(arc)
}

func TestCheckOnSeveralCoresSeesEveryPart(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	net := largeNetworks(t)[0]
	solution, err := Solve(t.Context(), net)
	if err != nil {
		t.Fatal(err)
	}
	third := len(net.Arcs) / 3
	for _, arc := range []int{0, third - 1, third, 2*third + 1, len(net.Arcs) - 1} {
		if Check(net, oneArcOff{solution, arc}) == nil {
			t.Errorf("a wrong flow on arc %d has passed", arc)
		}
	}
}

// Load refuses a network by this estimate.
func TestMemoryEstimateIsClose(t *testing.T) {
	wide := largeNetworks(t)[1]
	wide.Arcs[len(wide.Arcs)/2].Capacity = 1 << 40
	for _, net := range append(largeNetworks(t), wide) {
		for _, algorithm := range append(Algorithms(), StripedSurge(5000, 24)) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			solver := algorithm.NewSolver()
			err := errors.Join(solver.Load(net), solver.Solve(nil), Check(net, solver.Solution()))
			runtime.ReadMemStats(&after)
			const rounding = 1 << 17
			used, estimate := int64(after.TotalAlloc-before.TotalAlloc), solver.bytes(net)
			if err != nil || used > estimate+rounding || used < estimate*9/10 {
				t.Errorf("%s: %d bytes, estimated as %d: %v", algorithm.Name, used, estimate, err)
			}
		}
	}
}
