package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/worker"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SWEEP.toml",
		Short: "Measure a sweep on this machine and write its bundle",
		Long: "Run starts a coordinator, NATS and a worker in one process. Run it again to resume,\n" +
			"or after an edit: only what is missing or stale is measured.",
		Example: "  solverfarm run quickstart.toml",
		Args:    cobra.ExactArgs(1),
	}
	out := outFlag(cmd)
	asJSON := jsonFlag(cmd)
	options := workerFlags(cmd)
	farmFlag(cmd.Flags())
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
func runHere(cmd *cobra.Command, sweep *jobs.Loaded, path string, options worker.Options) (manifest *bundle.Manifest, waiting, err error) {
	farm, err := startOwnFarm(cmd.Context(), cmd, "", zerolog.ErrorLevel)
	if err != nil {
		return nil, nil, err
	}
	options.Access, options.Log = farm.access, newLog(cmd, zerolog.WarnLevel)
	manifest, err = farm.measure(cmd.Context(), cmd, sweep, path, func() (err error) {
		ctx, stop := context.WithCancel(cmd.Context())
		stopped := make(chan error, 1)
		go func() {
			stopped <- worker.Run(ctx, options)
			stop()
		}()
		waiting, err = awaitOwnWorkers(ctx, cmd, farm.Client, sweep.Sweep.Name, 1)
		stop()
		return cmp.Or(<-stopped, err)
	})
	return manifest, waiting, errors.Join(err, farm.stop())
}
