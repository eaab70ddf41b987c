package generate

import "github.com/solverfarm/solverfarm/flow"

// Pit finds the most valuable open pit in a block model with a few bodies of ore: Picard, "Maximal closure of a
// graph and applications to combinatorial problems" (1976). The source's side of the cut is dug out.
func Pit() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "pit", Summary: "the most valuable open pit of a mine",
		Parameters: []Parameter{
			count("side", 1, "blocks along each side of a level"),
			count("depth", 1, "levels"),
			whole("cutoff", 0, fieldTop, "the grade, of 1000, from which a block pays").withDefault(600),
			whole("diagonal", 0, 1, "1 if a block needs the nine above it removed, 0 for five").withDefault(0),
		},
		files: []string{"network.go", "field.go", "pit.go"},
		measure: func(v Values) (float64, float64, error) {
			side := v["side"]
			above := 5*side*side - 4*side
			if v["diagonal"] == 1 {
				above = (3*side - 2) * (3*side - 2)
			}
			blocks := side * side * v["depth"]
			return blocks + 2, blocks + above*(v["depth"]-1), nil
		},
		build: buildPit,
	}
}

func buildPit(v Values, size Size, random *random) *flow.Network {
	const digging, price = 100, 8
	net, side, depth := newNetwork(size), v.int("side"), v.int("depth")
	grade, cutoff, diagonal := newField(side, side, depth, side/8, random), v.int64("cutoff"), v["diagonal"] == 1
	uncuttable := int64(size.Nodes) * digging // more than all arcs into the sink
	for block := range side * side * depth {
		x, y, z := block%side, block/side%side, block/side/side
		// The levels near the surface are poorer, so that ore has to pay for what covers it.
		ore := grade.at(x, y, z) + random.between(-50, 50) - 200*int64(depth-z)/int64(depth) + 100
		if value := price * (ore - cutoff); value > 0 {
			net.add(0, 1+block, value)
		} else {
			net.add(1+block, net.sink(), min(1-value, digging))
		}
		for step := 0; step < 9 && z > 0; step++ {
			dx, dy := step%3-1, step/3-1
			if (diagonal || dx*dy == 0) && min(x+dx, y+dy) >= 0 && max(x+dx, y+dy) < side {
				net.add(1+block, 1+block+(dy-side)*side+dx, uncuttable)
			}
		}
	}
	return net.Network
}
