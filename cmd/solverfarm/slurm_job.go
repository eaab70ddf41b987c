package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm/slurm"
)

// beforeDash checks the arguments that are not meant for sbatch.
func beforeDash(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args = args[:dash]
		}
		return check(cmd, args)
	}
}

func slurmFlags(cmd *cobra.Command, workersUsage string) *slurm.Request {
	request, flags := &slurm.Request{}, cmd.Flags()
	flags.IntVar(&request.Workers, "workers", 1, workersUsage)
	flags.IntVar(&request.Cores, "cores", 1, "the `number` of physical cores for each worker")
	flags.Func("memory", "the `size` of each worker's memory, such as 32GB (default 2000MB a core)", sizeInto(&request.Memory))
	flags.Func("time", "the time `limit`, such as 8h or 8:00:00 (default 1h)", func(text string) (err error) {
		request.Time, err = slurm.ParseTime(text)
		return err
	})
	flags.StringVar(&request.Partition, "partition", "", "the partition's `name`")
	flags.StringVar(&request.Account, "account", "", "the `name` of the account to charge")
	flags.Bool("dry-run", false, "print the script, and submit nothing")
	jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "json")
	return request
}

func logsDir(cmd *cobra.Command) string {
	return cmp.Or(flagText(cmd, "logs"), filepath.Join(filepath.Dir(accessPath(cmd)), "logs"))
}

func completeRequest(cmd *cobra.Command, request *slurm.Request, extra []string) (err error) {
	request.Extra, request.Logs = extra, logsDir(cmd)
	request.Program, err = os.Executable()
	return cmp.Or(err, makeAbsolute(&request.Logs))
}

func makeAbsolute(paths ...*string) (err error) {
	for _, path := range paths {
		if *path, err = filepath.Abs(*path); err != nil {
			break
		}
	}
	return err
}

func submitJob(cmd *cobra.Command, job *slurm.Job, logs string) error {
	// A printed script needs the folder too, once somebody submits it.
	if err := os.MkdirAll(logs, 0o700); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if flagText(cmd, "dry-run") == "true" {
		_, err := fmt.Fprint(out, job.Script)
		return err
	}
	id, err := job.Submit(cmd.Context(), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if flagText(cmd, "json") == "true" {
		return printJSON(out, struct {
			Job  string `json:"job"`
			Logs string `json:"logs"`
		}{id, logs})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Submitted. The logs go to %s, and `solverfarm slurm errors` searches them.\n", logs)
	_, err = fmt.Fprintln(out, id)
	return err
}
