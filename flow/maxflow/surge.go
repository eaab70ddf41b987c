package maxflow

// Surge is this library's own algorithm, made only to be fast. It is [Pseudoflow] with two shortcuts
// and four safeguards against that method's quadratic cases, all within the timed solve:
//
//   - A root fills the arcs that cannot take all its excess, one after another, and joins no tree by them.
//   - The search ends as soon as the arcs into the sink are full.
//   - When pushes come to outweigh searching, excess waits inside the trees and then moves in one wave.
//   - When waves do not cure that, all weak trees are grafted onto those with a deficit.
//   - When searching comes to outweigh the network's size, a global update raises all labels at once.
//   - Where a route of wide arcs runs among much narrower ones, it is filled first.
//
// On a picture or a bipartite graph it first gives [EIBFS] a few passes, which are usually enough.
// A large picture is first solved in strips, on several cores.
// In a volume it serves the latest root first. With few terminal arcs it tries short paths, found from both ends,
// and then EIBFS if there are hubs.
// Where very wide arcs join pools of nodes it starts with a sweep through those, and on another sparse graph
// that is one-way or long from a tree of shortest paths to the deficits.
func Surge() Algorithm {
	return tunedSurge(tuning{
		burst: 64, freeSteps: 16, pushesPerScan: 2, passesPerUpdate: 12, wavesPerGraft: 32, searchPasses: 24,
		stripNodes: 1 << 16, stripRows: 64,
	})
}

// tuning lets tests bring on waves and updates in small networks.
type tuning struct {
	// burst is how many arcs a root may fill before others get their turn.
	burst int
	// Excess waits after freeSteps pushes if there have been over pushesPerScan for each arc scan.
	freeSteps, pushesPerScan int64
	// passesPerUpdate is the searching between two updates, as a multiple of nodes plus arcs.
	passesPerUpdate int64
	// wavesPerGraft is how many waves must have failed to bring pushes within their budget.
	wavesPerGraft int
	// searchPasses is the budget of the breadth-first search, in the same unit.
	searchPasses int64
	// A strip of a picture has at least so many nodes and rows.
	stripNodes, stripRows int64
}

func tunedSurge(t tuning) Algorithm {
	return Algorithm{
		Name: "surge", Summary: "pseudoflow with batched pushes, global updates and scaling; the fastest here",
		files: []string{"forest.go", "ranked.go", "surge.go", "surge_wave.go", "surge_update.go", "surge_scale.go", "surge_classes.go",
			"surge_search.go", "surge_strips.go", "surge_start.go", "surge_pool.go", "surge_paths.go", "levels.go", "levels_adopt.go", "greedy.go"},
		bytesPerNode: 93, wideBytesPerNode: wideStemBytes,
		narrow: func() engine { return &surge[uint32]{tuning: t} },
		wide:   func() engine { return &surge[int64]{tuning: t} },
	}
}

type surge[C capacity] struct {
	ranked[C]
	tuning
	breadthFirst eibfs[C]
	strips       strips[C]
	// planted says that the forest, not only the graph, holds the flow.
	planted bool
	// waiting is the first of the nodes whose excess waits for a wave.
	waiting uint32
	// deficit is what the arcs into the sink can still take.
	deficit int64
	// limits has a bit for each phase of scaling that is left. Arcs below the highest are hidden.
	limits uint64
	// setup is the work before the first search, which the budget for pushes leaves out.
	setup Counters
}

func (s *surge[C]) reserve() {
	s.planted = false
	searches := s.suitsBreadthFirst()
	if searches || s.looksSocial() {
		s.breadthFirst.graph = s.graph
		s.strips.reserve(&s.breadthFirst, s.stripCount())
	}
	if searches && s.pairedArcs > 0 {
		s.resize() // A picture seldom needs the forest, so it pays for its pages only then.
		return
	}
	s.ranked.reserve()
}

func (s *surge[C]) completeFlow() bool {
	if s.planted {
		s.storeStems()
	}
	return s.graph.completeFlow()
}

func (s *surge[C]) findCut() bool {
	s.order = queuedLatestFirst
	searched := s.suitsBreadthFirst()
	if s.looksLikeVolume() || searched && s.searchBudget() == 0 {
		s.order = stacked
	}
	if searched {
		found, ok := s.searchBreadthFirst()
		if found || !ok {
			return ok
		}
	}
	s.begin(searched)
	s.limits = s.earlyLimits()
	s.hide()
	if s.limits == 0 && !searched {
		found, ok := s.takeHeadStart()
		if found || !ok {
			return ok
		}
	}
	s.setup = s.Counters
	mayScale, size := s.limits == 0, int64(s.n)+int64(s.m)
	due := s.searching() + s.searchingPerUpdate(size)
	for waves, overrun := 0, size/4; s.deficit > 0; {
		if s.stopped() {
			return false
		}
		if s.searching() > due {
			s.wave()
			restarted := mayScale && s.restartToScale()
			if !restarted && !s.update(false) {
				return false
			}
			mayScale, due = false, s.searching()+s.searchingPerUpdate(size)
		}
		root := s.choose()
		switch {
		case root != none:
			s.serve(root)
		case s.waiting != none:
			s.wave()
			waves++
			if waves >= s.wavesPerGraft && -s.pushBudget() > overrun {
				waves, overrun = 0, 2*overrun
				if !s.update(true) {
					return false
				}
			}
		case s.limits != 0:
			s.nextPhase()
		default:
			return true
		}
	}
	s.cutAtSink()
	return true
}

// searchingPerUpdate is longer where arcs are paired. In a picture an update sends the excess the long way round.
func (s *surge[C]) searchingPerUpdate(size int64) int64 {
	const pairedFactor = 4
	if s.pairedArcs > 0 {
		return pairedFactor * s.passesPerUpdate * size
	}
	return s.passesPerUpdate * size
}

// begin plants the trees and adds up the deficit.
func (s *surge[C]) begin(hasFlow bool) {
	s.waiting, s.planted = none, true
	s.start(hasFlow)
	deficit := int64(0)
	for v := range s.n {
		self := s.nodes.At(v)
		self.current = 0
		deficit -= min(self.excess, 0)
	}
	s.deficit = deficit
}

// cutAtSink ends the search once the arcs into the sink are full, wherever the other excess is.
func (s *surge[C]) cutAtSink() {
	if s.limits != 0 {
		s.reveal()
	}
	fill(s.labels.View, s.n, s.n)
	*s.labels.At(s.sink) = 0
}

// deposit stands in for ranked's, to keep count of the deficit without a second call.
func (s *surge[C]) deposit(v uint32, amount int64) {
	root := s.nodes.At(v)
	before := root.excess
	root.excess += amount
	if before > 0 {
		return
	}
	s.deficit -= min(amount, -before)
	if root.excess > 0 {
		s.enqueue(v, *s.labels.At(v))
	}
}

// searching weighs a relabel as two arc scans.
func (s *surge[C]) searching() int64 { return s.ArcScans + 2*s.Relabels }

// serve merges a strong tree into a lower one, or else queues its root again.
func (s *surge[C]) serve(root uint32) {
	self, excess := s.vertices.At(root), &s.nodes.At(root).excess
	for range s.burst {
		v := s.search(root, s.highest)
		if v == none {
			s.highest++
			break
		}
		if v != root || int64(s.arcs.At(self.current).residual) >= *excess {
			s.hang(v, s.vertices.At(v).current)
			amount := *excess
			*excess = 0
			s.pass(root, amount)
			return
		}
		head, a := s.tips.At(self.current).head(), *s.arcs.At(self.current)
		*s.tips.At(self.current), s.arcs.At(self.current).residual = tip(head)|full, 0
		*s.tips.At(a.mate) = tip(root) | blocked
		s.arcs.At(a.mate).residual += a.residual
		s.vertices.At(head).include(a.mate)
		s.Pushes++
		s.SaturatingPushes++
		*excess -= int64(a.residual)
		s.pass(head, int64(a.residual))
	}
	s.enqueue(root, s.highest)
}
