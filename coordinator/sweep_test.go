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
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

const modelJobs = 5

func modelSurvey(t *testing.T) *ledger.Survey {
	text := "problem = \"maxflow\"\nsolvers = [\"hipr\", \"par\"]\n"
	for job := range modelJobs {
		text += fmt.Sprintf("[[instances]]\ngenerator = \"ak\"\nparams = { k = %d, cap = 1 }\nmemory = \"%dMB\"\n", job+2, 400+80*job)
	}
	return surveyOf(t, text, func(sweep *farmpb.Sweep) { sweep.Cpu, sweep.Runs, sweep.Columns[1].Cores = farmpb.AnyCPU, 2, 2 })
}

// surveyOf surveys a sweep file in an empty ledger, after an edit that no file could make.
func surveyOf(t *testing.T, text string, edit func(*farmpb.Sweep)) *ledger.Survey {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "model.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded := testenv.Sure(jobs.Load(t.Context(), testenv.Sure(sweepfile.Read(filepath.Join(dir, "model.toml"))), plugins.NewService(builtin.Plugin()), jobs.Options{}))
	store := testenv.Sure(ledger.Open(dir))
	t.Cleanup(func() { store.Close() })
	edit(loaded.Sweep)
	return testenv.Sure(store.Survey(loaded.Sweep, loaded.Plan, nil))
}

// allTasks lists every task that the model's sweep can have.
func allTasks(sweep *farmpb.Sweep) (tasks []task) {
	for job := range uint32(modelJobs) {
		for position, column := range sweep.Columns {
			whole := task{Job: job, Cores: column.Width()}
			tasks = append(tasks, whole, whole.WithRun(sweep.RunName(uint32(position), 0)), whole.WithRun(sweep.RunName(uint32(position), 1)))
		}
	}
	return tasks
}

// model is a coordinator without a queue or a disk, which rapid drives.
type model struct {
	c       *Coordinator
	s       *sweep
	tasks   []task
	records map[uint32][]*farmpb.Record
}

func (m *model) anyLease(r *rapid.T) *farmpb.Lease {
	t := rapid.SampledFrom(m.tasks).Draw(r, "task")
	d := m.s.deliveries[t]
	if rapid.IntRange(0, 3).Draw(r, "current") > 0 && d != nil {
		return t.Lease(m.s.Revision.Id, d.ticket)
	}
	return t.Lease(m.s.Revision.Id, 0)
}

func (m *model) anyLane(r *rapid.T) *lane {
	return m.s.laneOf(rapid.SampledFrom(m.tasks).Draw(r, "lane of"))
}

func (m *model) heartbeat(r *rapid.T) {
	id := rapid.Int64Range(1, 3).Draw(r, "worker")
	beat := &farmpb.Heartbeat{
		Worker: &farmpb.Worker{Id: fmt.Sprint(id), Host: &farmpb.Host{CpuModel: fmt.Sprint(id % 2)}, Slots: 2, Memory: (400 + 120*id) << 20},
		Held:   rapid.SliceOfN(rapid.Custom(m.anyLease), 0, 4).Draw(r, "held"), Leaving: rapid.Bool().Draw(r, "leaving"),
	}
	for _, lease := range rapid.SliceOfN(rapid.Custom(m.anyLease), 0, 2).Draw(r, "handed back") {
		column := lease.Cores - 1
		beat.Handbacks = append(beat.Handbacks, &farmpb.Handback{
			Lease: lease, Cause: farmpb.Handback_Cause(min(rapid.Int32Range(0, 6).Draw(r, "cause"), 4)), Memory: 900 << 20, RanNanos: 1e9,
			Runs: []*farmpb.RunName{m.s.Revision.Sweep.RunName(column, 0), m.s.Revision.Sweep.RunName(column, 1)},
		})
	}
	testenv.Sure(m.c.handleHeartbeat(beat))
}

// commit records one run, as the collector would.
func (m *model) commit(r *rapid.T) {
	lease := m.anyLease(r)
	job, sweep := lease.Job, m.s.Revision.Sweep
	if m.s.open[job] == 0 {
		return
	}
	instance := m.s.Plan.Instance(int(job))
	cell := &farmpb.Cell{
		Column: sweep.Columns[lease.Cores-1].Key, FirstRun: rapid.Uint32Range(0, 1).Draw(r, "run"),
		Runs: []*pluginpb.RunResult{{Answer: &pluginpb.Answer{Objective: "1"}}}, Seeds: []uint32{1},
	}
	record := &farmpb.Record{Revision: 1, Maker: instance.Maker, Host: &farmpb.Host{CpuModel: "1"}, FeatureKey: sweep.FeatureKey, Cells: []*farmpb.Cell{cell}}
	m.records[job] = append(m.records[job], record)
	row := results.NewRules(m.s.Revision).Row(instance, "", m.records[job])
	if row.Done() {
		m.s.finish(job)
		return
	}
	m.s.goOn(job, &jobResults{records: []*farmpb.Record{record}, row: row, ended: []endedDelivery{{lease.Task(), lease.Ticket}}})
}

// Whatever workers say, and in whatever order, every task that is wanted is delivered or waits in exactly one lane.
func TestNoTaskIsEverLost(t *testing.T) {
	survey := modelSurvey(t)
	rapid.Check(t, func(r *rapid.T) {
		s := newSweep(survey, map[uint32]*farmpb.Setbacks{})
		s.feedFrom = time.Second
		c := &Coordinator{options: Options{Lease: time.Second}, log: zerolog.Nop(), active: map[uint64]*sweep{s.Revision.Id: s}, workers: map[string]*worker{}}
		m := &model{c: c, s: s, tasks: allTasks(s.Revision.Sweep), records: map[uint32][]*farmpb.Record{}}
		r.Repeat(map[string]func(*rapid.T){
			"heartbeat":   m.heartbeat,
			"commit":      m.commit,
			"feed":        func(r *rapid.T) { s.next(m.anyLane(r), 3) },
			"lose stream": func(r *rapid.T) { m.anyLane(r).reset() },
			"time passes": func(*rapid.T) {
				c.clock += 600 * time.Millisecond
				c.expireWorkers()
				c.releaseModels()
			},
			"": m.check,
		})
	})
}

func (m *model) check(r *rapid.T) {
	s := m.s
	pending, running, wanted := map[*lane]int{}, map[uint32]int{}, map[uint32]bool{}
	for _, t := range m.tasks {
		d := s.deliveries[t]
		wanted[t.Job] = wanted[t.Job] || s.wants(t)
		switch {
		case !s.wants(t) && d != nil:
			r.Fatalf("%v is delivered but not wanted", t)
		case !s.wants(t):
		case d == nil:
			l := s.laneOf(t)
			pending[l]++
			listed := slices.Contains(l.returned, t) || !t.IsRun() && slices.Contains(l.backlog, t.Job)
			if !listed && s.setbacks[t.Job].GetLosses() < maxLosses {
				r.Fatalf("%v is in no lane", t)
			}
		case d.holder != nil:
			running[t.Job]++
			if m.c.workers[d.holder.Id] != d.holder || !d.holder.held[d] {
				r.Fatalf("%v is held by a worker that does not know it", t)
			}
		case d.lane.unclaimed[t] != d || !slices.Contains(slices.Collect(maps.Values(s.lanes)), d.lane):
			r.Fatalf("%v is in a stream that nobody audits", t)
		}
	}
	for job, open := range s.open {
		if wanted[uint32(job)] != (open != 0) {
			r.Fatalf("job %d has the open widths %b, and a task: %v", job, open, wanted[uint32(job)])
		}
	}
	for _, l := range s.lanes {
		if l.pending != pending[l] {
			r.Fatalf("a lane counts %d pending, not %d", l.pending, pending[l])
		}
	}
	if !maps.Equal(s.running, running) {
		r.Fatalf("the sweep counts %v running, not %v", s.running, running)
	}
}
