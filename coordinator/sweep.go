package coordinator

import (
	"maps"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The share of partly reused rows that are timed again to show drift, and its bounds.
const (
	driftEvery   = 20
	driftAtLeast = 3
	driftAtMost  = 20
)

// sweep is a revision that is being measured.
type sweep struct {
	*ledger.View
	// progress is as last committed. It is replaced, never changed, so that readers can keep it.
	progress *farmpb.Progress
	// model is the CPU model that jobs are offered to; the first result makes it final.
	model    string
	finished []bool
	flights  map[uint32]*flight
	lanes    map[laneKey]*lane
	splits   []int64 // Workers' sizes at which memory classes are divided, in rising order.
	troubles map[uint32]*farmpb.Setbacks
	unsaved  map[uint32]*farmpb.Setbacks
	rechecks map[uint32]bool
	// carried maps jobs that were running when their revision was superseded to this one's.
	carried  map[farmpb.JobID]carriedJob
	running  int
	feedFrom time.Duration
	pace     pace
}

type carriedJob struct{ job, revision uint32 }

// flight is a job between being fed and being finished or taken back.
type flight struct {
	sweep  *sweep
	job    uint32
	lane   *lane
	ticket uint64
	// Until a worker claims it: its place in the lane's stream, and when it was seen to have left that.
	sequence uint64
	takenAt  time.Duration
	holder   *worker
}

func newSweep(draft *ledger.Draft, troubles map[uint32]*farmpb.Setbacks) *sweep {
	s := &sweep{
		View: draft.View, progress: draft.Progress, model: draft.Progress.CpuModel, finished: make([]bool, draft.Plan.Jobs()),
		flights: map[uint32]*flight{}, lanes: map[laneKey]*lane{}, troubles: troubles, unsaved: map[uint32]*farmpb.Setbacks{},
		rechecks: map[uint32]bool{}, carried: map[farmpb.JobID]carriedJob{},
	}
	for job := range s.finished {
		s.finished[job] = true
	}
	for _, job := range draft.Pending {
		s.finished[job] = false
		s.enqueue(job, false)
	}
	maps.Copy(s.unsaved, troubles) // So that the collector fails those that have had their last chance.
	if partial := len(draft.Partial); partial > 0 && !s.Revision.Sweep.ByObjective {
		count := min(max(partial/driftEvery, min(driftAtLeast, (partial+3)/4)), driftAtMost)
		for i := range count {
			s.rechecks[draft.Partial[(2*i+1)*partial/(2*count)]] = true
		}
	}
	return s
}

func (s *sweep) name() string { return s.Revision.Sweep.Name }

func (s *sweep) pending(job uint32) bool { return !s.finished[job] && s.flights[job] == nil }

// enqueue makes a job wait in its lane. One that comes back goes first, so that rows complete in order.
func (s *sweep) enqueue(job uint32, again bool) {
	l := s.laneOf(job)
	l.pending++
	if again {
		l.returned = append(l.returned, job)
	} else {
		l.backlog = append(l.backlog, job)
	}
}

// launch puts a pending job in flight. Its entry in the lane's backlog is skipped when its turn comes.
func (s *sweep) launch(job uint32) *flight {
	f := &flight{sweep: s, job: job, lane: s.laneOf(job), ticket: rand.Uint64()}
	f.lane.pending--
	s.flights[job], f.lane.unclaimed[job] = f, f
	return f
}

func (f *flight) claim(holder *worker, ticket uint64) {
	delete(f.lane.unclaimed, f.job)
	f.holder, f.ticket, holder.held[f] = holder, ticket, true
	f.sweep.running++
}

func (f *flight) land() {
	delete(f.sweep.flights, f.job)
	delete(f.lane.unclaimed, f.job)
	if f.holder != nil {
		delete(f.holder.held, f)
		f.sweep.running--
	}
}

// takeBack makes the job pending again. change, if not nil, adds to its history first.
func (f *flight) takeBack(change func(*farmpb.Setbacks)) {
	f.land()
	if change != nil {
		trouble := &farmpb.Setbacks{}
		proto.Merge(trouble, f.sweep.troubles[f.job])
		change(trouble)
		f.sweep.troubles[f.job], f.sweep.unsaved[f.job] = trouble, trouble
	}
	f.sweep.enqueue(f.job, true)
}

func (s *sweep) finish(job uint32) {
	if s.pending(job) {
		s.launch(job)
	}
	s.flights[job].land()
	s.finished[job] = true
	delete(s.troubles, job)
}

// resolve finds the job that a lease is on, and the number of the revision that fed it.
// It returns nil if the job is finished or no longer wanted.
func (c *Coordinator) resolve(lease *farmpb.Lease) (s *sweep, job, revision uint32) {
	if s = c.active[lease.GetRevision()]; s != nil {
		job, revision = lease.Job, s.Revision.Number
	} else {
		for _, successor := range c.active {
			if carried, ok := successor.carried[lease.ID()]; ok {
				s, job, revision = successor, carried.job, carried.revision
			}
		}
	}
	if s == nil || int(job) >= len(s.finished) || s.finished[job] {
		return nil, 0, 0
	}
	return s, job, revision
}
