package generate

import "github.com/solverfarm/solverfarm/flow"

// TransitGrid is Waissi's square grid between a source and a sink, with arcs both ways.
func TransitGrid() Generator[*flow.Network] {
	return transitGrid("tg", "square grid of two-way streets", true)
}

// OneWayTransitGrid is [TransitGrid] with a random direction for each street. Its flow is often 0.
func OneWayTransitGrid() Generator[*flow.Network] {
	return transitGrid("tg_oneway", "square grid of one-way streets", false)
}

func transitGrid(name, summary string, twoWay bool) maxFlowGenerator {
	return maxFlowGenerator{
		Name: name, Summary: summary,
		Parameters: []Parameter{count("side", 1, "side of the grid"), largestCapacity()},
		files:      []string{"network.go", "transit.go"},
		measure: func(v Values) (float64, float64, error) {
			side := v["side"]
			arcs := 2 * side * side
			if twoWay {
				arcs *= 2
			}
			return side*side + 2, arcs, fits(side * v["cap"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			side, most := v.int("side"), v.int64("cap")
			net := newNetwork(size)
			street := func(from, to int) {
				if !twoWay && from != 0 && to != net.sink() && random.coin() {
					from, to = to, from
				}
				net.add(from, to, random.between(1, most))
				if twoWay {
					net.add(to, from, random.between(1, most))
				}
			}
			for node := 1; node <= side; node++ {
				street(0, node)
			}
			for node := 1; node < net.sink(); node++ {
				if node%side != 0 {
					street(node, node+1)
				}
				if node+side < net.sink() {
					street(node, node+side)
				}
			}
			for node := net.sink() - side; node < net.sink(); node++ {
				street(node, net.sink())
			}
			return net.Network
		},
	}
}
