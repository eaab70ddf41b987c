package generate

import (
	"errors"
	"math"

	"github.com/solverfarm/solverfarm/flow"
)

// Goto is Goldberg's "grid on torus" (first DIMACS challenge, 1991), which is meant to be hard: long
// arcs are thin, and the supply nearly fills the arcs into the sink. A dear path through every node
// of the grid makes it feasible. Parallel arcs and zero costs occur.
func Goto() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "goto", Summary: "a grid on a torus, cut open between one source and one sink",
		Parameters: []Parameter{
			count("n", 15, "nodes"), count("m", 90, "arcs, from 6n to n^(5/3)"),
			whole("cap", 8, maxExact, "bound on the random capacities"),
			whole("cost", 8, maxExact, "bound on the random costs"),
		},
		files: []string{"network.go", "costnetwork.go", "goto.go"},
		measure: func(v Values) (float64, float64, error) {
			n, m := v["n"], v["m"]
			if m < 6*n || m*m*m > n*n*n*n*n {
				return 0, 0, errors.New("m is outside 6n..n^(5/3)")
			}
			t := newTorus(int(n), int(m))
			intoSink := float64(t.rows)*float64(t.across)*float64(t.across+1)/2 + float64(t.across) + 1
			return n, m, costsFit(n, m, intoSink*v["cap"], v["cost"])
		},
		build: buildGoto,
	}
}

// torus is a grid in which each node points to the next across nodes of its row and the next down
// nodes of its column. The spare nodes are outside it.
type torus struct {
	rows, columns, spare int
	across, down         int
}

// newTorus makes the grid as dense as arcs allows.
func newTorus(nodes, arcs int) torus {
	root := 1
	for (root+1)*(root+1)*(root+1) <= nodes {
		root++
	}
	t := torus{rows: nodes / (root * root), across: 1, down: 1}
	t.columns = nodes / t.rows
	t.spare = nodes - t.rows*t.columns
	grow := func(across, down int) bool {
		larger := t
		larger.across, larger.down = across, down
		fits := across < t.columns && down < t.rows && larger.arcs() <= arcs
		if fits {
			t = larger
		}
		return fits
	}
	for grow((t.down+1)*(t.down+1), t.down+1) || grow(t.across, t.down+1) || grow(t.across+1, t.down) {
		continue
	}
	return t
}

// arcs counts all but the random ones. A row arc that wraps becomes two, less any loop.
func (t torus) arcs() int {
	grid := t.rows * t.columns
	wrapped := t.rows*t.across*(t.across+1)/2 - 2*t.across
	return grid*(t.across+t.down) + wrapped + grid - 1 + t.spare + min(t.spare, 1)
}

func buildGoto(v Values, size Size, random *random) *flow.CostNetwork {
	const cheap = 7 // the largest cost off the rows
	t, net := newTorus(size.Nodes, size.Arcs), newCostNetwork(size)
	mostCapacity, mostCost := v.int64("cap"), v.int64("cost")
	grid := t.rows * t.columns
	sink, thinning := grid-1, t.thinning(mostCapacity)
	drawCapacity := func(length int) int64 {
		return int64(math.Ceil(float64(random.between(1, mostCapacity-1)) / thinning[length-1]))
	}
	trickle := int64(math.Ceil(math.Sqrt(float64(mostCapacity))))
	supply := trickle
	add := func(tail, head int, capacity, cost int64) {
		if tail != head {
			net.add(tail, head, capacity, cost)
		}
	}
	for node := range grid {
		for length := 1; length <= t.across; length++ {
			head, capacity, cost := node+length, drawCapacity(length), random.between(0, mostCost-1)
			wraps := node%t.columns+length >= t.columns
			if wraps {
				add(node, sink, capacity, cost)
				add(0, head-t.columns, capacity, cost)
			} else {
				add(node, head, capacity, cost)
			}
			if node != sink && (wraps || head == sink) {
				supply += capacity
			}
		}
		for length := 1; length <= t.down; length++ {
			add(node, (node+length*t.columns)%grid, drawCapacity(1), random.between(0, cheap))
		}
	}

	if t.spare > 0 {
		tail := 0
		for node := grid; node < size.Nodes; node++ {
			add(tail, node, trickle, mostCost/2)
			tail = node
		}
		add(tail, sink, trickle, mostCost/2)
	}
	for len(net.Arcs) < size.Arcs-(grid-1) {
		tail := random.below(grid)
		if t.spare > 0 {
			// As in the original, the last of several spare nodes keeps only its two dear arcs.
			tail = grid + random.below(max(t.spare-1, 1))
		}
		add(tail, random.below(grid), drawCapacity(t.across), random.between(0, cheap))
	}
	byColumn := func(i int) int { return i%t.rows*t.columns + i/t.rows }
	for i := range grid - 1 {
		add(byColumn(i), byColumn(i+1), supply, mostCost/int64(t.rows))
	}
	net.Supply[0], net.Supply[sink] = supply, -supply
	return net.CostNetwork
}

// thinning returns the powers of α, the factor by which a row arc is thinner than the next shorter
// one. It finds that root of capacity by bisection, since math.Pow differs between platforms.
func (t torus) thinning(capacity int64) []float64 {
	powers := make([]float64, max(t.across, t.down)+3)
	low, high := 1.0, float64(capacity)
	for range 100 {
		alpha := (low + high) / 2
		powers[0] = 1
		for i := range powers[1:] {
			powers[i+1] = powers[i] * alpha
		}
		if powers[len(powers)-1] > float64(capacity) {
			high = alpha
		} else {
			low = alpha
		}
	}
	return powers
}
