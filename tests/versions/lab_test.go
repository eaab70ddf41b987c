//go:build linux

// Package versions_test runs real programs through a farm, changes them, and checks what is measured again.
package versions_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// lab is a folder with a sweep on the instances 1 and 22, and a farm that is kept elsewhere.
type lab struct {
	t            *testing.T
	dir, outside string
}

func newLab(t *testing.T) *lab {
	l := &lab{t: t, dir: filepath.Join(t.TempDir(), "lab"), outside: t.TempDir()}
	l.write("in/a.txt", "1")
	l.write("in/b.txt", "22")
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) farmDir() string { return filepath.Join(l.outside, "farm") }

func (l *lab) bundleDir() string { return filepath.Join(l.outside, "bundle") }

// write puts the lab's folder in place of $LAB, and the other one in place of $OUTSIDE.
func (l *lab) write(name, content string) {
	l.t.Helper()
	content = strings.NewReplacer("$LAB", l.dir, "$OUTSIDE", l.outside).Replace(content)
	testenv.Must(l.t, os.MkdirAll(filepath.Dir(l.path(name)), 0o755))
	testenv.Must(l.t, os.WriteFile(l.path(name), []byte(content), 0o755))
}

func (l *lab) shell(script string) {
	l.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = l.dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Fatalf("%s: %v\n%s", script, err, output)
	}
}

const sweepTop = "problem = \"demo\"\nsolvers = [\"mine\"]\nruns = 1\n[[instances]]\nfiles = \"in/*\"\n"

// writeSweep completes the table of the solver "mine".
func (l *lab) writeSweep(keys string) {
	l.write("sweep.toml", sweepTop+"[commands.mine]\nobjective = 'answer (\\S+)'\n"+keys+"\n")
}

// buildLibrary makes lib/libfactor.so, and bin/solver with that search path if there is none yet.
func (l *lab) buildLibrary(factor int, searchPath string) {
	testenv.Tool(l.t, "gcc")
	l.write("src/factor.c", fmt.Sprintf("int factor(void) { return %d; }", factor))
	l.write("src/main.c", `#include <stdio.h>
int factor(void);
int main(void) { int n; return scanf("%d", &n) != 1 || printf("answer %d\n", n * factor()) < 0; }`)
	l.shell(`mkdir -p bin lib; gcc -shared -fPIC -o lib/libfactor.so src/factor.c
		[ -e bin/solver ] || gcc -o bin/solver src/main.c -Llib -lfactor -Wl,-rpath,'` + searchPath + `'`)
}

func (l *lab) prepare(options farm.PrepareOptions) (*farm.Prepared, error) {
	options.Farm = l.farmDir()
	return farm.PrepareWith(l.t.Context(), testenv.Sure(sweep.Read(l.path("sweep.toml"))), options)
}

func (l *lab) open() *farm.Farm {
	return testenv.Sure(farm.Open(l.t.Context(), farm.Options{Dir: l.farmDir(), Slots: 1}))
}

type outcome struct {
	farm.Outline
	manifest *bundle.Manifest
	// answers has each run's objective, or its status and reason.
	answers string
}

func (o outcome) reasons() string { return fmt.Sprint(o.Reasons) }

func (l *lab) run(harmless ...string) outcome {
	l.t.Helper()
	prepared, err := l.prepare(farm.PrepareOptions{Harmless: harmless})
	testenv.Must(l.t, err)
	prepared.Replace = true
	f := l.open()
	defer f.Close()
	submission, err := f.SubmitPrepared(l.t.Context(), prepared)
	testenv.Must(l.t, err)
	manifest, err := submission.Finish(l.t.Context(), l.bundleDir(), nil)
	testenv.Must(l.t, err)
	var answers []string
	for result, err := range submission.Results(l.t.Context()) {
		testenv.Must(l.t, err)
		for _, run := range result.Runs {
			if run.Status == "ok" {
				answers = append(answers, run.Objective)
			} else {
				answers = append(answers, run.Status+": "+run.Reason)
			}
		}
	}
	return outcome{submission.Outline, manifest, strings.Join(answers, " ")}
}

// expect runs the sweep, and checks the answers and the number of runs that were measured for them.
func (l *lab) expect(answers string, newRuns int64, harmless ...string) outcome {
	l.t.Helper()
	o := l.run(harmless...)
	if o.answers != answers || o.NewRuns != newRuns {
		l.t.Fatalf("got %q after %d new runs (%s), want %q after %d", o.answers, o.NewRuns, o.reasons(), answers, newRuns)
	}
	return o
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}

// systemPython is the one that a run's own PATH finds.
func systemPython(t *testing.T) string { return testenv.Tool(t, "/usr/bin/python3") }
