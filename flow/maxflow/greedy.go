package maxflow

// matchNeighbours sends excess straight to neighbours with a deficit. In a vision graph that is much of
// the flow, and one sweep through memory moves it for less than the repair of a search tree would cost.
func (g *graph[C]) matchNeighbours(firstNode, endNode uint32) bool {
	nodes, tips := g.nodes.View, g.tips.View
	for v := firstNode; v < endNode; v++ {
		self := nodes.At(v)
		if self.excess <= 0 {
			continue
		}
		i, end := self.first, *g.firstMate.At(v)
		for ; i < end && self.excess > 0; i++ {
			t := *tips.At(i)
			other := nodes.At(t.head())
			if other.excess >= 0 || t&full != 0 {
				continue
			}
			amount := min(self.excess, -other.excess, int64(g.arcs.At(i).residual))
			self.excess -= amount
			other.excess += amount
			g.Pushes++
			mate, left := g.move(i, amount)
			g.SaturatingPushes += mark(tips.At(i), tips.At(mate), left)
		}
		g.scan(i - self.first)
		if g.stopped() {
			return false
		}
	}
	return true
}
