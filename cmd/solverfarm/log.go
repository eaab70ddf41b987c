package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
)

func newLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log BUNDLE INSTANCE SOLVER",
		Short: "Show what a run printed",
		Long: "Log shows each line with the second at which it was printed, and whether it went to standard output or error.\nName the instance and the solver as runs.csv does.\n" +
			"With a sweep's name in place of BUNDLE, the log comes from the farm, even while the sweep is running.",
		Example: "  solverfarm log mip.bundle instances/p0033.mps cbc\n  solverfarm log mip instances/p0033.mps glpk --run 2",
		Args:    cobra.ExactArgs(3),
	}
	var run bundle.RunName
	cmd.Flags().Func("run", "the run's `number` (default the first that is not ok, or else 1)", countInto(&run.Run))
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run.Instance, run.Solver = args[1], args[2]
		log, err := findLog(cmd, args[0], run)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), log.Heading())
		return log.Render(cmd.OutOrStdout())
	}
	return cmd
}

// findLog takes the source for a sweep's name unless it is a bundle, since a folder of instances often has that name too.
func findLog(cmd *cobra.Command, source string, run bundle.RunName) (*bundle.Log, error) {
	opened, err := bundle.Open(source)
	if opened != nil {
		defer opened.Close()
		return opened.FindLog(run)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if filepath.Base(source) != source || slices.Contains([]string{".bundle", ".zip"}, filepath.Ext(source)) {
		return nil, usage.Errorf("there is no bundle at %s", source)
	}
	f, err := readFarm(cmd)
	if err != nil {
		return nil, fmt.Errorf("%s is not a bundle, and %w", source, err)
	}
	defer f.Close()
	return f.Log(cmd.Context(), source, run)
}
