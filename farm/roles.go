package farm

import (
	"fmt"
	"os"
	"syscall"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/plugins/command"
	"github.com/solverfarm/solverfarm/plugins/host"
)

// A worker starts its own executable again as its helper processes. They take their roles here, before main begins,
// so that a program which imports this package has nothing to call and cannot forget to.
func init() {
	if len(os.Args) < 2 {
		return
	}
	role, args := os.Args[1], os.Args[2:]
	switch {
	case role == host.BuiltinRole:
		plugins.Serve(builtin.Plugin())
	case role == host.CommandsRole && len(args) == 1:
		err := command.Serve(args[0], builtin.OpenPlain)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case role == host.JanitorRole && len(args) > 0:
		host.Janitor(args)
	default:
		return
	}
	// Under the race detector os.Exit first sleeps for a second, which would count as a solver's waiting.
	syscall.Exit(0)
}

func builtinPlanner() plugins.Planner { return plugins.NewService(builtin.Plugin()) }
