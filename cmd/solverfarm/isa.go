package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/isa/publish"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

func newISACommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "isa INPUT... --out DIR",
		Short: "Map the instances to a plane that shows which solver is good where",
		Long: "Runs Instance Space Analysis on bundles, tables or ASlib scenarios, several as one. DIR gets report.html,\n" +
			"summary.json, the figures, the MATLAB toolkit's CSV files, and the space for 'solverfarm project'.",
		Example: "  solverfarm isa results --out space\n  solverfarm isa first.bundle next.bundle --out space\n" +
			"  solverfarm isa metadata.csv --options options.json --out space --figures pdf",
		Args: cobra.MinimumNArgs(1),
	}
	readTable, readOptions, output := tableFlags(cmd), optionFlags(cmd), newReportFlags[publish.Summary](cmd, publish.CoordinatesFile)
	thin := cmd.Flags().Bool("thin", true, "thin out near-identical instances")
	sift := cmd.Flags().Bool("sift", true, "select features")
	seed := cmd.Flags().Uint64("seed", 1, "seed of every random choice")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions(args[0])
		if err != nil {
			return err
		}
		if options.Seed = *seed; cmd.Flags().Changed("thin") {
			options.Thin = *thin
		}
		if cmd.Flags().Changed("sift") {
			options.Sift = *sift
		}
		if !options.WriteFigures && !cmd.Flags().Changed("figures") {
			output.figures = nil
		}
		return output.publish(cmd, func(progress func(string)) (*publish.Result, error) {
			input, err := readTable(args...)
			if err != nil {
				return nil, err
			}
			analysis, err := isa.Run(cmd.Context(), input, options, progress)
			if err != nil {
				return nil, err
			}
			return publish.Analysis(analysis), nil
		})
	}
	return cmd
}

// tableFlags adds --timeout, and returns the function that reads every INPUT into one table.
func tableFlags(cmd *cobra.Command) func(inputs ...string) (*table.Table, error) {
	timeout := cmd.Flags().Float64("timeout", 0, "for a plain table of seconds: the time limit; values that reach it are time-outs")
	return func(inputs ...string) (*table.Table, error) {
		t, err := load.Table(inputs...)
		if err == nil && cmd.Flags().Changed("timeout") {
			err = t.SetTimeLimit(*timeout)
		}
		return t, err
	}
}

// optionFlags adds --options and --theta, and returns the function that reads them.
func optionFlags(cmd *cobra.Command) func(input string) (isa.Options, error) {
	file := cmd.Flags().String("options", "", "the MATLAB toolkit's options.json")
	theta := cmd.Flags().Float64("theta", 0, "distance within which instances are similar (default: the smallest that gives a uniformity of 0.5)")
	return func(input string) (options isa.Options, err error) {
		options = isa.DefaultOptions()
		if *file != "" {
			options, err = isa.ReadOptions(*file)
		} else if beside := optionsBeside(input); beside != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is not read unless --options names it.\n", beside)
		}
		if cmd.Flags().Changed("theta") {
			options.Thin, options.Theta = true, theta
		}
		return options, err
	}
}

// optionsBeside returns the options.json that the toolkit would have read with the input, if there is one.
func optionsBeside(input string) string {
	if filepath.Base(input) == "metadata.csv" {
		input = filepath.Dir(input)
	}
	path := filepath.Join(input, "options.json")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
