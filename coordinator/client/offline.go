package client

import (
	"context"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// offline reads the ledger of a farm whose coordinator is not running.
type offline struct{ *ledger.Pager }

func (o *offline) Close() { _ = o.Ledger.Close() }

func (o *offline) Status(_ context.Context, name string) (*farmpb.FarmStatus, error) {
	states, err := o.Ledger.Latest()
	if err != nil {
		return nil, err
	}
	status := &farmpb.FarmStatus{}
	for _, state := range states {
		status.Sweeps = append(status.Sweeps, state.Status())
	}
	return status, status.Narrow(name)
}

func (o *offline) Plan(_ context.Context, sweep *jobs.Loaded) (*farmpb.Receipt, error) {
	draft, err := o.Ledger.Draft(sweep.Sweep, sweep.Plan, false)
	if err != nil {
		return nil, err
	}
	return draft.Receipt, nil
}

func (o *offline) Pull(ctx context.Context, name string, revision uint32, out string) (*results.Manifest, error) {
	state, err := o.Ledger.Revision(name, revision)
	if err != nil {
		return nil, err
	}
	return results.Write(ctx, out, state.Revision, func(ctx context.Context, from uint32) (*farmpb.Rows, error) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return o.Page(&farmpb.RowsRequest{Name: name, Number: state.Revision.Number, From: from}, queue.MaxPayload)
	})
}
