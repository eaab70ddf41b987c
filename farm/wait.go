package farm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The ways in which a sweep ends before it is finished.
var (
	// ErrStuck says that a farm's own workers cannot take the jobs that are left, for example for lack of memory.
	ErrStuck     = errors.New("cannot run here")
	ErrCancelled = errors.New("was cancelled")
	// ErrReplaced says that a changed sweep of the same name was submitted.
	ErrReplaced = errors.New("was replaced")
)

// The pause between two looks at a sweep grows with the wait, so that short sweeps are quick and long ones cheap.
const (
	shortestPause = 5 * time.Millisecond
	longestPause  = 100 * time.Millisecond
)

// Progress says how far a sweep has come.
type Progress struct {
	SweepStatus
	// Problems keep the coordinator from working. While it does not answer, the rest is as it was last known.
	Problems []string
	// Writing says that the bundle is being written, and Written how many of its instances are.
	Writing bool
	Written int
}

// CoordinatorAway is the problem of a coordinator that does not answer.
const CoordinatorAway = "The coordinator does not answer; waiting for it."

// Wait waits until every job is done or has failed, and returns the last status. Unless progress is nil, it is called
// several times a second. Wait outlasts any absence of the coordinator, and follows a retry of the sweep.
func (s *Submission) Wait(ctx context.Context, progress func(Progress)) (SweepStatus, error) {
	var last SweepStatus
	err := s.follow(ctx, func(status *farmpb.FarmStatus) error {
		problems := []string{CoordinatorAway}
		if status != nil {
			last, problems = client.SweepOf(status.Sweeps[0]), status.Problems
		}
		if progress != nil {
			progress(Progress{SweepStatus: last, Problems: problems})
		}
		return nil
	})
	return last, err
}

// follow calls visit with each status until the sweep ends, and with nil while the coordinator is away.
func (s *Submission) follow(ctx context.Context, visit func(*farmpb.FarmStatus) error) error {
	started := time.Now()
	for {
		ended, err := s.look(ctx, visit)
		if errors.Is(err, ErrUnreachable) && s.farm.coordinator == nil {
			err = visit(nil)
		}
		if ended || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(time.Since(started)/20, shortestPause), longestPause)):
		}
	}
}

func (s *Submission) look(ctx context.Context, visit func(*farmpb.FarmStatus) error) (ended bool, err error) {
	// This is asked first, so that the status holds the last results of workers that have gone.
	gone := s.farm.workers.whyGone()
	status, err := s.status(ctx)
	if err != nil {
		return false, err
	}
	err = visit(status)
	if err != nil {
		return false, err
	}
	sweep, own := status.Sweeps[0], s.farm.workers
	switch {
	case sweep.Damage != "":
		return true, errors.New(sweep.Damage)
	case sweep.Progress.Finished():
		return true, nil
	case sweep.Progress.Cancelled:
		return true, fmt.Errorf("the sweep %s %w", sweep.Name, ErrCancelled)
	case own != nil && int(status.WorkerCount) >= own.count && sweep.Stuck():
		return true, whyStuck(sweep)
	}
	return gone != nil, gone
}

// status describes this revision or a retry of it, and never a different sweep that has taken its name.
func (s *Submission) status(ctx context.Context) (*farmpb.FarmStatus, error) {
	name, revision := s.Outline.Name, s.Outline.Revision
	status, err := s.farm.client.Status(ctx, name)
	if err != nil || status.Sweeps[0].RevisionId == s.revisionID {
		return status, err
	}
	submitted, err := s.farm.client.Revision(ctx, name, revision)
	if err != nil {
		return nil, err
	}
	if submitted.Revision.Id != s.revisionID {
		return nil, fmt.Errorf("the sweep %s was removed, and %w by another of that name", name, ErrReplaced)
	}
	if submitted.Progress.Finished() {
		status.Sweeps[0] = submitted.Status()
		return status, nil
	}
	latest, err := s.farm.client.Revision(ctx, name, status.Sweeps[0].Revision)
	if err != nil {
		return nil, err
	}
	if !proto.Equal(submitted.Revision.Sweep, latest.Revision.Sweep) {
		return nil, fmt.Errorf("revision %d of the sweep %s %w by revision %d before it was finished", revision, name, ErrReplaced, latest.Revision.Number)
	}
	return status, nil
}

func whyStuck(sweep *farmpb.SweepStatus) error {
	var reasons []error
	for _, group := range sweep.Waiting {
		reasons = append(reasons, fmt.Errorf("%s %w: %s", english.Plural(int(group.Jobs), "job", ""), ErrStuck, group.Reason))
	}
	return errors.Join(reasons...)
}
