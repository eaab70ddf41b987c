package command

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		name, script string
		status       pluginpb.Status
		text         string
	}{
		{"standard input", `read n; echo value: $n`, ok, "42"},
		{"last match", `echo value: 1; echo value: 2; echo bye`, ok, "2"},
		{"long output", `echo value: 7; seq 300000`, ok, "7"},
		{"reopened output", `echo value: 7; echo bye >/dev/stdout`, ok, "7"},
		{"infeasible", `echo value: INFEASIBLE`, ok, "infeasible"},
		{"accepted code", `echo value: SAT; exit 10`, ok, "SAT"},
		{"pinned", `echo value: $(nproc)`, ok, "1"},
		{"ordinary timers", `echo value: $(cat /proc/self/timerslack_ns)`, ok, "50000"},
		{"environment", `test -d "$SOLVERFARM_SCRATCH" -a "$TMPDIR" = "$PWD" && echo value: x$SOLVERFARM_PROGRESS`, ok, "x"},
		{"silent", `echo oops >&2`, crashed, "printed nothing that matches the objective pattern '^value: (.+)$'; standard error ends: oops"},
		{"other code", `echo value: 1; echo no licence >&2; exit 3`, crashed, "exited with code 3; standard error ends: no licence"},
		{"signal", `echo value: 1; kill -SEGV $$`, crashed, "segmentation fault"},
		{"floods output", `yes`, crashed, "output limit of 4.0 MiB"},
		{"floods errors", `yes >&2`, crashed, "output limit of 4.0 MiB"},
		{"floods a file", `exec yes >log`, crashed, "output limit of 4.0 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			solver := script(t, c.script)
			solver.ExitCodes, solver.OutputLimit = []int32{0, 10}, 4<<20
			result := startSolver(t, solver).run(&pluginpb.Run{})
			expect(t, result, c.status, c.text)
			if result.Interrupted {
				t.Error("it was not interrupted")
			}
		})
	}
}

func TestUnstartable(t *testing.T) {
	for content, hint := range map[string]string{"echo\n": "needs a #! line", "#!/bin/sh\r\n": "CRLF"} {
		solver := &farmpb.SolverCommand{Name: "mine", Program: &farmpb.Program{Arguments: []string{file(t, "solver", content)}}}
		expect(t, startSolver(t, solver).run(&pluginpb.Run{}), crashed, hint)
	}
}

func TestKilledFromOutside(t *testing.T) {
	result := startSolver(t, script(t, `kill -TERM 0`)).run(&pluginpb.Run{})
	expect(t, result, crashed, "terminated")
	if !result.Interrupted {
		t.Error("it was interrupted")
	}
}

func TestHeuristicThatObeysASchedulerIsNotRecorded(t *testing.T) {
	s := startSolver(t, script(t, `trap 'sleep 0.2; exit 0' TERM; echo value: 1; $1 -TERM $PPID $$`, "{kill}"))
	result := s.run(&pluginpb.Run{Anytime: true, Settings: map[string]string{"kill": "kill"}})
	expect(t, result, crashed, "signalled to stop")
	if !result.Interrupted {
		t.Error("it was interrupted")
	}
	expect(t, s.run(&pluginpb.Run{Anytime: true, Settings: map[string]string{"kill": "true"}}), ok, "1")
}

func TestPlaceholdersStayText(t *testing.T) {
	s := startSolver(t, script(t, `echo "value: $(cat "$1")|$2|$3|$4|$(cat)"`, "{instance}", "-s{seed}/{timeout}", "{mode}", "{other}{mode}"))
	result := s.run(&pluginpb.Run{Seed: 9, TimeoutNanos: 2500 * ms, Settings: map[string]string{"mode": "{seed} $(id) *"}})
	expect(t, result, ok, "42|-s9/2.5|{seed} $(id) *|{other}{seed} $(id) *|")
}

func TestCPUTimeCoversTheTree(t *testing.T) {
	for name, text := range map[string]string{
		"itself":          `exec "$0" spin 300ms`,
		"children":        `"$0" spin 150ms & "$0" spin 150ms; wait`,
		"zombie":          `"$0" neglect 300ms`,
		"SIGCHLD ignored": `"$0" disown 300ms`,
		"orphan":          `("$0" spin 300ms &) | cat`,
	} {
		t.Run(name, func(t *testing.T) {
			result := startSolver(t, script(t, "echo value: 1; "+text)).run(&pluginpb.Run{})
			expect(t, result, ok, "1")
			expectBetween(t, "CPU time", time.Duration(result.CpuNanos), 260*time.Millisecond, 450*time.Millisecond)
		})
	}
}

func TestCPULimitCoversTheTree(t *testing.T) {
	testenv.Tool(t, "setsid")
	for name, text := range map[string]string{
		"deaf":           `trap '' TERM XCPU; while :; do :; done`,
		"detached":       `(setsid "$0" spin 1m &); (setsid "$0" spin 1m &); sleep 60`,
		"short children": `while :; do /bin/true; done`,
	} {
		t.Run(name, func(t *testing.T) {
			s := startSolver(t, script(t, text))
			result := s.run(&pluginpb.Run{TimeoutNanos: 200 * ms})
			expect(t, result, timedOut, "")
			expectBetween(t, "CPU time", result.CpuNanos, 200*ms, 300*ms)
			result = s.run(&pluginpb.Run{CutoffNanos: 10 * ms})
			expect(t, result, cutOff, "")
			expectBetween(t, "CPU time", result.CpuNanos, 10*ms, 100*ms)
		})
	}
}

func TestWallLimit(t *testing.T) {
	s := startSolver(t, script(t, `sleep 60`))
	s.wall, s.guard.StepLimit = time.Second, 500*time.Millisecond
	expect(t, s.run(&pluginpb.Run{}), timedOut, "wall limit of 1s")
}

func TestSuspensionIsNotCharged(t *testing.T) {
	s := startSolver(t, script(t, `kill -STOP $PPID; sleep 1.5; kill -CONT $PPID; sleep 0.1; echo value: 1`))
	s.wall = time.Second
	expect(t, s.run(&pluginpb.Run{}), ok, "1")
}

// pids waits for a file to list count processes.
func pids(t *testing.T, path string, count int) []int {
	t.Helper()
	var found []int
	eventually(t, "the processes have started", func() bool {
		text, _ := os.ReadFile(path)
		found = nil
		for _, word := range strings.Fields(string(text)) {
			found = append(found, must(strconv.Atoi(word))(t))
		}
		return len(found) == count
	})
	return found
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

func TestNothingSurvivesARun(t *testing.T) {
	testenv.Tool(t, "setsid")
	log := filepath.Join(t.TempDir(), "pids")
	s := startSolver(t, script(t, `echo value: x$(ls -A); mkdir -p a/b; chmod 0 a
		for i in 1 2; do (env -i setsid sleep 60 & echo $! >>"$1"); done`, log))
	for run := 1; run <= 2; run++ {
		expect(t, s.run(&pluginpb.Run{}), ok, "x")
		for _, pid := range pids(t, log, 2*run) {
			if syscall.Kill(pid, 0) == nil {
				t.Errorf("process %d is left", pid)
			}
		}
	}
}

func TestChildrenDieWithThePlugin(t *testing.T) {
	testenv.Tool(t, "setsid")
	log := filepath.Join(t.TempDir(), "pids")
	s := startSolver(t, script(t, `setsid sleep 60 & echo $$ $! >"$1"; sleep 0.2; kill -KILL $PPID; sleep 60`, log))
	_, err := s.Run(t.Context(), s.guard, s.request(&pluginpb.Run{}))
	if death, dead := errors.AsType[*host.Death](err); !dead || !death.Result.Interrupted {
		t.Fatalf("got %v, want an interruption", err)
	}
	for _, pid := range pids(t, log, 2) {
		eventually(t, "the process is dead", func() bool { return proc.Memory(pid) == 0 })
	}
}

func TestVandalHarmsNoLaterRun(t *testing.T) {
	for _, damage := range []string{
		`echo 13 >"$1"; echo bad >data/table`, `rm "$1" "$2" data/table`, `echo cache >"$1.index"`, `chmod 0 "$1" data/table`, `rm -r "${1%/*}"`,
	} {
		table := file(t, "table", "abc\n")
		solver := script(t, `echo value: $(cat "$1" "$2" data/table) $(ls "${1%/*}" | wc -l); `+damage, "{instance}", table)
		solver.Program.Links = map[string]string{"data/table": table}
		s := startSolver(t, solver)
		for range 3 {
			expect(t, s.run(&pluginpb.Run{}), ok, "42 abc abc 1")
		}
		if got := string(must(os.ReadFile(table))(t)); got != "abc\n" {
			t.Errorf("after %s, the original reads %q", damage, got)
		}
	}
}

func TestLargeFilesAreShared(t *testing.T) {
	model := file(t, "model", "")
	err := os.Truncate(model, largestCopy+1)
	if err != nil {
		t.Fatal(err)
	}
	solver := script(t, `echo "value: $(readlink -f model)"; rm "$1"`, model)
	solver.Program.Links = map[string]string{"model": model}
	s := startSolver(t, solver)
	for range 2 {
		expect(t, s.run(&pluginpb.Run{}), ok, must(filepath.EvalSymlinks(model))(t))
	}
}

func TestPeakMemory(t *testing.T) {
	s := startSolver(t, script(t, `echo value: 1; eval "$1"`, "{work}"))
	peak := func(work string) int64 {
		return s.run(&pluginpb.Run{Settings: map[string]string{"work": work}}).PeakMemory >> 20
	}
	expectBetween(t, "one process's MiB", peak(`"$0" hold 200 0s`), 200, 280)
	expectBetween(t, "two processes' MiB", peak(`"$0" hold 100 2s & "$0" hold 100 2s`), 200, 300)
	expectBetween(t, "a small process's KiB", s.run(&pluginpb.Run{Settings: map[string]string{"work": "sleep 0.1"}}).PeakMemory>>10, 20, 2000)
	peak(`head -c 100000000 /dev/zero | tr '\0' '\n'`) // Searching this makes the plugin itself large.
	expectBetween(t, "MiB after a long output", peak(`:`), 0, 5)
}

func TestMemoryLimit(t *testing.T) {
	s := startSolver(t, script(t, `"$0" hold 300 1m`))
	s.guard.Memory = func(bytes int64) bool { return bytes < 250<<20 }
	_, err := s.Run(t.Context(), s.guard, s.request(&pluginpb.Run{}))
	death, dead := errors.AsType[*host.Death](err)
	if !dead {
		t.Fatalf("got %v, want a death", err)
	}
	expect(t, death.Result, pluginpb.Status_MEMOUT, "killed while holding")
}

func TestReportedSeconds(t *testing.T) {
	solver := script(t, `"$0" spin $1; echo value: 1; echo "time: $2"`, "{spin}", "{says}")
	solver.Seconds = `time: ([-\d.]+)`
	s := startSolver(t, solver)
	for _, c := range []struct {
		spin, says string
		status     pluginpb.Status
		text       string
		nanos      int64
	}{
		{"200ms", "0.001500", ok, "1", 1500000},
		{"200ms", "0.05", cutOff, "", 50 * ms},
		{"200ms", "0.15.", timedOut, "", 150 * ms},
		{"1m", "0", timedOut, "reading included", 100 * ms},
		{"20ms", "0.000", ok, "1", 1 * ms},
		{"0s", "30", wrong, "reported 30 s", 0},
		{"0s", "-1", crashed, "not a number of seconds", 0},
		{"0s", "0,25", crashed, `captures only "0" of "0,25"`, 0},
		{"0s", "soon", crashed, "seconds pattern", 0},
	} {
		result := s.run(&pluginpb.Run{TimeoutNanos: 100 * ms, CutoffNanos: 10 * ms, Settings: map[string]string{"spin": c.spin, "says": c.says}})
		expect(t, result, c.status, c.text)
		if c.nanos != 0 && result.CpuNanos != c.nanos {
			t.Errorf("%q reads %d ns, want %d", c.says, result.CpuNanos, c.nanos)
		}
	}
}

func TestHeuristics(t *testing.T) {
	const spin = `while :; do :; done`
	validator := shell(t, `tail -n 1 "$1" | grep -qx "solution $2"`, "{output}", "{objective}")
	for _, c := range []struct {
		name, script string
		validator    *farmpb.Program
		status       pluginpb.Status
		text         string
	}{
		{"ends early", `echo value: 9; printf 'value: 8'`, nil, ok, "8"},
		{"is stopped", `echo value: 9; echo value: 8; ` + spin, nil, ok, "8"},
		{"is late", `echo value: 9; "$0" spin 330ms; echo value: 1`, nil, ok, "9"},
		{"half a line", `echo value: 90; printf 'value: 8'; ` + spin, nil, ok, "90"},
		{"buffers", `(echo value: 5; ` + spin + `) | sed s/5/6/`, nil, ok, "6"},
		{"finds nothing", spin, nil, timedOut, "within its budget it printed nothing"},
		{"has no value yet", `echo value: inf; ` + spin, nil, timedOut, "within its budget"},
		{"waits for a server", `echo value: 9; sleep 20; echo value: 1`, nil, ok, "9"},
		{"gives up", `echo value: nan`, nil, unsolved, `gave up with "nan"`},
		{"crashes", `echo value: 9; exit 1`, nil, crashed, "code 1"},
		{"solution on SIGTERM", `trap 'echo solution 9; exit 1' TERM; echo value: 9; ` + spin, validator, ok, "9"},
		{"better on SIGTERM", `trap 'echo value: 1; echo solution 1' TERM; echo value: 9; echo solution 9; ` + spin, validator, ok, "9"},
		{"only on SIGTERM", `trap 'echo value: 1; echo solution 1; exit' TERM; ` + spin, validator, timedOut, "within its budget"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := startSolver(t, script(t, c.script), c.validator).run(&pluginpb.Run{TimeoutNanos: 300 * ms, Anytime: true})
			expect(t, result, c.status, c.text)
			expectBetween(t, "CPU time", result.CpuNanos, 1, 400*ms)
		})
	}
}

func TestValidator(t *testing.T) {
	s := startSolver(t, script(t, `echo 0 >"$2"; echo "value: $1"`, "{says}", "{instance}"),
		shell(t, `case "$3" in $(cat "$1")) grep -q value "$2";; 0) kill -SEGV $$;; *) echo "it is not $3"; exit 1;; esac`, "{instance}", "{output}", "{objective}"))
	says := func(text string) *pluginpb.RunResult {
		return s.run(&pluginpb.Run{Settings: map[string]string{"says": text}})
	}
	expect(t, says("42"), ok, "42")
	expect(t, says("$(id)"), wrong, "the validator exited with code 1; standard output ends: it is not $(id)")
	expect(t, says("0"), crashed, "the validator ended by signal")
}

func TestFloors(t *testing.T) {
	testenv.Tool(t, "true")
	reporting := script(t, "")
	reporting.Name, reporting.Seconds = "reporting", "(.+)"
	s := start(t, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{script(t, ""), reporting}})
	solvers := must(s.Describe(t.Context(), &pluginpb.DescribeRequest{}))(t).Solvers
	expectBetween(t, "a process's floor", solvers[0].FloorNanos, ms/50, 50*ms)
	expectBetween(t, "a span's floor", solvers[1].FloorNanos, 1, solvers[0].FloorNanos/5)
}
