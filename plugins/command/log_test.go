package command

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

func TestReplayStartsNoSolver(t *testing.T) {
	starts := filepath.Join(t.TempDir(), "starts")
	solver := script(t, `echo >>"$1"; echo value: 9; "$0" spin 60ms; echo value: 8; echo cost 7 >&2; mkdir d; echo proof >d/p.1`, starts)
	solver.Outputs = []string{"d/p.*", "absent"}
	validator := shell(t, `grep -q proof d/p.1 && grep -q proof "$1/d/p.1" && grep -q "value: $2" "$3"`, "{outputs}", "{objective}", "{output}")
	s := startSolver(t, solver, validator)
	fresh := s.run(&pluginpb.Run{})
	expect(t, fresh, ok, "8")
	if series := fresh.Incumbents; fresh.Check != pluginpb.Check_VALIDATED || len(series) != 2 || series[1].Nanos < 55*ms {
		t.Errorf("got {%v}", fresh)
	}
	log := fresh.Log
	fresh.Log = nil
	if again := s.run(&pluginpb.Run{Replay: log, TimeoutNanos: 1}); !proto.Equal(again, fresh) {
		t.Errorf("read again, {%v} became {%v}", fresh, again)
	}
	solver.Objective = `cost (\d+)`
	expect(t, startSolver(t, solver).run(&pluginpb.Run{Replay: log}), ok, "7")
	expect(t, startSolver(t, solver, validator).run(&pluginpb.Run{Replay: log}), wrong, "the validator exited with code 1")
	if count := len(must(os.ReadFile(starts))(t)); count != 1 {
		t.Errorf("the solver was started %d times", count)
	}
}

// Linux rounds the spinner's time down by up to 20 ms, and the sleep makes sure that a look sees it so.
func TestValueAfterAChildIsDatedNeitherEarlyNorAfterTheEnd(t *testing.T) {
	s := startSolver(t, script(t, `echo value: 9; "$0" spin 60ms; echo value: 8; sleep 0.05`))
	for range 8 {
		result := s.run(&pluginpb.Run{})
		if series := result.Incumbents; len(series) != 2 || series[1].Nanos < 60*ms || series[1].Nanos > result.CpuNanos {
			t.Fatalf("%v in a run of %d ns", series, result.CpuNanos)
		}
	}
}

func TestLargeOutputIsReadWholeAndStoredInPart(t *testing.T) {
	solver := script(t, `seq 100000; echo value: 5; seq 100000; head -c 20000000 /dev/zero >proof`)
	solver.Outputs = []string{"proof"}
	result := startSolver(t, solver, shell(t, `test $(wc -c <proof) = 20000000`)).run(&pluginpb.Run{})
	expect(t, result, ok, "5")
	out := must(runlog.Decode(result.Log))(t).Stdout.Text
	if !result.LogPartial || !bytes.HasPrefix(out, []byte("1\n2\n")) || !bytes.HasSuffix(out, []byte("\n100000\n")) || bytes.Contains(out, []byte("value")) {
		t.Errorf("partial is %v, with %d bytes", result.LogPartial, len(out))
	}
}

func TestKilledRunKeepsWhatItsLibraryWouldBuffer(t *testing.T) {
	solver := script(t, `(echo value: 5; echo nodes 3; while :; do :; done) | sed s/5/6/`)
	solver.Solved, solver.Metrics = "optimal", []*farmpb.Metric{{Name: "nodes", Pattern: `nodes (\d+)`}}
	result := startSolver(t, solver).run(&pluginpb.Run{TimeoutNanos: 200 * ms})
	expect(t, result, timedOut, "more than 200ms of CPU time")
	if result.Answer.Text() != "6" || result.Metrics[0] != 3 || len(result.Incumbents) != 1 || result.LimitSize != 200*ms {
		t.Errorf("got {%v}", result)
	}
}

func TestSolverThatPrintsMuchGetsAPipe(t *testing.T) {
	solver := script(t, `seq 20000; test -t 1; echo value: $?; echo optimal`)
	solver.Solved = "optimal"
	expect(t, startSolver(t, solver).run(&pluginpb.Run{}), ok, "1")
}

func TestInstanceKeepsItsNameAndCompanions(t *testing.T) {
	solver := script(t, `echo "value: ${1##*/} $(cat "${1%/*}/domain.txt" "$2" | xargs) $3 $4"; rm "$2"`, "{instance}", "{rules}", "{cores}", "{mode}")
	solver.Values = map[string]string{"mode": "{rules}"}
	validator := shell(t, `test "$1 $(cat "$2")" = "a/task 1.pddl.gz R"`, "{name}", "{rules}")
	s := start(t, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{solver}, Validator: validator})
	wanted := &pluginpb.InstanceRequest{
		Path: file(t, "plain", "42\n"), Name: "a/task 1.pddl.gz", FileName: "task 1.pddl", Hash: true,
		Companions: []*pluginpb.Companion{
			{Placeholder: "domain", Path: file(t, "domain.txt", "D\n")},
			{Placeholder: "rules", Path: file(t, "task.rules.gz", gzipped("R\n"))},
		},
	}
	if hash := fmt.Sprintf("%x", s.load(wanted)[0].Hash); !strings.HasPrefix(hash, "084c799cd551") {
		t.Errorf("the hash is %s", hash)
	}
	for range 2 {
		expect(t, s.run(&pluginpb.Run{}), ok, "task 1.pddl D R 1 {rules}")
	}
	wanted.FileName = "domain.txt"
	if failure := s.load(wanted)[0].Failure; !strings.Contains(failure, "the same name") {
		t.Errorf("got %q", failure)
	}
}

// realSolver loads a file for an installed program.
func realSolver(t *testing.T, solver *farmpb.SolverCommand, path string, arguments ...string) *slot {
	t.Helper()
	solver.Name, solver.Program = "mine", &farmpb.Program{Arguments: append([]string{testenv.Tool(t, arguments[0])}, arguments[1:]...)}
	s := start(t, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{solver}})
	s.load(&pluginpb.InstanceRequest{Path: path, WriteTo: filepath.Join(t.TempDir(), "plain")})
	return s
}

func TestGlpsolAtItsOwnLimit(t *testing.T) {
	for name, want := range map[string]pluginpb.Status{"markshare1": timedOut, "p0033": ok} {
		solver := &farmpb.SolverCommand{Objective: `mip =\s+(\S+) [<>]=`}
		s := realSolver(t, solver, testenv.Data(t, "mip/"+name+".gz"), "glpsol", "--freemps", "--tmlim", "{timeout}", "{instance}")
		if result := s.run(&pluginpb.Run{TimeoutNanos: 1000 * ms}); result.Status != want || result.Answer.Text() == "" {
			t.Errorf("%s: got %v with %q: %s", name, result.Status, result.Answer.Text(), result.Reason)
		}
	}
}

func TestRealModelsAreChecked(t *testing.T) {
	formula := file(t, "f.cnf", "p cnf 3 3\n1 2 0\n-1 0\n-2 3 0\n")
	for _, c := range []struct {
		arguments []string
		status    pluginpb.Status
		check     pluginpb.Check
	}{
		{[]string{"cadical", "{instance}"}, ok, pluginpb.Check_PROVED},
		{[]string{"minisat", "{instance}", "model"}, ok, pluginpb.Check_PROVED},
		{[]string{"minisat", "{instance}"}, ok, pluginpb.Check_UNCHECKED},
		{[]string{"sh", "-c", "cadical | sed 's/ 3 / -3 /'"}, wrong, pluginpb.Check_UNCHECKED},
	} {
		solver := &farmpb.SolverCommand{Objective: `^(?:s )?(SATISFIABLE)$`, ExitCodes: []int32{0, 10}, ChecksModel: true, Outputs: []string{"model"}}
		if result := realSolver(t, solver, formula, c.arguments...).run(&pluginpb.Run{}); result.Status != c.status || result.Check != c.check {
			t.Errorf("%v: got %v, %v: %s", c.arguments, result.Status, result.Check, result.Reason)
		}
	}
}
