package main

import (
	"os"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

func newWorkerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Measure a farm's jobs on this machine's cores",
		Long: "If the coordinator is down, a worker waits until it is back. On SIGTERM, SIGINT or SIGUSR1\n" +
			"it hands its jobs back, delivers its results and exits.",
		Example: "  solverfarm worker --access access.json --slots 8",
		Args:    cobra.NoArgs,

		Annotations: map[string]string{runsUntilStopped: ""},
	}
	options := workerFlags(cmd)
	clientFlags(cmd.Flags())
	cmd.Flags().DurationVar(&options.TimeLimit, "time-limit", 0, "stop after this long, and start no job that would not be done by then")
	cmd.Flags().DurationVar(&options.IdleExit, "idle-exit", 0, "stop after this long with nothing to do")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Log = newLog(cmd, zerolog.InfoLevel)
		ctx := stopOnSignal(cmd, func(received os.Signal) error {
			if received == syscall.SIGUSR1 || received == syscall.SIGTERM && os.Getenv("SLURM_JOB_ID") != "" {
				return farm.ErrAllocationEnded
			}
			return signalled(received)
		})
		_, err := os.Stat(accessPath(cmd))
		if err != nil {
			return explainMissingFarm(cmd, err)
		}
		return farm.Work(ctx, farmPath(cmd), *options)
	}
	return cmd
}

// workerFlags adds what run and worker have in common.
func workerFlags(cmd *cobra.Command) *farm.WorkerOptions {
	options := &farm.WorkerOptions{}
	verboseFlag(cmd.Flags())
	cmd.Flags().Func("slots", "the `number` of cores to use (default all physical ones)", countInto(&options.Slots))
	cmd.Flags().Func("memory", "the `size` of memory to use, such as 16GB (default what is available)", sizeInto(&options.Memory))
	return options
}

// sizeInto parses the value of a flag such as --memory.
func sizeInto(bytes *int64) func(string) error {
	return func(text string) error {
		size, err := sweep.ParseSize(text)
		*bytes = int64(size)
		return err
	}
}
