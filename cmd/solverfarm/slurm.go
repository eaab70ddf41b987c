package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/farm/slurm"
)

func newSlurmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slurm [flags] [-- SBATCH_OPTION...]",
		Short: "Start workers as a SLURM job array, and print its id",
		Long: "Each array task is one worker. It uses only its own cores and memory, hands its jobs back before its\n" +
			"time is up, and exits when idle. This program and the access file must be visible on the nodes.",
		Example: "  solverfarm slurm --workers 20 --cores 8 --memory 32GB --time 8h -- --constraint=skylake",
		Args:    beforeDash(cobra.NoArgs),
	}
	request := slurmFlags(cmd, "the `number` of array tasks")
	idleExit := cmd.Flags().Duration("idle-exit", slurm.DefaultIdleExit, "end a worker after this long with nothing to do; 0 means never")
	clientFlags(cmd.Flags())
	cmd.PersistentFlags().String("logs", "", "the `folder` for the jobs' output (default logs, beside the access file)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		access := accessPath(cmd)
		err := cmp.Or(makeAbsolute(&access), completeRequest(request, logsDir(cmd, flagText(cmd, "logs")), args))
		if err != nil {
			return err
		}
		status, unfit := statusForNodes(cmd)
		widest := slurm.WidestWaiting(status)
		request.Cores = cmp.Or(request.Cores, widest)
		job, err := slurm.Workers(*request, access, *idleExit)
		if err != nil || unfit != nil {
			return cmp.Or(err, unfit)
		}
		if request.Cores < widest {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: some runs need %d cores, and will wait for workers that have more cores than these.\n", widest)
		}
		return submitJob(cmd, job, request.Logs)
	}
	cmd.AddCommand(newSlurmRunCommand(), newSlurmErrorsCommand(), newInArrayCommand(), newInAllocationCommand())
	return cmd
}

// statusForNodes refuses a farm that workers could never serve, and warns of one that has no work for them yet.
func statusForNodes(cmd *cobra.Command) (status farm.Status, err error) {
	err = explainMissingFarm(cmd, slurm.CheckAccess(farmPath(cmd), farmDir(cmd)))
	if errors.Is(err, fs.ErrNotExist) && isDryRun(cmd) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", err)
		return status, nil
	} else if err != nil {
		return status, err
	}
	f, err := connect(cmd)
	if err == nil {
		defer f.Close()
		status, err = f.Status(cmd.Context(), "")
	}
	if errors.Is(err, farm.ErrUnreachable) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %v. Workers that cannot reach it exit after their idle time.\n", err)
		return status, nil
	}
	if err == nil && !slices.ContainsFunc(status.Sweeps, func(s farm.SweepStatus) bool { return !s.Ended() }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the farm has nothing to measure. Submit a sweep, or the workers will exit after their idle time.")
	}
	return status, err
}
