package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// Most of the time goes into orphans, and what becomes of each is unpredictable. So these loops write
// to their lists unconditionally, and count an entry only if it is wanted.

// file puts v in the bucket of a level.
func (e *eibfs[C]) file(v, level uint32) {
	*e.next.At(v), *e.buckets.At(level) = *e.buckets.At(level), v
	e.lowest, e.highest = min(e.lowest, level), max(e.highest, level)
}

// ifBelow is all ones if a is less than b, and otherwise 0.
func ifBelow(a, b uint32) uint32 { return uint32((int64(a) - int64(b)) >> 63) }

// orphanWork is about how many scans of a node an orphan takes the time of.
const orphanWork = 4

// adoptOrphans goes through the orphans level by level. One that finds a parent on the level below
// stays as it is. Otherwise its children become orphans, and it rises by one if it can. The rest
// leave the forest, and are listed at the start of the queue to be searched for together.
func (e *eibfs[C]) adoptOrphans(f *levelForest) {
	// The graph's labels are not needed until the end.
	orphans, children := e.queue.From(int(e.n)), e.labels.View
	var count, lost uint32
	// Up to this level, no lost node can come back low enough to be a better parent.
	lastRise := f.top - 1
	for level := e.lowest; level <= e.highest || count > 0; level++ {
		for v := *e.buckets.At(level); v != none; v = *e.next.At(v) {
			*orphans.At(count) = v
			count++
		}
		*e.buckets.At(level) = none
		f.work += orphanWork * int64(count)
		bound := level - ifBelow(level, lastRise+1)
		var childCount, left uint32
		for k := range count {
			if k%fetched == 0 && count > 4 {
				e.fetchLists(orphans, k, count)
			}
			v := *orphans.At(k)
			self, end := e.nodes.At(v), e.nodes.At(v+1).first
			if end-self.first > longList && e.adoptFromCurrent(f, v, level) {
				continue
			}
			best := bestParent(e.tips.View, e.places.View, self.first, end, f.mark, f.noParent)
			e.scan(end - self.first)
			gone := ^ifBelow(best.label(), bound)
			self.current = best.arc()
			*e.places.At(v) = place{(f.mark+best.label()+1)&^gone | outside&gone, e.tips.At(best.arc()).head() | gone}
			if best.label() < level {
				continue
			}
			e.Relabels++
			if level < f.top {
				childCount = disown(e.tips.View, e.places.View, self.first, end, v, children, childCount)
				e.scan(end - self.first)
			}
			left |= gone
			*e.queue.At(lost) = v
			lost -= gone & (ifBelow(best.label(), f.top) | uint32((self.excess|-self.excess)>>63))
			if level+1 == f.top && gone == 0 {
				e.list(f, v)
			}
		}
		lastRise = min(lastRise, (level+1)|^left)
		orphans, children, count = children, orphans, childCount
	}
	e.lowest, e.highest = none, 0
	if lost > 0 {
		e.reattach(f, lost)
	}
}

// fetched is how many lists are fetched at a time.
const fetched = 32

// fetchLists reads both ends of some nodes' lists, so that their cache misses overlap. The sum means nothing.
// A node that has been in a forest's tree has an arc, so no list is empty.
//
//go:noinline
func (e *eibfs[C]) fetchLists(list memory.View[uint32], from, count uint32) (sum tip) {
	for k := from; k < min(from+fetched, count); k++ {
		v := *list.At(k)
		sum += *e.tips.At(e.nodes.At(v).first) + *e.tips.At(e.nodes.At(v+1).first - 1)
	}
	return sum
}

// adoptFromCurrent looks for a parent on the level below, from v's current arc on.
func (e *eibfs[C]) adoptFromCurrent(f *levelForest, v, level uint32) bool {
	self, end := e.nodes.At(v), e.nodes.At(v+1).first
	for i := self.current; i < end; i++ {
		if t := *e.tips.At(i); e.places.At(t.head()).label^f.mark|uint32(t&f.noParent) < level {
			e.scan(i + 1 - self.current)
			self.current, e.places.At(v).parent = i, t.head()
			return true
		}
	}
	e.scan(end - self.current)
	return false
}

// disown makes orphans of v's children and appends them to a list, whose new length it returns.
//
//go:noinline
func disown(tips memory.View[tip], places memory.View[place], i, end, v uint32, list memory.View[uint32], count uint32) uint32 {
	for ; i < end; i++ {
		w := tips.At(i).head()
		parent := &places.At(w).parent
		ifChild := ifBelow(*parent^v, 1)
		*parent |= ifChild
		*list.At(count) = w
		count -= ifChild
	}
	return count
}

// bestParent returns the first arc of a range to a possible parent of the lowest level.
// As a function of its own it gets conditional moves.
//
//go:noinline
func bestParent(tips memory.View[tip], places memory.View[place], i, end, mark uint32, noParent tip) exit {
	best := noExit
	for ; i < end; i++ {
		t := *tips.At(i)
		best = min(best, exit(places.At(t.head()).label^mark|uint32(t&noParent))<<arcBits|exit(i))
	}
	return best
}

// reattach gives the lost nodes their levels in one breadth-first pass, which starts from those
// that have a neighbour in the forest. One that stays outside with an excess becomes a root of the other forest.
func (e *eibfs[C]) reattach(f *levelForest, lost uint32) {
	for k := range lost {
		v := *e.queue.At(k)
		self, end := e.nodes.At(v), e.nodes.At(v+1).first
		best := bestParent(e.tips.View, e.places.View, self.first, end, f.mark, f.noParent)
		e.scan(end - self.first)
		if best.label() < f.top {
			self.current = best.arc()
			e.file(v, best.label()+1)
		}
	}
	e.searchFromBuckets(f)
	e.lowest, e.highest = none, 0
	other := &e.excesses
	if f == other {
		other = &e.deficits
	}
	for k := range lost {
		if v := *e.queue.At(k); e.nodes.At(v).excess != 0 && e.places.At(v).label == outside {
			e.places.At(v).label = other.mark + other.top
			e.list(other, v)
		}
	}
}

// searchFromBuckets keeps the nodes that it has found in the second half of the queue.
func (e *eibfs[C]) searchFromBuckets(f *levelForest) {
	tips, places, found := e.tips.View, e.places.View, e.queue.From(int(e.n))
	var next, filled uint32
	for level := e.lowest; level <= e.highest || next < filled; level++ {
		for v := *e.buckets.At(level); v != none; v = *e.next.At(v) {
			if places.At(v).label == outside {
				*places.At(v), *found.At(filled) = place{f.mark + level, tips.At(e.nodes.At(v).current).head()}, v
				filled++
			}
		}
		*e.buckets.At(level) = none
		for levelStart, levelEnd := next, filled; next < levelEnd; next++ {
			if next%fetched == 0 || next == levelStart && levelEnd-next > 4 {
				e.fetchLists(found, next, levelEnd)
			}
			v := *found.At(next)
			if level == f.top {
				e.list(f, v)
				continue
			}
			first, end := e.nodes.At(v).first, e.nodes.At(v+1).first
			e.scan(end - first)
			for i := first; i < end; i++ {
				t := *tips.At(i)
				if w := t.head(); places.At(w).label&^(uint32(t&f.noChild)|uint32(t&f.noChild)<<1) == outside {
					*places.At(w), e.nodes.At(w).current = place{f.mark + level + 1, v}, e.arcs.At(i).mate
					*found.At(filled) = w
					filled++
				}
			}
		}
	}
}
