package maxflow

import (
	"math"
	"unsafe"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// place is where a node stands in the forests. A scan reads both parts of each neighbour's.
type place struct {
	// label is the forest's mark plus the level, or else outside.
	label uint32
	// parent is none for a root, an orphan and a node outside. The arc to the parent is the node's current.
	parent uint32
}

const (
	excessMark  = 0
	deficitMark = 1 << 30
	outside     = 1 << 31
	// Any rank from unusable on is that of no possible parent.
	unusable = 1 << 30
)

// levelForest is one of the two forests of shortest residual paths.
type levelForest struct {
	mark uint32
	// sign is that of its roots' excess.
	sign int64
	// noParent flags an arc whose head cannot be its tail's parent, and noChild one whose head cannot be its child.
	noParent, noChild tip
	// top is the highest level. The frontier lists its nodes, which are yet to be scanned, and some that have left it.
	top          uint32
	frontier     memory.Array[uint32]
	frontierSize uint32
	// listed is the bit in memberships for the frontier; it alternates between the two of listedBits.
	listed, listedBits uint8
	// work is what growing and repairing it has cost so far, in scans of a node.
	work int64
}

// pending is the bit in memberships for the queue of nodes that wait to be drained.
const pending = 16

// spareBuckets is how many more levels than nodes a search may look at.
const spareBuckets = 2

// eibfs is the state of [EIBFS].
type eibfs[C capacity] struct {
	graph[C]
	// firstNode starts the n nodes that are searched. It is 0 except in one of surge's strips.
	firstNode          uint32
	excesses, deficits levelForest
	places             memory.Array[place]
	memberships        memory.Array[uint8]
	scanned            memory.Array[uint32] // the last frontier
	// waiting is a ring of the nodes whose excess has the wrong sign for their forest.
	waiting                   memory.Array[uint32]
	firstWaiting, waitingSize uint32
	// buckets heads a list of orphans for each level from lowest to highest, linked by next.
	buckets, next   memory.Array[uint32]
	lowest, highest uint32
	// cautious pushes only a path's bottleneck, and so makes no new excess.
	cautious bool
	// limit is the work after which to give up.
	limit int64
}

func (e *eibfs[C]) reserve() { e.reserveFor(1) }

// reserveFor makes room for so many searches of separate ranges of the nodes.
func (e *eibfs[C]) reserveFor(searches int) {
	n := int(e.n)
	for _, array := range [...]*memory.Array[uint32]{&e.excesses.frontier, &e.deficits.frontier, &e.scanned, &e.waiting, &e.next} {
		array.Reset(n)
	}
	e.places.Reset(n)
	e.buckets.Reset(n + spareBuckets*searches)
	e.memberships.Reset(n)
}

func (e *eibfs[C]) findCut() bool {
	if !e.matchNeighbours(0, e.n) {
		return false
	}
	found, _ := e.run(math.MaxInt64)
	if found {
		e.labelSides()
	}
	return found
}

// run grows the forests until the cut is found, or the work passes a limit. It leaves a pseudoflow either way.
func (e *eibfs[C]) run(limit int64) (found, ok bool) {
	e.cautious = e.layout.wide // An excess that is not bounded by the terminal arcs could overflow.
	e.plant()
	e.limit = limit
	for !e.finished() {
		if !e.step() {
			return false, false
		}
		if e.spent() {
			return false, true
		}
	}
	return true, true
}

func (e *eibfs[C]) spent() bool { return e.ArcScans+pushWork*e.Pushes > e.limit }

// pushWork is about how many arc scans a push takes the time of.
const pushWork = 4

// plant makes a root of every node with an excess or a deficit.
func (e *eibfs[C]) plant() {
	e.excesses = levelForest{mark: excessMark, sign: 1, noParent: blocked, noChild: full, top: 1, frontier: e.excesses.frontier, listed: 1, listedBits: 3}
	e.deficits = levelForest{mark: deficitMark, sign: -1, noParent: full, noChild: blocked, top: 1, frontier: e.deficits.frontier, listed: 4, listedBits: 12}
	e.firstWaiting, e.waitingSize, e.lowest, e.highest = 0, 0, none, 0
	fill(e.buckets.View, 2, none)
	var excesses, deficits uint32
	for v, end := e.firstNode, e.firstNode+e.n; v < end; v++ {
		// Signs are unpredictable, so they become numbers rather than branches.
		excess := e.nodes.At(v).excess
		positive, negative := uint32(uint64(-excess)>>63), uint32(uint64(excess)>>63)
		*e.excesses.frontier.At(excesses), *e.deficits.frontier.At(deficits) = v, v
		excesses, deficits = excesses+positive, deficits+negative
		*e.places.At(v) = place{positive*(excessMark+1) + negative*(deficitMark+1) + (1-positive-negative)*outside, none}
		*e.memberships.At(v) = uint8(positive + 4*negative)
	}
	e.excesses.frontierSize, e.deficits.frontierSize = excesses, deficits
}

// finished reports whether a forest can grow no further, which makes its boundary a minimum cut.
func (e *eibfs[C]) finished() bool {
	return e.excesses.frontierSize == 0 || e.deficits.frontierSize == 0
}

// step grows one forest by a level.
func (e *eibfs[C]) step() bool {
	if max(e.excesses.top, e.deficits.top) >= e.n {
		// New roots can raise the levels without end. With caution there are none.
		e.cautious = true
		e.plant()
		return true
	}
	e.GlobalUpdates++
	// Either forest can prove the cut, so the one that is cheaper grows.
	if x, d := &e.excesses, &e.deficits; x.work+int64(x.frontierSize) < d.work+int64(d.frontierSize) {
		return e.grow(x)
	}
	return e.grow(&e.deficits)
}

func (e *eibfs[C]) labelSides() {
	closed, inside, beyond := uint32(excessMark), e.n, uint32(0)
	if e.excesses.frontierSize != 0 {
		closed, inside, beyond = deficitMark, 0, e.n
	}
	for v := range e.n {
		side := beyond
		if e.places.At(v).label^closed < unusable {
			side = inside
		}
		*e.labels.At(v) = side
	}
}

// grow scans the frontier: it takes in the nodes outside, and pushes wherever it meets the other forest.
func (e *eibfs[C]) grow(f *levelForest) bool {
	const lookAhead = 8
	size, label, wasListed := f.frontierSize, f.mark+f.top, f.listed
	f.work += int64(size)
	e.scanned, f.frontier = f.frontier, e.scanned
	f.top, f.frontierSize, f.listed = f.top+1, 0, f.listed^f.listedBits
	*e.buckets.At(f.top) = none
	tips, places, mark, noChild := e.tips.View, e.places.View, f.mark, f.noChild
	for k := range size {
		// The first level is in the order of memory. Later ones are scattered, and wait for it.
		if k+2*lookAhead < size && f.top > 2 {
			far, near := *e.scanned.At(k + 2*lookAhead), *e.scanned.At(k + lookAhead)
			list := e.nodes.At(near).first
			memory.Prefetch(unsafe.Pointer(e.nodes.At(far)), unsafe.Pointer(tips.At(list)), unsafe.Pointer(e.arcs.At(list)), unsafe.Pointer(e.places.At(near)))
		}
		v := *e.scanned.At(k)
		*e.memberships.At(v) &^= wasListed
		if places.At(v).label != label {
			continue
		}
		first, end := e.nodes.At(v).first, e.nodes.At(v+1).first
		for i := first; i < end; i++ {
			t := *tips.At(i)
			other := places.At(t.head()).label
			if (other^mark)&uint32((int64(t&noChild)-1)>>63) < unusable {
				continue
			}
			if other == outside {
				w := t.head()
				places.At(w).label, e.places.At(w).parent, e.nodes.At(w).current = label+1, v, e.arcs.At(i).mate
				e.list(f, w)
				continue
			}
			if !e.augment(f, v, i) {
				return false
			}
			if places.At(v).label != label {
				break
			}
			i-- // The arc may have room left.
		}
		e.scan(end - first)
		if e.stopped() {
			return false
		}
		if e.spent() {
			break
		}
	}
	return true
}

// list puts a node of the highest level in the frontier.
func (e *eibfs[C]) list(f *levelForest, v uint32) {
	if member := e.memberships.At(v); *member&f.listed == 0 {
		*member |= f.listed
		*f.frontier.At(f.frontierSize) = v
		f.frontierSize++
	}
}

// augment pushes over one of v's arcs to the other forest, and restores both forests.
func (e *eibfs[C]) augment(f *levelForest, v, bridge uint32) bool {
	tail, head := v, e.tips.At(bridge).head()
	if f.sign < 0 {
		tail, head, bridge = head, tail, e.arcs.At(bridge).mate
	}
	amount := int64(e.arcs.At(bridge).residual)
	if e.cautious {
		amount = min(amount, e.bottleneck(&e.excesses, tail), e.bottleneck(&e.deficits, head))
	} else {
		amount = min(amount, e.intake(&e.excesses, tail), e.intake(&e.deficits, head))
	}
	e.Pushes++
	e.SaturatingPushes += e.push(bridge, amount)
	e.drain(&e.excesses, tail, amount)
	e.drain(&e.deficits, head, amount)
	for e.waitingSize > 0 && !e.stopped() {
		w := *e.waiting.At(e.firstWaiting)
		e.firstWaiting = e.wrap(e.firstWaiting + 1)
		e.waitingSize--
		*e.memberships.At(w) &^= pending
		switch excess, label := e.nodes.At(w).excess, e.places.At(w).label; {
		case excess < 0 && label < deficitMark:
			e.drain(&e.excesses, w, 0)
		case excess > 0 && label >= deficitMark:
			e.drain(&e.deficits, w, 0)
		}
	}
	return e.waitingSize == 0 && !e.stopped()
}

func (e *eibfs[C]) wrap(i uint32) uint32 { return min(i, i-e.n) }

// carrier returns the arc that carries flow between a node and its parent.
func (e *eibfs[C]) carrier(f *levelForest, v uint32) uint32 {
	stem := e.nodes.At(v).current
	if f.sign > 0 {
		return e.arcs.At(stem).mate
	}
	return stem
}

// intake is what v can settle with its parent or, as a root, by itself.
func (e *eibfs[C]) intake(f *levelForest, v uint32) int64 {
	if e.places.At(v).parent == none {
		return f.sign * e.nodes.At(v).excess
	}
	return int64(e.arcs.At(e.carrier(f, v)).residual)
}

func (e *eibfs[C]) bottleneck(f *levelForest, v uint32) int64 {
	least := int64(math.MaxInt64)
	for ; e.places.At(v).parent != none; v = e.places.At(v).parent {
		least = min(least, int64(e.arcs.At(e.carrier(f, v)).residual))
	}
	return min(least, f.sign*e.nodes.At(v).excess)
}

// drain settles an amount that v owes, and what its ancestors owe, with their root. What an arc
// cannot carry waits below it. The orphans that this makes are adopted.
func (e *eibfs[C]) drain(f *levelForest, v uint32, amount int64) {
	sign, pushes := f.sign, int64(0)
	for parent := e.places.At(v).parent; parent != none; parent = e.places.At(v).parent {
		self := e.nodes.At(v)
		along, back := self.current, e.arcs.At(self.current).mate
		if sign > 0 {
			along, back = back, along
		}
		carrier, mate := e.arcs.At(along), e.arcs.At(back)
		owed := amount - sign*self.excess
		amount = min(owed, int64(carrier.residual))
		self.excess = sign * (amount - owed)
		carrier.residual -= C(amount)
		if carrier.residual == 0 || mate.residual == 0 {
			mark(e.tips.At(along), e.tips.At(back), int64(carrier.residual))
		}
		mate.residual += C(amount)
		if carrier.residual == 0 {
			e.SaturatingPushes++
			e.cutOff(f, v)
		}
		pushes++
		v = parent
	}
	e.Pushes += pushes
	root := e.nodes.At(v)
	root.excess -= sign * amount
	if sign*root.excess <= 0 {
		root.current = root.first
		e.cutOff(f, v)
	}
	if e.lowest != none {
		e.adoptOrphans(f)
	}
}

// cutOff makes v an orphan, and has it drained later if it still owes something.
func (e *eibfs[C]) cutOff(f *levelForest, v uint32) {
	e.places.At(v).parent = none
	e.file(v, e.places.At(v).label-f.mark)
	if member := e.memberships.At(v); e.nodes.At(v).excess != 0 && *member&pending == 0 {
		*member |= pending
		*e.waiting.At(e.wrap(e.firstWaiting + e.waitingSize)) = v
		e.waitingSize++
	}
}
