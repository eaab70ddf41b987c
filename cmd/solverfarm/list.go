package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in problems, generators, features and solvers",
		Example: "  solverfarm list",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		description, err := plugins.NewService(builtin.Plugin()).Describe(cmd.Context(), &pluginpb.DescribeRequest{})
		if err != nil {
			return err
		}
		if *asJSON {
			text, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(description)
			return cmp.Or(err, printJSON(cmd.OutOrStdout(), json.RawMessage(text)))
		}
		table := newTable(cmd.OutOrStdout())
		for _, problem := range description.Problems {
			printProblem(table, problem, description.Solvers)
		}
		return table.Flush()
	}
	return cmd
}

func printProblem(w io.Writer, problem *pluginpb.Problem, solvers []*pluginpb.Solver) {
	fmt.Fprintf(w, "%s: %s\n\n  solvers\n", problem.Name, problem.Summary)
	for _, solver := range solvers {
		if solver.Problem == problem.Name {
			fmt.Fprintf(w, "    %s\t%s\n", solver.Name, solver.Summary)
		}
	}
	fmt.Fprintln(w, "\n  feature sets")
	for _, set := range problem.FeatureSets {
		fmt.Fprintf(w, "    %s\t%s\n", set.Name, count(len(set.Features), "feature"))
	}
	fmt.Fprintln(w, "\n  generators")
	for _, generator := range problem.Generators {
		fmt.Fprintf(w, "    %s: %s\n", generator.Name, generator.Summary)
		for _, p := range generator.Parameters {
			values := formatBound(p.Min) + " to " + formatBound(p.Max)
			if p.Default != nil {
				values += ", default " + formatBound(*p.Default)
			}
			fmt.Fprintf(w, "      %s\t%s (%s)\n", p.Name, p.Summary, values)
		}
	}
	fmt.Fprintln(w)
}

func formatBound(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
