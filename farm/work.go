package farm

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/worker"
)

// ErrAllocationEnded is the cause with which to end the context of [Work] when the worker's time is up.
// A job that is interrupted twice in that way waits for a longer allocation.
var ErrAllocationEnded = worker.ErrAllocationEnded

// WorkerOptions configure a worker. The zero value uses the whole machine, for ever.
type WorkerOptions struct {
	// Slots is the most cores to use; 0 means all physical ones.
	Slots int
	// Memory is the bytes that the jobs may use together; 0 means what is available.
	Memory int64
	// TimeLimit and IdleExit end the worker after that long in all, or with nothing to do. 0 means never.
	TimeLimit, IdleExit time.Duration
	Log                 zerolog.Logger
}

// Work measures a farm's jobs on this machine until the context ends or a limit is reached. path is as for [Connect].
// It waits for the coordinator however long that is away.
func Work(ctx context.Context, path string, options WorkerOptions) error {
	access, err := readAccess(path)
	if err != nil {
		return err
	}
	return work(ctx, access, options)
}

func work(ctx context.Context, access *queue.Access, options WorkerOptions) error {
	err := proc.Supported()
	if err != nil {
		return err
	}
	return worker.Run(ctx, worker.Options{
		Access: access, Builtin: builtinPlanner(), Slots: options.Slots, Memory: options.Memory,
		TimeLimit: options.TimeLimit, IdleExit: options.IdleExit, Log: options.Log,
	})
}
