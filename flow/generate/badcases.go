package generate

import "github.com/solverfarm/solverfarm/flow"

// The Washington generator's worst cases, with the original's node numbers and order of arcs.

// DinicBad makes Dinic's method take a phase for each node.
func DinicBad() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "dinicbad", Summary: "a phase for each node in Dinic's method", Deterministic: true,
		Parameters: []Parameter{count("k", 2, "nodes")},
		files:      []string{"network.go", "badcases.go"},
		measure:    func(v Values) (float64, float64, error) { return v["k"], 2*v["k"] - 3, nil },
		build: func(_ Values, size Size, _ *random) *flow.Network {
			net := newNetwork(size)
			for node := range net.sink() {
				if node+1 < net.sink() {
					net.add(node, net.sink(), 1)
				}
				net.add(node, node+1, int64(size.Nodes))
			}
			return net.Network
		},
	}
}

// GoldBad splits the flow into k single units, which then share a path of k arcs.
func GoldBad() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "goldbad", Summary: "single units of flow that share a long path", Deterministic: true,
		Parameters: []Parameter{count("k", 1, "parallel paths, and arcs in the shared one")},
		files:      []string{"network.go", "badcases.go"},
		measure:    func(v Values) (float64, float64, error) { return 3*v["k"] + 3, 4*v["k"] + 1, nil },
		build: func(v Values, size Size, _ *random) *flow.Network {
			k, wide := v.int("k"), v.int64("k")
			left, right, join := 2, k+2, 2*k+2
			net := newNetwork(size)
			net.add(0, 1, wide)
			for node := right - 1; node >= left; node-- {
				net.add(1, node, wide)
			}
			for node := left; node < right; node++ {
				net.add(node, node+k, 1)
			}
			for node := right; node < net.sink(); node++ {
				net.add(node, max(node+1, join), wide)
			}
			return net.Network
		},
	}
}

// Cheriyan is the worst case for highest-label push-relabel of Cheriyan and Maheshwari, "Analysis
// of preflow push algorithms for maximum network flow" (1989).
func Cheriyan() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "cheriyan", Summary: "Cheriyan and Maheshwari's hard case for push-relabel", Deterministic: true,
		Parameters: []Parameter{
			count("w", 1, "width of the bridge"),
			count("g", 1, "entries into each chain"),
			count("len", 1, "arcs between two entries"),
			capacity("big", "capacity of the chains").withDefault(1e6),
		},
		files: []string{"network.go", "badcases.go"},
		measure: func(v Values) (float64, float64, error) {
			w, g, chain := v["w"], v["g"], v["g"]*v["len"]
			return 4*chain + 2*w + 7, 4*chain + 4*g + 3*w + 3, nil
		},
		build: buildCheriyan,
	}
}

func buildCheriyan(v Values, size Size, _ *random) *flow.Network {
	const source, hubA, hubB, hubZ = 0, 1, 2, 3
	width, spacing, big := v.int64("w"), v.int("len"), v.int64("big")
	chain := v.int("g") * spacing
	first := func(gadget int) int { return hubZ + 1 + gadget*chain }
	bridgeIn, bridgeOut := first(4), first(4)+1
	net := newNetwork(size)
	enter := func(hub, gadget int) {
		for node := first(gadget+1) - 1; node >= first(gadget); node -= spacing {
			net.add(hub, node, width)
		}
	}
	enter(source, 1)
	enter(source, 0)
	net.add(hubA, bridgeIn, width)
	enter(hubA, 2)
	enter(hubB, 3)
	net.add(hubZ, net.sink(), big)
	for gadget, hub := range []int{hubA, hubB, hubZ, hubZ} {
		net.add(first(gadget), hub, big)
		for node := first(gadget) + 1; node < first(gadget+1); node++ {
			net.add(node, node-1, big)
		}
	}
	for node := net.sink() - 2; node > bridgeOut; node -= 2 {
		net.add(bridgeIn, node, width)
	}
	net.add(bridgeOut, hubB, width)
	for node := bridgeOut + 1; node < net.sink(); node += 2 {
		net.add(node, node+1, 1)
		net.add(node+1, bridgeOut, width)
	}
	return net.Network
}
