package measure

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// minStepLimit is the least wall time allowed for making, reading, describing or certifying an instance.
	minStepLimit = time.Hour
	// keptInstances is the memory up to which instances stay loaded until the next batch.
	keptInstances = 16 << 20
)

// errUnattributed says that a plugin died while it made several instances, so each must be tried alone.
var errUnattributed = errors.New("a plugin died while loading")

// group is jobs that are measured together, round by round. That spreads the cost of calls and of noise over them.
// It belongs to the slot's goroutine. During a call to a plugin, that only waits, and the watchdog may use the group.
type group struct {
	slot   *Slot
	sweep  *Sweep
	farm   Farm
	memory Allowance
	most   int64
	jobs   []*job
	maker  uint32 // The provider that makes the instances.
	loaded map[uint32]loading
	// started is when the group was formed, and prepared when its instances were ready.
	started, prepared time.Time
	// refused is the memory that the allowance last denied.
	refused int64
}

// newGroup takes up to size of a batch's jobs from the first on, as far as they have one maker and fit in the reserved memory.
func newGroup(slot *Slot, batch Batch, first, size int) *group {
	sweep := batch.Sweep
	g := &group{
		slot: slot, sweep: sweep, farm: batch.Farm, memory: batch.Memory, most: min(batch.Most, cmp.Or(sweep.MemoryLimit, batch.Most)),
		maker: sweep.MakerOf(batch.Jobs[first].Instance), loaded: map[uint32]loading{}, started: time.Now(),
	}
	room := batch.Reserved
	for position := first; position < min(first+size, len(batch.Jobs)); position++ {
		given := batch.Jobs[position]
		room -= given.Instance.Memory
		if len(g.jobs) > 0 && (room < 0 || sweep.MakerOf(given.Instance) != g.maker) {
			break
		}
		g.jobs = append(g.jobs, newJob(sweep, slot.node.host.CpuModel, position, given))
	}
	return g
}

// measure gives each job its result. Runs that have finished are kept even if the rest cannot be done.
func (g *group) measure(ctx context.Context) error {
	defer g.release(ctx)
	if err := g.sweep.checkInstalled(); err != nil {
		return err
	}
	stopped := g.work(ctx)
	if errors.Is(stopped, errUnattributed) {
		return stopped
	}
	if err := g.confirm(ctx); err != nil {
		return err
	}
	stopped = cmp.Or(stopped, ctx.Err())
	for _, j := range g.jobs {
		if stopped != nil && !j.left {
			j.handBack(&farmpb.Handback{})
		}
		j.result = g.takeResult(j)
	}
	return stopped
}

func (g *group) work(ctx context.Context) error {
	if err := g.makeInstances(ctx); err != nil {
		return err
	}
	if err := g.readLogs(ctx); err != nil {
		return err
	}
	g.prepared = time.Now()
	return g.rounds(ctx)
}

func (g *group) active() []*job {
	return slices.DeleteFunc(slices.Clone(g.jobs), func(j *job) bool { return j.left })
}

// fail ends a job without a measurement.
func (g *group) fail(j *job, reason string) {
	file := j.Instance.File
	if file != nil {
		reason = strings.ReplaceAll(reason, file.Path, strings.TrimSuffix(file.Name, "/"+file.Member))
	}
	j.left = true
	j.failure = shorten(reason)
}

// guard holds the slot to its allowance of memory. The sweep's own limit is the plugin host's to enforce.
func (g *group) guard(p *plugin) host.Guard {
	g.refused = 0
	return host.Guard{
		StepLimit: max(minStepLimit, time.Duration(g.sweep.WallLimitNanos)),
		Memory: func(bytes int64) bool {
			bytes += g.slot.memoryBesides(p)
			if !g.memory.Cover(bytes) {
				g.refused = bytes
			}
			return g.refused == 0
		},
	}
}

// moveUp hands back a job whose plugin was killed for want of memory, if it can get more.
func (g *group) moveUp(j *job) bool {
	if g.refused == 0 {
		return false
	}
	more, available := g.memory.Upgrade(g.refused)
	// A sweep that states its limit is promised that much, so the job waits for a worker that has it.
	if !available && g.sweep.MemoryLimit == 0 {
		return false
	}
	j.handBack(&farmpb.Handback{Cause: farmpb.Handback_OUTGREW, Memory: more})
	return true
}

// shed gives back the other jobs when one turns out to be slow.
func (g *group) shed() {
	if len(g.jobs) == 1 || time.Since(g.started) < batchTime {
		return
	}
	var slowest *job
	most := int64(-1)
	active := g.active()
	for _, j := range active {
		var spent int64
		for _, c := range j.cells {
			for _, run := range c.runs {
				spent += run.result.WallNanos
			}
		}
		if spent > most {
			slowest, most = j, spent
		}
	}
	for _, j := range active {
		if j != slowest {
			j.handBack(&farmpb.Handback{})
		}
	}
}

// release frees what the group holds, since the worker is about to promise the memory to another.
func (g *group) release(ctx context.Context) {
	large := time.Since(g.started) > batchTime/5
	for _, j := range g.jobs {
		large = large || j.Instance.Memory > keptInstances
		if j.plain != "" {
			_ = os.Remove(j.plain)
		}
	}
	for _, l := range g.loaded {
		if large && !l.plugin.Closed() {
			_, _ = l.plugin.Load(ctx, host.Guard{StepLimit: time.Minute}, &pluginpb.LoadRequest{}) // A failure closes it.
		}
	}
}
