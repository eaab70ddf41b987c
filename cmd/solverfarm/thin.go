package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/results/table/metadata"
)

func newThinCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "thin INPUT...",
		Short: "Thin out instances that are near-identical and have the same good solvers",
		Long: "Runs instance selection alone, on bundles, tables or ASlib scenarios. Of two close instances with the same\n" +
			"good solvers, the one that comes first is kept.",
		Example: "  solverfarm thin results --out thinned.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	readTable, readOptions, asJSON := tableFlags(cmd), optionFlags(cmd), jsonFlag(cmd)
	out := cmd.Flags().String("out", "", "write the instances that are kept, as a table")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions(args[0])
		if err != nil {
			return err
		}
		input, err := readTable(args...)
		if err != nil {
			return err
		}
		selection, kept, err := isa.Thin(input, options)
		if err != nil {
			return err
		}
		if *out != "" {
			err := metadata.Save(kept, *out, args...)
			if err != nil {
				return err
			}
			kept.Notes = append(kept.Notes, metadata.Lost(kept)...)
		}
		fmt.Fprintln(cmd.ErrOrStderr(), kept.Direction())
		for _, note := range kept.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), selection)
		}
		return printSelection(cmd.OutOrStdout(), selection)
	}
	return cmd
}

func printSelection(w io.Writer, s *isa.Selection) error {
	fmt.Fprintf(w, "At theta %g, %d of %d instances are kept: %d dissimilar and %d ViSA. Uniformity goes from %.3f to %.3f.\n\n",
		s.Theta, s.Critical, s.Instances, s.Dissimilar, s.ViSA, s.UniformityBefore, s.Uniformity)
	rows := newTable(w)
	fmt.Fprintln(rows, "theta\tcritical\tdissimilar\tvisa\tvisa_ratio\tuniformity")
	for _, t := range s.Curve {
		fmt.Fprintf(rows, "%.2f\t%d\t%d\t%d\t%.4f\t%.4f\n", t.Theta, t.Critical, t.Dissimilar, t.ViSA, t.ViSARatio, t.Uniformity)
	}
	return rows.Flush()
}
