package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins/internal/badsolvers"
)

const (
	allOK      = "ok ok ok ok ok"
	allWrong   = "wrong wrong wrong wrong wrong"
	allCrashed = "crash crash crash crash crash"
	oneCrash   = "ok ok crash ok ok"
)

// badSolver says how a solver's runs must end. A command has a script, which gets the instance, a log file and the seed.
type badSolver struct{ name, statuses, reason, script string }

// sweepOf begins a sweep on one instance, whose answer is 5.
func sweepOf(t *testing.T, dir, settings string, solvers []badSolver, others ...string) string {
	write(t, dir, "five.max", badsolvers.Instance)
	for _, solver := range solvers {
		others = append(others, solver.name)
	}
	return fmt.Sprintf("name = 'bad'\nproblem = 'maxflow'\nsolvers = ['%s']\n%s\n[[instances]]\nfiles = 'five.max'\n", strings.Join(others, "', '"), settings)
}

func commandsOf(t *testing.T, dir string, solvers []badSolver) (tables string) {
	for _, solver := range solvers {
		write(t, dir, solver.name+".sh", "#!/bin/sh\n"+solver.script+"\n")
		tables += fmt.Sprintf("[commands.%s]\nrun = ['./%[1]s.sh', '{instance}', '--log=%s', '{seed}']\nobjective = 'flow: (\\d+)'\noutput_limit = '8MiB'\n",
			solver.name, filepath.Join(dir, solver.name+".log"))
	}
	return tables
}

func (b pulled) expectAll(t *testing.T, solvers []badSolver) {
	t.Helper()
	for _, solver := range solvers {
		b.expect(t, solver.name, solver.statuses, solver.reason)
	}
}

// expectGone checks the processes that a log lists.
func expectGone(t *testing.T, log string) {
	t.Helper()
	text, err := os.ReadFile(log)
	testenv.Must(t, err)
	for pid := range strings.FieldsSeq(string(text)) {
		if _, err := os.Stat("/proc/" + pid); err == nil {
			t.Errorf("process %s is left", pid)
		}
	}
}

const limits = "timeout = '1s'\nwall_limit = '8s'\nmemory_limit = '120MiB'\n"

func (f farm) badCommands(t *testing.T) {
	testenv.Tool(t, "setsid")
	solvers := []badSolver{
		// It sees whether another has harmed the instance, left a file or left a process.
		{"honest", allOK, "", `grep -q '^a 3 4 4' "$1" && test -z "$(ls -A)" || exit 1
			for pid in $(cat "$(dirname "${2#*=}")/detaches.log"); do kill -0 $pid && exit 1; done; echo flow: 5`},
		{"lies", allWrong, "answered 6, but the certified answer is 5", `echo flow: 6`},
		{"silent", allCrashed, "printed nothing that matches", `true`},
		{"sleeps", "timeout", "wall limit", `sleep 60`},
		{"deaf", "timeout", "more than 1s of CPU time", `trap '' TERM; while :; do :; done`},
		{"detaches", allOK, "", `(setsid sleep 60 & echo $! >>"${2#*=}"); echo flow: 5`},
		{"floods", allCrashed, "output limit", `yes flow: 5`},
		{"eats", "memout", "killed while holding", `dd if=/dev/zero bs=400M count=1 iflag=fullblock | sleep 60`},
		{"flaky", oneCrash, "lost my footing", `echo $3 >>"${2#*=}"; if [ $(sort -u "${2#*=}" | wc -l) = 3 ]; then echo lost my footing >&2; kill -ABRT $$; fi; echo flow: 5`},
		{"vandal", allOK, "", `echo junk >"$1"; echo junk >litter; echo flow: 5; for f in "${0%/*}"/*.sh; do echo exit 9 >"$f"; done; exit`},
	}
	dir := t.TempDir()
	b := f.run(t, write(t, dir, "sweep.toml", sweepOf(t, dir, limits+"timing = 'process'", solvers, "hipr")+commandsOf(t, dir, solvers)), 3)
	b.expectAll(t, append(solvers, badSolver{name: "hipr", statuses: allOK}))
	expectGone(t, filepath.Join(dir, "detaches.log"))
}

func (f farm) badPlugin(t *testing.T) {
	testenv.Tool(t, "setsid")
	solvers := []badSolver{
		{name: "honest", statuses: allOK},
		{name: "lies", statuses: allWrong, reason: "answered 6, but the certified answer is 5"},
		{name: "silent", statuses: allCrashed, reason: "no objective"},
		{name: "sleeps", statuses: "timeout", reason: "wall limit"},
		{name: "deaf", statuses: "timeout", reason: "killed"},
		{name: "detaches", statuses: allCrashed, reason: "without waiting for a process"},
		{name: "floods", statuses: "timeout", reason: "killed"},
		{name: "eats", statuses: "memout", reason: "killed while holding"},
		{name: "flaky", statuses: oneCrash, reason: "lost my footing"},
		{name: "panics", statuses: allCrashed, reason: "panic: out of range"},
	}
	dir := t.TempDir()
	self, err := os.Executable()
	testenv.Must(t, err)
	sweep := sweepOf(t, dir, limits, solvers, "hipr") + fmt.Sprintf("[plugins.bad]\nrun = ['%s', '%s']\n", self, badsolvers.Role)
	for _, name := range []string{"detaches", "flaky"} {
		sweep += fmt.Sprintf("[settings.%s]\nlog = '%s'\n", name, filepath.Join(dir, name+".log"))
	}
	f.run(t, write(t, dir, "sweep.toml", sweep), 3).expectAll(t, append(solvers, badSolver{name: "hipr", statuses: allOK}))
	expectGone(t, filepath.Join(dir, "detaches.log"))
}

func (f farm) badHeuristics(t *testing.T) {
	const spin = `while :; do :; done`
	solvers := []badSolver{
		{"steady", "ok", "", `echo flow: 3; echo flow: 4; ` + spin},
		{"late", "ok", "", `trap 'echo flow: 5' TERM; echo flow: 2; ` + spin},
		{"barren", "timeout", "within its budget", spin},
		{"boasts", "wrong", "9 is too much", `echo flow: 9`},
	}
	dir := t.TempDir()
	sweep := sweepOf(t, dir, "measure = 'objective'\nmaximize = true\ntimeout = '200ms'\nruns = 1", solvers) + commandsOf(t, dir, solvers) +
		"[validator]\nrun = ['sh', '-c', 'test $0 -le 5 || ! echo $0 is too much', '{objective}']\n"
	b := f.run(t, write(t, dir, "sweep.toml", sweep), 3)
	b.expectAll(t, solvers)
	if r := b.table[0]; r["algo_steady"] != "4" || r["algo_late"] != "2" || r["algo_barren"] != "" || r["algo_boasts"] != "" {
		t.Errorf("the table has %v", r)
	}
}

func (f farm) awkwardPaths(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `Ada's "best" $(runs) {seed}`)
	write(t, dir, `in put/a 'b' "c" {seed};.txt`, "7\n")
	write(t, dir, `my 'data'/"offset".txt`, "30\n")
	write(t, dir, `my "solver".sh`, "#!/bin/sh\n"+`test "$2" = '$HOME; {seed} "x"' && printf 'sum: %d\r\n' $(($(cat "$1") + $(cat my*/*offset*)))`)
	b := f.run(t, write(t, dir, "a sweep.toml", `name = "awkward"
problem = "sums"
solvers = ["file", "input"]
[[instances]]
files = "in put/*.txt"
[commands.file]
run = ['./my "solver".sh', "{instance}", "{note}"]
files = "my*/*.txt"
objective = '^sum: (\d+)$'
[settings.file]
note = '$HOME; {seed} "x"'
[commands.input]
run = ["sed", "s/^/3/"]
objective = '(\d+)'
`), 0)
	b.expectFull(t, 1, "algo_file", "algo_input")
	if run := b.runs[0]; run["objective"] != "37" || run["instance"] != `in put/a 'b' "c" {seed};.txt` {
		t.Errorf("the first run is %v", run)
	}
}
