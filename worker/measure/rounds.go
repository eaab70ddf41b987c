package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// forgottenAfter is the CPU time from which a run has more branches than a predictor can learn.
	forgottenAfter = 10 * time.Millisecond
	maxObjective   = 200
	maxReason      = 2 * tail.Size
)

// cell gathers one column's runs on one instance.
type cell struct {
	*farmpb.Cell
	job      *job
	column   *farmpb.Column
	position uint32 // Of the column in the sweep.
	recheck  bool
	seed     uint64 // Of its next run.
	// stopped says that it ran out of time or memory, and gets no further run.
	stopped       bool
	spent         int64
	interruptions int
}

func newCell(j *job, sweep *Sweep, position uint32, recheck bool) *cell {
	column := sweep.Columns[position]
	return &cell{job: j, column: column, position: position, recheck: recheck, Cell: &farmpb.Cell{Column: column.Key}}
}

func (c *cell) due() bool { return !c.stopped && !c.job.ended && !c.job.hasNoOptimum() }

// rounds runs the cells of each entry in turn, in a seeded random order, as often as the sweep says.
func (g *group) rounds(ctx context.Context, entries []*entry) error {
	for round := range int(g.sweep.Runs) {
		var order []*cell
		for _, e := range entries {
			seed := jobs.RunSeed(g.sweep.Seed, e.job.name, round)
			for _, c := range e.cells {
				c.seed = seed
			}
			rand.New(rand.NewPCG(seed, 0)).Shuffle(len(e.cells), func(i, k int) { e.cells[i], e.cells[k] = e.cells[k], e.cells[i] })
			order = append(order, e.cells...)
		}
		if slices.ContainsFunc(order, (*cell).learnable) {
			g.slot.thread.Do(g.slot.noise.make)
		}
		steps := [][]*cell{order}
		if round == 0 && g.sweep.Cutoff > 0 {
			steps = g.sweep.form.likelyWinnersFirst(entries)
		}
		for _, step := range steps {
			if err := g.execute(ctx, step, entries); err != nil {
				return err
			}
		}
	}
	return nil
}

// learnable reports whether the branch predictor could remember the cell's runs.
// A whole process lies at new addresses every time.
func (c *cell) learnable() bool {
	return c.due() && c.column.Timing != farmpb.Timing_PROCESS && c.spent <= int64(len(c.Runs))*int64(forgottenAfter)
}

// execute runs each of the cells once. Consecutive runs in one plugin go in one call.
func (g *group) execute(ctx context.Context, order []*cell, entries []*entry) error {
	for {
		g.shed()
		if order = slices.DeleteFunc(order, func(c *cell) bool { return !c.due() }); len(order) == 0 {
			return nil
		}
		provider := order[0].column.Provider
		held := g.loaded[provider]
		if held.plugin.Closed() {
			if err := g.load(ctx, provider, false); err != nil {
				return err
			}
			continue
		}
		request := &pluginpb.RunRequest{WallLimitNanos: g.sweep.WallLimitNanos, Memory: g.most}
		for _, c := range order {
			if c.column.Provider != provider {
				break
			}
			request.Runs = append(request.Runs, &pluginpb.Run{
				Instance: uint32(slices.Index(held.jobs, c.job)), Solver: c.column.RunName(), Settings: g.sweep.settings[c.position], Seed: c.seed,
				TimeoutNanos: g.sweep.TimeoutNanos, CutoffNanos: g.cutoff(c, entries), Anytime: g.sweep.ByObjective,
			})
		}
		response, err := held.plugin.Run(ctx, g.guard(held.plugin, true), request)
		first, results := 0, response.GetResults()
		if death, died := errors.AsType[*host.Death](err); died {
			first, results = death.Run, []*pluginpb.RunResult{death.Result}
		} else if err != nil {
			return err
		}
		again := slices.Clone(order[:first])
		for i, result := range results {
			if c := order[first+i]; !g.absorb(c, request.Runs[first+i], result, held.plugin) {
				again = append(again, c)
			}
		}
		order = append(again, order[first+len(results):]...)
	}
}

// absorb adds a result to its cell, or returns false if the run has to be repeated.
func (g *group) absorb(c *cell, run *pluginpb.Run, result *pluginpb.RunResult, by *plugin) bool {
	if result.Interrupted {
		if c.interruptions++; c.interruptions < attempts {
			return false
		}
	}
	if result.Status == pluginpb.Status_MEMOUT && g.moveUp(c.job) {
		return true
	}
	g.enforce(c, run, result)
	if result.Status == pluginpb.Status_OK && result.Answer.Certified && c.job.record.Answer == nil {
		c.job.record.Answer = result.Answer
	}
	if len(c.Runs) == 0 {
		c.FloorNanos = by.floors[g.sweep.Problem+"/"+c.column.RunName()]
	}
	c.Runs, c.Seeds, c.spent = append(c.Runs, result), append(c.Seeds, uint32(run.Seed)), c.spent+result.CpuNanos
	c.stopped = result.Status == pluginpb.Status_TIMEOUT || result.Status == pluginpb.Status_CUTOFF || result.Status == pluginpb.Status_MEMOUT
	if result.Status != pluginpb.Status_CUTOFF {
		c.BeatenByNanos = 0
	}
	return true
}

// enforce holds a result to the sweep's limits, and to a size that can be stored.
func (g *group) enforce(c *cell, run *pluginpb.Run, result *pluginpb.RunResult) {
	overrule := func(status pluginpb.Status, reason string) {
		result.Status, result.Reason, result.Answer = status, reason, nil
	}
	switch _, overrun := run.Limit(); {
	case result.Status == pluginpb.Status_CUTOFF && overrun != pluginpb.Status_CUTOFF:
		overrule(pluginpb.Status_CRASH, "the plugin reported a cutoff, but none was set")
	case len(result.Answer.GetObjective()) > maxObjective:
		overrule(pluginpb.Status_CRASH, fmt.Sprintf("its objective is longer than %d bytes", maxObjective))
	case result.Status != pluginpb.Status_OK:
	case g.sweep.MemoryLimit > 0 && result.PeakMemory > g.sweep.MemoryLimit:
		overrule(pluginpb.Status_MEMOUT, "it held "+humanize.IBytes(uint64(result.PeakMemory)))
	}
	if answer := result.Answer; answer != nil {
		answer.Certified, answer.Reason = answer.Certified && c.column.Provider == 0, shorten(answer.Reason)
	}
	result.Counters = result.Counters[:min(len(result.Counters), len(c.column.Counters))]
	result.Reason, result.Interrupted = shorten(result.Reason), false
	if result.Reason != "" && slices.ContainsFunc(c.Runs, func(earlier *pluginpb.RunResult) bool { return earlier.Status == result.Status }) {
		result.Reason, _, _ = strings.Cut(result.Reason[:min(len(result.Reason), maxObjective)], "; standard error") // The first has it all.
		result.Reason = tail.Text(result.Reason)
	}
}

func shorten(reason string) string { return tail.Text(reason[:min(len(reason), maxReason)]) }
