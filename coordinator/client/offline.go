package client

import (
	"context"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// offline reads the ledger of a farm whose coordinator is not running.
type offline struct{ *ledger.Pager }

func (o *offline) Close() { _ = o.Ledger.Close() }

func (o *offline) Status(_ context.Context, name string) (*farmpb.FarmStatus, error) {
	return o.Ledger.Status(name)
}

func (o *offline) Logs(_ context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return o.Ledger.Logs(request, queue.MaxPayload)
}

func (o *offline) Plan(_ context.Context, sweep *jobs.Loaded) (*farmpb.Receipt, error) {
	survey, err := o.Ledger.Survey(sweep.Sweep, sweep.Plan, nil)
	if err != nil {
		return nil, err
	}
	return survey.Receipt, nil
}

func (o *offline) Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	state, err := o.Ledger.Revision(name, revision)
	if err != nil {
		return nil, err
	}
	return writeBundle(ctx, out, state, progress, o, func(ctx context.Context, request *farmpb.RowsRequest) (*farmpb.Rows, error) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return o.Page(request, queue.MaxPayload)
	})
}

func (o *offline) Revision(_ context.Context, name string, number uint32) (*farmpb.RevisionState, error) {
	return o.Ledger.Revision(name, number)
}
