package maxflow

// Surge is this library's own algorithm, made only to be fast. It is [Pseudoflow] with one shortcut
// and two safeguards against that method's quadratic cases, all within the timed solve:
//
//   - A root fills the arcs that cannot take all its excess, one after another, and joins no tree by them.
//   - When pushes come to outweigh searching, excess waits inside the trees and then moves in one wave.
//   - When searching comes to outweigh the network's size, a global update raises all labels at once.
func Surge() Algorithm {
	return tunedSurge(tuning{burst: 64, freeSteps: 16, pushesPerScan: 2, passesPerUpdate: 12})
}

// tuning lets tests bring on waves and updates in small networks.
type tuning struct {
	// burst is how many arcs a root may fill before others get their turn.
	burst int
	// Excess waits after freeSteps pushes if there have been over pushesPerScan for each arc scan.
	freeSteps, pushesPerScan int64
	// passesPerUpdate is the searching between two updates, as a multiple of nodes plus arcs.
	passesPerUpdate int64
}

func tunedSurge(t tuning) Algorithm {
	return Algorithm{
		Name: "surge", Summary: "pseudoflow with batched pushes and global updates; the fastest here",
		files:  []string{"forest.go", "ranked.go", "refund.go", "surge.go", "surge_wave.go", "surge_update.go"},
		narrow: func() engine { return &surge[uint32]{tuning: t} },
		wide:   func() engine { return &surge[int64]{tuning: t} },
	}
}

type surge[C capacity] struct {
	ranked[C]
	tuning
	// waiting is the first of the nodes whose excess waits for a wave.
	waiting uint32
}

func (s *surge[C]) findCut() bool {
	s.waiting, s.latestFirst = none, true
	for v := range s.n {
		s.nodes.At(v).current = 0
	}
	s.start()
	period := s.passesPerUpdate * (int64(s.n) + int64(s.m))
	for due := period; !s.stopped(); {
		if s.searching() > due {
			if s.wave(); !s.update() {
				return false
			}
			due = s.searching() + period
		}
		if root := s.choose(); root != none {
			s.serve(root)
		} else if s.waiting != none {
			s.wave()
		} else {
			return true
		}
	}
	return false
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
			s.hang(v)
			amount := *excess
			*excess = 0
			s.push(root, amount)
			return
		}
		head, a := s.unlist(self, self.current)
		s.list(head, tip(root), arc[C]{link: a.link ^ atTail, residual: a.residual})
		s.Pushes++
		s.SaturatingPushes++
		*excess -= int64(a.residual)
		s.push(head, int64(a.residual))
	}
	s.enqueue(root, s.highest)
}
