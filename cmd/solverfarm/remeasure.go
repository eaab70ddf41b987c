package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/explore/remeasure"
)

func newRemeasureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remeasure MODEL BUNDLE --out DIR",
		Short: "Write sweeps that run a selector's picks without racing",
		Long: "If racing stopped a solver that the selector picks, its time is unknown, and the selector's score may be too high.\n" +
			"This writes a sweep for each solver with such picks. Run those sweeps, and then give 'predict' all the bundles.\n" +
			"If the sweep has files or programs of its own, DIR must be the folder of the original sweep file.",
		Example: "  solverfarm remeasure selector results --out picks",
		Args:    cobra.ExactArgs(2),
	}
	var request remeasure.Request
	cmd.Flags().StringVar(&request.Out, "out", "", "the `folder` for the sweep files")
	cmd.Flags().BoolVar(&request.All, "all", false, "measure every pick again, and not only those that racing stopped")
	asJSON := jsonFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		request.Model, err = selector.Load(args[0])
		if err != nil {
			return err
		}
		request.Bundle = args[1]
		report, err := remeasure.Run(cmd.Context(), request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return printRemeasure(cmd.OutOrStdout(), report, request.All)
	}
	return cmd
}

func printRemeasure(w io.Writer, r *remeasure.Report, all bool) error {
	fmt.Fprintf(w, "Racing stopped the pick or the single best solver on %d of the %s on which the model is scored.\n", r.Stopped, count(r.Scored, "instance"))
	if len(r.Sweeps) == 0 {
		return nil
	}
	rows := newTable(w)
	fmt.Fprintln(rows, "\nsweep\tsolvers\tinstances")
	for _, sweep := range r.Sweeps {
		fmt.Fprintf(rows, "%s\t%s\t%d\n", sweep.Path, strings.Join(sweep.Solvers, ", "), sweep.Instances)
	}
	order := "Name the original bundle first, so that only its stopped runs are replaced."
	if all {
		order = "Name the new bundles first, so that their times replace the original ones."
	}
	fmt.Fprintf(rows, "\nRun each sweep. Then give 'solverfarm predict' the model, the original bundle and the new bundles.\n%s\n", order)
	return rows.Flush()
}
