package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/worker"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SWEEP.toml",
		Short: "Measure a sweep on this machine and write its bundle",
		Long: "Run starts a coordinator, NATS and a worker in one process. Run it again to resume,\n" +
			"or after an edit: only what is missing or stale is measured.",
		Example: "  solverfarm run examples/quickstart.toml",
		Args:    cobra.ExactArgs(1),
	}
	out := outFlag(cmd)
	asJSON := jsonFlag(cmd)
	options := workerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := stopOnSignal(cmd, func(received os.Signal) error {
			return fmt.Errorf("%w: the same command resumes the sweep", signalled(received))
		})
		sweep, path, err := loadForBundle(cmd, args[0], *out)
		if err := cmp.Or(err, proc.Supported()); err != nil {
			return orCause(ctx, err)
		}
		manifest, waiting, err := runHere(cmd, sweep, path, *options)
		if err != nil {
			return orCause(ctx, err)
		}
		if err := printSummary(cmd.OutOrStdout(), manifest, path, *asJSON); err != nil || waiting != nil {
			return cmp.Or(err, waiting)
		}
		if manifest.HasFailures() {
			return errSweepFailures
		}
		return nil
	}
	return cmd
}

// runHere writes the bundle even if some jobs are waiting for what this machine lacks, and says why they are.
func runHere(cmd *cobra.Command, sweep *jobs.Loaded, path string, options worker.Options) (_ *results.Manifest, waiting, err error) {
	ctx, log := cmd.Context(), newLog(cmd, zerolog.ErrorLevel)
	farm, err := coordinator.Start(coordinator.Options{Dir: farmDir(cmd), Fresh: true, Log: log})
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, farm.Close()) }()
	if options.Access, err = queue.ReadAccess(filepath.Join(farmDir(cmd), queue.AccessFile)); err != nil {
		return nil, nil, err
	}
	user, err := client.Connect(ctx, options.Access)
	if err != nil {
		return nil, nil, err
	}
	defer user.Close()
	receipt, err := user.Submit(ctx, sweep)
	if err != nil {
		return nil, nil, err
	}
	printReceipt(cmd.ErrOrStderr(), receipt, sweep.Sweep)
	if receipt.NewJobs > 0 {
		options.Log = newLog(cmd, zerolog.WarnLevel)
		if waiting, err = workOff(cmd, user, receipt, options); err != nil {
			return nil, nil, err
		}
	}
	manifest, err := user.Pull(ctx, receipt.Name, receipt.Revision, path)
	return manifest, waiting, err
}

// workOff runs a worker until the sweep has ended, or can get no further on this machine.
func workOff(cmd *cobra.Command, user *client.Client, receipt *farmpb.Receipt, options worker.Options) (waiting, err error) {
	ctx, stop := context.WithCancel(cmd.Context())
	stopped := make(chan error, 1)
	go func() {
		stopped <- worker.Run(ctx, options)
		stop()
	}()
	_, err = await(ctx, cmd, user, receipt, func(status *farmpb.FarmStatus) bool {
		if status.WorkerCount > 0 {
			waiting = whyStuck(status.Sweeps[0])
		}
		return waiting != nil
	})
	stop()
	return waiting, cmp.Or(<-stopped, err)
}
