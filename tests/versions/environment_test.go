//go:build linux

package versions_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/runlog"
)

func TestARunSeesOnlyItsOwnVariables(t *testing.T) {
	t.Setenv("SOLVERFARM_NATS", "nats://lab:password@localhost:1")
	t.Setenv("DEMO_LEVEL", "1")
	t.Setenv("OTHER", "x")
	l := newLab(t)
	const run = `run = ["sh", "-c", 'echo answer $DEMO_LEVEL/$THREADS/$(env | cut -d= -f1 | sort | paste -sd,)']` + "\n"
	answers := func(text string) string { return text + " " + text }
	l.writeSweep(run)
	l.expect(answers("//HOME,LANG,PATH,PWD,SOLVERFARM_SCRATCH,TMPDIR"), 2)

	const names = "/DEMO_LEVEL,HOME,LANG,PATH,PWD,SOLVERFARM_SCRATCH,THREADS,TMPDIR"
	l.writeSweep(run + "inherit = [\"DEMO_*\", \"*_NATS\"]\nenv = { THREADS = \"{cores}\" }")
	contains(t, l.expect(answers("1/1"+names), 2).reasons(), "the variable THREADS is new", "the inherited variable DEMO_LEVEL is new")
	t.Setenv("OTHER", "y")
	l.expect(answers("1/1"+names), 0)
	t.Setenv("DEMO_LEVEL", "2")
	o := l.expect(answers("2/1"+names), 2)
	contains(t, o.reasons(), "the inherited variable DEMO_LEVEL has changed")
	contains(t, fmt.Sprint(o.manifest.Solvers[0].Environment), "DEMO_LEVEL:"+bundle.HiddenValue, "THREADS:1", "LANG:C.UTF-8")
}

func TestBadVariablesAreRefusedWithTheirLine(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		`env = { "A=B" = "1" }`:         "is not the name of a variable",
		`inherit = ["SOLVERFARM_NATS"]`: "is solverfarm's own",
		`inherit = ["A["]`:              "is not the name of a variable",
	} {
		l := newLab(t)
		l.writeSweep("run = [\"true\"]\n" + keys)
		_, err := l.prepare(farm.PrepareOptions{})
		contains(t, fmt.Sprint(err), "sweep.toml:9", want)
	}
}

func TestAValueNeverBecomesAPath(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeSweep(`run = ["sh", "-c", 'echo answer $0,$1,$2', "{passes}", "2", "fast"]` + "\n[settings.mine]\npasses = 1")
	l.write("fast", "")
	l.expect("1,2,fast 1,2,fast", 2)
	l.write("1", "")
	l.write("2", "")
	l.expect("1,2,fast 1,2,fast", 0)
}

func TestSecretsReachOnlyTheSolver(t *testing.T) {
	const secret = "correct-horse-battery"
	l := newLab(t)
	l.write("keys/"+secret, "the licence's text")
	t.Setenv("DEMO_TOKEN", secret)
	l.writeSweep(`run = ["sh", "-c", 'cat keys/$DEMO_TOKEN; env; echo $DEMO_TOKEN >&2; [ $(cat) = 1 ] && echo answer ${#DEMO_TOKEN}']` + "\ninherit = \"DEMO_TOKEN\"")
	o := l.run()
	contains(t, o.answers, "21 crash", "*****")
	seen := []string{o.answers}

	served := make(chan error, 1)
	go func() { served <- farm.Serve(t.Context(), farm.ServeOptions{Dir: l.farmDir()}) }()
	t.Cleanup(func() { testenv.Must(t, <-served) })
	var viewer *client.Client
	for viewer == nil {
		time.Sleep(20 * time.Millisecond)
		access, err := queue.ReadAccess(filepath.Join(l.farmDir(), "viewer.json"))
		if err == nil {
			viewer, _ = client.Connect(t.Context(), access) // It fails until the coordinator is up.
		}
	}
	defer viewer.Close()
	seen = append(seen, string(testenv.Sure(proto.Marshal(testenv.Sure(viewer.Revision(t.Context(), "sweep", 0))))))

	owner := testenv.Sure(farm.Connect(t.Context(), l.farmDir()))
	defer owner.Close()
	testenv.Sure(owner.AddPrograms(t.Context(), o.manifest, l.bundleDir()))
	testenv.Must(t, filepath.WalkDir(l.bundleDir(), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // A folder has none.
		seen = append(seen, path, string(content))
		return err
	}))
	reader := testenv.Sure(bundle.Open(l.bundleDir()))
	defer reader.Close()
	stored := testenv.Sure(testenv.Sure(reader.OpenLogs()).Read(bundle.RunName{Instance: "in/b.txt", Solver: "mine", Run: 1}))
	log := testenv.Sure(runlog.Decode(stored))
	contains(t, string(log.Stdout.Text), "DEMO_TOKEN=*****")
	for _, text := range append(seen, string(log.Stdout.Text), string(log.Stderr.Text)) {
		if strings.Contains(text, secret) || text == "the licence's text" {
			t.Errorf("a secret is in %.300q", text)
		}
	}
}
