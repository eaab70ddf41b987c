package maxflow

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// file puts v in the bucket of a level.
func (e *eibfs[C]) file(v, level uint32) {
	*e.next.At(v), *e.buckets.At(level) = *e.buckets.At(level), v
	e.lowest, e.highest = min(e.lowest, level), max(e.highest, level)
}

// adoptOrphans goes through the orphans level by level. One that finds a parent on the level below
// stays as it is. Otherwise its children become orphans, and it rises by one if it can. The rest
// leave the forest, and are listed at the start of the queue to be searched for together.
func (e *eibfs[C]) adoptOrphans(f *levelForest) {
	lost := uint32(0)
	e.lowestLost = unusable
	for level := e.lowest; level <= e.highest; level++ {
		v := *e.buckets.At(level)
		*e.buckets.At(level) = none
		for v != none {
			following := *e.next.At(v)
			f.orphans++
			if !e.adopt(f, v, level) {
				*e.queue.At(lost) = v
				lost++
			}
			v = following
		}
	}
	e.lowest, e.highest = none, 0
	if lost > 0 {
		e.reattach(f, lost)
	}
}

// adopt deals with one orphan, and returns false if it must be searched for.
func (e *eibfs[C]) adopt(f *levelForest, v, level uint32) bool {
	tips, labels := e.tips.View, e.labels.View
	self, end := e.nodes.At(v), e.nodes.At(v+1).first
	if end-self.first > longList {
		for i := self.current; i < end; i++ {
			if t := *tips.At(i); *labels.At(t.head())^f.mark|uint32(t&f.noParent) < level {
				e.scan(i + 1 - self.current)
				self.current, *e.parents.At(v) = i, t.head()
				return true
			}
		}
		e.scan(end - self.current)
	}
	best := bestParent(tips, labels, self.first, end, f.mark, f.noParent)
	e.scan(end - self.first)
	if best.label() < level {
		self.current, *e.parents.At(v) = best.arc(), tips.At(best.arc()).head()
		return true
	}
	e.Relabels++
	if level < f.top {
		e.scan(end - self.first)
		for i := self.first; i < end; i++ {
			if w := tips.At(i).head(); *e.parents.At(w) == v {
				*e.parents.At(w) = none
				e.file(w, level+1)
			}
		}
	}
	// No lost node can come back low enough to be a better parent.
	if best.label() == level && level < f.top && level <= e.lowestLost+1 {
		level++
		self.current, *e.parents.At(v), *labels.At(v) = best.arc(), tips.At(best.arc()).head(), f.mark+level
		if level == f.top {
			e.list(f, v)
		}
		return true
	}
	e.lowestLost = min(e.lowestLost, level)
	*labels.At(v) = outside
	return best.label() >= f.top && self.excess == 0
}

// bestParent returns the first arc of a range to a possible parent of the lowest level.
// As a function of its own it gets conditional moves.
//
//go:noinline
func bestParent(tips memory.View[tip], labels memory.View[uint32], i, end, mark uint32, noParent tip) exit {
	best := noExit
	for ; i < end; i++ {
		t := *tips.At(i)
		best = min(best, exit(*labels.At(t.head())^mark|uint32(t&noParent))<<arcBits|exit(i))
	}
	return best
}

// reattach gives the lost nodes their levels in one breadth-first pass, which starts from those
// that have a neighbour in the forest. One that stays outside with an excess becomes a root of the other forest.
func (e *eibfs[C]) reattach(f *levelForest, lost uint32) {
	for k := range lost {
		v := *e.queue.At(k)
		self, end := e.nodes.At(v), e.nodes.At(v+1).first
		best := bestParent(e.tips.View, e.labels.View, self.first, end, f.mark, f.noParent)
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
		if v := *e.queue.At(k); *e.labels.At(v) == outside && e.nodes.At(v).excess != 0 {
			*e.labels.At(v) = other.mark + other.top
			e.list(other, v)
		}
	}
}

// searchFromBuckets keeps the nodes that it has found in the second half of the queue.
func (e *eibfs[C]) searchFromBuckets(f *levelForest) {
	tips, labels, found := e.tips.View, e.labels.View, e.queue.From(int(e.n))
	var next, filled uint32
	for level := e.lowest; level <= e.highest || next < filled; level++ {
		for v := *e.buckets.At(level); v != none; v = *e.next.At(v) {
			if *labels.At(v) == outside {
				*labels.At(v), *e.parents.At(v), *found.At(filled) = f.mark+level, tips.At(e.nodes.At(v).current).head(), v
				filled++
			}
		}
		*e.buckets.At(level) = none
		for levelEnd := filled; next < levelEnd; next++ {
			v := *found.At(next)
			if level == f.top {
				e.list(f, v)
				continue
			}
			first, end := e.nodes.At(v).first, e.nodes.At(v+1).first
			e.scan(end - first)
			for i := first; i < end; i++ {
				t := *tips.At(i)
				if w := t.head(); *labels.At(w)&^(uint32(t&f.noChild)|uint32(t&f.noChild)<<1) == outside {
					*labels.At(w), *e.parents.At(w), e.nodes.At(w).current = f.mark+level+1, v, e.arcs.At(i).mate
					*found.At(filled) = w
					filled++
				}
			}
		}
	}
}
