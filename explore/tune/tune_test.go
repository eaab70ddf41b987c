//go:build linux

package tune

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// The solver is faster for a lower x, and fastest with x = 0, which answers wrongly on the instances that $LIES names.
const toySweep = `problem = "toy"
solvers = ["toy"]
runs = 1
timeout = "20s"
[[instances]]
generator = "number"
params = { n = [1, 2, 3, 4, 5, 6] }
repetitions = 2
[generators.number]
run = ["echo", "{n}", "{seed}"]
[commands.toy]
run = ["sh", "-c", 'read n seed < $0; case "$1:$LIES" in 0:*$n*) a=7;; *) a=42;; esac; echo answer $a took 0.0001$1', "{instance}", "{parameters}"]
env = { LIES = "" }
objective = 'answer (\d+)'
seconds = 'took (\S+)'
`

func toyRequest(t *testing.T) Request {
	t.Helper()
	dir := t.TempDir()
	files := space.Files{Space: filepath.Join(dir, "x.pcs"), Switch: " "}
	testenv.Must(t, os.WriteFile(files.Space, []byte("x [0, 4] [4]i"), 0o600))
	spec := testenv.Sure(sweep.Parse(filepath.Join(dir, "toy.toml"), []byte(toySweep)))
	return Request{Spec: spec, Solver: "toy", Space: files, Budget: time.Hour, Out: dir, Progress: func(string, int, int) {}}
}

func runOnOwnFarm(ctx context.Context, t *testing.T, request Request) (Summary, error) {
	t.Helper()
	tuning := testenv.Sure(Open(ctx, request))
	defer tuning.Close()
	f := testenv.Sure(farm.Open(ctx, farm.Options{Dir: filepath.Join(request.Out, "farm"), Slots: 1}))
	defer f.Close()
	result, err := tuning.Run(ctx, f)
	if err != nil {
		return Summary{}, err
	}
	return result.Summary, nil
}

func TestASearchResumesAndContinues(t *testing.T) {
	request := toyRequest(t)
	request.Budget = time.Nanosecond
	small, err := runOnOwnFarm(t.Context(), t, request)
	if err != nil || small.Runs != 1 || !small.IsDefault || small.Proven {
		t.Fatalf("with no budget to speak of: %v, %+v", err, small)
	}

	request.Budget = time.Hour
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	interrupted := request
	interrupted.Progress = func(text string, _, _ int) {
		if strings.Contains(text, "5 settings") {
			interrupt()
		}
	}
	_, err = runOnOwnFarm(ctx, t, interrupted)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the interrupted search ended with %v", err)
	}

	whole, err := runOnOwnFarm(t.Context(), t, request)
	testenv.Must(t, err)
	if whole.Best["x"] != "0" || whole.Runs > 5*len(whole.TrainingInstances) {
		t.Errorf("after resuming: %+v", whole)
	}

	// The budget is overdrawn, so all that this search knows comes from the ledger.
	request.Budget = time.Nanosecond
	again, err := runOnOwnFarm(t.Context(), t, request)
	if err != nil || again.Runs != whole.Runs || again.Spent != whole.Spent || again.Best["x"] != "0" {
		t.Errorf("read again: %v, %+v", err, again)
	}
}

func TestASettingThatIsWrongOnlyInTheTestIsOut(t *testing.T) {
	request := toyRequest(t)
	held := testenv.Sure(newTarget(t.Context(), request))
	set, _, _ := strings.Cut(strings.TrimPrefix(held.instanceName(held.training), "number_n="), "_")
	request.Spec.Commands["toy"].Env["LIES"] = set
	summary, err := runOnOwnFarm(t.Context(), t, request)
	testenv.Must(t, err)
	if summary.Best["x"] != "1" || len(summary.Wrong) != 1 || summary.Test.Scores[1].Solved != len(summary.TestInstances) {
		t.Errorf("got %+v", summary)
	}
	for _, name := range summary.TrainingInstances {
		if strings.Contains(name, "n="+set) {
			t.Errorf("%s is of a parameter set of the test", name)
		}
	}
}
