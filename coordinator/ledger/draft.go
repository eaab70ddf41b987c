package ledger

import (
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// Draft is a revision with a survey of what it has and what it lacks.
type Draft struct {
	*View
	Progress *farmpb.Progress
	Receipt  *farmpb.Receipt
	// Pending lists the jobs to be measured, in order.
	Pending []uint32
	// Partial lists those among them that reuse a time.
	Partial []uint32
	reuses  bool
}

// MatchesCPU reports whether a model is one that the sweep asks for.
func MatchesCPU(sweep *farmpb.Sweep, model string) bool {
	return sweep.Cpu == farmpb.AnyCPU || strings.Contains(strings.ToLower(model), strings.ToLower(sweep.Cpu))
}

// Draft works out the revision that submitting a sweep would give, without storing it.
// With retry, that is a new one in any case, which forgets all failures so far.
func (l *Ledger) Draft(sweep *farmpb.Sweep, plan *jobs.Plan, retry bool) (*Draft, error) {
	latest, cpuModel, err := l.latest(sweep)
	if err != nil {
		return nil, err
	}
	revision := latest.GetRevision()
	unchanged := !retry && proto.Equal(revision.GetSweep(), sweep)
	if unchanged {
		cpuModel = latest.Progress.CpuModel
	} else {
		revision = &farmpb.Revision{
			Id: rand.Uint64() | 1, Number: revision.GetNumber() + 1, Sweep: sweep,
			RetryFrom: revision.GetRetryFrom(), SubmittedUnix: time.Now().Unix(),
		}
	}
	if retry {
		revision.RetryFrom = revision.Number
	}
	view, err := l.index(revision, plan)
	if err != nil {
		return nil, err
	}
	draft, err := view.survey(cpuModel)
	if err == nil && cpuModel != "" && !draft.reuses && !unchanged {
		draft, err = view.survey("") // With nothing to reuse, any model will do.
	}
	if err != nil {
		return nil, err
	}
	draft.Receipt.Unchanged = unchanged
	return draft, nil
}

// DraftStored is Draft for a sweep whose plan is in the ledger.
func (l *Ledger) DraftStored(sweep *farmpb.Sweep, retry bool) (*Draft, error) {
	plan, err := l.plan(sweep)
	if err != nil {
		return nil, err
	}
	return l.Draft(sweep, plan, retry)
}

func (v *View) survey(cpuModel string) (*Draft, error) {
	sweep, total := v.Revision.Sweep, uint32(v.Plan.Jobs())
	d := &Draft{
		View: v, Progress: &farmpb.Progress{CpuModel: cpuModel, Jobs: total},
		Receipt: &farmpb.Receipt{Name: sweep.Name, Revision: v.Revision.Number, Jobs: total, NewCells: make([]uint32, len(sweep.Columns))},
	}
	var untouched uint32
	for job := range total {
		if !v.HasRecords(job) {
			d.Pending = append(d.Pending, job)
			untouched++
			continue
		}
		row, err := v.Row(job, cpuModel)
		if err != nil {
			return nil, err
		}
		d.reuses = d.reuses || len(row.Missing()) < len(sweep.Columns)
		if v.Count(d.Progress, job, row) {
			continue
		}
		d.Pending = append(d.Pending, job)
		for _, column := range row.Missing() {
			d.Receipt.NewCells[column]++
		}
		if len(TimedColumns(row)) > 0 {
			d.Partial = append(d.Partial, job)
		}
	}
	for column := range d.Receipt.NewCells {
		d.Receipt.NewCells[column] += untouched
	}
	d.Receipt.NewJobs = uint32(len(d.Pending))
	return d, nil
}

// TimedColumns lists the columns of a row whose runs were all ok.
func TimedColumns(row *results.Row) (columns []uint32) {
	for column, cell := range row.Cells {
		if cell.Cell != nil && results.StatusOf(cell.Cell) == pluginpb.Status_OK {
			columns = append(columns, uint32(column))
		}
	}
	return columns
}

// Count adds a job to progress if its row is done or has failed, and reports whether that is so.
func (v *View) Count(progress *farmpb.Progress, job uint32, row *results.Row) bool {
	if row.Failure == "" && !row.Done() {
		return false
	}
	flaws := row.Flaws(func() string { return v.Revision.Sweep.InstanceName(v.Plan.Instance(int(job))) })
	progress.Failures = append(progress.Failures, flaws[:min(len(flaws), results.KeptFailures-len(progress.Failures))]...)
	if row.Failure != "" {
		progress.Failed++
		return true
	}
	progress.Done++
	if len(flaws) > 0 {
		progress.Flawed++
	}
	return true
}
