package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/examples"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

// completer returns the completion for a flag or an argument, or nil if there is none. It looks for the command
// with the flag, then the flag, and then the placeholder that the help shows. So a new command has completion
// if its help uses the placeholders below.
func completer(keys ...string) cobra.CompletionFunc {
	for _, key := range keys {
		if complete := completers[key]; complete != nil {
			return complete
		}
	}
	return nil
}

var completers = map[string]cobra.CompletionFunc{
	"SWEEP.toml": filesEndingIn("toml"), "NAME": sweepNames, "EXAMPLE": choices(examples.Names),
	"PROBLEM/GENERATOR": generators, "NAME=VALUE": parameters,
	"BUNDLE": filesEndingIn("zip"), "INSTANCE": anyFile, "SOLVER": nothing, "ISA_DIR": folders,
	"FILE": anyFile, "MODEL": anyFile, "INPUT": inputs, "A": inputs, "B": inputs,

	"file": anyFile, "folder": folders,
	"int": nothing, "uint": nothing, "float": nothing, "duration": nothing, "number": nothing, "size": nothing, "memory": nothing,
	"limit": nothing, "solver": nothing, "HOST": nothing, "HOST:PORT": nothing, "URLs": nothing,

	"--access": filesEndingIn("json"), "--options": filesEndingIn("json"), "--image": filesEndingIn("png", "jpg", "jpeg", "gif"),
	"--dashboard": cobra.FixedCompletions([]string{"off"}, cobra.ShellCompDirectiveNoFileComp),
	"--partition": nothing, "--slurm-partition": nothing, "--slurm-account": nothing, "--account": nothing, "--aslib": folders,
	"retry --solver": nothing, "--owner": nothing, "--status": commaList(farm.RunStatuses), "--state": commaList(sweepStates),
	"--solver": choices(solverNames), "--set": choices(featureSetNames), "--figures": commaList(figureFormats),
	"--projection":  cobra.FixedCompletions(asStrings(isa.Methods()), cobra.ShellCompDirectiveNoFileComp),
	"--classifier":  cobra.FixedCompletions(asStrings(isa.Kinds()), cobra.ShellCompDirectiveNoFileComp),
	"--footprints":  cobra.FixedCompletions(asStrings(isa.Tracers()), cobra.ShellCompDirectiveNoFileComp),
	"solve --model": anyFile, "train --model": commaList(modelKinds), "train --out": folders, "isa --out": folders, "report --out": folders, "project --out": folders,
	"run --out": filesEndingIn("zip"), "pull --out": filesEndingIn("zip"), "thin --out": filesEndingIn("csv"),
	"tune --out": folders, "tune --solver": nothing, "--switch": nothing,
	"fill --out": filesEndingIn("toml"), "init --out": filesEndingIn("toml"),
}

// addCompletions gives a command, and all below it, completion of their arguments and flags.
func addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = completeArgument
	register := func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if complete := completer(cmd.Name()+" --"+flag.Name, "--"+flag.Name, placeholder); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // It fails only for a flag that has one already.
		}
	}
	cmd.Flags().VisitAll(register)
	cmd.PersistentFlags().VisitAll(register)
	for _, below := range cmd.Commands() {
		addCompletions(below)
	}
}

// placeholders lists the arguments in a command's usage line, and reports whether the last one repeats.
func placeholders(cmd *cobra.Command) (names []string, repeats bool) {
	for _, word := range strings.Fields(cmd.Use)[1:] {
		word = strings.Trim(word, "[]")
		if word == "flags" || strings.HasPrefix(word, "--") {
			break
		}
		word, repeats = strings.CutSuffix(word, "...")
		names = append(names, word)
	}
	return names, repeats
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, repeats := placeholders(cmd)
	if len(args) >= len(names) && !repeats {
		return nothing(cmd, args, typed)
	}
	return completer(names[min(len(args), len(names)-1)], "FILE")(cmd, args, typed)
}

var (
	nothing = cobra.NoFileCompletions
	inputs  = filesEndingIn("csv", "tsv", "txt", "zip", "xml", "bz2", "gz")
	anyFile = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// filesEndingIn offers folders too.
func filesEndingIn(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func choices(list func() []string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return list(), cobra.ShellCompDirectiveNoFileComp
	}
}

// commaList completes the last of several values with commas between them.
func commaList(list func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		chosen := typed[:strings.LastIndex(typed, ",")+1]
		for _, value := range list() {
			if !slices.Contains(strings.Split(chosen, ","), value) {
				offers = append(offers, chosen+value)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

func figureFormats() []string {
	return []string{string(report.PNG), string(report.PDF), string(report.SVG), "none"}
}

func modelKinds() []string {
	return append(asStrings(selector.Kinds()), selector.AllKinds)
}

func solverNames() (names []string) {
	for _, solver := range builtin.Plugin().Solvers {
		names = append(names, cobra.CompletionWithDesc(solver.Name, solver.Problem+": "+solver.Summary))
	}
	return names
}

func featureSetNames() (names []string) {
	for _, problem := range builtin.Plugin().Problems {
		for _, set := range problem.FeatureSets {
			names = append(names, set.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func generators(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, problem := range builtin.Plugin().Problems {
		for _, generator := range problem.Generators {
			names = append(names, cobra.CompletionWithDesc(problem.Name+"/"+generator.Name, generator.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// parameters offers those of the generator in args[0] that have no value yet. An unknown generator has none.
func parameters(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	problemName, generatorName, _ := strings.Cut(args[0], "/")
	problem, _ := builtin.Plugin().Problem(problemName)
	generator, _ := problem.Generator(generatorName)
	for _, parameter := range generator.Parameters {
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, parameter.Name+"=") }) {
			names = append(names, cobra.CompletionWithDesc(parameter.Name+"=", parameter.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// sweepNames offers nothing if there is no farm to ask.
func sweepNames(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	f, err := readFarm(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer f.Close()
	status, _ := f.Status(cmd.Context(), "")
	for _, sweep := range status.Sweeps {
		names = append(names, cobra.CompletionWithDesc(sweep.Name, sweep.State))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
