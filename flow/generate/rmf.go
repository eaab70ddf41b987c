package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// RMF is the family of Goldfarb and Grigoriadis, "A computational comparison of the Dinic and
// network simplex methods for maximum flow" (1988): wide grids, joined by narrow random matchings.
// Unlike the original, it computes the grids' capacity c2·a² in 64 bits.
func RMF() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "rmf", Summary: "square grids in a row, joined by random matchings",
		Parameters: []Parameter{
			count("a", 1, "side of a frame"),
			count("b", 1, "frames"),
			whole("c1", 0, maxExact, "least capacity between frames").withDefault(1),
			capacity("c2", "largest capacity between frames").withDefault(1e4),
		},
		files: []string{"network.go", "rmf.go"},
		measure: func(v Values) (float64, float64, error) {
			a, b := v["a"], v["b"]
			switch {
			case a*b == 1:
				return 0, 0, errors.New("a = b = 1 leaves one node for both source and sink")
			case v["c1"] > v["c2"]:
				return 0, 0, errors.New("c1 is above c2")
			}
			return a * a * b, 5*a*a*b - 4*a*b - a*a, fits(v["c2"] * (2*a*a + 1))
		},
		build: buildRMF,
	}
}

func buildRMF(v Values, size Size, random *random) *flow.Network {
	side, least, most := v.int("a"), v.int64("c1"), v.int64("c2")
	frame := side * side
	wide := most * int64(frame)
	net := newNetwork(size)
	matching := sequence(0, frame)
	for first := 0; first < size.Nodes; first += frame {
		for i, partner := range random.sample(matching, frame) {
			node, row, column := first+i, i/side, i%side
			if next := first + frame; next < size.Nodes {
				net.add(node, next+int(partner), random.between(least, most))
			}
			if column < side-1 {
				net.add(node, node+1, wide)
			}
			if column > 0 {
				net.add(node, node-1, wide)
			}
			if row < side-1 {
				net.add(node, node+side, wide)
			}
			if row > 0 {
				net.add(node, node-side, wide)
			}
		}
	}
	return net.Network
}
