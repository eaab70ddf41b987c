package client

import (
	"context"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Revision returns a revision of a sweep, or its latest for 0.
func (c *Client) Revision(ctx context.Context, name string, number uint32) (*farmpb.RevisionState, error) {
	return queue.Revision.Call(ctx, c.conn, &farmpb.RevisionRequest{Name: name, Number: number})
}

// Rows returns some of a revision's rows, from the given job on.
func (c *Client) Rows(ctx context.Context, revision *farmpb.Revision, from uint32) (*farmpb.Rows, error) {
	return queue.Rows.Call(ctx, c.conn, &farmpb.RowsRequest{Name: revision.Sweep.Name, Number: revision.Number, From: from})
}
