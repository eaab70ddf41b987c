package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	scripts "github.com/solverfarm/solverfarm/scripts/slurm"
)

// snapshotsFolder, in a farm's folder, holds what its queued jobs are to measure.
const snapshotsFolder = "queued"

// SweepOptions say where the farm of a [Sweep] job is. Paths are absolute.
type SweepOptions struct {
	// Dir is the farm's folder, and Out the bundle.
	Dir, Out string
	// Listen is the HOST:PORT of the job's coordinator.
	Listen string
}

// Sweep returns a job that runs a farm inside one allocation. The job may start days later, so it gets a snapshot of
// the sweep as it is now, with its programs and r.Program. If r.Cores is 0, it is what the widest run needs.
func Sweep(r Request, prepared *farm.Prepared, options SweepOptions) (*Job, error) {
	widest := prepared.Cores()
	if r.Cores == 0 {
		r.Cores = widest
	} else if r.Cores < widest {
		return nil, usage.Errorf("the sweep has runs on %d cores, so a worker cannot have only %d", widest, r.Cores)
	}
	snapshot, err := prepared.Snapshot(filepath.Join(options.Dir, snapshotsFolder), r.Program)
	if err != nil {
		return nil, fmt.Errorf("keeping a copy of the sweep for the job: %w", err)
	}
	r.Program = snapshot.Program
	return r.job(template{
		script: scripts.Sweep, logPattern: "%j",
		// With a name per farm, a job waits only for those that would open the same ledger.
		options:   []string{fmt.Sprintf("--nodes=%d", r.Workers), "--job-name=" + jobName(options.Dir)},
		arguments: []string{"--snapshot", snapshot.Dir, "--farm", options.Dir, "--out", options.Out, "--listen", options.Listen},
	})
}

// RemoveOldSnapshots removes the snapshots of a farm's earlier jobs, unless the user still has a job that may need one.
// Those of the last minute stay, since their jobs may be about to be submitted.
func RemoveOldSnapshots(ctx context.Context, dir string) error {
	folder := filepath.Join(dir, snapshotsFolder)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || time.Since(info.ModTime()) < time.Minute
	})
	if len(entries) == 0 {
		return nil
	}
	// Any job counts, because the user may have given ours another name.
	queued, err := ask(ctx, "squeue", "--noheader", "--all", ownJobs(), "--format=%i")
	if err != nil || queued != "" {
		return err
	}
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, entry.Name())))
	}
	return err
}

// ownJobs is the option that selects this user's jobs.
func ownJobs() string { return fmt.Sprintf("--user=%d", os.Getuid()) }
