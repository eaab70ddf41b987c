package farm

import (
	"context"
	"errors"
	"time"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Status describes a farm's sweeps and workers, as `status --json` prints them.
type Status = client.Farm

// SweepStatus describes one sweep.
type SweepStatus = client.Sweep

// Waiting is jobs that no worker can take.
type Waiting = client.Waiting

// WorkerStatus describes one worker.
type WorkerStatus = client.Worker

// Status describes one sweep or, without a name, all.
func (f *Farm) Status(ctx context.Context, name string) (Status, error) {
	status, err := f.reader.Status(ctx, name)
	if err != nil {
		return Status{}, err
	}
	return client.FarmOf(status), nil
}

// Watch calls show with the status at every interval, until show returns false. While the coordinator is away, it
// passes nil. A ledger without a coordinator cannot change, so it is shown once.
func (f *Farm) Watch(ctx context.Context, name string, interval time.Duration, show func(*Status) bool) error {
	if f.client == nil {
		status, err := f.Status(ctx, name)
		if err == nil {
			show(&status)
		}
		return err
	}
	return f.client.Watch(ctx, name, interval, func(current *farmpb.FarmStatus) bool {
		if current == nil {
			return show(nil)
		}
		return show(new(client.FarmOf(current)))
	})
}

// Pull writes the bundle of what a revision has measured so far, to a folder or a .zip file. Revision 0 is the latest.
// Unless progress is nil, it is told now and then how many of the instances are written.
func (f *Farm) Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	return f.reader.Pull(ctx, name, revision, out, progress)
}

// Cancel stops measuring a sweep. Its results stay, and submitting it again resumes it.
func (f *Farm) Cancel(ctx context.Context, name string) error {
	if f.client == nil {
		return errOnlyLedger
	}
	return f.client.Cancel(ctx, name)
}

// Retry makes a revision that measures a sweep's failures again. path is as for [Connect]. If it is the folder of a
// farm whose coordinator is not running, the next one does the measuring. The outline has only the counts of jobs.
func Retry(ctx context.Context, path, name string) (Outline, error) {
	receipt, err := retry(ctx, path, name)
	if err != nil {
		return Outline{}, err
	}
	return jobs.OutlineOf(receipt), nil
}

func retry(ctx context.Context, path, name string) (*farmpb.Receipt, error) {
	f, err := Connect(ctx, path)
	if errors.Is(err, ErrUnreachable) && isFolder(path) {
		return coordinator.RetryLater(path, name)
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.client.Retry(ctx, name)
}
