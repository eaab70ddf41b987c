// Package presets runs each preset on the real programs that it is for.
package presets

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

func TestMain(m *testing.M) { farmtest.Main(m) }

// The time-outs of instances that are solved at once, and of those that would take years.
const ample, short = "2m", "0.7s"

// withFailures is the exit status of a sweep that has crashes or wrong answers.
const withFailures = 3

func newFarm(t *testing.T, programs ...string) *farmtest.Farm {
	t.Helper()
	if testing.Short() {
		t.Skip("it waits for real solvers' time-outs")
	}
	if err := proc.Supported(); err != nil {
		t.Skip(err)
	}
	for _, program := range programs {
		testenv.Tool(t, program)
	}
	return farmtest.New(t)
}

// An example is one sweep of one command. wants has a pattern for each instance's line, as describe writes it.
type example struct {
	command string // its keys
	timeout string
	wants   map[string]string
}

func describe(run testenv.Row) string {
	text := strings.TrimSpace(run["status"] + " " + run["objective"])
	for _, metric := range []string{"nodes", "bound", "conflicts"} {
		if run[metric] != "" {
			text += " " + metric + "=" + run[metric]
		}
	}
	return text
}

// check runs the examples on the files, and expects the solver's version string to match version.
func check(t *testing.T, program, version string, files map[string]string, examples ...example) {
	t.Helper()
	f := newFarm(t, program)
	for name, content := range files {
		f.Write(name, content)
	}
	for i, example := range examples {
		name := fmt.Sprint("example", i)
		text := fmt.Sprintf("problem = 'demo'\nsolvers = ['it']\nruns = 1\ntimeout = %q\nwall_limit = '5m'\n[commands.it]\n%s\n", example.timeout, example.command)
		var good, bad string // The bad ones come last, so that the sweep's first instance shows that the command works.
		for _, instance := range slices.Sorted(maps.Keys(example.wants)) {
			table := fmt.Sprintf("[[instances]]\nfiles = %q\n", instance)
			if want := example.wants[instance]; strings.HasPrefix(want, "crash") || strings.HasPrefix(want, "wrong") {
				bad += table
			} else {
				good += table
			}
		}
		status := 0
		if bad != "" {
			status = withFailures
		}
		f.Write(name+".toml", text+good+bad)
		bundle := f.Run(status, name, "--slots", "1")
		if len(bundle.RunLines) != len(example.wants) {
			t.Errorf("%s gave %d runs", example.command, len(bundle.RunLines))
		}
		for _, run := range bundle.RunLines {
			want := example.wants[run["instance"]]
			if !regexp.MustCompile("^(?:" + want + ")$").MatchString(describe(run)) {
				t.Errorf("%s on %s gave %q, want %q\n%s", example.command, run["instance"], describe(run), want, run["reason"])
			}
		}
		if got := bundle.Solvers[0].VersionText; !regexp.MustCompile("^(?:" + version + ")$").MatchString(got) {
			t.Errorf("the version of %s is %q", program, got)
		}
	}
}

// pigeons returns the clauses that put one pigeon more than there are holes each into a hole of its own.
func pigeons(holes int) (variables int, clauses [][]int) {
	for pigeon := range holes + 1 {
		var somewhere []int
		for hole := 1; hole <= holes; hole++ {
			somewhere = append(somewhere, pigeon*holes+hole)
			for other := range pigeon {
				clauses = append(clauses, []int{-(pigeon*holes + hole), -(other*holes + hole)})
			}
		}
		clauses = append(clauses, somewhere)
	}
	return (holes + 1) * holes, clauses
}
