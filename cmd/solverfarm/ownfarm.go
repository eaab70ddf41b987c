package main

import (
	"context"
	"errors"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// ownFarm is a coordinator that lasts for one sweep, as `run` and `slurm run` have it.
type ownFarm struct {
	*client.Client
	coordinator *coordinator.Coordinator
	access      *queue.Access
}

func startOwnFarm(ctx context.Context, cmd *cobra.Command, listen string, level zerolog.Level) (*ownFarm, error) {
	started, err := coordinator.Start(coordinator.Options{Dir: farmDir(cmd), Hub: queue.HubOptions{Listen: listen}, Fresh: true, Log: newLog(cmd, level)})
	if err != nil {
		return nil, err
	}
	farm := &ownFarm{coordinator: started, access: client.FromSameMachine(started.Access(queue.Full), listen)}
	if farm.Client, err = client.Connect(ctx, farm.access); err != nil {
		return nil, errors.Join(err, started.Close())
	}
	return farm, nil
}

func (f *ownFarm) stop() error {
	f.Close()
	return f.coordinator.Close()
}

// measure submits a sweep, calls work if any of it is new, and unless that fails, writes the bundle.
func (f *ownFarm) measure(ctx context.Context, cmd *cobra.Command, sweep *jobs.Loaded, bundle string, work func() error) (*bundle.Manifest, error) {
	receipt, err := submit(ctx, cmd, f.Client, sweep)
	if err == nil && receipt.NewJobs > 0 {
		err = work()
	}
	if err != nil {
		return nil, err
	}
	return f.Pull(ctx, receipt.Name, receipt.Revision, bundle, progressOf(cmd).pulled)
}

// loadForBundle also checks that the bundle can take its place, which would otherwise show only at the end.
func loadForBundle(cmd *cobra.Command, file, out string) (sweep *jobs.Loaded, path string, err error) {
	if sweep, err = loadSweep(cmd, file); err != nil {
		return nil, "", err
	}
	path = bundlePath(out, sweep.Sweep.Name)
	return sweep, path, bundle.CheckDestination(path, sweep.Sweep.Name)
}
