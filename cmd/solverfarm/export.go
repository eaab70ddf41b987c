package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table/aslib"
)

type exported struct {
	Instances int `json:"instances"`
	Solvers   int `json:"solvers"`
	Features  int `json:"features"`
	Folds     int `json:"folds"`
}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export BUNDLE... --aslib DIR",
		Short:   "Write bundles as an ASlib scenario",
		Long:    "Export writes an ASlib scenario with the features' costs and ten folds.\nThe repetitions of one parameter set share a fold.",
		Example: "  solverfarm export results --aslib scenario",
		Args:    cobra.MinimumNArgs(1),
	}
	readTable, asJSON := tableFlags(cmd), jsonFlag(cmd)
	dir := cmd.Flags().String("aslib", "", "the folder to write to; other files in it are left alone")
	cobra.CheckErr(cmd.MarkFlagRequired("aslib"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := readTable(args...)
		if err != nil {
			return err
		}
		folder, err := report.OpenFolder(*dir, cmd.Name())
		if err != nil {
			return err
		}
		defer folder.Close()
		folds := learn.Folds(t.Folds)
		if folds == nil {
			folds = learn.GroupedFolds(t.Groups(), nil, 10, rand.New(rand.NewPCG(1, 1)))
		}
		err = aslib.Write(t, folds, folder.Write)
		if err != nil {
			return err
		}
		err = folder.Commit()
		if err != nil {
			return err
		}
		for _, note := range t.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		if t.Measure == "" && !t.Maximize {
			fmt.Fprintln(cmd.ErrOrStderr(), "The table's values are exported as objectives to minimise. If they are seconds, give --timeout. If more is better, give --maximize.")
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), exported{t.Len(), len(t.Solvers), len(t.Features), folds.Count()})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d instances, %d solvers, %d features, %d folds\n", *dir, t.Len(), len(t.Solvers), len(t.Features), folds.Count())
		return err
	}
	return cmd
}
