package mincost

import "fmt"

// maxScaledPath bounds the cost of a path once costs have been multiplied by about the number of nodes.
const maxScaledPath = 1 << 59

func mostScalableCost(p *problem, scale int64) int64 { return maxScaledPath / scale / int64(p.nodes+1) }

// checkScalable refuses a network whose costs cannot be multiplied by scale.
func checkScalable(g *residual, scale int64) error {
	if most := mostScalableCost(&g.problem, scale); g.extent.Cost > most {
		return fmt.Errorf("a cost of %d on %d nodes could overflow 64 bits in this algorithm, which takes up to %d; blend, ns, ssp, cas and scc take more",
			g.extent.Cost, g.nodes, most)
	}
	return nil
}
