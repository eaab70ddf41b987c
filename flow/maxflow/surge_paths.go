package maxflow

import (
	"math"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// In a random or social graph, searches from both ends meet after about √n nodes (Bläsius, Friedrich and Weyand,
// "Efficiently computing maximum flows in scale-free networks", 2021). With few terminal arcs, a few hundred
// such paths are the whole flow, and most of the graph is never read. Departure: each search finds one path.

// A label says in which search, and from which end, a node was last found. A closed node has proved to lie on that
// end's side of the cut: no path will ever pass through it.
const closed = math.MaxUint32 - 1

// pathEnd is one half of a search.
type pathEnd struct {
	// side is 0 for the excesses and 1 for the deficits, and sign that of their excess.
	side uint32
	sign int64
	// barred flags the arcs that this end cannot follow.
	barred tip
	// The terminal arcs from next on may lead to nodes with such an excess.
	next, end uint32
	// found lists the nodes, of which some have been scanned. Each one's current is the arc that it was found by.
	found           memory.View[uint32]
	scanned, filled uint32
}

// hasFewTerminalArcs reports whether a few searches for each would read less than the whole graph.
func (s *surge[C]) hasFewTerminalArcs() bool {
	count := 4 * int64(s.terminalEnd-s.sourceArcs)
	return count <= int64(s.m)/max(count, 1)
}

// augmentShortPaths reports whether it has found the cut. It gives up once the searches are long on average, and
// within a few passes over the arcs. The trees must then be planted again.
func (s *surge[C]) augmentShortPaths() (found, ok bool) {
	const scansPerSearch, mostPasses = 16, 4
	root := int64(math.Sqrt(float64(s.m)))
	ends := [2]pathEnd{
		{side: 0, sign: 1, barred: full, next: s.sourceArcs, end: s.sinkArcs, found: s.queue.View},
		{side: 1, sign: -1, barred: blocked, next: s.sinkArcs, end: s.terminalEnd, found: s.queue.From(int(s.n))},
	}
	fill(s.labels.View, s.n, 0)
	limit, budget := s.ArcScans, s.ArcScans+mostPasses*int64(s.m)
	for stamp := uint32(2); s.ArcScans < budget && stamp < closed; stamp += 2 {
		for k := range ends {
			if !s.startSearch(&ends[k], stamp) {
				s.cutAtClosed(ends[k].side)
				return true, true
			}
		}
		limit += scansPerSearch * root
		if !s.searchFromBothEnds(&ends, stamp, limit) {
			break
		}
		if s.stopped() {
			return false, false
		}
	}
	return false, true
}

// startSearch reports whether the end has a node left to start from.
func (s *surge[C]) startSearch(e *pathEnd, stamp uint32) bool {
	for ; e.next < e.end; e.next++ {
		if v := s.arcs.At(e.next).mate; e.sign*s.nodes.At(v).excess > 0 && *s.labels.At(v) < closed {
			*s.labels.At(v), s.nodes.At(v).current = stamp+e.side, none
			*e.found.At(0), e.scanned, e.filled = v, 0, 1
			return true
		}
	}
	return false
}

// searchFromBothEnds fills one path, or closes all that one end can reach. It returns false if the scans pass a limit first.
func (s *surge[C]) searchFromBothEnds(ends *[2]pathEnd, stamp uint32, limit int64) bool {
	tips, labels := s.tips.View, s.labels.View
	for s.ArcScans < limit {
		e := &ends[0]
		if ends[1].filled < e.filled {
			e = &ends[1]
		}
		if e.scanned == e.filled {
			for k := range e.filled {
				*labels.At(*e.found.At(k)) = closed + e.side
			}
			return true
		}
		v, own := *e.found.At(e.scanned), stamp+e.side
		e.scanned++
		if e.sign*s.nodes.At(v).excess < 0 {
			s.fillPath(e, v, none)
			return true
		}
		first, end := s.nodes.At(v).first, s.nodes.At(v+1).first
		s.scan(end - first + 1)
		for i := first; i < end; i++ {
			t := *tips.At(i)
			if t&e.barred != 0 {
				continue
			}
			switch w, label := t.head(), *labels.At(t.head()); {
			case label < stamp:
				*labels.At(w), s.nodes.At(w).current, *e.found.At(e.filled) = own, i, w
				e.filled++
			case label == own^1:
				s.fillPath(e, v, i)
				return true
			}
		}
	}
	return false
}

// fillPath augments between an end's start and v, and from there over a bridge to the other end's start, unless that is none.
func (s *surge[C]) fillPath(e *pathEnd, v, bridge uint32) {
	// The lists of nodes have served. The first takes the path's arcs.
	path, length := s.queue.View, uint32(0)
	trace := func(i uint32, sign int64) (tail uint32) {
		mate := s.arcs.At(i).mate
		*path.At(length) = i
		if sign < 0 {
			*path.At(length) = mate
		}
		length++
		return s.tips.At(mate).head()
	}
	near, far := v, v
	if bridge != none {
		trace(bridge, e.sign)
		for far = s.tips.At(bridge).head(); s.nodes.At(far).current != none; {
			far = trace(s.nodes.At(far).current, -e.sign)
		}
	}
	for s.nodes.At(near).current != none {
		near = trace(s.nodes.At(near).current, e.sign)
	}
	amount := min(e.sign*s.nodes.At(near).excess, -e.sign*s.nodes.At(far).excess)
	for k := range length {
		amount = min(amount, int64(s.arcs.At(*path.At(k)).residual))
	}
	for k := range length {
		s.SaturatingPushes += s.push(*path.At(k), amount)
	}
	s.Pushes += int64(length)
	s.nodes.At(near).excess -= e.sign * amount
	s.nodes.At(far).excess += e.sign * amount
}

// cutAtClosed puts the closed nodes of an end that has nothing left to send on its side, and all others on the other.
func (s *surge[C]) cutAtClosed(side uint32) {
	for v := range s.n {
		onSourceSide := (*s.labels.At(v) == closed+side) == (side == 0)
		*s.labels.At(v) = 0
		if onSourceSide {
			*s.labels.At(v) = s.n
		}
	}
}
