package mincost

import "fmt"

// maxScaledPath bounds the cost of a path once costs have been multiplied by about the number of nodes.
const maxScaledPath = 1 << 59

// checkScalable refuses a network whose costs cannot be multiplied by scale.
func checkScalable(g *residual, scale int64) error {
	if most := maxScaledPath / scale / int64(g.nodes+1); g.extent.Cost > most {
		return fmt.Errorf("a cost of %d on %d nodes could overflow 64 bits in this algorithm, which takes up to %d; ns, ssp, cas and scc take more",
			g.extent.Cost, g.nodes, most)
	}
	return nil
}
