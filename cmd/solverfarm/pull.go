package main

import (
	"github.com/spf13/cobra"
)

func newPullCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pull NAME",
		Short: "Write the bundle of what a sweep has measured so far",
		Long: "Pull works from any machine that has an access file. If no coordinator is running, it reads the\n" +
			"farm's folder. The bundle of an unfinished sweep is marked as incomplete.",
		Example: "  solverfarm pull quickstart --out quickstart.zip",
		Args:    cobra.ExactArgs(1),
	}
	out := outFlag(cmd)
	revision := cmd.Flags().Uint32("revision", 0, "an earlier revision's `number` (default the latest)")
	programsFlag(cmd)
	asJSON := jsonFlag(cmd)
	clientFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := stopOnSignal(cmd, signalled)
		f, err := readFarm(cmd)
		if err != nil {
			return err
		}
		defer f.Close()
		path := bundlePath(*out, args[0])
		manifest, err := f.Pull(ctx, args[0], *revision, path, progressOf(cmd).pulled)
		if err == nil {
			err = addPrograms(cmd, f, manifest, path)
		}
		if err != nil {
			return orCause(ctx, err)
		}
		return printSummary(cmd.OutOrStdout(), summarise(manifest, path), *asJSON)
	}
	return cmd
}
