package maxflow

import (
	"math"
	"unsafe"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// BK is Boykov and Kolmogorov, "An experimental comparison of min-cut/max-flow algorithms for energy
// minimization in vision" (2004), with the timestamps and distances of Kolmogorov's thesis (2003).
// Two search trees grow towards each other and are repaired after each augmentation. Its time has
// no bound that is independent of the capacities. The repair of an orphan counts as a relabel.
//
// Departure: the paths of one arc are filled first, in one sweep.
func BK() Algorithm {
	return Algorithm{
		Name: "bk", Summary: "two search trees, for vision graphs (Boykov and Kolmogorov)",
		files: []string{"bk.go", "greedy.go"}, bytesPerNode: 32,
		narrow: func() engine { return new(bk[uint32]) },
		wide:   func() engine { return new(bk[int64]) },
	}
}

// A node's label tells its tree.
const (
	free = iota
	sourceTree
	sinkTree
)

// Values of a sprig's stem and next that are no index.
const (
	rooted   = math.MaxUint32 - iota // hangs from its terminal
	orphaned                         // has lost its parent
	idle                             // is not in the queue of active nodes
)

// sprig is a node's place in its tree.
type sprig struct {
	// stem is the arc that carries flow between the node and its parent, and back is its mate.
	stem, back, parent uint32
	// distance is that to the terminal, as it was at the time of stamp.
	stamp          int64
	distance, next uint32
}

// bk uses the first half of the queue as a ring of orphans, and the second for the path that it fills.
type bk[C capacity] struct {
	graph[C]
	sprigs                  memory.Array[sprig]
	firstActive, lastActive uint32
	firstOrphan, orphans    uint32
	time                    int64
}

func (b *bk[C]) reserve() { b.sprigs.Reset(int(b.n)) }

func (b *bk[C]) findCut() bool {
	if !b.matchNeighbours(0, b.n) {
		return false
	}
	b.plant()
	for b.firstActive != b.n {
		v := b.firstActive
		if next := b.sprigs.At(v).next; next != b.n { // The active nodes are scattered, and each would begin with a wait for memory.
			list, after := b.nodes.At(next).first, min(b.sprigs.At(next).next, b.n-1)
			memory.Prefetch(unsafe.Pointer(b.tips.At(list)), unsafe.Pointer(b.arcs.At(list)), unsafe.Pointer(b.sprigs.At(after)), unsafe.Pointer(b.nodes.At(after)))
		}
		if !b.grow(v) {
			return false
		}
		b.firstActive, b.sprigs.At(v).next = b.sprigs.At(v).next, idle
	}
	for v := range b.n {
		*b.labels.At(v) = *b.labels.At(v) & sourceTree * b.n
	}
	return true
}

func (b *bk[C]) plant() {
	b.firstActive, b.firstOrphan, b.orphans, b.time = b.n, 0, 0, 0
	for v := range b.n {
		*b.sprigs.At(v) = sprig{stem: rooted, distance: 1, next: idle}
		switch excess := b.nodes.At(v).excess; {
		case excess > 0:
			*b.labels.At(v) = sourceTree
			b.activate(v)
		case excess < 0:
			*b.labels.At(v) = sinkTree
			b.activate(v)
		}
	}
}

// activate has all of v's arcs scanned again.
func (b *bk[C]) activate(v uint32) {
	b.nodes.At(v).current = b.nodes.At(v).first
	if b.sprigs.At(v).next != idle {
		return
	}
	b.sprigs.At(v).next = b.n
	if b.firstActive == b.n {
		b.firstActive = v
	} else {
		b.sprigs.At(b.lastActive).next = v
	}
	b.lastActive = v
}

// barrier returns the flag that closes an arc forwards, or else backwards.
func barrier(forwards bool) tip {
	if forwards {
		return full
	}
	return blocked
}

// grow adds v's free neighbours to its tree, and augments wherever it meets the other tree.
func (b *bk[C]) grow(v uint32) bool {
	self, place, end := b.nodes.At(v), b.sprigs.At(v), b.nodes.At(v+1).first
	for tree := *b.labels.At(v); tree != free; tree = *b.labels.At(v) {
		start, i := self.current, self.current
	scan:
		for ; i < end; i++ {
			t := *b.tips.At(i)
			if t&barrier(tree == sourceTree) != 0 {
				continue
			}
			other := b.sprigs.At(t.head())
			switch *b.labels.At(t.head()) {
			case free:
				*b.labels.At(t.head()) = tree
				b.activate(t.head())
			case tree:
				if other.stamp > place.stamp || other.distance <= place.distance {
					continue
				}
			default:
				break scan
			}
			other.stem, other.back = b.orient(i, tree == sourceTree)
			other.parent, other.stamp, other.distance = v, place.stamp, place.distance+1
		}
		self.current = i
		b.scan(min(i+1, end) - start)
		if b.stopped() {
			return false
		}
		if i == end {
			break
		}
		if tree == sinkTree {
			i = b.arcs.At(i).mate
		}
		if !b.augment(i) || !b.adoptOrphans() {
			return false
		}
	}
	return true
}

// augment fills the path over an arc from the source's tree to the sink's.
func (b *bk[C]) augment(bridge uint32) bool {
	b.time++
	sprigs, arcs, path := b.sprigs.View, b.arcs.View, b.queue.From(int(b.n))
	head, tail := b.tips.At(bridge).head(), b.tips.At(arcs.At(bridge).mate).head()
	room, length := arcs.At(bridge).residual, uint32(0)
	climb := func(v uint32) (parent uint32) {
		room = min(room, arcs.At(sprigs.At(v).stem).residual)
		*path.At(length) = v
		length++
		return sprigs.At(v).parent
	}
	// Both trees are climbed at once, so that their waits for memory overlap.
	for sprigs.At(tail).stem != rooted && sprigs.At(head).stem != rooted {
		tail, head = climb(tail), climb(head)
	}
	for sprigs.At(tail).stem != rooted {
		tail = climb(tail)
	}
	for sprigs.At(head).stem != rooted {
		head = climb(head)
	}
	amount := min(int64(room), b.nodes.At(tail).excess, -b.nodes.At(head).excess)
	b.send(path, length, C(amount))
	b.settle(tail, amount)
	b.settle(head, -amount)
	b.SaturatingPushes += b.push(bridge, amount)
	b.Pushes += int64(length) + 1
	return !b.poller.Spend(int(length) + 1)
}

// orient returns an arc and its mate, in that order or else swapped.
func (b *bk[C]) orient(i uint32, forwards bool) (stem, back uint32) {
	if forwards {
		return i, b.arcs.At(i).mate
	}
	return b.arcs.At(i).mate, i
}

// send moves an amount along the stems of the nodes on a path.
func (b *bk[C]) send(path memory.View[uint32], length uint32, amount C) {
	for k := range length {
		place := b.sprigs.At(*path.At(k))
		stem, back := b.arcs.At(place.stem), b.arcs.At(place.back)
		stem.residual -= amount
		if stem.residual == 0 || back.residual == 0 {
			mark(b.tips.At(place.stem), b.tips.At(place.back), int64(stem.residual))
		}
		back.residual += amount
		if stem.residual == 0 {
			b.SaturatingPushes++
			b.orphanFirst(*path.At(k))
		}
	}
}

// settle takes an amount from a root's excess.
func (b *bk[C]) settle(root uint32, amount int64) {
	b.nodes.At(root).excess -= amount
	if b.nodes.At(root).excess == 0 {
		b.orphanFirst(root)
	}
}

// orphanFirst puts v at the front, so that the orphans of a path are adopted from the terminal down.
func (b *bk[C]) orphanFirst(v uint32) {
	b.firstOrphan = b.wrap(b.firstOrphan + b.n - 1)
	b.sprigs.At(v).stem, *b.queue.At(b.firstOrphan) = orphaned, v
	b.orphans++
}

func (b *bk[C]) orphanLast(v uint32) {
	b.sprigs.At(v).stem, *b.queue.At(b.wrap(b.firstOrphan + b.orphans)) = orphaned, v
	b.orphans++
}

func (b *bk[C]) wrap(i uint32) uint32 { return min(i, i-b.n) }

func (b *bk[C]) adoptOrphans() bool {
	for b.orphans > 0 {
		v := *b.queue.At(b.firstOrphan)
		b.firstOrphan = b.wrap(b.firstOrphan + 1)
		b.orphans--
		b.Relabels++
		first, end := b.nodes.At(v).first, b.nodes.At(v+1).first
		if !b.adopt(v, first, end) {
			b.release(v, first, end)
		}
		b.scan(end - first)
		if b.stopped() {
			return false
		}
	}
	return true
}

// adopt gives an orphan the possible parent that is nearest to the terminal, if there is one.
func (b *bk[C]) adopt(v, first, end uint32) bool {
	tree, place, nearest := *b.labels.At(v), b.sprigs.At(v), uint32(orphaned)
	stem := end
	for i := first; i < end; i++ {
		if t := *b.tips.At(i); *b.labels.At(t.head()) == tree && t&barrier(tree == sinkTree) == 0 {
			distance := b.distance(t.head())
			if distance < nearest {
				nearest, stem = distance, i
			}
		}
	}
	if stem < end {
		place.stem, place.back = b.orient(stem, tree == sinkTree)
		place.parent, place.stamp, place.distance = b.tips.At(stem).head(), b.time, nearest+1
	}
	return stem < end
}

// distance follows v's ancestors to the terminal and stamps them, or returns orphaned.
func (b *bk[C]) distance(v uint32) uint32 {
	steps, place := uint32(0), b.sprigs.At(v)
	for ; place.stamp != b.time; place = b.sprigs.At(place.parent) {
		if place.stem == orphaned {
			return orphaned
		}
		if place.stem == rooted {
			place.stamp, place.distance = b.time, 1
			break
		}
		steps++
	}
	total := place.distance + steps
	for place, distance := b.sprigs.At(v), total; place.stamp != b.time; place = b.sprigs.At(place.parent) {
		place.stamp, place.distance = b.time, distance
		distance--
	}
	return total
}

// release frees an orphan. Its children become orphans, and those that could take it back active.
func (b *bk[C]) release(v, first, end uint32) {
	tree := *b.labels.At(v)
	*b.labels.At(v) = free
	b.ArcScans += int64(end - first)
	for i := first; i < end; i++ {
		t := *b.tips.At(i)
		if *b.labels.At(t.head()) != tree {
			continue
		}
		if t&barrier(tree == sinkTree) == 0 {
			b.activate(t.head())
		}
		if other := b.sprigs.At(t.head()); other.parent == v && other.stem < orphaned {
			b.orphanLast(t.head())
		}
	}
}
