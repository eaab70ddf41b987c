package coordinator

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	sweepfile "github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const modelJobs = 8

func modelDraft(t *testing.T) *ledger.Draft {
	text, dir := "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n", t.TempDir()
	for job := range modelJobs {
		text += fmt.Sprintf("[[instances]]\ngenerator = \"ak\"\nparams = { k = %d, cap = 1 }\nmemory = \"%dMB\"\n", job+2, 400+80*job)
	}
	if err := os.WriteFile(filepath.Join(dir, "model.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded := testenv.Sure(jobs.Load(t.Context(), testenv.Sure(sweepfile.Read(filepath.Join(dir, "model.toml"))), plugins.NewService(builtin.Plugin())))
	store := testenv.Sure(ledger.Open(dir))
	t.Cleanup(func() { store.Close() })
	return testenv.Sure(store.Draft(loaded.Sweep, loaded.Plan, false))
}

// Whatever workers say, and in whatever order, every unfinished job is in flight or waits in exactly one lane.
func TestNoJobIsEverLost(t *testing.T) {
	draft := modelDraft(t)
	rapid.Check(t, func(r *rapid.T) {
		s := newSweep(draft, map[uint32]*farmpb.Setbacks{})
		c := &Coordinator{options: Options{Lease: time.Second}, log: zerolog.Nop(), active: map[uint64]*sweep{s.Revision.Id: s}, workers: map[string]*worker{}}
		anyJob := rapid.Uint32Range(0, modelJobs-1)
		anyLease := rapid.Custom(func(r *rapid.T) *farmpb.Lease {
			lease := &farmpb.Lease{Revision: s.Revision.Id, Job: anyJob.Draw(r, "job")}
			if f := s.flights[lease.Job]; rapid.Bool().Draw(r, "current") && f != nil {
				lease.Ticket = f.ticket
			}
			return lease
		})
		anyLane := func(r *rapid.T) *lane { return s.laneOf(anyJob.Draw(r, "lane of")) }
		r.Repeat(map[string]func(*rapid.T){
			"heartbeat": func(r *rapid.T) {
				id := rapid.Int64Range(1, 3).Draw(r, "worker")
				beat := &farmpb.Heartbeat{
					Worker: &farmpb.Worker{Id: fmt.Sprint(id), Host: &farmpb.Host{}, Memory: (400 + 200*id) << 20},
					Held:   rapid.SliceOfN(anyLease, 0, 3).Draw(r, "held"), Leaving: rapid.Bool().Draw(r, "leaving"),
				}
				for _, lease := range rapid.SliceOfN(anyLease, 0, 2).Draw(r, "handed back") {
					cause := farmpb.Handback_Cause(rapid.Int32Range(0, 3).Draw(r, "cause"))
					beat.Handbacks = append(beat.Handbacks, &farmpb.Handback{Lease: lease, Cause: cause, Memory: 900 << 20, RanNanos: 1e9})
				}
				testenv.Sure(c.handleHeartbeat(beat))
			},
			"feed":        func(r *rapid.T) { s.next(anyLane(r), 2) },
			"lose stream": func(r *rapid.T) { anyLane(r).reset() },
			"time passes": func(*rapid.T) { c.clock += 600 * time.Millisecond; c.expireWorkers() },
			"finish": func(r *rapid.T) {
				if job := anyJob.Draw(r, "job"); !s.finished[job] {
					s.finish(job)
				}
			},
			"": func(r *rapid.T) { checkBooks(r, c, s) },
		})
	})
}

func checkBooks(r *rapid.T, c *Coordinator, s *sweep) {
	pending, running := map[*lane]int{}, 0
	for job := range uint32(modelJobs) {
		switch f := s.flights[job]; {
		case s.finished[job] && f != nil:
			r.Fatalf("job %d is finished and in flight", job)
		case s.finished[job]:
		case f == nil:
			l := s.laneOf(job)
			if pending[l]++; !slices.Contains(slices.Concat(l.backlog, l.returned), job) && s.troubles[job].GetLosses() < maxLosses {
				r.Fatalf("job %d is in no lane", job)
			}
		case f.holder != nil:
			if running++; c.workers[f.holder.Id] != f.holder || !f.holder.held[f] {
				r.Fatalf("job %d is held by a worker that does not know it", job)
			}
		case f.lane.unclaimed[job] != f || !slices.Contains(slices.Collect(maps.Values(s.lanes)), f.lane):
			r.Fatalf("job %d is in a stream that nobody audits", job)
		}
	}
	for _, l := range s.lanes {
		if l.pending != pending[l] || s.running != running {
			r.Fatalf("a lane counts %d pending, not %d, or the sweep %d running, not %d", l.pending, pending[l], s.running, running)
		}
	}
}
