package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/scripts/slurm"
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

func newSlurmRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SWEEP.toml [flags] [-- SBATCH_OPTION...]",
		Short: "Measure a sweep inside one allocation, with no daemon on the login node",
		Long: "The job runs a coordinator, and a worker on each node. It writes the bundle when the sweep has ended\n" +
			"or time runs out. The same command again resumes the sweep, once the earlier job has ended.",
		Example: "  solverfarm slurm run quickstart.toml --workers 2 --cores 8 --time 8h",
		Args:    beforeDash(cobra.ExactArgs(1)),
	}
	request, out, listen := slurmFlags(cmd, "the `number` of nodes"), outFlag(cmd), allocationListenFlag(cmd)
	farmFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flagText(cmd, "access") != "" {
			return usage.Errorf("the job has its own coordinator: name a folder for it with --farm, not --access")
		}
		// Mistakes are to show now, not after a night in the queue.
		sweep, bundle, err := loadForBundle(cmd, args[0], *out)
		if err != nil {
			return err
		}
		file, farm := args[0], farmDir(cmd)
		if err := cmp.Or(makeAbsolute(&file, &farm, &bundle), completeRequest(cmd, request, args[1:])); err != nil {
			return err
		}
		request.Arguments = []string{file, "--farm", farm, "--out", bundle, "--listen", *listen}
		job, err := slurm.Sweep(*request, farm)
		if err != nil {
			return err
		}
		if running, err := connect(cmd); err == nil {
			running.Close()
			fmt.Fprintln(cmd.ErrOrStderr(), "Warning: this farm has a coordinator. Unless that is an earlier job's, stop it before this job starts.")
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "The bundle of %s will be %s.\n", sweep.Sweep.Name, bundle)
		return submitJob(cmd, job, request.Logs)
	}
	return cmd
}

func newSlurmErrorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "errors",
		Short:   "Show the errors and warnings in the logs of SLURM jobs",
		Example: "  solverfarm slurm errors",
		Args:    cobra.NoArgs,
	}
	clientFlags(cmd.Flags())
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		troubles, err := slurm.Troubles(logsDir(cmd))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return usage.Errorf("there are no logs (%w): name their folder with --logs", err)
		case err != nil:
			return err
		case *asJSON:
			return printJSON(out, troubles)
		}
		for _, trouble := range troubles {
			fmt.Fprintln(out, trouble.Log)
			for _, line := range trouble.Lines {
				fmt.Fprintln(out, "   ", line)
			}
		}
		_, err = fmt.Fprintf(out, "%s with errors or warnings\n", count(len(troubles), "log"))
		return err
	}
	return cmd
}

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
	flags.Func("memory", "the `size` of each worker's memory, such as 32GB (default 2000MB a core)", func(text string) (err error) {
		request.Memory, err = jobs.ParseSize(text)
		return err
	})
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
		return usage.Errorf("this access file only allows watching and pulling: workers need %s", queue.AccessFile)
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
