package measure

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// raceFloor is the least time at which racing stops a run, so that a stray interrupt stops none.
const raceFloor = time.Millisecond

// cutoff returns the time at which racing stops a cell's next run, or 0, and the mean time that a stop would show it
// to lose against. Whether that leader holds up is decided when the row is read. If not, the run is asked for again.
func (g *group) cutoff(c *cell) (nanos, beatenBy int64) {
	if g.sweep.Cutoff == 0 || c.column.NeverCut || c.recheck {
		return 0, 0
	}
	best := c.job.BestNanos
	for _, rival := range c.job.cells {
		if rival != c && g.leads(rival) {
			best = results.Better(best, rival.meanNanos())
		}
	}
	if best == 0 {
		return 0, 0
	}
	timeout := float64(g.sweep.TimeoutNanos)
	bar := max(min(g.sweep.Cutoff*float64(best), timeout), float64(raceFloor))
	beatenBy = int64(math.Ceil(bar / g.sweep.Cutoff))
	if c.timed > 0 && float64(c.meanNanos()) < bar {
		// It has kept up so far, so one slow run cuts it only if that alone lifts its mean over the bar.
		bar = min(bar*float64(g.sweep.Runs)-float64(c.spent), timeout)
	}
	return int64(bar), beatenBy
}

// leads reports whether a cell's time so far may stop others.
func (g *group) leads(c *cell) bool {
	if len(c.runs) == 0 || c.recheck || !g.sweep.MayLead(c.column) || !c.allOK() {
		return false
	}
	agrees := func(answer *pluginpb.Answer) bool {
		return !slices.ContainsFunc(c.runs, func(run finishedRun) bool { return !results.Agree(g.sweep.Sweep, run.answer, answer) })
	}
	truth := cmp.Or(c.job.answer, c.job.Instance.GetKnown().GetAnswer())
	switch {
	case truth != nil:
		return c.column.Exempt || agrees(truth)
	case !results.NeedsSecondOpinion(g.sweep.Sweep):
		return true
	case c.runs[0].result.Check == pluginpb.Check_PROVED:
		return agrees(c.runs[0].answer)
	}
	return slices.ContainsFunc(c.job.cells, func(other *cell) bool {
		independent := other.column.Solver != c.column.Solver && !other.column.Exempt
		return independent && len(other.runs) > 0 && other.runs[0].status == pluginpb.Status_OK && agrees(other.runs[0].answer)
	})
}

// ranking remembers how the columns have lately done on each generator. It is safe for concurrent use.
type ranking struct {
	mu sync.Mutex
	// lag is a moving mean of the logarithm of a column's time over the best.
	lag map[string][]float64
}

func (r *ranking) learn(j *job, columns int) {
	timed := slices.DeleteFunc(slices.Clone(j.cells), func(c *cell) bool { return len(c.runs) == 0 })
	if j.hasNoOptimum() || len(timed) < 2 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lag == nil {
		r.lag = map[string][]float64{}
	}
	generator := j.Instance.Generator
	if r.lag[generator] == nil {
		r.lag[generator] = make([]float64, columns)
	}
	var best int64
	for _, c := range timed {
		best = results.Better(best, c.meanNanos())
	}
	for _, c := range timed {
		lag := math.Log(float64(max(1, c.meanNanos())) / float64(best))
		if !c.allOK() {
			lag += 2 // Its true time is unknown, and may be far greater.
		}
		remembered := &r.lag[generator][c.position]
		*remembered += (lag - *remembered) / 4
	}
}

// likelyWinnersFirst orders a race's first round. Each step has one run per job, so that the next can use its time.
func (r *ranking) likelyWinnersFirst(round []plannedRun) [][]plannedRun {
	r.mu.Lock()
	defer r.mu.Unlock()
	slices.SortStableFunc(round, func(a, b plannedRun) int { return cmp.Compare(r.lagOf(a.cell), r.lagOf(b.cell)) })
	var steps [][]plannedRun
	planned := map[*job]int{}
	for _, run := range round {
		step := planned[run.cell.job]
		planned[run.cell.job]++
		if step == len(steps) {
			steps = append(steps, nil)
		}
		steps[step] = append(steps[step], run)
	}
	return steps
}

// lagOf starts, on a generator that is new, with the solvers that finish in any case, and then follows the sweep file.
func (r *ranking) lagOf(c *cell) float64 {
	lags := r.lag[c.job.Instance.Generator]
	switch {
	case lags != nil:
		return lags[c.position]
	case c.column.NeverCut:
		return -1
	}
	return float64(c.position)
}
