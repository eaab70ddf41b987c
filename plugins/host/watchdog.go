package host

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Tick is how often limits are looked at from outside.
const Tick = 25 * time.Millisecond

// Guard holds the limits of a call, beyond those in its request.
type Guard struct {
	// StepLimit is the wall time for anything that is not a timed solve.
	StepLimit time.Duration
	// Memory is told what the plugin and its descendants hold, and reports whether they may.
	// It is called from another goroutine, but never after the call has returned. Nil allows anything.
	Memory func(bytes int64) bool
	// OnTick is told at every Tick which of the request's runs is under way, and how long the call has
	// taken. It is called as Memory is, and may be nil.
	OnTick func(run int, wall time.Duration)
}

// Death says why a plugin is gone.
type Death struct {
	// Run is the position of the run to blame. The results of earlier ones are lost.
	Run    int
	Result *pluginpb.RunResult
}

func (d *Death) Error() string { return d.Result.Reason }

// call makes one gRPC call under the watchdog. If it fails, the plugin is closed.
func call[Request, Response any](ctx context.Context, p *Process, guard Guard, runs *pluginpb.RunRequest,
	method func(context.Context, Request, ...grpc.CallOption) (*Response, error), request Request,
) (*Response, error) {
	p.progress.Set(0)
	p.stderr.Reset()
	callCtx, cancel := context.WithCancel(ctx)
	dog := watchdog{process: p, guard: guard, runs: runs, started: time.Now()}
	verdict := make(chan *Death, 1)
	timer := time.AfterFunc(Tick, func() {
		verdict <- dog.watch(callCtx)
		cancel()
	})
	response, err := method(callCtx, request)
	cancel()
	var death *Death
	if !timer.Stop() {
		death = <-verdict
	}
	p.peakMemory = dog.peakMemory
	switch {
	case death != nil:
		p.Close()
		death.Result.Reason = p.stderr.After(death.Result.Reason)
		return nil, death
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		p.Close()
		return nil, ctx.Err()
	}
	death = dog.blame(p.progress.Get(), pluginpb.Status_CRASH, "")
	death.Result.Reason, death.Result.Interrupted = p.explain(err)
	return nil, death
}

// watchdog is the backstop for plugins that do not keep to their limits.
type watchdog struct {
	process    *Process
	guard      Guard
	runs       *pluginpb.RunRequest
	step       plugins.Step
	startCPU   time.Duration
	cpu        time.Duration // Since the step was first seen.
	wall       time.Duration
	memory     int64
	peakMemory int64
	started    time.Time
}

func (w *watchdog) watch(ctx context.Context) *Death {
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	for first := true; ; first = false {
		now := w.process.CPUTime()
		if step := w.process.progress.Get(); first || step != w.step {
			w.step, w.startCPU, w.wall = step, now, 0
		}
		w.cpu = max(0, now-w.startCPU)
		w.memory = w.process.Memory()
		w.peakMemory = max(w.peakMemory, w.memory)
		if w.guard.OnTick != nil {
			w.guard.OnTick(w.step.Run(), time.Since(w.started))
		}
		if death := w.judge(); death != nil {
			return death
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			w.wall += Tick // Ticks are counted, not read from a clock, so a suspended worker is not charged.
		}
	}
}

func (w *watchdog) judge() *Death {
	if w.guard.Memory != nil && !w.guard.Memory(w.memory) {
		return w.blame(w.step, pluginpb.Status_MEMOUT, "killed while holding "+humanize.IBytes(uint64(w.memory)))
	}
	wallLimit := w.guard.StepLimit
	if w.process.startsCommands {
		wallLimit += 2 * time.Duration(w.runs.GetWallLimitNanos()) // One step holds the solver and its validator.
	}
	if position := w.step.Run(); position < len(w.runs.GetRuns()) && w.step != plugins.Untimed(position) {
		nanos, overrun := w.runs.Runs[position].Limit()
		limit := time.Duration(nanos)
		wallLimit = time.Duration(w.runs.WallLimitNanos)
		backstop := limit + limit/10 + 250*time.Millisecond
		if w.step == 0 { // The plugin does not say when its solve begins, so leave room for reading.
			backstop, wallLimit = 2*limit+time.Minute, 2*wallLimit+time.Minute
		}
		if w.cpu > backstop {
			return w.blame(w.step, overrun, "killed, since it did not stop at its limit")
		}
	}
	if w.wall > wallLimit {
		return w.blame(w.step, pluginpb.Status_TIMEOUT,
			fmt.Sprintf("killed at the wall limit of %v, having used %v of CPU time", wallLimit, w.cpu.Round(time.Millisecond)))
	}
	return nil
}

func (w *watchdog) blame(step plugins.Step, status pluginpb.Status, reason string) *Death {
	result := &pluginpb.RunResult{Status: status, Reason: reason, PeakMemory: w.memory}
	if step == w.step {
		result.CpuNanos, result.WallNanos = w.cpu.Nanoseconds(), w.wall.Nanoseconds()
	}
	return &Death{Run: min(step.Run(), max(0, len(w.runs.GetRuns())-1)), Result: result}
}
