package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// newInArrayCommand is what workers.sbatch runs: a worker whose defaults come from its allocation.
func newInArrayCommand() *cobra.Command {
	cmd := newWorkerCommand()
	cmd.Use, cmd.Hidden = "in-array", true
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		allocation, err := slurm.Current(cmd.Context(), newLog(cmd, zerolog.InfoLevel))
		if err != nil {
			return err
		}
		for flag, value := range map[string]string{
			"slots":      strconv.Itoa(allocation.Cores),
			"time-limit": allocation.WorkingTime().String(),
			"idle-exit":  slurmIdleExit.String(),
		} {
			if !cmd.Flags().Changed(flag) {
				err = errors.Join(err, cmd.Flags().Set(flag, value))
			}
		}
		return err
	}
	return cmd
}

// allocationListenFlag opens the job to the cluster even if it has one node, so that status and
// pull on the login node ask it, and do not open a ledger whose lock they may not see.
func allocationListenFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("listen", "0.0.0.0:0", "`HOST:PORT` of the job's coordinator")
}

// newInAllocationCommand is what sweep.sbatch runs.
func newInAllocationCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "in-allocation SWEEP.toml", Hidden: true, Args: cobra.ExactArgs(1)}
	out, listen := outFlag(cmd), allocationListenFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		// A signal ends the measuring, but not the writing of the bundle.
		ctx := cmd.Context()
		stopOnSignal(cmd, func(received os.Signal) error {
			if received == syscall.SIGUSR1 {
				return errors.New("SLURM has warned that time is running out")
			}
			return signalled(received)
		})
		sweep, bundle, err := loadForBundle(cmd, args[0], *out)
		if err != nil {
			return orCause(cmd.Context(), err)
		}
		farm, err := startOwnFarm(ctx, cmd, *listen, zerolog.InfoLevel)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, farm.stop()) }()
		var stopped error
		manifest, err := farm.measure(ctx, cmd, sweep, bundle, func() error {
			stopped = workOffOnNodes(cmd, farm.Client, sweep.Sweep.Name)
			return nil
		})
		if err != nil {
			return errors.Join(stopped, err)
		}
		err = printSummary(cmd.OutOrStdout(), manifest, bundle, false)
		switch {
		case !manifest.Complete:
			return fmt.Errorf("the bundle is incomplete, and the same job again resumes the sweep: %w", cmp.Or(stopped, errWorkersStopped))
		case manifest.HasFailures():
			return errSweepFailures
		}
		return err
	}
	return cmd
}

var errWorkersStopped = errors.New("the workers have run out of time, or of jobs that they can do")

// workOffOnNodes runs workers until the sweep has ended or this allocation can take it no further, and says why not.
func workOffOnNodes(cmd *cobra.Command, user *client.Client, name string) error {
	ctx, stop := context.WithCancelCause(cmd.Context())
	defer stop(nil)
	allocation, err := slurm.Current(ctx, newLog(cmd, zerolog.InfoLevel))
	program, unknown := os.Executable()
	if err := cmp.Or(err, unknown); err != nil {
		return err
	}
	arguments := []string{"--access", filepath.Join(farmDir(cmd), queue.AccessFile), "--idle-exit", slurmIdleExit.String()}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stop(cmp.Or(allocation.RunWorkers(ctx, program, arguments, progressOf(cmd).out), errWorkersStopped))
	}()
	waiting, err := awaitOwnWorkers(ctx, cmd, user, name, allocation.Nodes)
	err = cmp.Or(waiting, orCause(ctx, err))
	stop(nil)
	<-ended
	return err
}
