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
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newSlurmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "slurm [flags] [-- SBATCH_OPTION...]",
		Short: "Start workers as a SLURM job array, and print its id",
		Long: "Each array task is one worker. It keeps to its cores and memory, hands its jobs back before its\n" +
			"time is up, and exits when idle. This program and the access file must be visible on the nodes.",
		Example: "  solverfarm slurm --workers 20 --cores 8 --memory 32GB --time 8h -- --constraint=skylake",
		Args:    beforeDash(cobra.NoArgs),
	}
	request := slurmFlags(cmd, "the `number` of array tasks")
	idleExit := cmd.Flags().Duration("idle-exit", slurm.DefaultIdleExit, "end a worker after this long with nothing to do; 0 for never")
	clientFlags(cmd.Flags())
	cmd.PersistentFlags().String("logs", "", "the `folder` for the jobs' output (default logs, beside the access file)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *idleExit < 0 {
			return usage.Errorf("--idle-exit cannot be negative")
		}
		access := accessPath(cmd)
		if err := cmp.Or(makeAbsolute(&access), completeRequest(cmd, request, args)); err != nil {
			return err
		}
		request.Arguments = []string{"--access", access, "--idle-exit", idleExit.String()}
		job, err := slurm.Workers(*request)
		if err != nil {
			return err
		}
		if err := checkFarmForNodes(cmd); err != nil {
			return err
		}
		return submitJob(cmd, job, request.Logs)
	}
	cmd.AddCommand(newSlurmRunCommand(), newSlurmErrorsCommand(), newInArrayCommand(), newInAllocationCommand())
	return cmd
}

// checkFarmForNodes refuses a farm that workers could never serve, and warns of one that has no work for them yet.
func checkFarmForNodes(cmd *cobra.Command) error {
	err := explainMissingFarm(cmd, slurm.CheckAccess(farmPath(cmd), farmDir(cmd)))
	if errors.Is(err, fs.ErrNotExist) && flagText(cmd, "dry-run") == "true" {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", err)
		return nil
	} else if err != nil {
		return err
	}
	var status farm.Status
	f, err := connect(cmd)
	if err == nil {
		defer f.Close()
		status, err = f.Status(cmd.Context(), "")
	}
	if errors.Is(err, farm.ErrUnreachable) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %v. Workers that find none exit as idle.\n", err)
		return nil
	} else if err == nil && !slices.ContainsFunc(status.Sweeps, func(s farm.SweepStatus) bool { return !s.Ended() }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the farm has nothing to measure. Submit a sweep, or the workers exit as idle.")
	}
	return err
}
