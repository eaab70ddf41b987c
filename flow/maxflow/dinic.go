package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// Dinic is Dinitz, "Algorithm for solution of a problem of maximum flow in a network with power
// estimation" (1970): blocking flows along shortest paths, in O(n²m) time. Distances
// are measured to the sink, so the search meets only dead ends of its own making.
// Such a dead end counts as a relabel, and a phase as a global update.
func Dinic() Algorithm {
	return Algorithm{
		Name: "dinic", Summary: "blocking flows along shortest paths (Dinitz)",
		files: []string{"dinic.go"}, bytesPerNode: 4,
		narrow: func() engine { return new(dinic[uint32]) },
		wide:   func() engine { return new(dinic[int64]) },
	}
}

type dinic[C capacity] struct {
	graph[C]
	path memory.Array[uint32] // of arcs
}

func (d *dinic[C]) reserve() { d.path.Reset(int(d.n)) }

func (d *dinic[C]) findCut() bool {
	for {
		first, end, ok := d.measure()
		if !ok || first == end {
			return ok
		}
		for k := first; k < end; k++ {
			if !d.block(*d.queue.At(k)) {
				return false
			}
		}
	}
}

// measure labels the nodes with their distance to the sink, as far out as the nearest excess.
// It returns that level's place in the queue, which is empty if no excess can reach the sink.
func (d *dinic[C]) measure() (first, end uint32, ok bool) {
	d.GlobalUpdates++
	end = d.seed()
	for label := uint32(2); first < end; label++ {
		most := int64(0)
		for k := first; k < end; k++ {
			self := d.nodes.At(*d.queue.At(k))
			self.current, most = self.first, max(most, self.excess)
		}
		if most > 0 {
			break
		}
		filled, ok := d.expand(first, end, d.n, label)
		if !ok {
			return 0, 0, false
		}
		first, end = end, filled
	}
	return first, end, true
}

// block augments from a node until it has no excess or no shortest path left.
func (d *dinic[C]) block(start uint32) bool {
	length := *d.labels.At(start) - 1
	for depth := uint32(0); d.nodes.At(start).excess > 0; {
		v := start
		if depth > 0 {
			v = d.tips.At(*d.path.At(depth - 1)).head()
		}
		self := d.nodes.At(v)
		if self.excess < 0 {
			depth = d.augment(start, v, length)
			continue
		}
		from, end := self.current, d.nodes.At(v+1).first
		i := end
		if depth < length {
			i = firstBelow(d.tips.View, d.labels.View, from, end, length+1-depth)
			d.scan(min(i+1, end) - from)
		}
		switch {
		case d.stopped():
			return false
		case i < end:
			self.current, *d.path.At(depth) = i, i
			depth++
		case depth == 0:
			return true
		default:
			d.Relabels++
			*d.labels.At(v) = d.n
			depth--
		}
	}
	return true
}

// augment fills the path from an excess to a deficit, and returns the depth of its first full arc, or else its length.
func (d *dinic[C]) augment(start, finish, length uint32) (narrowest uint32) {
	amount, narrowest := min(d.nodes.At(start).excess, -d.nodes.At(finish).excess), length
	for depth := length; depth > 0; depth-- {
		if room := int64(d.arcs.At(*d.path.At(depth - 1)).residual); room <= amount {
			amount, narrowest = room, depth-1
		}
	}
	for depth := range length {
		d.SaturatingPushes += d.push(*d.path.At(depth), amount)
	}
	d.nodes.At(start).excess -= amount
	d.nodes.At(finish).excess += amount
	d.Pushes += int64(length)
	return narrowest
}
