package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// Marks that refund leaves in the labels of the source side, as offsets from n.
const (
	unvisited = iota
	onPath
	sorted
)

// refund turns a maximum preflow into a flow (Cherkassky and Goldberg 1997, after Sleator and
// Tarjan 1983). A depth-first search against the flow cancels the cycles that it meets and sorts
// the nodes; in that order they hand their excess back. It visits only the source side, whose
// nodes have label n, and leaves their labels at n or more.
type refund[C capacity] struct {
	*adjacency[C]
	// A node's arcs in inflows(v) lead back along a flow of their residual capacity, except those
	// whose tip has the flag skip. Their flags and mates are not kept up to date.
	inflows interface {
		inflows(v uint32) (first, end uint32)
	}
	skip tip
	// stack has n entries. The search's path grows from its start, and the order from its end.
	stack memory.View[uint32]
}

func (r refund[C]) run() bool {
	*r.labels.At(r.source) = r.n + sorted
	order := r.n
	for v := range r.n {
		if *r.labels.At(v) == r.n+unvisited && r.nodes.At(v).excess > 0 {
			var ok bool
			if order, ok = r.sortFrom(v, order); !ok {
				return false
			}
		}
	}
	for ; order < r.n; order++ {
		v := *r.stack.At(order)
		excess := r.nodes.At(v).excess
		if excess == 0 {
			continue
		}
		first, _ := r.inflows.inflows(v)
		i := first
		for ; excess > 0; i++ {
			if t, a := *r.tips.At(i), r.arcs.At(i); t&r.skip == 0 {
				amount := min(excess, int64(a.residual))
				a.residual -= C(amount)
				r.nodes.At(t.head()).excess += amount
				excess -= amount
			}
		}
		if r.poller.Spend(int(i - first)) {
			return false
		}
	}
	return true
}

// sortFrom puts the nodes that send flow to root before stack[order], and returns the new start.
func (r refund[C]) sortFrom(root, order uint32) (uint32, bool) {
	nodes, tips, labels, done := r.nodes.View, r.tips.View, r.labels.View, r.n+sorted
	depth := uint32(0)
	*r.stack.At(0), *labels.At(root) = root, r.n+onPath
	v := root
	i, end := r.inflows.inflows(v)
	for {
		start := i
		for ; i < end; i++ {
			if t := *tips.At(i); t&(r.skip|full) == 0 && *labels.At(t.head()) < done {
				break
			}
		}
		if r.poller.Spend(int(i-start) + 1) {
			return 0, false
		}
		if i == end {
			order--
			*r.stack.At(order), *labels.At(v) = v, done
			if depth == 0 {
				return order, true
			}
			depth--
		} else {
			nodes.At(v).current = i
			w := tips.At(i).head()
			if *labels.At(w) == r.n+unvisited {
				depth++
				*r.stack.At(depth), *labels.At(w) = w, r.n+onPath
				v = w
				i, end = r.inflows.inflows(v)
				continue
			}
			depth = r.cancelCycle(w, depth)
		}
		v = *r.stack.At(depth)
		_, end = r.inflows.inflows(v)
		i = nodes.At(v).current + 1
	}
}

// cancelCycle empties an arc of the cycle from start to the path's end, and cuts the path back to
// the first such arc. It returns the new depth.
func (r refund[C]) cancelCycle(start, depth uint32) uint32 {
	onward := func(depth uint32) *arc[C] { return r.arcs.At(r.nodes.At(*r.stack.At(depth)).current) }
	least, narrowest, from := onward(depth).residual, depth, depth
	for *r.stack.At(from) != start {
		from--
		if amount := onward(from).residual; amount <= least {
			least, narrowest = amount, from
		}
	}
	for k := from; k <= depth; k++ {
		if onward(k).residual -= least; onward(k).residual == 0 {
			*r.tips.At(r.nodes.At(*r.stack.At(k)).current) |= full
		}
		if k > narrowest {
			*r.labels.At(*r.stack.At(k)) = r.n + unvisited
		}
	}
	return narrowest
}
