//go:build linux

package versions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newLargeLab(t *testing.T) *lab {
	l := newLab(t)
	for i := range 200 {
		l.write(fmt.Sprintf("in/more%03d.txt", i), "55")
	}
	return l
}

func TestALargeSweepIsRefusedWithTheSolversOutput(t *testing.T) {
	for name, c := range map[string]struct{ keys, want string }{
		"a wrong pattern":       {`run = ["sh", "-c", "echo result: 5"]`, "result: 5"},
		"a wrong path":          {`run = ["sh", "-c", "exec ./sovler"]`, "./sovler: not found"},
		"a missing interpreter": {`run = ["./script"]`, "#! line"},
		"a broken validator":    {"run = [\"echo\", \"answer 1\"]\n[validator]\nrun = [\"sh\", \"-c\", \"cat missing.txt\"]", "missing.txt: No such file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLargeLab(t)
			l.write("script", "#!/no/such/shell\n")
			l.writeSweep(c.keys)
			_, err := l.prepare(farm.PrepareOptions{})
			if !usage.Is(err) {
				t.Fatalf("got %v", err)
			}
			contains(t, err.Error(), "sweep.toml:6", "trial run", c.want)
			_, err = l.prepare(farm.PrepareOptions{Force: true})
			testenv.Must(t, err)
		})
	}
}

func TestALargeSweepStartsIfItsSolverCanWork(t *testing.T) {
	for name, script := range map[string]string{
		"it fails on the smallest instance": `[ $(cat) != 1 ] && echo answer 1`,
		"it fails only under a tracer":      `! grep -q "TracerPid:.[1-9]" /proc/self/status && echo answer 1`,
		"it gives up":                       `echo answer unknown`,
		"it never ends":                     `while :; do :; done`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLargeLab(t)
			l.write("sweep.toml", "timeout = \"50ms\"\n"+sweepTop+"[commands.mine]\nobjective = 'answer (\\S+)'\nrun = [\"sh\", \"-c\", '"+script+"']")
			_, err := l.prepare(farm.PrepareOptions{})
			testenv.Must(t, err)
		})
	}
}

func TestASmallSweepRecordsItsCrashes(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeSweep(`run = ["sh", "-c", "echo result: 5"]`)
	contains(t, l.run().answers, "crash: printed nothing that matches")
	if o := l.run(); o.NewRuns != 0 {
		t.Errorf("%d crashes were measured again: %s", o.NewRuns, o.reasons())
	}
}

func TestDebiansSolversAreCoveredWithTheirLibraries(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "glpsol")
	testenv.Tool(t, "cbc")
	l := newLab(t)
	l.write("sweep.toml", `problem = "mip"
solvers = ["cbc", "glpk"]
runs = 1
[[instances]]
files = "`+testenv.Data(t, "mip")+`/p0033*"
[commands.cbc]
preset = "cbc"
[commands.glpk]
preset = "glpk"
`)
	solvers := l.run().manifest.Solvers
	contains(t, fmt.Sprint(solvers[0].Files), "/libCbcSolver.so", "/libc.so.6")
	contains(t, fmt.Sprint(solvers[1].Files), "/libglpk.so")
	if strings.Contains(fmt.Sprint(solvers[0].Files), "/etc/") {
		t.Errorf("files of the machine are among %v", solvers[0].Files)
	}
	if o := l.run(); o.NewRuns != 0 {
		t.Errorf("%d runs were measured again: %s", o.NewRuns, o.reasons())
	}
}

func TestATrialThatTheMachineCutShortGivesNoVersion(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeSweep(`run = ["sh", "-c", "echo 'table.dat: Stale file handle' >&2; exit 1"]`)
	_, err := l.prepare(farm.PrepareOptions{})
	if !usage.Is(err) {
		t.Fatalf("got %v", err)
	}
	contains(t, err.Error(), "this machine cannot give the solver mine its trial run", "a network file system lost a file")
	_, err = l.prepare(farm.PrepareOptions{Force: true})
	testenv.Must(t, err)
}
