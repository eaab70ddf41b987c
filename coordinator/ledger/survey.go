package ledger

import (
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// Survey is a revision, stored or not, with what it has and what it lacks.
type Survey struct {
	*View
	Progress *farmpb.Progress
	Receipt  *farmpb.Receipt
	// Open has for each job the widths at which it lacks something, as [results.Row.OpenWidths] gives them.
	Open []uint32
	// Extended lists the jobs on which a new column will be compared with reused ones.
	Extended []uint32
	// reuses says that some run or answer is reused, which binds the revision to their CPU model.
	reuses bool
}

// Survey works out the revision that submitting a sweep would give, without storing it.
// With a retry, that is a new one in any case.
func (l *Ledger) Survey(sweep *farmpb.Sweep, plan *jobs.Plan, retry *farmpb.Retry) (*Survey, error) {
	latest, cpuModel, err := l.latest(sweep)
	if err != nil {
		return nil, err
	}
	previous := latest.GetRevision()
	revision := previous
	unchanged := retry == nil && previous != nil && jobs.SameSweep(previous.Sweep, sweep)
	if unchanged {
		cpuModel = latest.Progress.CpuModel
	} else {
		revision = nextRevision(previous, sweep, retry)
	}
	view, err := l.index(revision, plan)
	if err != nil {
		return nil, err
	}
	reasons := l.newReasons(previous.GetSweep(), sweep)
	survey, err := view.survey(cpuModel, reasons)
	if err != nil {
		return nil, err
	}
	if cpuModel != "" && !survey.reuses && !unchanged {
		// With nothing to reuse, any model will do. The reasons stay those found under the old one.
		work := survey.Receipt.Work
		survey, err = view.survey("", reasons)
		if err != nil {
			return nil, err
		}
		survey.Receipt.Work = work
	}
	survey.Receipt.Unchanged = unchanged
	return survey, nil
}

// SurveyStored is Survey for a sweep whose plan is in the ledger.
func (l *Ledger) SurveyStored(sweep *farmpb.Sweep, retry *farmpb.Retry) (*Survey, error) {
	plan, err := l.plan(sweep)
	if err != nil {
		return nil, err
	}
	return l.Survey(sweep, plan, retry)
}

func nextRevision(previous *farmpb.Revision, sweep *farmpb.Sweep, retry *farmpb.Retry) *farmpb.Revision {
	revision := &farmpb.Revision{
		Id: rand.Uint64() | 1, Number: previous.GetNumber() + 1, Sweep: sweep, SubmittedUnix: time.Now().Unix(),
		Harmless: slices.Concat(previous.GetHarmless(), jobs.Harmless(previous, sweep)), Retries: slices.Clone(previous.GetRetries()),
	}
	if retry == nil {
		return revision
	}
	retry = proto.CloneOf(retry)
	retry.Revision = revision.Number
	// An earlier retry of the same runs adds nothing to this one.
	revision.Retries = slices.DeleteFunc(revision.Retries, func(earlier *farmpb.Retry) bool {
		return earlier.Solver == retry.Solver && earlier.Host == retry.Host && slices.Equal(earlier.Statuses, retry.Statuses)
	})
	revision.Retries = append(revision.Retries, retry)
	return revision
}

func (v *View) survey(cpuModel string, reasons *reasons) (*Survey, error) {
	sweep, total := v.Revision.Sweep, uint32(v.Plan.Jobs())
	s := &Survey{View: v, Progress: &farmpb.Progress{CpuModel: cpuModel, Jobs: total}, Open: make([]uint32, total)}
	widths := sweep.Widths()
	work := newWorkCount(v, reasons)
	for job := range total {
		if !v.HasRecords(job) {
			s.Open[job] = 1<<len(widths) - 1
			work.addUntouched(job)
			continue
		}
		row, err := v.Row(job, cpuModel)
		if err != nil {
			return nil, err
		}
		work.add(job, row)
		s.Open[job] = row.OpenWidths(widths)
		s.reuses = s.reuses || work.reusesRuns() || row.Failure == "" && !row.NeedsRuns()
		if s.Open[job] == 0 {
			count(s.Progress, row)
		}
		if slices.ContainsFunc(widths, func(cores uint32) bool { return len(row.DriftColumns(cores, v.Revision.Number)) > 0 }) {
			s.Extended = append(s.Extended, job)
		}
	}
	s.Receipt = work.finish()
	s.Receipt.OpenJobs = total - s.Progress.Done - s.Progress.Failed
	return s, nil
}

// count adds a job whose row is done, or has failed, to progress.
func count(progress *farmpb.Progress, row *results.Row) {
	flaws := row.Flaws()
	room := results.KeptFailures - len(progress.Failures)
	progress.Failures = append(progress.Failures, flaws[:min(len(flaws), room)]...)
	if row.Failure != "" {
		progress.Failed++
		return
	}
	progress.Done++
	if len(flaws) > 0 {
		progress.Flawed++
	}
}
