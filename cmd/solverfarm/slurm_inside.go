package main

import (
	"errors"
	"os"
	"strconv"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/internal/usage"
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
			"idle-exit":  slurm.DefaultIdleExit.String(),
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
	cmd := &cobra.Command{Use: "in-allocation [SWEEP.toml]", Hidden: true, Args: cobra.MaximumNArgs(1)}
	snapshot := cmd.Flags().String("snapshot", "", "the `folder` in which slurm run saved the sweep, in place of SWEEP.toml")
	out, listen := outFlag(cmd), allocationListenFlag(cmd)
	replaceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := stopOnSignal(cmd, func(received os.Signal) error {
			if received == syscall.SIGUSR1 {
				return errors.New("SLURM has warned that time is running out")
			}
			return signalled(received)
		})
		program, err := os.Executable()
		if err != nil {
			return err
		}
		prepared, path, err := prepareInAllocation(cmd, args, *snapshot, *out)
		if err != nil {
			return orCause(ctx, err)
		}
		inside := slurm.Inside{
			Dir: farmDir(cmd), Listen: *listen, Program: program, Output: cmd.ErrOrStderr(), Log: newLog(cmd, zerolog.InfoLevel),
			Submitted: func(outline farm.Outline) { printReceipt(cmd.ErrOrStderr(), outline) }, Progress: showProgress(cmd),
		}
		manifest, err := inside.Run(ctx, prepared, path)
		return printEnd(cmd, manifest, path, nil, false, err)
	}
	return cmd
}

func prepareInAllocation(cmd *cobra.Command, args []string, snapshot, out string) (prepared *farm.Prepared, path string, err error) {
	switch {
	case len(args) == 1 && snapshot == "":
		return prepareForBundle(cmd, args[0], out)
	case len(args) == 1 || snapshot == "":
		return nil, "", usage.Errorf("the job needs exactly one sweep")
	}
	prepared, err = farm.ReadSnapshot(snapshot)
	return prepared, out, err
}
