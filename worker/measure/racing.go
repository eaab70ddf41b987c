package measure

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// raceFloor is the least CPU time at which racing stops a run, so that a stray interrupt stops none.
const raceFloor = time.Millisecond

// entry is the cells of one job that are to be run, and the time that they have to beat.
type entry struct {
	job   *job
	cells []*cell
	best  int64
	// unraced lets them all finish.
	unraced bool
}

// race measures the jobs. A solver that was cut is run again if the leader that it lost to did not hold up.
func (g *group) race(ctx context.Context) error {
	var entries []*entry
	for _, j := range g.active() {
		entries = append(entries, &entry{job: j, cells: slices.Clone(j.cells), best: j.BestNanos})
	}
	for pass := 1; len(entries) > 0; pass++ {
		if err := g.rounds(ctx, entries); err != nil || g.sweep.Cutoff == 0 {
			return err
		}
		entries = nil
		for _, j := range g.active() {
			if again := g.appeal(j); len(again.cells) > 0 {
				again.unraced, entries = pass >= 2, append(entries, again)
			} else if pass == 1 {
				g.sweep.form.learn(j, len(g.sweep.Columns))
			}
		}
	}
	return nil
}

// appeal judges a job's cells as the bundle will, and clears those whose cut does not stand.
func (g *group) appeal(j *job) *entry {
	again := &entry{job: j}
	if j.hasNoOptimum() {
		return again
	}
	record := &farmpb.Record{Revision: g.sweep.Revision.Number, Answer: j.record.Answer}
	for _, c := range j.cells {
		if !c.recheck && results.StatusOf(c.Cell) == pluginpb.Status_OK {
			record.Cells = append(record.Cells, proto.CloneOf(c.Cell)) // Judging changes it.
		}
	}
	if again.best = results.Judge(g.sweep.Revision, record).BestNanos(); j.BestNanos > 0 {
		again.best = results.Better(again.best, j.BestNanos)
	}
	for _, c := range j.cells {
		if results.StatusOf(c.Cell) == pluginpb.Status_CUTOFF && !results.CutStands(g.sweep.Sweep, c.Cell, again.best) {
			*c = *newCell(j, g.sweep, c.position, false)
			again.cells = append(again.cells, c)
		}
	}
	return again
}

// cutoff returns the CPU time at which racing stops a cell's next run, or 0. It notes in the cell what that would prove.
func (g *group) cutoff(c *cell, entries []*entry) int64 {
	if g.sweep.Cutoff == 0 || c.column.NeverCut || c.recheck {
		return 0
	}
	e := entries[slices.IndexFunc(entries, func(e *entry) bool { return e.job == c.job })]
	best := e.best
	for _, rival := range e.cells {
		if rival != c && g.leads(rival) {
			best = results.Better(best, rival.spent/int64(len(rival.Runs)))
		}
	}
	if best == 0 || e.unraced {
		return 0
	}
	bar := max(min(g.sweep.Cutoff*float64(best), float64(g.sweep.TimeoutNanos)), float64(raceFloor))
	c.BeatenByNanos = int64(bar / g.sweep.Cutoff)
	if done := len(c.Runs); done > 0 && float64(c.spent) < bar*float64(done) {
		// It has kept up so far, so one slow run cuts it only if that alone lifts its mean over the bar.
		bar = min(bar*float64(g.sweep.Runs)-float64(c.spent), float64(g.sweep.TimeoutNanos))
	}
	return int64(bar)
}

// leads reports whether a cell's time so far may stop others.
func (g *group) leads(c *cell) bool {
	if len(c.Runs) == 0 || c.recheck || !g.sweep.MayLead(c.column) || results.StatusOf(c.Cell) != pluginpb.Status_OK {
		return false
	}
	agrees := func(answer *pluginpb.Answer) bool {
		return !slices.ContainsFunc(c.Runs, func(run *pluginpb.RunResult) bool { return !results.Agree(g.sweep.Sweep, run.Answer, answer) })
	}
	if truth := c.job.record.Answer; truth != nil {
		return c.column.Exempt || agrees(truth)
	}
	return !results.NeedsSecondOpinion(g.sweep.Sweep) || slices.ContainsFunc(c.job.cells, func(other *cell) bool {
		return other.column.Solver != c.column.Solver && !other.column.Exempt && len(other.Runs) > 0 &&
			other.Runs[0].Status == pluginpb.Status_OK && agrees(other.Runs[0].Answer)
	})
}

// form remembers how the columns have lately done on each generator.
type form struct {
	mu sync.Mutex
	// lag is a moving mean of the logarithm of a column's time over the best.
	lag map[string][]float64
}

func (f *form) learn(j *job, columns int) {
	if j.hasNoOptimum() || len(j.cells) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lag == nil {
		f.lag = map[string][]float64{}
	}
	if f.lag[j.Instance.Generator] == nil {
		f.lag[j.Instance.Generator] = make([]float64, columns)
	}
	mean := func(c *cell) float64 { return max(1, results.MeanNanos(c.Cell)) }
	best := mean(slices.MinFunc(j.cells, func(a, b *cell) int { return cmp.Compare(mean(a), mean(b)) }))
	for _, c := range j.cells {
		lag := math.Log(mean(c) / best)
		if results.StatusOf(c.Cell) != pluginpb.Status_OK {
			lag += 2 // Its true time is unknown, and may be far greater.
		}
		remembered := &f.lag[j.Instance.Generator][c.position]
		*remembered += (lag - *remembered) / 4
	}
}

// likelyWinnersFirst orders a race's first round. Each step has one run per job, so that the next can use its time.
func (f *form) likelyWinnersFirst(entries []*entry) (steps [][]*cell) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, e := range entries {
		lag := func(c *cell) float64 {
			if lags := f.lag[e.job.Instance.Generator]; lags != nil {
				return lags[c.position]
			} else if c.column.NeverCut {
				return -1
			}
			return float64(c.position)
		}
		for i, c := range slices.SortedFunc(slices.Values(e.cells), func(a, b *cell) int { return cmp.Compare(lag(a), lag(b)) }) {
			if i == len(steps) {
				steps = append(steps, nil)
			}
			steps[i] = append(steps[i], c)
		}
	}
	return steps
}
