package farm

import (
	"context"
	"errors"
	"iter"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// Result is an instance with all of its runs.
type Result = results.Instance

// Run is one run of a solver.
type Run = results.RunLine

var errLoopEnded = errors.New("the caller has left the loop")

// Results yields each instance once, as soon as all of its runs are measured and checked. Those that were reused come
// first. It ends with the sweep, and if that is not finished, the last thing that it yields is the error of [Submission.Wait].
func (s *Submission) Results(ctx context.Context) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		reader := &resultReader{farm: s.farm, yield: yield, yielded: make([]bool, s.Outline.Jobs)}
		err := s.follow(ctx, func(status *farmpb.FarmStatus) error {
			if status == nil {
				return nil
			}
			return reader.catchUp(ctx, status.Sweeps[0])
		})
		if err != nil && !errors.Is(err, errLoopEnded) {
			yield(Result{}, err)
		}
	}
}

// resultReader remembers which of a sweep's jobs it has yielded.
type resultReader struct {
	farm     *Farm
	yield    func(Result, error) bool
	revision *farmpb.Revision
	yielded  []bool
	// finished is how many jobs were finished when the rows were last read.
	finished uint32
}

func (r *resultReader) catchUp(ctx context.Context, sweep *farmpb.SweepStatus) error {
	if r.revision.GetNumber() != sweep.Revision {
		state, err := r.farm.client.Revision(ctx, sweep.Name, sweep.Revision)
		if err != nil {
			return err
		}
		r.revision, r.finished = state.Revision, 0
	}
	finished := sweep.Progress.Done + sweep.Progress.Failed
	if finished == r.finished {
		return nil
	}
	for job := 0; job < len(r.yielded); {
		if r.yielded[job] {
			job++
			continue
		}
		rows, err := r.readPage(ctx, job)
		if err != nil {
			return err
		}
		job += max(rows, 1)
	}
	r.finished = finished
	return nil
}

// readPage yields what is new in the page that starts at a job, and returns the page's length.
func (r *resultReader) readPage(ctx context.Context, first int) (int, error) {
	page, err := r.farm.client.Rows(ctx, r.revision, uint32(first))
	if err != nil {
		return 0, err
	}
	for i, row := range page.Rows {
		if r.yielded[first+i] {
			continue
		}
		result, finished, err := results.ReadInstance(r.revision, page.CpuModel, row)
		if err != nil {
			return 0, err
		}
		r.yielded[first+i] = finished
		if finished && !r.yield(result, nil) {
			return 0, errLoopEnded
		}
	}
	return len(page.Rows), nil
}
