// Package plugintest checks that a plugin keeps the contract. It starts the plugin as a worker
// does, so the plugin may be written in any language.
//
//	func TestPlugin(t *testing.T) {
//		err := plugintest.Check(t.Context(), plugintest.Suite{
//			Command: []string{plugintest.Build(t, ".")},
//			Problem: "maxflow",
//			Cases:   []plugintest.Case{{Path: "testdata/small.max", Objective: "5"}},
//		})
//		if err != nil {
//			t.Fatal(err)
//		}
//	}
package plugintest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Suite says what to check.
type Suite struct {
	// Command starts the plugin in an empty folder, so its paths are absolute.
	Command []string
	Problem string
	// Solvers defaults to all of the plugin's solvers for Problem.
	Solvers []string
	// Settings are given to every run.
	Settings map[string]string
	// Cases should include one that takes each solver 10 ms or more: stopping is checked only on such a one.
	Cases []Case
	// Budget makes the solvers heuristics: each run gets that much CPU time, and any objective will do.
	Budget time.Duration
}

// Case is an instance: a plain file, or else the work of one of the plugin's generators.
type Case struct {
	Path      string
	Generator string
	Values    []float64
	// Objective is the right answer, which may be "infeasible" or "unbounded".
	// If it is empty, all runs must agree.
	Objective string
}

func (c Case) String() string {
	if c.Generator != "" {
		return fmt.Sprint(c.Generator, c.Values)
	}
	return c.Path
}

// patience bounds every step.
const patience = time.Minute

// Build compiles a main package, such as ".", and returns the executable's path.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "plugin")
	if output, err := exec.CommandContext(tb.Context(), "go", "build", "-o", path, pkg).CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", pkg, err, output)
	}
	return path
}

// Check returns the first fault of each solver, or else the fault that kept it from checking them.
func Check(ctx context.Context, suite Suite) error {
	if len(suite.Command) == 0 || len(suite.Cases) == 0 {
		return errors.New("a suite needs a command and at least one case")
	}
	dir, err := os.MkdirTemp("", "plugintest")
	if err != nil {
		return err
	}
	defer host.RemoveAll(dir)
	thread, err := proc.NewThread()
	if err != nil {
		return err
	}
	defer thread.Close()
	c := &checker{Suite: suite, ctx: ctx, thread: thread, dir: dir}
	c.Cases = slices.Clone(c.Cases) // The first answer fills in an empty objective.
	var solvers []*pluginpb.Solver
	err = c.withPlugin(func() (err error) {
		solvers, err = c.describe()
		if err != nil {
			return err
		}
		return c.checkProblem()
	})
	if err != nil {
		return err
	}
	var faults []error
	for _, solver := range solvers {
		err := c.withPlugin(func() error { return c.checkSolver(solver) })
		if err != nil {
			faults = append(faults, fmt.Errorf("the solver %s: %w", solver.Name, err))
		}
	}
	return errors.Join(faults...)
}

type checker struct {
	Suite
	ctx     context.Context
	thread  *proc.Thread
	dir     string
	plugin  *host.Process
	problem *pluginpb.Problem // Nil if the plugin brings only solvers.
}

// withPlugin gives a check a new process, so that one solver's faults are not blamed on another.
func (c *checker) withPlugin(check func() error) (err error) {
	c.plugin, err = host.Start(c.thread, &host.Scratch{Dir: c.dir, Sockets: c.dir}, host.Launch{Arguments: c.Command, Environment: os.Environ()})
	if err != nil {
		return err
	}
	defer c.plugin.Close()
	return check()
}

func (c *checker) load(wanted ...*pluginpb.InstanceRequest) ([]*pluginpb.LoadedInstance, error) {
	response, err := c.plugin.Load(c.ctx, host.Guard{StepLimit: patience}, &pluginpb.LoadRequest{Problem: c.Problem, Instances: wanted})
	return response.GetInstances(), err
}
