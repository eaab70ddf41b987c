package farm

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

// planned returns what `plan` says is measured, as "solver runs reason" lines, and the whole outline.
func planned(t *testing.T, f *farmtest.Farm, name string) (reasons string, outline jobs.Outline) {
	t.Helper()
	stdout, stderr, _ := f.Try("plan", name+".toml", "--json")
	if err := json.Unmarshal([]byte(stdout), &outline); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	var lines []string
	for _, reason := range outline.Reasons {
		lines = append(lines, fmt.Sprint(reason.Solver, " ", reason.Runs, " ", reason.Reason))
	}
	return strings.Join(lines, "\n"), outline
}

func TestAPilotIsNotPaidForTwice(t *testing.T) {
	f := newFarm(t)
	step := func(limits, wantReasons, wantStatuses string) *farmtest.Bundle {
		t.Helper()
		f.WriteToySweep("pilot", "solvers = [\"spin\"]\n"+limits, farmtest.Numbers("n = 1, millis = 1")+farmtest.Numbers("n = 2, millis = 120"))
		reasons, _ := planned(t, f, "pilot")
		equal(t, "the plan under "+limits, reasons, wantReasons)
		bundle := f.Run(0, "pilot", "--slots", "1")
		statuses(t, bundle, "spin", wantStatuses)
		return bundle
	}
	pilot := step("runs = 2\ntimeout = 0.06", "spin 4 not measured yet", "ok:2 timeout:1")
	longer := step("runs = 2\ntimeout = 5", "spin 2 it was stopped at a lower time-out", "ok:4")
	equal(t, "the pilot's runs kept", longer.Kept(pilot), 2)
	more := step("runs = 3\ntimeout = 5\nmemory_limit = \"1GB\"", "spin 2 the sweep has more runs", "ok:6")
	equal(t, "runs kept", more.Kept(longer), 4)
	less := step("runs = 1\ntimeout = 0.08", "", "ok:1 timeout:1")
	equal(t, "the time of the run that is now too long", less.RunLines[1]["cpu_seconds"], "0.08")
	equal(t, "runs back under the higher limits", step("runs = 3\ntimeout = 5", "", "ok:6").Kept(more), 6)
	equal(t, "the pilot's own revision", f.Pull("pilot", "--revision", "1").Kept(pilot), 3)
}

func TestAnInstanceIsItsBytes(t *testing.T) {
	f := newFarm(t)
	f.Write("in/a.txt", "1\n")
	f.Write("in/copy.txt", "1\n")
	sweep := func(generator string) {
		f.Write("generate.sh", "#!/bin/sh\n"+generator+"\n")
		f.Write("bytes.toml", `problem = "echo"
solvers = ["cat"]
runs = 1
[[instances]]
files = "in/*"
[[instances]]
generator = "own"
params = { n = [2, 3] }
[generators.own]
run = ["./generate.sh", "{n}"]
[commands.cat]
run = ["cat", "{instance}"]
objective = '(\d+)'
`)
	}
	times := func(bundle *farmtest.Bundle) (all []string) {
		for _, run := range bundle.RunLines {
			all = append(all, run["objective"]+" in "+run["wall_seconds"])
		}
		return all
	}
	sweep(`echo "$1"`)
	first := times(f.Run(0, "bytes"))

	testenv.Must(t, os.Rename(f.Path("in/a.txt"), f.Path("in/b.txt")))
	sweep(`if [ "$1" = 3 ]; then echo 4; else echo "$1"; fi`)
	reasons, outline := planned(t, f, "bytes")
	equal(t, "the plan", fmt.Sprint(reasons, outline.Unverified), "2")
	second := times(f.Run(0, "bytes"))
	equal(t, "the runs on the same bytes", fmt.Sprint(second[:3]), fmt.Sprint(first[:3]))
	mentions(t, second[3], "4 in ")

	f.Write("in/copy.txt", "7\n")
	reasons, _ = planned(t, f, "bytes")
	equal(t, "the plan", reasons, "cat 1 the instance's file has changed")
}

func TestReadingAgainMeasuresNothing(t *testing.T) {
	f := newFarm(t)
	f.Write("in/a.txt", "best 12 after 7.5 nodes\n")
	sweep := func(top, command string) {
		f.Write("read.toml", "problem = \"echo\"\nsolvers = [\"cat\"]\nruns = 2\n"+top+
			"\n[[instances]]\nfiles = \"in/*\"\n[commands.cat]\nrun = [\"cat\", \"{instance}\"]\n"+command)
	}
	sweep("", `objective = 'typo (\d+)'`)
	first := f.Run(3, "read")
	statuses(t, first, "cat", "crash:2")
	again := func(status int, top, command string, reread int64) *farmtest.Bundle {
		t.Helper()
		sweep(top, command)
		reasons, outline := planned(t, f, "read")
		equal(t, "what is measured and read", fmt.Sprint(reasons, outline.RereadRuns), fmt.Sprint(reread))
		bundle := f.Run(status, "read")
		equal(t, "the time", bundle.RunLines[1]["cpu_seconds"], first.RunLines[1]["cpu_seconds"])
		return bundle
	}
	const mended = "objective = 'best (\\d+)'\nmetrics = { nodes = 'after (\\S+)' }\n"
	run := again(0, "", mended, 2).RunLines[0]
	equal(t, "the run", run["status"]+" "+run["objective"]+" "+run["nodes"], "ok 12 7.5")

	f.Write("known.solu", "=opt= a 11\n")
	statuses(t, again(3, `answers = "known.solu"`, mended, 0), "cat", "wrong:2")
	equal(t, "the instance", again(0, "answers = \"known.solu\"\ntolerance = 0.1", mended, 0).InstanceLines[0]["status"], "optimal")
	statuses(t, again(3, "", mended+"[validator]\nrun = [\"false\"]\n", 2), "cat", "wrong:2")
}

func TestWithoutALogAChangedPatternMeasuresAgain(t *testing.T) {
	f := newFarm(t)
	f.Write("in/a.txt", "best 12\n")
	const sweep = "problem = \"echo\"\nsolvers = [\"cat\"]\nruns = 1\nlogs = \"none\"\n[[instances]]\nfiles = \"in/*\"\n" +
		"[commands.cat]\nrun = [\"cat\", \"{instance}\"]\nobjective = '%s'\n"
	f.Write("bare.toml", fmt.Sprintf(sweep, `(\w+) 12`))
	f.Run(0, "bare")
	f.Write("bare.toml", fmt.Sprintf(sweep, `best (\d+)`))
	reasons, _ := planned(t, f, "bare")
	mentions(t, reasons, "cat 1 its patterns or checks have changed, and its whole log was not kept")
	equal(t, "the answer", f.Run(0, "bare").RunLines[0]["objective"], "12")
}
