package plugins

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// onceFlag makes a plugin solve one file and exit, so that it can be timed as a whole process.
const onceFlag = "--solve-once"

// OnceObjective is the regular expression that finds the answer of a plugin started with [OnceArguments].
const OnceObjective = `(?m)^objective: (.+)$`

// OnceArguments are added to a plugin's command line to run a solver as a command.
func OnceArguments(problem, solver string, settings []string) []string {
	arguments := []string{onceFlag, problem, solver, "{instance}", "{seed}"}
	for _, name := range settings {
		arguments = append(arguments, name+"={"+name+"}")
	}
	return arguments
}

// OnceIdle returns, for a command line that ends in [OnceArguments], one that starts the plugin
// and solves nothing. For any other it returns no arguments.
func OnceIdle(arguments []string) []string { return arguments[:slices.Index(arguments, onceFlag)+1] }

type onceRequest struct {
	problem, solver, path string
	input                 Input
}

func parseOnce(arguments []string) (onceRequest, bool) {
	at := slices.Index(arguments, onceFlag)
	arguments = arguments[at+1:]
	if at < 0 || len(arguments) < 4 {
		return onceRequest{}, false
	}
	seed, err := strconv.ParseUint(arguments[3], 10, 64)
	request := onceRequest{arguments[0], arguments[1], arguments[2], Input{Seed: seed, Cores: runtime.NumCPU(), SkipCheck: true, Settings: map[string]string{}}}
	for _, setting := range arguments[4:] {
		name, value, _ := strings.Cut(setting, "=")
		request.input.Settings[name] = value
	}
	return request, err == nil
}

func solveOnce(plugin Plugin, request onceRequest, out io.Writer) error {
	solver, err := plugin.Solver(request.problem, request.solver)
	if err != nil {
		return err
	}
	request.input.Instance = File(request.path)
	if problem, _ := plugin.Problem(request.problem); problem.Read != nil {
		request.input.Instance, err = problem.Read(request.path, "")
		if err != nil {
			return err
		}
	}
	answer, err := solveUntimed(solver.New(), request.input)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "objective: %s\n", answer.message().Text())
	return err
}
