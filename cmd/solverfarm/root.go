package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/solverfarm/solverfarm/internal/version"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "solverfarm",
		Short:         "Time solvers on a laptop or a cluster, check their answers, and report the results",
		Example:       "  solverfarm init                   # writes quickstart.toml\n  solverfarm run quickstart.toml    # measures it, and writes quickstart.bundle",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	acceptFarmFlags(root)
	addGroup(root, "Sweeps", sweepCommands())
	addGroup(root, "Clusters", clusterCommands())
	addGroup(root, "Single instances", instanceCommands())
	addGroup(root, "Analysis", analysisCommands())
	addCompletions(root)
	explainArguments(root)
	return root
}

// explainArguments replaces cobra's count of the arguments, in every command below cmd, by the command's usage.
func explainArguments(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		explainArguments(child)
	}
	check := cmd.Args
	if check == nil || cmd.HasSubCommands() {
		return // A stray word is then a mistyped command, which cobra says well.
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return fmt.Errorf("the number of arguments is wrong: use %s", cmd.UseLine())
		}
		return nil
	}
}

// checkRequiredFlags names the flags that a command needs and was not given.
func checkRequiredFlags(cmd *cobra.Command) error {
	var missing []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil && !flag.Changed {
			missing = append(missing, "--"+flag.Name)
		}
	})
	if missing != nil {
		return fmt.Errorf("%s needs %s: use %s", cmd.Name(), english.WordSeries(missing, "and"), cmd.UseLine())
	}
	return nil
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func sweepCommands() []*cobra.Command {
	return []*cobra.Command{newInitCommand(), newRunCommand(), newTuneCommand(), newPlanCommand(), newLogCommand(), newListCommand()}
}

func clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		newCoordinatorCommand(), newWorkerCommand(), newSubmitCommand(), newStatusCommand(),
		newCancelCommand(), newRetryCommand(), newPullCommand(), newRemoveCommand(), newLedgerCommand(), newSlurmCommand(),
	}
}

func instanceCommands() []*cobra.Command {
	return []*cobra.Command{newGenerateCommand(), newFeaturesCommand(), newSolveCommand()}
}

func analysisCommands() []*cobra.Command {
	return []*cobra.Command{newReportCommand(), newCompareCommand(), newISACommand(), newThinCommand(), newProjectCommand(), newTrainCommand(), newPredictCommand(), newRemeasureCommand(), newFillCommand(), newExportCommand()}
}
