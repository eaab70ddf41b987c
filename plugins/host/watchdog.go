package host

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Tick is how often limits are looked at from outside.
const Tick = 25 * time.Millisecond

// Guard holds the limits of a call, beyond those in its request.
type Guard struct {
	// StepLimit is the wall time for anything that is not a timed solve.
	StepLimit time.Duration
	// Memory is told what the plugin and its descendants hold, and reports whether the worker has that much.
	// It is called from another goroutine, but never after the call has returned. Nil allows anything.
	Memory func(bytes int64) bool
	// OnTick is told at every Tick which of the request's runs is under way, and how long the call has
	// taken. It is called as Memory is, and may be nil.
	OnTick func(run int, wall time.Duration)
}

// call makes one gRPC call under the watchdog. If it fails, the plugin is closed.
func call[Request, Response any](ctx context.Context, p *Process, guard Guard, runs *pluginpb.RunRequest,
	method func(context.Context, Request, ...grpc.CallOption) (*Response, error), request Request,
) (*Response, error) {
	p.progress.Set(0)
	p.stderr.Reset()
	p.oom.Start()
	callCtx, cancel := context.WithCancel(ctx)
	dog := watchdog{process: p, guard: guard, runs: runs, started: time.Now()}
	kill := make(chan *Death, 1)
	timer := time.AfterFunc(Tick, func() {
		kill <- dog.watch(callCtx)
		cancel()
	})
	response, err := method(callCtx, request)
	cancel()
	var death *Death
	if !timer.Stop() {
		death = <-kill
	}
	p.peakMemory = dog.peakMemory
	switch {
	case death != nil:
		p.Close()
		death.Result.Reason = p.stderr.After(death.Result.Reason)
		hideInResult(p.secrets, death.Result)
		return nil, death
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		p.Close()
		return nil, ctx.Err()
	}
	death = dog.blame(p.progress.Get(), pluginpb.Status_CRASH, "")
	p.explain(err, runs.GetMemory(), death.Result)
	hideInResult(p.secrets, death.Result)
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
		tree := w.process.tree()
		now := proc.TotalCPU(tree)
		if step := w.process.progress.Get(); first || step != w.step {
			w.step, w.startCPU, w.wall = step, now, 0
		}
		w.cpu = max(0, now-w.startCPU)
		w.memory = w.process.memoryOf(tree)
		w.peakMemory = max(w.peakMemory, w.memory)
		if w.guard.OnTick != nil {
			w.guard.OnTick(w.step.Run(), time.Since(w.started))
		}
		death := w.checkLimits()
		if death != nil {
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

// checkLimits returns nil while the plugin keeps to its limits.
func (w *watchdog) checkLimits() *Death {
	death := w.checkMemory()
	if death != nil {
		return death
	}
	wallLimit := w.guard.StepLimit
	if position := w.step.Run(); position < len(w.runs.GetRuns()) {
		run := w.runs.Runs[position]
		runLimit := time.Duration(w.runs.WallLimitNanos)
		if run.WallClock { // The time-out stops it first.
			runLimit = max(runLimit, backstop(2*time.Duration(run.TimeoutNanos), w.step))
		}
		switch {
		case w.process.startsCommands:
			wallLimit += 3 * runLimit // One step holds the solver, perhaps twice, and its validator.
		case w.step == plugins.Untimed(position):
		case w.overran(run):
			death := w.blame(w.step, pluginpb.Status_TIMEOUT, "")
			plugins.Overrun(run, death.Result)
			death.Result.Reason = "killed, since it did not stop at its limit"
			return death
		case w.step == 0:
			wallLimit = backstop(runLimit, w.step)
		default:
			wallLimit = runLimit
		}
	}
	if w.wall <= wallLimit {
		return nil
	}
	death = w.blame(w.step, pluginpb.Status_TIMEOUT,
		fmt.Sprintf("killed at the wall limit of %v, having used %v of CPU time", wallLimit, w.cpu.Round(time.Millisecond)))
	death.Result.Limit, death.Result.LimitSize = pluginpb.Limit_WALL_TIME, w.runs.GetWallLimitNanos()
	return death
}

// checkMemory leaves the sweep's limit to the commands plugin, which does not count itself and keeps the log.
func (w *watchdog) checkMemory() *Death {
	limit := w.runs.GetMemoryLimit()
	overLimit := limit > 0 && w.memory > limit && !w.process.startsCommands
	if !overLimit && (w.guard.Memory == nil || w.guard.Memory(w.memory)) {
		return nil
	}
	death := w.blame(w.step, pluginpb.Status_MEMOUT, "killed while holding "+humanize.IBytes(uint64(w.memory)))
	death.Result.Limit = pluginpb.Limit_MEMORY
	if overLimit {
		death.Result.LimitSize = limit
	}
	return death
}

func (w *watchdog) overran(run *pluginpb.Run) bool {
	limit, _ := run.Limit()
	if run.WallClock {
		return w.wall > backstop(time.Duration(limit), w.step)
	}
	return w.cpu > backstop(time.Duration(limit), w.step)
}

// backstop is when a plugin is killed that should have stopped at limit.
func backstop(limit time.Duration, step plugins.Step) time.Duration {
	if step == 0 { // The plugin does not say when its solve begins, so leave room for reading.
		return 2*limit + time.Minute
	}
	return limit + limit/10 + 250*time.Millisecond
}

func (w *watchdog) blame(step plugins.Step, status pluginpb.Status, reason string) *Death {
	result := &pluginpb.RunResult{Status: status, Reason: reason, PeakMemory: w.memory}
	if step == w.step {
		result.CpuNanos, result.WallNanos = w.cpu.Nanoseconds(), w.wall.Nanoseconds()
	}
	return &Death{Run: min(step.Run(), max(0, len(w.runs.GetRuns())-1)), Result: result}
}
