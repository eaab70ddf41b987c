package worker

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// idleWorker has no connection, and one revision that is ready.
func idleWorker(cores int, memory int64, lanes ...*farmpb.Lane) *worker {
	sweep := &measure.Sweep{Sweep: &farmpb.Sweep{Name: "study"}}
	return &worker{
		identity: &farmpb.Worker{Slots: uint32(cores), Memory: memory}, slots: newStandIns(make([]Measurer, cores)), lanes: lanes,
		assignments: map[*assignment]bool{}, held: map[farmpb.TaskID]*heldTask{},
		revisions: map[uint64]*revision{0: {sweep: sweep, jobTimes: map[jobKind]time.Duration{}}},
	}
}

// assign does what the dispatcher does with one fetched job, but measures nothing.
func (w *worker) assign(lane *farmpb.Lane) *assignment {
	a := w.reserve(lane)
	lease := &farmpb.Lease{Cores: lane.Cores, Ticket: 1}
	a.jobs, a.leases = []*farmpb.Job{{Lease: lease, Instance: &farmpb.Instance{}}}, [][]*farmpb.Lease{{lease}}
	a.recordedAt = time.Now()
	w.held[lease.ID()] = &heldTask{lease: lease, assignment: a}
	return a
}

// However jobs end, none shares a core or oversteps the memory, and an endless supply of small ones starves no large one.
func TestLargeAndSmallJobsShareAWorker(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		const cores, memory = 8, 100
		small := &farmpb.Lane{Cores: 1, Memory: rapid.Int64Range(1, 20).Draw(r, "small memory")}
		large := &farmpb.Lane{Cores: rapid.Uint32Range(1, cores).Draw(r, "cores"), Memory: rapid.Int64Range(21, memory).Draw(r, "memory")}
		w := idleWorker(cores, memory, small)
		w.slots.node = &measure.Node{}
		for core := range cores {
			w.slots.topology = append(w.slots.topology, proc.Core{CPU: core, Node: core / 4})
		}
		var running []*assignment
		for ended := 0; ; ended++ {
			for lane := w.choose(); lane != nil; lane = w.choose() {
				running = append(running, w.reserve(lane))
			}
			w.lanes = []*farmpb.Lane{small, large}
			used := slices.Clone(w.slots.idle)
			for a := range w.assignments {
				used = append(used, a.cores...)
			}
			slices.Sort(used)
			if len(used) != cores || len(slices.Compact(used)) != cores || w.freeMemory() < 0 {
				r.Fatalf("the cores are %v, and %d bytes are free", used, w.freeMemory())
			}
			if slices.ContainsFunc(running, func(a *assignment) bool { return a.lane == large }) {
				return
			}
			if ended > cores {
				r.Fatalf("the large job still waits after %d small ones have ended", ended)
			}
			w.free(running[0])
			running = running[1:]
		}
	})
}

func TestAJobGoesBackOnlyAfterItsRunsAreCommitted(t *testing.T) {
	lane := &farmpb.Lane{Cores: 1}
	w := idleWorker(1, 1, lane)
	log := measure.Log{ID: []byte("id"), Data: make([]byte, queue.MaxPayload+1)}
	record := &farmpb.Record{Cells: []*farmpb.Cell{{}}}
	w.finish(w.assign(lane), []measure.Result{{Record: record, Logs: []measure.Log{log}, Handback: &farmpb.Handback{}}}, time.Second, ErrAllocationEnded)

	logged := 0
	for len(w.unreported) > 0 {
		if len(w.handbacks) > 0 || len(w.held) != 1 {
			t.Fatalf("before the commit there are %d handbacks and %d held tasks", len(w.handbacks), len(w.held))
		}
		report, count := w.nextReport()
		for _, chunk := range report.Logs {
			logged += len(chunk.Data)
		}
		if len(report.Results) > 0 && (logged != len(log.Data) || !report.Results[0].Partial) {
			t.Errorf("after %d bytes of its log came %v", logged, report.Results[0])
		}
		w.acknowledge(count)
	}
	// It made progress, so the end of the allocation does not count against it.
	if len(w.held) != 0 || w.logBytes != 0 || len(w.handbacks) != 1 || w.handbacks[0].Cause != farmpb.Handback_RETURNED {
		t.Errorf("in the end it holds %v and %d bytes, and hands back %v", w.held, w.logBytes, w.handbacks)
	}
}

func TestAnAllocationThatEndsBeforeAnyRunCounts(t *testing.T) {
	lane := &farmpb.Lane{Cores: 1}
	w := idleWorker(1, 1, lane)
	w.finish(w.assign(lane), make([]measure.Result, 1), time.Second, ErrAllocationEnded)
	if len(w.handbacks) != 1 || w.handbacks[0].Cause != farmpb.Handback_ALLOCATION_ENDED || len(w.slots.idle) != 1 {
		t.Errorf("it hands back %v", w.handbacks)
	}
}

func TestASpreadJobKeepsTheRunsThatItStarted(t *testing.T) {
	lane := &farmpb.Lane{Cores: 2}
	w := idleWorker(2, 1, lane)
	a := w.assign(lane)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	a.cancel = cancel
	for spare, want := range map[uint32]bool{0: false, 1: false, 2: true} {
		w.spareCores = map[uint64]uint32{0: spare}
		if a.WouldSpread() != want {
			t.Errorf("with %d spare cores, spreading a run on two is %v", spare, !want)
		}
	}

	a.Spread(0, []*farmpb.RunName{{Column: 7, Number: 1}, {Column: 8, Number: 1}}, []*farmpb.RunName{{Column: 7, Number: 2}})
	held := slices.Collect(maps.Keys(w.held))
	if len(held) != 2 || !held[0].IsRun() || !held[1].IsRun() || len(w.handbacks[0].Runs) != 3 {
		t.Fatalf("it holds %v, and hands back %v", held, w.handbacks)
	}
	w.drop(a.leases[0][:1])
	if ctx.Err() != nil {
		t.Error("it was stopped although one of its runs is still wanted")
	}
	w.drop(a.leases[0][1:])
	if ctx.Err() == nil {
		t.Error("it goes on although none of its runs is wanted")
	}
}
