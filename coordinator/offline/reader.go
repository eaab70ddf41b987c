package offline

import (
	"context"
	"io"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// reader is a [client.Reader] on the ledger itself.
type reader struct{ *ledger.Pager }

func (r reader) Close() { _ = r.Ledger.Close() }

func (r reader) Status(_ context.Context, name string) (*farmpb.FarmStatus, error) {
	return r.Ledger.Status(name)
}

func (r reader) Revision(_ context.Context, name string, number uint32) (*farmpb.RevisionState, error) {
	return r.Ledger.Revision(name, number)
}

func (r reader) Download(_ context.Context, hash string, to io.Writer) error {
	return queue.CopyChunks(to, func(index uint32) (*farmpb.Chunk, error) { return r.Ledger.Chunk(hash, index) })
}

func (r reader) Logs(_ context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return r.Ledger.Logs(request, queue.MaxPayload)
}

func (r reader) LateFiles(_ context.Context, request *farmpb.LateFilesRequest) (*farmpb.LateFilesPage, error) {
	return r.Ledger.LateFiles(request)
}

func (r reader) Plan(_ context.Context, sweep *jobs.Loaded) (*farmpb.Receipt, error) {
	survey, err := r.Ledger.Survey(sweep.Sweep, sweep.Plan, nil)
	if err != nil {
		return nil, err
	}
	return survey.Receipt, nil
}

func (r reader) Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	return client.WriteBundle(ctx, r, name, revision, out, progress)
}

func (r reader) Rows(ctx context.Context, revision *farmpb.Revision, from uint32) (*farmpb.Rows, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return r.Page(&farmpb.RowsRequest{Name: revision.Sweep.Name, Number: revision.Number, Id: revision.Id, From: from}, queue.MaxPayload)
}
