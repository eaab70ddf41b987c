package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/isa/publish"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

func newISACommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "isa INPUT... --out DIR",
		Short: "Map the instances to a space that shows which solver is good where",
		Long: "Runs Instance Space Analysis on bundles, tables or ASlib scenarios, several as one. DIR gets report.html,\n" +
			"summary.json, the figures, the MATLAB toolkit's CSV files, and the space for 'solverfarm project'.",
		Example: "  solverfarm isa results --out space\n  solverfarm isa first.bundle next.bundle --out space\n" +
			"  solverfarm isa metadata.csv --options options.json --out space --figures pdf\n" +
			"  solverfarm isa results --dims 3 --out space",
		Args: cobra.MinimumNArgs(1),
	}
	readTable, readOptions, output := tableFlags(cmd), optionFlags(cmd), newReportFlags[publish.Summary](cmd, publish.CoordinatesFile)
	applyStageFlags := stageFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options, err := readOptions(args[0])
		if err != nil {
			return err
		}
		if err := applyStageFlags(&options); err != nil {
			return err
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

// stageFlags adds the flags that choose how each stage works, and returns the function that applies those that were given.
func stageFlags(cmd *cobra.Command) func(*isa.Options) error {
	flags, defaults := cmd.Flags(), isa.DefaultOptions()
	thin := flags.Bool("thin", defaults.Thin, "thin out near-identical instances")
	sift := flags.Bool("sift", defaults.Sift, "select features for the projections pilot and pls")
	seed := flags.Uint64("seed", defaults.Seed, "seed of every random choice")
	dims := flags.Int("dims", defaults.Dims, "axes of the space: 2 or 3")
	flags.Bool("paper", false, "start from the paper's method: --projection pilot --classifier svm --footprints legacy")
	flags.String("projection", string(defaults.Method), fmt.Sprintf("one of %s; best tries pilot and separating", isa.Methods()))
	flags.String("classifier", string(defaults.Classifier), fmt.Sprintf("one of %s", isa.Kinds()))
	flags.String("footprints", string(defaults.Tracer), fmt.Sprintf("one of %s", isa.Tracers()))
	return func(o *isa.Options) error {
		override(flags, "thin", &o.Thin, *thin)
		override(flags, "sift", &o.Sift, *sift)
		override(flags, "seed", &o.Seed, *seed)
		override(flags, "dims", &o.Dims, *dims)
		return errors.Join(
			overrideWord(flags, "projection", &o.Method, isa.Methods()),
			overrideWord(flags, "classifier", &o.Classifier, isa.Kinds()),
			overrideWord(flags, "footprints", &o.Tracer, isa.Tracers()),
		)
	}
}

// override sets an option to a flag's value if the flag was given.
func override[T any](flags *pflag.FlagSet, name string, option *T, value T) {
	if flags.Changed(name) {
		*option = value
	}
}

// overrideWord is override for a flag that takes one of the known words, in any letter case.
func overrideWord[W ~string](flags *pflag.FlagSet, name string, option *W, known []W) error {
	word := flags.Lookup(name).Value.String()
	at := table.IndexOf(asStrings(known), word)
	if at < 0 {
		return usage.Unknown(name, word, asStrings(known))
	}
	override(flags, name, option, known[at])
	return nil
}

func asStrings[W ~string](words []W) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return texts
}

// tableFlags adds --timeout and --maximize, and returns the function that reads every INPUT into one table.
func tableFlags(cmd *cobra.Command) func(inputs ...string) (*table.Table, error) {
	timeout := cmd.Flags().Float64("timeout", 0, "for a plain table of seconds: the time limit; values that reach it are time-outs")
	maximize := cmd.Flags().Bool("maximize", false, "for a plain table: more is better")
	return func(inputs ...string) (*table.Table, error) {
		timed := cmd.Flags().Changed("timeout")
		if timed && *maximize {
			return nil, usage.Errorf("--timeout says that the table holds seconds, and --maximize that more is better: give only one")
		}
		t, err := load.Table(inputs...)
		switch {
		case err != nil:
			return nil, err
		case timed:
			return t, t.SetTimeLimit(*timeout)
		case *maximize:
			return t, t.SetMaximize(true)
		}
		return t, nil
	}
}

// forceFlag adds --force, with which read forgets the version of a table's extractor.
func forceFlag(cmd *cobra.Command, read func(inputs ...string) (*table.Table, error)) func(inputs ...string) (*table.Table, error) {
	force := cmd.Flags().Bool("force", false, "accept features from an extractor that has changed since")
	return func(inputs ...string) (*table.Table, error) {
		t, err := read(inputs...)
		if err == nil && *force {
			t.FeatureVersion = ""
		}
		return t, err
	}
}

// optionFlags adds --options and --theta, and returns the function that reads them.
func optionFlags(cmd *cobra.Command) func(input string) (isa.Options, error) {
	flags := cmd.Flags()
	file := flags.String("options", "", "the options.json of the MATLAB or Python toolkit")
	theta := flags.Float64("theta", 0, "distance within which instances are similar (default: the smallest that gives a uniformity of 0.5)")
	return func(input string) (options isa.Options, err error) {
		options = isa.DefaultOptions()
		if paper, _ := flags.GetBool("paper"); paper {
			options = isa.PaperOptions()
		}
		if *file != "" {
			options, err = isa.ReadOptions(*file, options)
		} else if beside := optionsBeside(input); beside != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is not read unless --options names it.\n", beside)
		}
		if flags.Changed("theta") {
			options.Thin, options.Theta = true, theta
		}
		if flags.Changed("maximize") {
			options.Maximize = nil // The flag has set the table's direction, and overrides the file.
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
