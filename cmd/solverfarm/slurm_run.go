package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newSlurmRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SWEEP.toml [flags] [-- SBATCH_OPTION...]",
		Short: "Measure a sweep inside one allocation, with no daemon on the login node",
		Long: "The job runs a coordinator, and a worker on each node. It writes the bundle when the sweep has ended\n" +
			"or time runs out. To resume the sweep, run the same command after the earlier job has ended.\n" +
			"The job measures a copy of the sweep and its programs, so you may edit or rebuild them while it is queued.",
		Example: "  solverfarm slurm run quickstart.toml --workers 2 --cores 8 --time 8h",
		Args:    beforeDash(cobra.ExactArgs(1)),
	}
	request, out, listen := slurmFlags(cmd, "the `number` of nodes"), outFlag(cmd), allocationListenFlag(cmd)
	prepareFlags(cmd)
	replaceFlag(cmd)
	farmFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flagText(cmd, "access") != "" {
			return usage.Errorf("the job has its own coordinator: name a folder for it with --farm, not --access")
		}
		// Mistakes are to show now, not after a night in the queue.
		prepared, bundle, err := prepareForBundle(cmd, args[0], *out)
		if err != nil {
			return err
		}
		options := slurm.SweepOptions{Dir: farmDir(cmd), Out: bundle, Listen: *listen}
		err = cmp.Or(makeAbsolute(&options.Dir, &options.Out), completeRequest(request, logsDir(cmd, flagText(cmd, "logs")), args[1:]))
		if err != nil {
			return err
		}
		job, err := slurm.Sweep(*request, prepared, options)
		if err != nil {
			return err
		}
		tidyBeforeJob(cmd, options.Dir)
		fmt.Fprintf(cmd.ErrOrStderr(), "The bundle of %s will be %s.\n", prepared.Name(), options.Out)
		return submitJob(cmd, job, request.Logs)
	}
	return cmd
}

// tidyBeforeJob removes what earlier jobs have left in the farm, and warns of what is still in the way.
func tidyBeforeJob(cmd *cobra.Command, dir string) {
	running, err := connect(cmd)
	if err == nil {
		running.Close()
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: this farm has a coordinator running. Stop it before this job starts, unless it belongs to an earlier job.")
	}
	if isDryRun(cmd) {
		return
	}
	err = slurm.RemoveOldSnapshots(cmd.Context(), dir)
	if err != nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the copies of earlier jobs' sweeps were not removed:", err)
	}
}
