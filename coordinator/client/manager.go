package client

import (
	"context"
	"io"
	"math/rand/v2"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Manager looks after a farm: a [Client] through its coordinator, or the ledger itself when none is running.
type Manager interface {
	// Cancel stops measuring a sweep. Its results stay, and submitting it again resumes it.
	Cancel(ctx context.Context, name string) error
	// Retry makes a revision in which the runs that match are measured again.
	Retry(ctx context.Context, name string, retry *farmpb.Retry) (*farmpb.Receipt, error)
	// Remove deletes a sweep, and returns what it held.
	Remove(ctx context.Context, removal *farmpb.Removal) (*farmpb.Contents, error)
	// Compact writes the ledger anew.
	Compact(ctx context.Context, compaction *farmpb.Compaction) (*farmpb.Findings, error)
	// Backup writes a copy of the ledger as it is at one moment.
	Backup(ctx context.Context, w io.Writer) error
	Close()
}

// Cancel implements [Manager].
func (c *Client) Cancel(ctx context.Context, name string) error {
	session, err := c.session(ctx)
	if err == nil {
		_, err = queue.Cancel.Call(ctx, c.conn, &farmpb.SweepCommand{Session: session, Name: name})
	}
	return err
}

// Retry implements [Manager].
func (c *Client) Retry(ctx context.Context, name string, retry *farmpb.Retry) (*farmpb.Receipt, error) {
	session, err := c.session(ctx)
	if err != nil {
		return nil, err
	}
	return queue.Retry.Call(ctx, c.conn, &farmpb.SweepCommand{Session: session, Name: name, Retry: retry})
}

// Remove implements [Manager].
func (c *Client) Remove(ctx context.Context, removal *farmpb.Removal) (_ *farmpb.Contents, err error) {
	removal.Session, err = c.session(ctx)
	if err != nil {
		return nil, err
	}
	return queue.Remove.Call(ctx, c.conn, removal)
}

// Compact implements [Manager].
func (c *Client) Compact(ctx context.Context, compaction *farmpb.Compaction) (_ *farmpb.Findings, err error) {
	compaction.Session, err = c.session(ctx)
	if err != nil {
		return nil, err
	}
	return queue.Compact.Call(ctx, c.conn, compaction)
}

// Backup implements [Manager].
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	for request := (&farmpb.BackupPiece{Id: rand.Uint64()}); ; request.Index++ {
		piece, err := queue.Backup.Call(ctx, c.conn, request)
		if err != nil {
			return err
		}
		_, err = w.Write(piece.Data)
		if err != nil || piece.Last {
			return err
		}
	}
}
