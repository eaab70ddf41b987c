package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the built-in problems, generators, features, solvers and presets",
		Example: "  solverfarm list",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		description, err := plugins.NewService(builtin.Plugin()).Describe(cmd.Context(), &pluginpb.DescribeRequest{})
		if err != nil {
			return err
		}
		presets, err := listPresets()
		if err != nil {
			return err
		}
		if *asJSON {
			return printListJSON(cmd.OutOrStdout(), description, presets)
		}
		table := newTable(cmd.OutOrStdout())
		for _, problem := range description.Problems {
			printProblem(table, problem, description.Solvers)
		}
		fmt.Fprintln(table, `presets, for preset = "NAME" under [commands.SOLVER]`)
		for _, preset := range presets {
			fmt.Fprintf(table, "    %s\t%s\n", preset.Name, preset.Summary)
		}
		return table.Flush()
	}
	return cmd
}

type listedPreset struct {
	Name    string   `json:"name"`
	Summary string   `json:"summary"`
	Run     []string `json:"run,omitempty"`
	Metrics []string `json:"metrics,omitempty"`
}

func listPresets() ([]listedPreset, error) {
	var presets []listedPreset
	for _, name := range sweep.PresetNames() {
		preset, err := sweep.ReadPreset(name, "")
		if err != nil {
			return nil, err
		}
		presets = append(presets, listedPreset{name, preset.Summary, preset.Run, slices.Sorted(maps.Keys(preset.Metrics))})
	}
	return presets, nil
}

// printListJSON adds the presets to the fields of the built-in plugin's description.
func printListJSON(w io.Writer, description *pluginpb.Description, presets []listedPreset) error {
	text, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(description)
	if err != nil {
		return err
	}
	var fields map[string]json.RawMessage
	err = json.Unmarshal(text, &fields)
	if err != nil {
		return err
	}
	fields["presets"], err = json.Marshal(presets)
	return cmp.Or(err, printJSON(w, fields))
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
