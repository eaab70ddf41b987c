package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// slurmIdleExit is long enough to outlast a coordinator's restart.
const slurmIdleExit = 2 * time.Minute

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
	idleExit := cmd.Flags().Duration("idle-exit", slurmIdleExit, "end a worker after this long with nothing to do; 0 for never")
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
	access, err := readAccess(cmd)
	switch {
	case errors.Is(err, fs.ErrNotExist) && flagText(cmd, "dry-run") == "true":
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning:", err)
		return nil
	case err != nil:
		return err
	case access.Role != queue.Full:
		return fmt.Errorf("%w: workers need %s", queue.ErrOnlyViewer, queue.AccessFile)
	case access.LoopbackOnly() && access.Address == "":
		return usage.Errorf("compute nodes cannot reach NATS at %s, which is loopback.\n"+
			"Start the coordinator again with the server's name on the cluster's network in --nats", access.Where())
	case access.LoopbackOnly():
		return usage.Errorf("the coordinator listens only on loopback (%s), where compute nodes cannot reach it.\n"+
			"Stop it, which loses nothing, and start it again with:\n\n    solverfarm coordinator --farm %s --listen 0.0.0.0:0\n\n"+
			"Add --advertise HOST if the nodes know this machine by another name", access.Where(), slurm.QuoteForShell(farmDir(cmd)))
	}
	var status *farmpb.FarmStatus
	farm, err := client.Connect(cmd.Context(), access)
	if err == nil {
		defer farm.Close()
		status, err = farm.Status(cmd.Context(), "")
	}
	if errors.Is(err, queue.ErrUnreachable) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %v. Workers that find none exit as idle.\n", err)
		return nil
	} else if err == nil && !slices.ContainsFunc(status.Sweeps, func(s *farmpb.SweepStatus) bool { return !s.Ended() }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the farm has nothing to measure. Submit a sweep, or the workers exit as idle.")
	}
	return err
}
