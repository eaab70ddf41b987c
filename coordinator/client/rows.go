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
	return queue.Rows.Call(ctx, c.conn, &farmpb.RowsRequest{Name: revision.Sweep.Name, Number: revision.Number, Id: revision.Id, From: from})
}

// Logs returns the next chunks of some logs. [queue.ReadLogs] puts them together.
func (c *Client) Logs(ctx context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error) {
	return c.conn.Logs(ctx, request)
}

// LateFiles returns a page of the lists of late files in a sweep's records.
func (c *Client) LateFiles(ctx context.Context, request *farmpb.LateFilesRequest) (*farmpb.LateFilesPage, error) {
	return queue.LateFiles.Call(ctx, c.conn, request)
}
