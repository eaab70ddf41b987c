package main

import (
	"fmt"
	"os"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/plugins/command"
	"github.com/solverfarm/solverfarm/plugins/host"
)

// takeRole acts as one of the processes that a worker starts from its own executable, if args name one.
func takeRole(args []string) bool {
	switch {
	case len(args) >= 1 && args[0] == host.BuiltinRole:
		plugins.Serve(builtin.Plugin())
	case len(args) == 2 && args[0] == host.CommandsRole:
		if err := command.Serve(args[1], builtin.OpenPlain); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case len(args) > 1 && args[0] == host.JanitorRole:
		host.Janitor(args[1:])
	default:
		return false
	}
	return true
}

func builtinPlanner() plugins.Planner { return plugins.NewService(builtin.Plugin()) }
