package measure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

const (
	// forgottenAfter is the CPU time from which a run has more branches than a predictor can learn.
	forgottenAfter = 10 * time.Millisecond
	maxObjective   = 200
	maxReason      = 2 * tail.Size
)

// plannedRun is a run that is to be measured.
type plannedRun struct {
	cell   *cell
	number uint32
	seed   uint64
	// beatenBy is what it would prove if racing stopped it: that it loses against that mean time.
	beatenBy int64
}

// rounds runs the cells of each job in turn, in a seeded random order, as often as the sweep says.
func (g *group) rounds(ctx context.Context) error {
	racing := g.sweep.Cutoff > 0
	first := true
	for number := range g.sweep.Runs {
		order := g.planRound(number)
		if len(order) == 0 {
			continue
		}
		if slices.ContainsFunc(order, plannedRun.learnable) {
			g.slot.thread.Do(g.slot.noise.make)
		}
		steps := [][]plannedRun{order}
		if first && racing {
			steps = g.sweep.ranking.likelyWinnersFirst(order)
		}
		first = false
		for _, step := range steps {
			if err := g.execute(ctx, step); err != nil {
				return err
			}
		}
	}
	for _, j := range g.active() {
		if racing {
			g.sweep.ranking.learn(j, len(g.sweep.Columns))
		}
	}
	return nil
}

func (g *group) planRound(number uint32) []plannedRun {
	var order []plannedRun
	for _, j := range g.jobs {
		first := len(order)
		for _, c := range j.cells {
			if c.wants(number) {
				order = append(order, plannedRun{cell: c, number: number})
			}
		}
		own := order[first:]
		if len(own) == 0 {
			continue
		}
		seed := jobs.RunSeed(g.sweep.Seed, j.name, int(number))
		for i := range own {
			own[i].seed = seed
		}
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(own), func(a, b int) { own[a], own[b] = own[b], own[a] })
	}
	return order
}

// learnable reports whether the branch predictor could remember the run.
// A whole process lies at new addresses every time.
func (r plannedRun) learnable() bool {
	return r.cell.column.Timing != farmpb.Timing_PROCESS && r.cell.meanNanos() <= int64(forgottenAfter)
}

// execute measures the runs in order. Consecutive runs in one plugin go in one call.
func (g *group) execute(ctx context.Context, order []plannedRun) error {
	for {
		g.shed()
		order = slices.DeleteFunc(order, func(run plannedRun) bool { return !run.cell.wants(run.number) })
		if len(order) == 0 {
			return nil
		}
		provider := order[0].cell.column.Provider
		if g.loaded[provider].plugin.Closed() {
			if err := g.load(ctx, provider, false); err != nil {
				return err
			}
			continue
		}
		count := 1
		for count < len(order) && order[count].cell.column.Provider == provider {
			count++
		}
		if err := g.call(ctx, g.loaded[provider], order[:count]); err != nil {
			return err
		}
		if err := g.recordProgress(ctx); err != nil {
			return err
		}
	}
}

// call asks a plugin for the runs, and takes the results of those that it does. The others are still wanted afterwards.
func (g *group) call(ctx context.Context, held loading, runs []plannedRun) error {
	request := g.runRequest()
	for i := range runs {
		run := g.runOf(held, runs[i].cell)
		run.Seed = runs[i].seed
		run.CutoffNanos, runs[i].beatenBy = g.cutoff(runs[i].cell)
		if experiment := runs[i].cell.job.Experiment; experiment != nil {
			g.applyExperiment(run, runs[i].cell.column, experiment)
		}
		request.Runs = append(request.Runs, run)
	}
	guard := g.guard(held.plugin)
	guard.OnTick = func(position int, _ time.Duration) { g.offerRuns(runs[:min(position+1, len(runs))]) }

	response, err := held.plugin.Run(ctx, guard, request)
	first, finished := 0, response.GetResults()
	death, died := errors.AsType[*host.Death](err)
	if died {
		first, finished = death.Run, []*pluginpb.RunResult{death.Result}
	} else if err != nil {
		return err
	}
	// A call ends soon after the watchdog's first look, so what that saw belongs to the last run.
	last := finished[len(finished)-1]
	if last.PeakMemory == 0 && !g.sweep.isCommands(runs[0].cell.column.Provider) {
		last.PeakMemory = held.plugin.PeakMemory()
	}
	for i, result := range finished {
		if result.MachineFault != "" {
			return errors.New(result.MachineFault)
		}
		g.absorb(runs[first+i], request.Runs[first+i], result, held.plugin)
	}
	return nil
}

func (g *group) runRequest() *pluginpb.RunRequest {
	return &pluginpb.RunRequest{WallLimitNanos: g.sweep.WallLimitNanos, Memory: g.most, MemoryLimit: g.sweep.MemoryLimit}
}

func (g *group) runOf(held loading, c *cell) *pluginpb.Run {
	return &pluginpb.Run{
		Instance: uint32(slices.Index(held.jobs, c.job)), Solver: c.column.RunName(), Settings: g.sweep.settings[c.position],
		TimeoutNanos: g.sweep.TimeoutNanos, Anytime: g.sweep.ByObjective, WallClock: g.sweep.ByWall, Cores: c.column.Cores,
	}
}

func (g *group) applyExperiment(run *pluginpb.Run, column *farmpb.Column, experiment *farmpb.Experiment) {
	run.CutoffNanos = experiment.CutoffNanos
	if g.sweep.isCommands(column.Provider) {
		run.Arguments = experiment.Arguments
		return
	}
	run.Settings = maps.Clone(run.Settings)
	maps.Copy(run.Settings, experiment.Settings)
}

// absorb adds a result to its cell, unless the run has to be repeated.
func (g *group) absorb(planned plannedRun, run *pluginpb.Run, result *pluginpb.RunResult, by *plugin) {
	c := planned.cell
	if result.Interrupted {
		c.interruptions++
		if c.interruptions < attempts {
			return
		}
	}
	if result.Status == pluginpb.Status_MEMOUT && g.moveUp(c.job) {
		return
	}
	if _, overrun := run.Limit(); result.Status == pluginpb.Status_CUTOFF && overrun != pluginpb.Status_CUTOFF {
		overrule(result, pluginpb.Status_CRASH, "the plugin reported a cutoff, but none was set")
	}
	g.tidy(c, result)
	g.nameLimit(result)
	if result.Status == pluginpb.Status_OK && result.Answer.Certified && c.job.answer == nil {
		c.job.answer = result.Answer
	}
	c.floor = by.floors[g.sweep.Problem+"/"+run.Solver]
	c.runs = append(c.runs, finishedRun{
		number: planned.number, seed: uint32(run.Seed), result: result, status: result.Status, answer: result.Answer, beatenBy: planned.beatenBy,
		lateFiles: result.LateFiles,
	})
	result.LateFiles = nil
	c.timed++
	c.spent += results.NanosOf(g.sweep.Sweep, result)
	c.wanted = slices.DeleteFunc(c.wanted, func(number uint32) bool {
		return number == planned.number || number > planned.number && results.EndsCell(result.Status)
	})
}

func overrule(result *pluginpb.RunResult, status pluginpb.Status, reason string) {
	result.Status, result.Reason, result.Answer = status, reason, nil
}

// tidy holds a result to the contract, and to a size that can be stored.
func (g *group) tidy(c *cell, result *pluginpb.RunResult) {
	switch {
	case len(result.Answer.GetObjective()) > maxObjective:
		overrule(result, pluginpb.Status_CRASH, fmt.Sprintf("its objective is longer than %d bytes", maxObjective))
	case result.Status == pluginpb.Status_OK && result.Answer.GivesUp():
		overrule(result, pluginpb.Status_UNSOLVED, fmt.Sprintf("it answered %q", result.Answer.Objective))
	}
	if result.Answer != nil {
		result.Answer.Certified = result.Answer.Certified && c.column.Provider == 0
		result.Answer.Reason = shorten(result.Answer.Reason)
	}
	if !g.sweep.isCommands(c.column.Provider) {
		result.Check, result.Log, result.LogId = pluginpb.Check_UNCHECKED, nil, nil
	}
	result.Counters = result.Counters[:min(len(result.Counters), len(c.column.Counters))]
	result.Metrics = result.Metrics[:min(len(result.Metrics), len(c.column.Metrics))]
	result.Interrupted = false
	result.Reason = shorten(result.Reason)
	// Of several runs that fail alike, only the first quotes the solver's output.
	if result.Reason != "" && slices.ContainsFunc(c.runs, func(earlier finishedRun) bool { return earlier.status == result.Status }) {
		brief, _, _ := strings.Cut(result.Reason[:min(len(result.Reason), maxObjective)], "; standard ")
		result.Reason = tail.Text(brief)
	}
}

// nameLimit says which limit stopped a run whose plugin did not, so that a higher limit has it measured again.
func (g *group) nameLimit(result *pluginpb.RunResult) {
	switch {
	case result.Limit != pluginpb.Limit_NO_LIMIT:
		return
	case result.Status == pluginpb.Status_MEMOUT:
		result.Limit = pluginpb.Limit_MEMORY
	case result.Status == pluginpb.Status_TIMEOUT && g.sweep.ByWall:
		result.Limit = pluginpb.Limit_WALL_TIME
	case result.Status == pluginpb.Status_TIMEOUT:
		result.Limit = pluginpb.Limit_CPU_TIME
	}
	result.LimitSize = results.LimitOf(g.sweep.Sweep, result.Limit)
}

func shorten(reason string) string { return tail.Text(reason[:min(len(reason), maxReason)]) }
