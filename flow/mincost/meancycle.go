package mincost

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// meanSearch finds a cycle of least mean cost, exactly, by cycle improvement (Newton's method; see
// Georgiadis, Goldberg, Tarjan and Werneck 2009): subtract the best mean so far from every cost, and
// look for a negative cycle, until there is none. The labels carry over between searches.
type meanSearch struct {
	labeller labeller
	// cycle is the best one, and cost its total.
	cycle []int32
	cost  int64

	improvements int64
}

func (m *meanSearch) reserve(g *residual) error {
	m.labeller.reserve(g)
	m.labeller.scale = 1
	m.cycle = memory.Zeroed(m.cycle, g.nodes)
	m.improvements = 0
	return checkScalable(g, int64(g.nodes+1))
}

// find reports whether the least mean is negative. If so, the labels divided by the cycle's length are
// potentials under which no reduced cost is below that mean. If not, they prove optimality as they are.
func (m *meanSearch) find(g *residual) (bool, error) {
	m.cycle, m.cost = m.cycle[:0], 0
	for {
		m.rescale(max(int64(len(m.cycle)), 1), -m.cost)
		found, err := m.labeller.findCycle(g)
		if !found {
			return len(m.cycle) > 0, err
		}
		m.improvements++
		m.cycle, m.cost = append(m.cycle[:0], m.labeller.cycle...), 0
		for _, h := range m.cycle {
			m.cost += g.links[g.halves[h].at].cost
		}
	}
}

// rescale begins a search with other lengths. Any labels are a valid start, so rounding does no harm.
func (m *meanSearch) rescale(scale, shift int64) {
	b := &m.labeller
	ratio := float64(scale) / float64(b.scale)
	for v, label := range b.label {
		scaled := float64(label) * ratio
		if scaled < -maxScaledPath {
			clear(b.label)
			break
		}
		b.label[v] = int64(scaled)
	}
	b.begin(scale, shift)
}
