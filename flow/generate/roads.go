package generate

import "github.com/solverfarm/solverfarm/flow"

// Roads finds the narrowest cut between the west and the east of a road map, as partitioners do:
// Schild and Sommer, "On balanced separators in road networks" (2015). A quarter of the crossings
// are joined to the source, and a quarter to the sink.
func Roads() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "roads", Summary: "the narrowest cut across a road map",
		Parameters: streetParameters(),
		files:      []string{"network.go", "streets.go", "roads.go"},
		measure: func(v Values) (float64, float64, error) {
			terminals := v["side"] * float64((v.int("side")+3)/4)
			return v["side"]*v["side"] + 2, mostStreetArcs(v) + 2*terminals, fits(terminals * 32 * v["cap"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			net, side := newNetwork(size), v.int("side")
			uncuttable := 32 * v.int64("cap") // four main roads
			for y := range side {
				for x := range (side + 3) / 4 {
					net.add(0, 1+y*side+x, uncuttable)
					net.add((y+1)*side-x, net.sink(), uncuttable)
				}
			}
			eachStreet(v, random, func(s street) { net.addPair(1+s.from, 1+s.to, s.capacity, s.capacity) })
			return net.Network
		},
	}
}
