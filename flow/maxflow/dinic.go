package maxflow

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Dinic is Dinitz, "Algorithm for solution of a problem of maximum flow in a network with power
// estimation" (1970): blocking flows along shortest paths, in O(n²m) time. Distances
// are measured to the sink, so the search meets only dead ends of its own making.
// Such a dead end counts as a relabel, and a phase as a global update.
func Dinic() Algorithm {
	return Algorithm{
		Name: "dinic", Summary: "blocking flows along shortest paths (Dinitz)",
		files:  []string{"residual.go", "scan.go", "dinic.go"},
		narrow: func() engine { return new(dinic[uint32]) },
		wide:   func() engine { return new(dinic[int64]) },
	}
}

type dinic[C capacity] struct {
	residual[C]
	path memory.Array[uint32] // of arcs
}

func (d *dinic[C]) load(net *flow.Network) {
	d.residual.load(net)
	d.path.Reset(net.Nodes)
}

func (d *dinic[C]) findCut() bool {
	for d.measure() {
		if *d.labels.At(d.source) == d.n {
			return true
		}
		if !d.block() {
			break
		}
	}
	return false
}

// measure labels the nodes with their distance to the sink, as far out as the source.
func (d *dinic[C]) measure() bool {
	d.GlobalUpdates++
	fill(d.labels.View, d.n, d.n)
	*d.labels.At(d.sink), *d.queue.At(0) = 0, d.sink
	next, filled := uint32(0), uint32(1)
	for label := uint32(1); next < filled && *d.labels.At(d.source) == d.n; label++ {
		found := filled
		var ok bool
		if filled, ok = d.expand(next, filled, d.n, label); !ok {
			return false
		}
		for next = found; found < filled; found++ {
			self := d.nodes.At(*d.queue.At(found))
			self.current = self.first
		}
	}
	return true
}

// block augments until no shortest path is left.
func (d *dinic[C]) block() bool {
	length := *d.labels.At(d.source)
	for depth := uint32(0); ; {
		v := d.source
		if depth > 0 {
			v = d.tips.At(*d.path.At(depth - 1)).head()
		}
		self := d.nodes.At(v)
		start, end := self.current, d.nodes.At(v+1).first
		i := firstBelow(d.tips.View, d.labels.View, start, end, length-depth)
		if d.scan(min(i+1, end) - start); d.stopped() {
			return false
		}
		switch {
		case i < end:
			self.current, *d.path.At(depth) = i, i
			if depth++; depth == length {
				depth = d.augment(length)
				if d.poller.Spend(int(length)) {
					return false
				}
			}
		case depth == 0:
			return true
		default:
			d.Relabels++
			*d.labels.At(v) = d.n
			depth--
		}
	}
}

// augment fills the path, and returns the depth of its first full arc.
func (d *dinic[C]) augment(length uint32) (narrowest uint32) {
	amount := int64(math.MaxInt64)
	for depth := range length {
		if room := int64(d.arcs.At(*d.path.At(depth)).residual); room < amount {
			amount, narrowest = room, depth
		}
	}
	for depth := range length {
		d.SaturatingPushes += d.push(*d.path.At(depth), amount)
	}
	d.Pushes += int64(length)
	return narrowest
}

func (d *dinic[C]) completeFlow() bool        { return true }
func (d *dinic[C]) OnSourceSide(v int32) bool { return d.label(v) == d.n }
