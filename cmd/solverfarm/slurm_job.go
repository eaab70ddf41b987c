package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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

// requestFlags adds the flags that describe a SLURM worker, with a prefix before their names.
func requestFlags(flags *pflag.FlagSet, prefix string) *slurm.Request {
	request := &slurm.Request{}
	flags.Func(prefix+"cores", "the `number` of physical cores for each worker (default the most that any run needs)", countInto(&request.Cores))
	flags.Func(prefix+"memory", "the `size` of each worker's memory, such as 32GB; the word site leaves it to SLURM (default 2000MB a core)", func(text string) error {
		if text == "site" {
			request.Memory = slurm.SiteMemory
			return nil
		}
		return sizeInto(&request.Memory)(text)
	})
	flags.Func(prefix+"time", "each worker's time `limit`, such as 8h or 8:00:00 (default 1h)", func(text string) (err error) {
		request.Time, err = slurm.ParseTime(text)
		return err
	})
	flags.StringVar(&request.Partition, prefix+"partition", "", "the partition's `name`")
	flags.StringVar(&request.Account, prefix+"account", "", "the `name` of the account to charge")
	return request
}

// countInto parses the value of a flag such as --cores.
func countInto(number *int) func(string) error {
	return func(text string) (err error) {
		*number, err = strconv.Atoi(text)
		if err != nil || *number < 1 {
			return errors.New("it must be a whole number of at least 1")
		}
		return nil
	}
}

// slurmFlags are those of the commands that submit one job.
func slurmFlags(cmd *cobra.Command, workersUsage string) *slurm.Request {
	request := requestFlags(cmd.Flags(), "")
	cmd.Flags().IntVar(&request.Workers, "workers", 1, workersUsage)
	cmd.Flags().Bool("dry-run", false, "print the script, and submit nothing")
	jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("dry-run", "json")
	return request
}

func isDryRun(cmd *cobra.Command) bool { return flagText(cmd, "dry-run") == "true" }

// logsDir returns the chosen folder, or else the default.
func logsDir(cmd *cobra.Command, chosen string) string {
	return cmp.Or(chosen, filepath.Join(filepath.Dir(accessPath(cmd)), "logs"))
}

func completeRequest(request *slurm.Request, logs string, extra []string) (err error) {
	request.Extra, request.Logs = extra, logs
	request.Program, err = os.Executable()
	return cmp.Or(err, makeAbsolute(&request.Logs))
}

func makeAbsolute(paths ...*string) error {
	for _, path := range paths {
		absolute, err := filepath.Abs(*path)
		if err != nil {
			return err
		}
		*path = absolute
	}
	return nil
}

func submitJob(cmd *cobra.Command, job *slurm.Job, logs string) error {
	out := cmd.OutOrStdout()
	if isDryRun(cmd) {
		_, err := fmt.Fprint(out, job.Script())
		return cmp.Or(err, job.MakeLogs()) // The script needs the folder once somebody submits it.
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
