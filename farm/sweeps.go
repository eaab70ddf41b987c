package farm

import (
	"context"
	"time"

	"github.com/solverfarm/solverfarm/coordinator/client"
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
// That is refused if this user, or the working folder, has lost the name to another's sweep.
// Unless progress is nil, it is told now and then how many of the instances are written.
func (f *Farm) Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	if revision == 0 {
		latest, err := f.reader.Revision(ctx, name, 0)
		if err == nil {
			err = client.CheckNotReplaced(latest.Revision, client.Owner("."))
		}
		if err != nil {
			return nil, err
		}
		revision = latest.Revision.Number
	}
	return f.reader.Pull(ctx, name, revision, out, progress)
}

// Cancel stops measuring a sweep. Its results stay, and submitting it again resumes it.
func (f *Farm) Cancel(ctx context.Context, name string) error {
	if f.client == nil {
		return errOnlyLedger
	}
	return f.client.Cancel(ctx, name)
}
