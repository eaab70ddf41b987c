package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/farm/slurm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// poolFlags adds the flags with which a coordinator keeps SLURM workers going. Once they are parsed, addPool puts
// a pool into the coordinator's options if they ask for one.
func poolFlags(cmd *cobra.Command) (addPool func(options *farm.ServeOptions, sbatchOptions []string) error) {
	var poolOptions slurm.PoolOptions
	flags := cmd.Flags()
	request := requestFlags(flags, "slurm-")
	flags.Func("slurm-workers", "keep up to this `number` of SLURM workers going while jobs wait", countInto(&request.Workers))
	flags.Float64Var(&poolOptions.CoreHours, "slurm-core-hours", 0, "the most core-hours that SLURM workers may use, including those that this farm has used before")
	flags.DurationVar(&poolOptions.IdleExit, "slurm-idle-exit", slurm.DefaultIdleExit, "release a worker after this long with nothing to do")
	logs := flags.String("slurm-logs", "", "the `folder` for the workers' output (default logs, in the farm's folder)")
	cmd.MarkFlagsRequiredTogether("slurm-workers", "slurm-core-hours")
	return func(options *farm.ServeOptions, sbatchOptions []string) error {
		if request.Workers == 0 {
			return refusePoolFlags(flags, sbatchOptions)
		}
		if poolOptions.IdleExit <= 0 {
			return usage.Errorf("--slurm-idle-exit must be above 0, since idle workers would use up the cap")
		}
		poolOptions.Dir, poolOptions.Log = options.Dir, options.Log
		err := cmp.Or(makeAbsolute(&poolOptions.Dir), completeRequest(request, logsDir(cmd, *logs), sbatchOptions))
		if err != nil {
			return err
		}
		poolOptions.Request = *request
		pool, err := slurm.NewPool(poolOptions)
		if err != nil {
			return err
		}
		options.Alongside = pool.Run
		return nil
	}
}

func refusePoolFlags(flags *pflag.FlagSet, sbatchOptions []string) error {
	given := len(sbatchOptions) > 0
	flags.Visit(func(flag *pflag.Flag) { given = given || strings.HasPrefix(flag.Name, "slurm-") })
	if given {
		return usage.Errorf("options for SLURM workers need --slurm-workers and --slurm-core-hours")
	}
	return nil
}
