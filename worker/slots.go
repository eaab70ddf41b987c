package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// Measurer is a slot: see [measure.Slot].
type Measurer interface {
	Measure(context.Context, measure.Batch) ([]measure.Result, error)
}

// slots hands out a worker's cores. Each core has a slot of its own. A run on several gets a wide slot, which is kept
// with its plugins until other cores are combined with any of its own.
type slots struct {
	topology proc.Topology
	node     *measure.Node // Nil with Options.Measurers.
	narrow   map[int]Measurer
	// idle is guarded by worker.mu.
	idle []int

	mu sync.Mutex
	// wide lists each wide slot under every one of its cores.
	wide map[int]*wideSlot
}

type wideSlot struct {
	*measure.Slot
	cores []int
}

func newSlots(node *measure.Node, topology proc.Topology, cores []int) (*slots, error) {
	s := &slots{topology: topology, node: node, narrow: map[int]Measurer{}, idle: slices.Clone(cores), wide: map[int]*wideSlot{}}
	for _, core := range cores {
		slot, err := node.NewSlot(core)
		if err != nil {
			s.close()
			return nil, fmt.Errorf("pinning to CPU %d: %w", core, err)
		}
		s.narrow[core] = slot
	}
	return s, nil
}

// newStandIns gives each measurer a made-up core.
func newStandIns(measurers []Measurer) *slots {
	s := &slots{narrow: map[int]Measurer{}}
	for core, measurer := range measurers {
		s.narrow[core] = measurer
		s.idle = append(s.idle, core)
	}
	return s
}

// take removes cores from the idle ones, of which there must be enough.
func (s *slots) take(count int) []int {
	if s.node == nil {
		rest := len(s.idle) - count
		taken := slices.Clone(s.idle[rest:])
		s.idle = s.idle[:rest]
		return taken
	}
	taken := s.topology.Pick(s.idle, count)
	slices.Sort(taken)
	s.idle = slices.DeleteFunc(s.idle, func(core int) bool { return slices.Contains(taken, core) })
	return taken
}

func (s *slots) giveBack(cores []int) { s.idle = append(s.idle, cores...) }

// measure runs a batch on cores that were taken for it.
func (s *slots) measure(ctx context.Context, cores []int, batch measure.Batch) ([]measure.Result, error) {
	if len(cores) == 1 || s.node == nil {
		return s.narrow[cores[0]].Measure(ctx, batch)
	}
	slot, err := s.wideSlot(cores)
	if err != nil {
		return make([]measure.Result, len(batch.Jobs)), err
	}
	return slot.Measure(ctx, batch)
}

// wideSlot may close the slots that overlap the new one. They are idle, since some of their cores were.
func (s *slots) wideSlot(cores []int) (*wideSlot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.wide[cores[0]]
	if kept != nil && slices.Equal(kept.cores, cores) {
		return kept, nil
	}
	for _, core := range cores {
		s.closeWide(core)
	}
	slot, err := s.node.NewSlot(cores...)
	if err != nil {
		return nil, fmt.Errorf("pinning to the CPUs %v: %w", cores, err)
	}
	made := &wideSlot{slot, cores}
	for _, core := range cores {
		s.wide[core] = made
	}
	return made, nil
}

func (s *slots) closeWide(core int) {
	slot := s.wide[core]
	if slot == nil {
		return
	}
	slot.Close()
	for _, member := range slot.cores {
		delete(s.wide, member)
	}
}

func (s *slots) close() {
	for core, measurer := range s.narrow {
		s.closeWide(core)
		if slot, own := measurer.(*measure.Slot); own {
			slot.Close()
		}
	}
}
