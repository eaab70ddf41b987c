package maxflow_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/maxflow"
)

type answer struct {
	value int64
	flows []int64
	side  []bool
}

func (a answer) Value() int64              { return a.value }
func (a answer) Flow(arc int) int64        { return a.flows[arc] }
func (a answer) OnSourceSide(v int32) bool { return a.side[v] }

func network(nodes int, arcs ...[3]int64) *flow.Network {
	net := &flow.Network{Nodes: nodes, Sink: int32(nodes - 1)}
	for _, a := range arcs {
		net.Arcs = append(net.Arcs, flow.Arc{Tail: int32(a[0]), Head: int32(a[1]), Capacity: a[2]})
	}
	return net
}

func TestCheckNamesEachFault(t *testing.T) {
	net := network(3, [3]int64{0, 1, 5}, [3]int64{1, 2, 3}, [3]int64{2, 1, 4})
	cut := []bool{true, true, false}
	for want, a := range map[string]answer{
		"":                  {3, []int64{3, 3, 0}, cut},
		"outside 0..3":      {4, []int64{4, 4, 0}, cut},
		"carries -1":        {4, []int64{4, 3, -1}, cut},
		"only 2 of 3":       {2, []int64{2, 2, 0}, cut},
		"only 3 of 5":       {3, []int64{3, 3, 0}, []bool{true, false, false}},
		"back across":       {2, []int64{2, 3, 1}, cut},
		"node 2 differ":     {3, []int64{5, 3, 0}, cut},
		"given as 4, but 3": {4, []int64{3, 3, 0}, cut},
		"does not separate": {0, []int64{0, 0, 0}, []bool{true, true, true}},
	} {
		err := maxflow.Check(net, a)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckSeesAnImbalanceOfTwoToThe64(t *testing.T) {
	wide := [3]int64{1, 2, math.MaxInt64}
	a := answer{0, []int64{math.MaxInt64, math.MaxInt64, 2}, []bool{true, true, true, false}}
	if maxflow.Check(network(4, wide, wide, wide), a) == nil {
		t.Error("accepted")
	}
}

// Any change to the flow on one arc unbalances a node or alters the value.
func TestCheckRejectsCorruptedAnswers(t *testing.T) {
	random, solver := rand.New(rand.NewPCG(4, 4)), maxflow.Surge().NewSolver()
	for range 2000 {
		net := nasty(random, 20)
		a := answer{value: certified(t, solver, net)}
		for i := range net.Arcs {
			a.flows = append(a.flows, solver.Solution().Flow(i))
		}
		for v := range int32(net.Nodes) {
			a.side = append(a.side, solver.Solution().OnSourceSide(v))
		}
		for i, arc := range net.Arcs {
			change := 1 - 2*random.Int64N(2)
			a.flows[i] += change
			if arc.Tail != arc.Head && maxflow.Check(net, a) == nil {
				t.Fatalf("accepted a change of %d on arc %d of %+v", change, i, net)
			}
			a.flows[i] -= change
		}
	}
}
