package maxflow

// Once the cut is known, a label is a node's side and its state in the refund's search.
const (
	unvisited = iota
	onPath
	sorted
	sourceSide = 4
	sinkSide   = 0
)

// completeFlow turns the pseudoflow into a flow, the same way for every algorithm: excess goes back
// towards the source, and deficits towards the sink. After it, each arc's flow is in the graph.
func (g *graph[C]) completeFlow() bool {
	*g.labels.At(g.source), *g.labels.At(g.sink) = g.n, 0
	for v := range g.n {
		*g.labels.At(v) = uint32(^(int64(*g.labels.At(v))-int64(g.n))>>63) & sourceSide
	}
	excesses := refund[C]{graph: g, side: sourceSide, sign: 1}
	deficits := refund[C]{graph: g, side: sinkSide, sign: -1}
	if !excesses.run(g.sourceArcs, g.sinkArcs) || !deficits.run(g.sinkArcs, g.terminalEnd) {
		return false
	}
	g.value = 0
	for i := g.sinkArcs; i < g.terminalEnd; i++ {
		g.value += int64(g.arcs.At(i).residual)
	}
	return true
}

// refund takes back what is left over on one side of the cut (Cherkassky and Goldberg 1997, after
// Sleator and Tarjan 1983). A depth-first search along the flow that brought it cancels the cycles
// that it meets and sorts the nodes; in that order they hand it back. The flags of tips are not kept up to date.
//
// The search's path grows from the start of the queue, and the order down from its index n.
type refund[C capacity] struct {
	*graph[C]
	side uint32
	// sign is that of what is left over.
	sign int64
}

// run empties this side's terminal arcs, balances the nodes, and fills those arcs again as far as they are needed.
func (r *refund[C]) run(first, end uint32) bool {
	for i := first; i < end; i++ {
		a := r.arcs.At(i)
		r.nodes.At(a.mate).excess -= r.sign * int64(a.residual) & r.ifOnSide(a.mate)
	}
	if !r.handBackBySweep() && !r.handBackInOrder() {
		return false
	}
	for i := first; i < end; i++ {
		a := r.arcs.At(i)
		self, onSide := r.nodes.At(a.mate), r.ifOnSide(a.mate)
		needed := min(int64(a.residual), -r.sign*self.excess) & onSide
		self.excess += r.sign * needed
		a.residual = C(needed | int64(a.residual)&^onSide)
	}
	return true
}

// ifOnSide is all ones for a node on this side, and otherwise 0. A branch on that would often be mispredicted.
func (r *refund[C]) ifOnSide(v uint32) int64 { return int64((*r.labels.At(v)^r.side)/sourceSide) - 1 }

// candidates returns the arcs of v's list that may have brought what it has left over.
func (r *refund[C]) candidates(v uint32) (first, end uint32) {
	first, end = r.nodes.At(v).first, r.nodes.At(v+1).first
	switch {
	case r.pairedArcs > 0:
	case r.sign > 0:
		first = *r.firstMate.At(v)
	default:
		end = *r.firstMate.At(v)
	}
	return first, end
}

// undoer returns the arc that leads back along the flow that a candidate brought.
func (r *refund[C]) undoer(i uint32) uint32 {
	if r.sign > 0 {
		return i
	}
	return r.arcs.At(i).mate
}

func (r *refund[C]) undo(undoer uint32, amount int64) {
	a := r.arcs.At(undoer)
	a.residual -= C(amount)
	if r.pairedArcs > 0 { // Otherwise the mate is never read again.
		r.arcs.At(a.mate).residual += C(amount)
	}
}

// handBackBySweep does without sorting where the nodes' numbers nearly are such an order, as in layered graphs, or
// leftovers come to rest within a few arcs, as in vision graphs. It sweeps against the flow, and at once follows up what
// goes to a node that it has passed. Along long paths that way and round cycles it gives up, and returns false.
func (r *refund[C]) handBackBySweep() bool {
	const workPerNode = 24
	credit := int(r.n / 8)
	for k := range r.n {
		root, passed := k, stretch{0, k + 1}
		if r.sign > 0 {
			root = r.n - 1 - k
			passed.first = root
		}
		if r.sign*r.nodes.At(root).excess&r.ifOnSide(root) <= 0 {
			continue
		}
		credit += workPerNode
		*r.queue.At(0) = root
		for stacked := uint32(1); stacked > 0; {
			var work int
			work, stacked = r.handBack(*r.queue.At(stacked - 1), stacked-1, passed)
			credit -= work
			if credit < 0 {
				return false
			}
		}
	}
	return true
}

// stretch is count nodes from the first on.
type stretch struct{ first, count uint32 }

// handBackInOrder returns false if it is stopped.
func (r *refund[C]) handBackInOrder() bool {
	order := r.n
	for v := range r.n {
		if r.sign*r.nodes.At(v).excess&r.ifOnSide(v) <= 0 || *r.labels.At(v) != r.side+unvisited {
			continue
		}
		var ok bool
		order, ok = r.sortFrom(v, order)
		if !ok {
			return false
		}
	}
	for ; order < r.n; order++ {
		work, _ := r.handBack(*r.queue.At(order), 0, stretch{})
		if r.poller.Spend(work) {
			return false
		}
	}
	return true
}

// handBack passes on all that v has left over, and returns the work done. It puts the passed nodes that
// this gives a leftover in the queue from the place stacked on, and returns where they end.
func (r *refund[C]) handBack(v, stacked uint32, passed stretch) (work int, end uint32) {
	self := r.nodes.At(v)
	first, _ := r.candidates(v)
	i := first
	for ; r.sign*self.excess > 0; i++ {
		undoer := r.undoer(i)
		amount := min(r.sign*self.excess, r.backflow(undoer))
		if amount <= 0 {
			continue
		}
		r.undo(undoer, amount)
		w := r.tips.At(i).head()
		other := r.nodes.At(w)
		if w-passed.first < passed.count && activates(r.sign*other.excess, amount) {
			*r.queue.At(stacked) = w
			stacked++
		}
		other.excess += r.sign * amount
		self.excess -= r.sign * amount
	}
	return int(i - first), stacked
}

// sortFrom puts root and the nodes behind it before queue[order], and returns the new start.
func (r *refund[C]) sortFrom(root, order uint32) (uint32, bool) {
	nodes, tips, labels, done := r.nodes.View, r.tips.View, r.labels.View, r.side+sorted
	empty := full
	if r.sign < 0 {
		empty = blocked
	}
	depth := uint32(0)
	*r.queue.At(0), *labels.At(root) = root, r.side+onPath
	v := root
	i, end := r.candidates(v)
	for {
		start := i
		for ; i < end; i++ {
			if t := *tips.At(i); t&empty == 0 && *labels.At(t.head()) != done && r.backflow(r.undoer(i)) > 0 {
				break
			}
		}
		if r.poller.Spend(int(i-start) + 1) {
			return 0, false
		}
		if i == end {
			order--
			*r.queue.At(order), *labels.At(v) = v, done
			if depth == 0 {
				return order, true
			}
			depth--
		} else {
			nodes.At(v).current = i
			w := tips.At(i).head()
			if *labels.At(w) == r.side+unvisited {
				depth++
				*r.queue.At(depth), *labels.At(w) = w, r.side+onPath
				v = w
				i, end = r.candidates(v)
				continue
			}
			depth = r.cancelCycle(w, depth)
		}
		v = *r.queue.At(depth)
		_, end = r.candidates(v)
		i = nodes.At(v).current + 1
	}
}

// cancelCycle empties an arc of the cycle from start to the path's end, and cuts the path back to
// the first such arc. It returns the new depth.
func (r *refund[C]) cancelCycle(start, depth uint32) uint32 {
	onward := func(depth uint32) uint32 { return r.undoer(r.nodes.At(*r.queue.At(depth)).current) }
	least, narrowest, from := r.backflow(onward(depth)), depth, depth
	for *r.queue.At(from) != start {
		from--
		if amount := r.backflow(onward(from)); amount <= least {
			least, narrowest = amount, from
		}
	}
	for k := from; k <= depth; k++ {
		r.undo(onward(k), least)
		if k > narrowest {
			*r.labels.At(*r.queue.At(k)) = r.side + unvisited
		}
	}
	return narrowest
}
