package main

import (
	"github.com/spf13/cobra"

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
	return root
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
