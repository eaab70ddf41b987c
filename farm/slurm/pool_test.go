package slurm

import (
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/worker"
)

func TestDemandFollowsTheWaitingJobs(t *testing.T) {
	request := Request{Cores: 4}
	least := size{Cores: 4, Memory: 8000 << 20, Time: time.Hour, Jobs: 4}
	atWork := size{Cores: 8, Memory: 16000 << 20, Time: time.Hour, Jobs: 2}
	waiting := func(group farm.Waiting) farm.SweepStatus {
		return farm.SweepStatus{State: "waiting", Pending: group.Jobs, Waiting: []farm.Waiting{group}}
	}
	for name, c := range map[string]struct {
		sweep   farm.SweepStatus
		workers []farm.WorkerStatus
		want    size
		count   int
	}{
		"small jobs":  {sweep: waiting(farm.Waiting{Jobs: 9}), want: least, count: 3},
		"wide jobs":   {sweep: waiting(farm.Waiting{Jobs: 3, Cores: 16}), want: size{16, 32000 << 20, time.Hour, 1}, count: 3},
		"two fit":     {sweep: waiting(farm.Waiting{Jobs: 6, Memory: 3 << 30}), want: size{4, 8000 << 20, time.Hour, 2}, count: 3},
		"large jobs":  {sweep: waiting(farm.Waiting{Jobs: 2, Memory: 30 << 30}), want: size{4, worker.MemoryFor(30<<30, 4), time.Hour, 1}, count: 2},
		"long jobs":   {sweep: waiting(farm.Waiting{Jobs: 1, Seconds: 7201}), want: size{4, 8000 << 20, 123 * time.Minute, 4}, count: 1},
		"a backlog":   {sweep: farm.SweepStatus{State: "running", Pending: 10}, workers: []farm.WorkerStatus{{Slots: 8, Running: 2}}, want: atWork, count: 5},
		"idle slots":  {sweep: farm.SweepStatus{State: "running", Pending: 8}, workers: []farm.WorkerStatus{{Slots: 8}}},
		"nearly over": {sweep: farm.SweepStatus{State: "running", Pending: 1000, SecondsLeft: 20}},
		"cancelled":   {sweep: farm.SweepStatus{Pending: 1000, State: "cancelled"}},
	} {
		got := request.demands(farm.Status{Sweeps: []farm.SweepStatus{c.sweep}, Workers: c.workers}, atWork)
		if len(got) != min(c.count, 1) || c.count > 0 && (got[0].size != c.want || got[0].workers != c.count) {
			t.Errorf("%s: got %+v, want %d of %+v", name, got, c.count, c.want)
		}
	}
}

func TestTheCapIsNeverPromisedTwice(t *testing.T) {
	d := demand{size: size{Cores: 4, Time: 2 * time.Hour}, leastTime: 10 * time.Minute}
	for _, want := range []struct {
		coreHours float64
		workers   int
		time      time.Duration
	}{{1000, 5, 2 * time.Hour}, {23.9, 2, 2 * time.Hour}, {6, 1, 90 * time.Minute}, {0.5, 0, 0}, {-3, 0, 0}} {
		if workers, limit := d.afford(5, want.coreHours); workers != want.workers || limit != want.time {
			t.Errorf("got %d for %v, want %+v", workers, limit, want)
		}
	}
}

func TestEveryTaskIsChargedOnce(t *testing.T) {
	a, start := &account{Tasks: map[string]*task{}}, time.Now()
	running := listing{State: "RUNNING", CPUs: 4, Elapsed: time.Hour, Limit: 3 * time.Hour}
	completed := listing{State: "COMPLETED", CPUs: 4, Elapsed: 90 * time.Minute, Limit: 3 * time.Hour}
	for i, step := range []struct {
		after           time.Duration
		listed          map[string]listing
		ended           int
		used, committed float64
	}{
		{0, map[string]listing{"1_0": running, "1_1": running}, 0, 8, 24},
		{time.Minute, map[string]listing{"1_0": completed, "1_1": running}, 1, 10, 18},
		{2 * time.Minute, map[string]listing{"1_0": completed, "1_1": running}, 0, 10, 18},
		// No coordinator saw how the second one ended.
		{48 * time.Hour, nil, 1, 18, 18},
		{49 * time.Hour, nil, 0, 18, 18},
	} {
		ended := a.update(step.listed, start.Add(step.after))
		if len(ended) != step.ended || a.used() != step.used || a.committed() != step.committed {
			t.Errorf("step %d: %d ended, %v used and %v committed; want %+v", i, len(ended), a.used(), a.committed(), step)
		}
	}
}

func TestPausesDoubleUpToALimit(t *testing.T) {
	p, now := &Pool{backoffs: map[size]backoff{}}, time.Now()
	var minutes []float64
	for range 8 {
		p.backOff(size{}, now, "one worker failed")
		p.backOff(size{}, now, "and another of its array")
		minutes = append(minutes, p.backoffs[size{}].pause.Minutes())
		now = p.backoffs[size{}].until
	}
	if want := []float64{0.5, 1, 2, 4, 8, 16, 30, 30}; !slices.Equal(minutes, want) {
		t.Errorf("got %v, want %v", minutes, want)
	}
}
