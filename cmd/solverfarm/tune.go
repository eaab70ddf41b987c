package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/explore/tune"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune SWEEP.toml --solver NAME --space FILE --budget 10m --out DIR",
		Short: "Find a solver's best parameters, and test them against the default",
		Long: "Tune searches for the setting with the least penalised time or the best objective, and then tests it against the\n" +
			"default on instances that it held back. A setting's switches replace the argument {parameters} in the solver's run.\n\n" +
			"It uses the farm's coordinator if one is running, and otherwise this machine. The same command resumes an\n" +
			"interrupted search, and a larger --budget continues a finished one.",
		Example: "  solverfarm tune sat.toml --solver minisat --space parameters.txt --budget 10m --out tuned",
		Args:    cobra.ExactArgs(1),
	}
	var request tune.Request
	flags := cmd.Flags()
	flags.StringVar(&request.Solver, "solver", "", "the sweep's `solver` to tune")
	flags.StringVar(&request.Space.Space, "space", "", "the `file` that lists its parameters, in irace's format or in PCS")
	flags.StringVar(&request.Space.Default, "default", "", "a `file` with irace's table of initial settings, of which the first is the default")
	flags.StringVar(&request.Space.Forbidden, "forbidden", "", "a `file` with irace's forbidden settings")
	flags.StringVar(&request.Space.Switch, "switch", "", "the text before each value of a PCS file, such as '--{name}=' (default '-{name} ')")
	flags.DurationVar(&request.Budget, "budget", 0, "the CPU time that the solver may use in the search, such as 10m")
	flags.Uint64Var(&request.Seed, "seed", 1, "the seed of the search")
	flags.StringVar(&request.Portfolio, "portfolio", "", "also write a sweep of a few complementary settings to this `file`, in the folder of the original")
	output, options := newReportFlags[tune.Summary](cmd, tune.BestFile), workerFlags(cmd)
	clientFlags(flags)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("solver"), cmd.MarkFlagRequired("space"), cmd.MarkFlagRequired("budget")))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx := stopOnSignal(cmd, func(received os.Signal) error {
			return fmt.Errorf("%w: the same command resumes the search", signalled(received))
		})
		request.Spec, err = sweep.Read(args[0])
		if err != nil {
			return err
		}
		request.Out, request.Progress = output.dir, progressOf(cmd).showShare
		return output.publish(cmd, func(func(string)) (*report.Result[tune.Summary], error) {
			tuning, err := tune.Open(ctx, request)
			if err != nil {
				return nil, orCause(ctx, err)
			}
			defer tuning.Close()
			f, err := connectOrOpen(cmd, options)
			if err != nil {
				return nil, orCause(ctx, err)
			}
			result, err := tuning.Run(ctx, f)
			progressOf(cmd).hide()
			return result, errors.Join(orCause(ctx, err), f.Close())
		})
	}
	return cmd
}

// connectOrOpen reaches the farm's coordinator or, if its folder has none, starts a farm on this machine.
func connectOrOpen(cmd *cobra.Command, options *farm.WorkerOptions) (*farm.Farm, error) {
	if flagText(cmd, "access") != "" || errors.Is(lock.CheckFree(farmDir(cmd)), lock.ErrHeld) {
		return connect(cmd)
	}
	return farm.Open(cmd.Context(), farm.Options{Dir: farmDir(cmd), Slots: options.Slots, Memory: options.Memory, Log: newLog(cmd, zerolog.WarnLevel)})
}
