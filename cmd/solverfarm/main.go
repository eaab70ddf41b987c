// Command solverfarm runs solver benchmarks on a laptop or a cluster, and analyses them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// errSweepFailures ends a command whose sweep had failed jobs, crashes or wrong answers.
var errSweepFailures = errors.New("the sweep ended with failures")

func main() {
	os.Exit(execute(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// execute runs one command line and returns the exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	shown := newProgress(stderr)
	results := newResultWriter(stdout, shown)
	defer results.text.Flush()
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(results)
	root.SetErr(shown)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(checkRequiredFlags(cmd), cmd.ValidateFlagGroups())
		started = err == nil
		if _, endless := cmd.Annotations[runsUntilStopped]; !endless {
			shown.show(cmd.Name() + " is working")
		}
		return err
	}
	stopDrawing := shown.keepDrawing()
	cmd, err := root.ExecuteContextC(ctx)
	stopDrawing()
	if err == nil {
		return 0
	}
	fmt.Fprintln(shown, "solverfarm:", withRemedy(err))
	switch {
	case !started:
		fmt.Fprintf(shown, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	case usage.Is(err):
		return 2
	case errors.Is(err, errSweepFailures), errors.Is(err, errRegression):
		return 3
	}
	return 1
}

// withRemedy says what to do about an error that any step of any command can meet.
func withRemedy(err error) error {
	if errors.Is(err, syscall.EMFILE) {
		return fmt.Errorf("%w: raise ulimit -n and run the command again, which keeps what has been measured", err)
	}
	return err
}
