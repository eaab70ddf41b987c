package mincost

import "github.com/solverfarm/solverfarm/flow"

// router finds a feasible flow without regard to cost, for the cycle cancelling algorithms to start
// from. It is first-in first-out push-relabel with global relabelling (Goldberg and Tarjan 1988).
type router struct {
	active queue
}

func (r *router) reserve(g *residual) { r.active.reserve(g.nodes) }

func (r *router) route(g *residual) error {
	for v, excess := range g.excess {
		if excess > 0 {
			r.active.push(int32(v))
		}
	}
	for credit := 0; r.active.len() > 0; {
		if credit <= 0 {
			routable, err := g.measureDistances()
			if err != nil {
				return err
			}
			if !routable {
				return errNoFlow
			}
			credit = len(g.links) + 4*g.nodes
		}
		v := r.active.pop()
		work := len(g.openLinks(v)) + 4
		credit -= work
		if g.poller.Spend(work) {
			return flow.ErrStopped
		}
		r.discharge(g, v)
		if g.hops[v] >= int32(g.nodes) {
			return errNoFlow
		}
	}
	return nil
}

// discharge pushes along all admissible links of v. If excess remains, v is relabelled and waits again.
func (r *router) discharge(g *residual, v int32) {
	links, lowest := g.openLinks(v), int32(g.nodes)
	for i := len(links) - 1; i >= 0; i-- {
		l := links[i]
		if g.hops[l.head] >= g.hops[v] {
			lowest = min(lowest, g.hops[l.head])
			continue
		}
		amount, before := min(g.excess[v], g.halves[l.half].room), g.excess[l.head]
		g.push(l.half, amount)
		g.excess[v] -= amount
		g.excess[l.head] += amount
		if before <= 0 && before+amount > 0 {
			r.active.push(l.head)
		}
		if g.excess[v] == 0 {
			return
		}
	}
	g.hops[v] = lowest + 1
	r.active.push(v)
}
