package load

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

func runsOf(t *testing.T, arguments ...string) *runs.Set {
	t.Helper()
	set, err := Runs(RunOptions{}, arguments...)
	testenv.Must(t, err)
	return set
}

func TestRunsOfABundle(t *testing.T) {
	set := runsOf(t, saved(t, smallBundle()))
	expect(t, "cells", set.Cells(), "[[{ok 2} {ok 2} {wrong NaN}] [{cutoff 6} {timeout 9.5} {ok 5}]]")
	expect(t, "groups", set.Groups(), "[0 0 1]")
	expect(t, "names", set.Instances[2].Name+" "+set.Instances[2].Family+" "+set.Metrics[0].Name, "=file files pushes")
}

func TestRunsOfABundleOfFormat2(t *testing.T) {
	set := runsOf(t, saved(t, map[string]string{
		"manifest.json": `{"format": 2, "sweep": "s", "measure": "wall", "sense": "maximize", "timeout_seconds": 10, "counters": ["bound"], "solvers": [
			{"name": "a1", "solver": "a", "cores": 1, "settings": {"cores": "1"}}, {"name": "a2", "solver": "a", "cores": 2, "settings": {"cores": "2"}}]}`,
		"instances.csv": "instance,source,parameters,status,generator,param_n\n\" x\",f,,solved,,4\ny,f,,pending,,\n",
		"runs.csv": "instance,solver,run,status,cpu_seconds,wall_seconds,objective,bound\n" +
			"\" x\",a1,1,unsolved,4,4,7,0.5\n\" x\",a2,1,ok,4,2,8,8\ny,a1,1,ok,1,1,,\ny,a2,1,ok,1,1,,\n",
		"incumbents.csv": "instance,solver,run,seconds,objective\n\" x\",a2,1,1.5,8\n\" x\",a2,1,0.5,3\n",
	}))
	expect(t, "cells", set.Cells(), "[[{unsolved NaN}] [{ok 2}]]")
	expect(t, "the rest", fmt.Sprintf("%s %t %v %v %v %q", set.Clock, set.Maximize, set.Incumbents, set.Metrics, set.Instances[0].Parameters, set.Solvers[1].Series),
		`wall true map[1:[{0.5 3} {1.5 8}]] [{bound [0.5 8]}] [{n 4}] "a"`)
}

func TestRunsSideBySide(t *testing.T) {
	first := bundleOf(t, []string{"x h1 1 1 2", "y h2 2 3 4"})
	disjoint := runsOf(t, first, bundleOf(t, []string{"z h3 3 5 6"}))
	expect(t, "more instances", disjoint.Cells(), "[[{ok 1} {ok 3} {ok 5}] [{ok 2} {ok 4} {ok 6}]]")

	// An instance is known by its content, and one that a solver lacks is left out for all.
	again := runsOf(t, first+":a", bundleOf(t, []string{"renamed h1 1 7 8", "y other 2 9 9"}))
	expect(t, "measured again", again.Cells(), "[[{ok 1}] [{ok 7}] [{ok 8}]]")
	expect(t, "a note", strings.Contains(fmt.Sprint(again.Notes), "Only the 1 of 3 instances"), "true")
	expect(t, "names differ", again.Solvers[0].Name != again.Solvers[1].Name && again.Solvers[2].Name == "b", "true")

	shorter := bundleOf(t, []string{"x h1 1 timeout:2.5 1", "y h2 2 1 1"}, `"timeout_seconds": 10`, `"timeout_seconds": 2.5`)
	expect(t, "one limit", runsOf(t, first+":a", shorter+":a").Cells(), "[[{ok 1} {timeout 2.5}] [{timeout 2.5} {ok 1}]]")
}

func TestBenchExecBlocksAreOneSolver(t *testing.T) {
	results := func(attributes string, names ...string) string {
		text := `<result tool="T" date="today" timelimit="9s" ` + attributes + ">"
		for _, name := range names {
			text += `<run name="` + name + `"><column title="status" value="true"/><column title="cputime" value="1s"/></run>`
		}
		return text + "</result>"
	}
	dir := saved(t, map[string]string{
		"b.results.d.xml": results(`name="d"`, "x", "y"), "b.results.d.one.xml": results(`name="d.one" block="one"`, "x"),
		"b.results.e.xml": results(`name="e"`, "y", "x"), "definition.xml": "<benchmark/>",
	})
	set := runsOf(t, dir)
	expect(t, "solvers and runs", fmt.Sprint(set.SolverNames(), len(set.Runs)), "[T d T e] 4")
}

func TestRunsOfAScenario(t *testing.T) {
	set := runsOf(t, testenv.Data(t, "isa/aslib/MIP-2016"))
	expect(t, "sizes", fmt.Sprint(len(set.Runs), set.Limit, set.Groups()[217]), "1090 7200 217")
}

func TestUnfairComparisonsAreRefused(t *testing.T) {
	rows := []string{"x h1 1 1 timeout:10"}
	plain := bundleOf(t, rows)
	for want, test := range map[string]struct {
		options   RunOptions
		arguments []string
	}{
		"differ in the timing":                  {RunOptions{}, []string{plain, bundleOf(t, rows, `"solve"`, `"process"`)}},
		"differ in the clock":                   {RunOptions{}, []string{plain, bundleOf(t, rows, `"time"`, `"wall"`, "cpu_seconds", "wall_seconds")}},
		"--timeout cannot be more":              {RunOptions{Timeout: 11}, []string{plain}},
		"are for plain tables":                  {RunOptions{Maximize: true}, []string{plain}},
		"no instance on which all of a, b were": {RunOptions{}, []string{plain + ":a", bundleOf(t, []string{"z h3 3 5 6"}) + ":b"}},
		"no such file":                          {RunOptions{}, []string{filepath.Join(plain, "absent") + ":a"}},
		"a table of runs needs":                 {RunOptions{}, []string{csvFile(t, "a,b\n1,2\n")}},
	} {
		if _, err := Runs(test.options, test.arguments...); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPairTakesTheChangedSolverAndKeepsTheOtherAsControl(t *testing.T) {
	pair, err := ReadPair(RunOptions{}, bundleOf(t, []string{"x h1 1 1 2"}), bundleOf(t, []string{"x h1 1 3 4"}, `"b1"`, `"b2"`))
	testenv.Must(t, err)
	expect(t, "the pair and its control", fmt.Sprint(pair.Cells(), len(pair.Controls), pair.Controls[0].Cells()), "[[{ok 2}] [{ok 4}]] 1 [[{ok 1}] [{ok 3}]]")
}
