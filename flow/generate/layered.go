package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// The layered families of the Washington generator (Anderson and others, first DIMACS challenge).
// Arcs come in the original's order, since solvers are sensitive to it.

// Mesh joins each node to its three nearest in the next layer, wrapping round.
func Mesh() Generator[*flow.Network] {
	return threeArcsEach("mesh", "layers joined to the three nearest nodes", func(l layers) {
		l.connect(func(node, next int) {
			for step := 1; step >= -1; step-- {
				l.link(node, next+(node-1+step+l.rows)%l.rows)
			}
		})
	})
}

// RLG is the random level graph. It joins each node to three random ones in the next layer.
func RLG() Generator[*flow.Network] {
	return threeArcsEach("rlg", "layers joined at random", func(l layers) { l.connectRandomly(1) })
}

// RLG2 is [RLG] with heads from the next two layers. The original meant to, but built a plain RLG.
func RLG2() Generator[*flow.Network] {
	return threeArcsEach("rlg2", "layers joined at random to the next two", func(l layers) { l.connectRandomly(2) })
}

// SquareMesh joins each node to deg consecutive nodes, from the one opposite in the next layer on.
func SquareMesh() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "sqmesh", Summary: "square mesh of any degree",
		Parameters: []Parameter{count("side", 2, "layers, and nodes in each"), count("deg", 1, "arcs out of a node"), largestCapacity()},
		files:      []string{"network.go", "layered.go"},
		measure: func(v Values) (float64, float64, error) {
			side, deg := v["side"], v["deg"]
			if deg > side {
				return 0, 0, errors.New("deg is above side")
			}
			return side*side + 2, 2*side + deg*side*(side-1) - deg*(deg-1)/2, fits(3 * side * v["cap"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			l, degree := layers{newNetwork(size), random, v.int("side"), v.int64("cap")}, v.int("deg")
			l.connect(func(node, _ int) {
				for head := min(node+l.rows+degree, l.sink()) - 1; head >= node+l.rows; head-- {
					l.link(node, head)
				}
			})
			return l.Network
		},
	}
}

func threeArcsEach(name, summary string, connect func(layers)) maxFlowGenerator {
	return maxFlowGenerator{
		Name: name, Summary: summary,
		Parameters: []Parameter{count("rows", 3, "nodes in a layer"), count("cols", 2, "layers"), largestCapacity()},
		files:      []string{"network.go", "layered.go"},
		measure: func(v Values) (float64, float64, error) {
			rows, cols := v["rows"], v["cols"]
			return rows*cols + 2, 3*rows*cols - rows, fits(3 * rows * v["cap"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			l := layers{newNetwork(size), random, v.int("rows"), v.int64("cap")}
			connect(l)
			return l.Network
		},
	}
}

type layers struct {
	network
	random *random
	rows   int
	most   int64
}

func (l layers) link(tail, head int) {
	l.add(tail, head, l.random.between(1, l.most))
}

// connect adds the terminal arcs, and has linkOnward add the arcs of each node before the last
// layer, given the first node of the next layer.
func (l layers) connect(linkOnward func(node, next int)) {
	for node := l.rows; node >= 1; node-- {
		l.add(0, node, 3*l.most)
	}
	for node := 1; node < l.sink(); node++ {
		if next := node - (node-1)%l.rows + l.rows; next < l.sink() {
			linkOnward(node, next)
		} else {
			l.add(node, l.sink(), 3*l.most)
		}
	}
}

// connectRandomly draws three different heads from the next few layers.
func (l layers) connectRandomly(reach int) {
	var pool []int32
	l.connect(func(node, next int) {
		if choices := min(reach*l.rows, l.sink()-next); choices != len(pool) {
			pool = sequence(0, choices)
		}
		for _, offset := range l.random.sample(pool, 3) {
			l.link(node, next+int(offset))
		}
	})
}
