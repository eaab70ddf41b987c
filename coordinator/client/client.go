// Package client submits sweeps, watches them and pulls their bundles, for the command line and for Go programs.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Reader reads a farm: a [Client] through its coordinator, or the ledger itself when none is running.
type Reader interface {
	// Status describes one sweep or, without a name, all.
	Status(ctx context.Context, name string) (*farmpb.FarmStatus, error)
	// Plan says what submitting a sweep would reuse and what it would measure.
	Plan(ctx context.Context, sweep *jobs.Loaded) (*farmpb.Receipt, error)
	// Pull writes the bundle of a revision, or of the latest for 0, to a folder or a .zip file.
	// Unless progress is nil, it is told now and then how many of the instances are written.
	Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error)
	// Logs returns the next chunks of some logs. [queue.ReadLogs] puts them together.
	Logs(ctx context.Context, request *farmpb.LogsRequest) (*farmpb.Logs, error)
	// Revision returns a revision, or the latest for 0.
	Revision(ctx context.Context, name string, number uint32) (*farmpb.RevisionState, error)
	// Rows returns some of a revision's rows, from the given job on.
	Rows(ctx context.Context, revision *farmpb.Revision, from uint32) (*farmpb.Rows, error)
	// LateFiles returns a page of the lists of late files in a sweep's records.
	LateFiles(ctx context.Context, request *farmpb.LateFilesRequest) (*farmpb.LateFilesPage, error)
	// Download copies a blob: a program's file or a plan.
	Download(ctx context.Context, hash string, to io.Writer) error
	Close()
}

// Client talks to a coordinator. It is safe for concurrent use.
type Client struct {
	conn *queue.Conn
}

// Connect reaches a farm's coordinator, or fails with [queue.ErrUnreachable].
func Connect(ctx context.Context, access *queue.Access) (*Client, error) {
	conn, err := queue.Connect(access, zerolog.Nop())
	if err != nil {
		return nil, err
	}
	_, err = queue.Hello.Call(ctx, conn, &farmpb.Empty{})
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Client{conn}, nil
}

// Download copies a blob: a program's file or a plan.
func (c *Client) Download(ctx context.Context, hash string, to io.Writer) error {
	return c.conn.Download(ctx, hash, to)
}

// Close disconnects.
func (c *Client) Close() { c.conn.Close() }

// Submit has a sweep measured, as far as it has not been. It copies the sweep's programs to the coordinator.
func (c *Client) Submit(ctx context.Context, sweep *jobs.Loaded, claim Claim) (*farmpb.Receipt, error) {
	// Another sweep's revision can drop a file that both use between its upload and this submission.
	const attempts = 5
	for attempt := 1; ; attempt++ {
		receipt, err := c.uploadAndSubmit(ctx, sweep, claim)
		if err == nil || attempt == attempts || errors.Is(err, queue.ErrUnreachable) || c.holdsAll(ctx, sweep) {
			return receipt, err
		}
	}
}

func (c *Client) holdsAll(ctx context.Context, sweep *jobs.Loaded) bool {
	for hash := range sweep.Blobs() {
		if !c.Holds(ctx, hash) {
			return false
		}
	}
	return c.Holds(ctx, sweep.Sweep.PlanHash)
}

func (c *Client) uploadAndSubmit(ctx context.Context, sweep *jobs.Loaded, claim Claim) (*farmpb.Receipt, error) {
	for hash, path := range sweep.Blobs() {
		err := c.uploadFile(ctx, hash, path)
		if err != nil {
			return nil, err
		}
	}
	owner := Owner(claim.Folder)
	return c.submit(ctx, sweep, &farmpb.Submission{
		Owner: owner, Replace: claim.Replace, MovedFrom: c.movedFrom(ctx, sweep.Sweep.Name, owner), TakesExperiments: sweep.TakesExperiments,
	})
}

// Ask adds experiments to a revision without instances, and waits a moment for results.
func (c *Client) Ask(ctx context.Context, ask *farmpb.Ask) (*farmpb.Answer, error) {
	return queue.Ask.Call(ctx, c.conn, ask)
}

// Experiments returns the next experiments that the ledger has of a sweep.
func (c *Client) Experiments(ctx context.Context, name string, from uint32) (*farmpb.Experiments, error) {
	return queue.History.Call(ctx, c.conn, &farmpb.ExperimentsRequest{Name: name, From: from})
}

// Plan says what Submit would reuse and what it would measure.
func (c *Client) Plan(ctx context.Context, sweep *jobs.Loaded) (*farmpb.Receipt, error) {
	return c.submit(ctx, sweep, &farmpb.Submission{DryRun: true})
}

func (c *Client) submit(ctx context.Context, sweep *jobs.Loaded, submission *farmpb.Submission) (*farmpb.Receipt, error) {
	err := c.upload(ctx, sweep.Sweep.PlanHash, bytes.NewReader(sweep.PlanBlob))
	if err != nil {
		return nil, err
	}
	submission.Sweep = sweep.Sweep
	submission.Session, err = c.session(ctx)
	if err != nil {
		return nil, err
	}
	return queue.Submit.Call(ctx, c.conn, submission)
}

// session gets the permit for one command.
func (c *Client) session(ctx context.Context) (*farmpb.Session, error) {
	return queue.Hello.Call(ctx, c.conn, &farmpb.Empty{})
}

func (c *Client) uploadFile(ctx context.Context, hash, path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	err = c.upload(ctx, hash, content)
	if err != nil {
		return fmt.Errorf("copying %s: %w", path, err)
	}
	return nil
}

// Holds reports whether the farm has a program's file.
func (c *Client) Holds(ctx context.Context, hash string) bool {
	_, err := queue.GetChunk.Call(ctx, c.conn, &farmpb.Chunk{Hash: hash})
	return err == nil
}

func (c *Client) upload(ctx context.Context, hash string, content io.Reader) error {
	for index := uint32(0); ; index++ {
		data, err := io.ReadAll(io.LimitReader(content, queue.ChunkSize))
		if err != nil {
			return err
		}
		state, err := queue.PutChunk.Call(ctx, c.conn, &farmpb.Chunk{Hash: hash, Index: index, Data: data, Last: len(data) < queue.ChunkSize})
		if err != nil || state.Stored {
			return err
		}
	}
}

// Status describes one sweep or, without a name, all.
func (c *Client) Status(ctx context.Context, name string) (*farmpb.FarmStatus, error) {
	return queue.Status.Call(ctx, c.conn, &farmpb.StatusRequest{Name: name})
}

// Watch calls show with the status at every interval, until show returns false.
// While the coordinator is away, it waits and passes nil.
func (c *Client) Watch(ctx context.Context, name string, interval time.Duration, show func(*farmpb.FarmStatus) bool) error {
	for {
		status, err := c.Status(ctx, name)
		if errors.Is(err, queue.ErrUnreachable) {
			status = nil
		} else if err != nil {
			return err
		}
		if !show(status) {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interval):
		}
	}
}

// Pull writes the bundle of what is done so far.
func (c *Client) Pull(ctx context.Context, name string, revision uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	return WriteBundle(ctx, c, name, revision, out, progress)
}

// WriteBundle is Pull for any Reader.
func WriteBundle(ctx context.Context, farm Reader, name string, number uint32, out string, progress func(done, total int)) (*bundle.Manifest, error) {
	state, err := farm.Revision(ctx, name, number)
	if err != nil {
		return nil, err
	}
	revision := state.Revision
	return results.Write(ctx, out, results.Source{
		Revision: revision,
		Page: func(ctx context.Context, from uint32) (*farmpb.Rows, error) {
			if progress != nil {
				progress(int(from), int(state.Progress.GetJobs()))
			}
			return farm.Rows(ctx, revision, from)
		},
		Logs: func(ctx context.Context, ids [][]byte, visit func(id, log []byte) error) error {
			return queue.ReadLogs(ctx, farm, revision.Sweep.Name, ids, visit)
		},
	})
}
