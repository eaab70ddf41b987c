package main

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// withoutJSON are the commands that report nothing.
var withoutJSON = map[string]string{
	"init": "prints a path", "log": "prints a run's output", "generate": "prints an instance", "cancel": "prints nothing", "coordinator": "logs", "worker": "logs",
	"ledger": "only holds other commands",
}

// withoutProgress are the commands that may run for ever.
var withoutProgress = []string{"coordinator", "worker"}

func onlyHoldsCommands(cmd *cobra.Command) bool { return cmd.Name() == "ledger" }

func visibleCommands(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden {
			all = append(append(all, cmd), visibleCommands(cmd)...)
		}
	}
	return all
}

func TestEveryCommandIsComplete(t *testing.T) {
	root := newRootCommand()
	checkExample(t, root)
	for _, cmd := range visibleCommands(root) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			if cmd.Short == "" || cmd.Args == nil || cmd.Parent() == root && cmd.GroupID == "" {
				t.Error("it needs Short, Args and a group")
			}
			checkExample(t, cmd)
			checkCompletion(t, cmd)
			if cmd.Flag("json") == nil && withoutJSON[cmd.Name()] == "" {
				t.Error("it needs --json or, if it reports nothing, a place in withoutJSON")
			}
			if _, endless := cmd.Annotations[runsUntilStopped]; endless != slices.Contains(withoutProgress, cmd.Name()) {
				t.Errorf("it shows no progress: %t", endless)
			}
		})
	}
}

var redirection = regexp.MustCompile(` [<>] \S+| +#.*`)

// checkExample parses each line of the example as the program would.
func checkExample(t *testing.T, cmd *cobra.Command) {
	t.Helper()
	shown := !cmd.HasParent() && cmd.Example != ""
	for line := range strings.Lines(strings.ReplaceAll(cmd.Example, " | ", "\n")) {
		words := strings.Fields(redirection.ReplaceAllString(line, ""))
		if len(words) == 0 || words[0] != "solverfarm" {
			continue
		}
		root := newRootCommand()
		root.SetOut(io.Discard)
		found, rest, err := root.Find(words[1:])
		for _, step := range []func() error{
			func() error { return found.ParseFlags(rest) },
			func() error { return found.ValidateArgs(found.Flags().Args()) },
			found.ValidateRequiredFlags, found.ValidateFlagGroups,
		} {
			if err == nil {
				err = step()
			}
		}
		if err != nil {
			t.Errorf("the example %q: %v", words, err)
		}
		shown = shown || found.CommandPath() == cmd.CommandPath() || onlyHoldsCommands(cmd) && found.Parent().Name() == cmd.Name()
	}
	if !shown {
		t.Errorf("no example shows %s", cmd.CommandPath())
	}
}

func checkCompletion(t *testing.T, cmd *cobra.Command) {
	t.Helper()
	names, _ := placeholders(cmd)
	for _, name := range names {
		if completer(name) == nil {
			t.Errorf("the argument %s has no completion: add it to completers", name)
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if _, completes := cmd.GetFlagCompletionFunc(flag.Name); !completes && flag.NoOptDefVal == "" {
			t.Errorf("--%s has no completion: call its value a `file`, a `folder` or the like, or add it to completers", flag.Name)
		}
		if flag.Usage == "" {
			t.Errorf("--%s has no help", flag.Name)
		}
	})
}
