package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// statusOptions say what status shows, and how.
type statusOptions struct {
	name, owner string
	states      []string
	all, asJSON bool
}

func sweepStates() []string {
	return []string{"running", "waiting", "finished", "cancelled", "damaged"}
}

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [NAME]",
		Short:   "Show sweeps and workers, and why jobs are waiting or have failed",
		Long:    "If there are many sweeps, status lists the unfinished ones first and then the latest. --all and --json list all of them.",
		Example: "  solverfarm status quickstart --watch\n  solverfarm status --state running,waiting",
		Args:    cobra.MaximumNArgs(1),
	}
	var options statusOptions
	flags := cmd.Flags()
	watch := flags.Bool("watch", false, "keep updating the status until the sweeps have ended")
	flags.StringVar(&options.owner, "owner", "", "only the sweeps of this `user`")
	flags.StringSliceVar(&options.states, "state", nil, "only the sweeps in these `states`: running, waiting, finished, cancelled or damaged")
	flags.BoolVar(&options.all, "all", false, "list every sweep and worker")
	asJSON := jsonFlag(cmd)
	clientFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.name, options.asJSON = append(args, "")[0], *asJSON
		err := options.check()
		if err != nil {
			return err
		}
		f, err := readFarm(cmd)
		if err != nil {
			return err
		}
		defer f.Close()
		if *watch {
			return watchStatus(cmd, f, options)
		}
		status, err := f.Status(cmd.Context(), options.name)
		if err != nil {
			return err
		}
		return printStatus(cmd.OutOrStdout(), status, options)
	}
	return cmd
}

func (o statusOptions) check() error {
	if o.name != "" && (o.owner != "" || len(o.states) > 0) {
		return usage.Errorf("--owner and --state choose among all sweeps, so they cannot be combined with a sweep's name")
	}
	for _, state := range o.states {
		if !slices.Contains(sweepStates(), state) {
			return usage.Unknown("state", state, sweepStates())
		}
	}
	return nil
}

func (o statusOptions) excludes(s farm.SweepStatus) bool {
	return o.owner != "" && s.Owner != o.owner || len(o.states) > 0 && !slices.Contains(o.states, s.State)
}

func watchStatus(cmd *cobra.Command, f *farm.Farm, options statusOptions) error {
	shown := ""
	return f.Watch(cmd.Context(), options.name, time.Second, func(status *farm.Status) bool {
		var page bytes.Buffer
		if status != nil {
			_ = printStatus(&page, *status, options) // A buffer takes everything.
		} else if !options.asJSON {
			fmt.Fprintln(&page, farm.CoordinatorAway)
		}
		if page.String() != shown {
			shown = page.String()
			clearScreen(cmd)
			fmt.Fprint(cmd.OutOrStdout(), shown)
		}
		goesOn := func(s farm.SweepStatus) bool { return !s.Ended() && !options.excludes(s) }
		return status == nil || len(status.Sweeps) == 0 || slices.ContainsFunc(status.Sweeps, goesOn)
	})
}

func printStatus(w io.Writer, status farm.Status, options statusOptions) error {
	status.Sweeps = slices.DeleteFunc(slices.Clone(status.Sweeps), options.excludes)
	switch {
	case options.asJSON && options.name != "":
		return printJSON(w, status.Sweeps[0])
	case options.asJSON:
		return printJSON(w, status)
	}
	table := newTable(w)
	printSweeps(table, status, options.all)
	printWorkers(table, status, options.all)
	return table.Flush()
}
