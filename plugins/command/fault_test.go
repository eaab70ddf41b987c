package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

func underUlimit(limit string) machine {
	return machine{wrapper: []string{"/bin/sh", "-c", "ulimit " + limit + ` && exec "$@"`, "sh"}}
}

// withTemporaryFolder gives the plugin a tmpfs of its own, which only it sees.
func withTemporaryFolder(t *testing.T, dir, options string) machine {
	unshare := testenv.Tool(t, "unshare")
	if exec.Command(unshare, "-m", "true").Run() != nil {
		testenv.Missing(t, "the right to mount")
	}
	const prepare = `mount -t tmpfs -o "$0" test "$1" && export TMPDIR="$1" && shift && exec "$@"`
	return machine{wrapper: []string{unshare, "-m", "/bin/sh", "-c", prepare, options, dir}}
}

func runOn(t *testing.T, m machine, solver *farmpb.SolverCommand, validator ...*farmpb.Program) *pluginpb.RunResult {
	t.Helper()
	s := startOn(t, m, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{solver}, Validator: append(validator, nil)[0]})
	s.load(&pluginpb.InstanceRequest{Path: file(t, "instance", "42\n")})
	return s.run(&pluginpb.Run{})
}

// expectFault checks for a part of the machine's fault. Without a text, the run has to be the solver's own crash.
func expectFault(t *testing.T, result *pluginpb.RunResult, text string) {
	t.Helper()
	own := result.MachineFault == "" && result.Status == crashed && !result.Interrupted
	if text == "" && !own || !strings.Contains(result.MachineFault, text) {
		t.Errorf("got %v (%s) with the fault %q, want %q", result.Status, result.Reason, result.MachineFault, text)
	}
}

func TestLowUlimitIsTheMachinesFault(t *testing.T) {
	for _, c := range []struct {
		limit  string
		solver *farmpb.SolverCommand
		fault  string
	}{
		{"-S -t 1", script(t, `trap "echo value: 5; exit" XCPU; while :; do :; done`), "ulimit -t 1"},
		{"-f 200", script(t, `exec head -c 1000000 /dev/zero >f`), "ulimit -f 100"},
		{"-f 200", script(t, `head -c 1000000 /dev/zero`), "ulimit -f"},
		{"-n 64", python(t, `files = [open(os.devnull) for _ in range(100)]`), "ulimit -n 64"},
		{"-v 4000000", python(t, `bytearray(5 << 30)`), "ulimit -v 4000000"},
		{"-s 1024", script(t, `kill -SEGV $$`), "ulimit -s 1024"},
		{"-n 64", script(t, `echo no licence; exit 1`), ""},
		{"-v 4000000", script(t, `kill -SEGV $$`), ""},
	} {
		t.Run(c.limit, func(t *testing.T) { expectFault(t, runOn(t, underUlimit(c.limit), c.solver), c.fault) })
	}
}

func TestBadTemporaryFolderIsTheMachinesFault(t *testing.T) {
	const fill = `for i in 1 2 3 4 5 6; do head -c 1000000 /dev/zero >$i || exit; done; echo value: 1`
	for _, c := range []struct {
		name, options, script string
		outputLimit           int64
		fault                 string
	}{
		{"noexec", "noexec", `cp /bin/true . && ./true && echo value: 1`, 0, "mounted noexec"},
		{"a crash on noexec", "noexec", `exit 1`, 0, ""},
		{"files", "size=4m", fill, 0, "room for only 4.0 MiB"},
		{"files, in silence", "size=4m", "exec 2>&-; " + fill, 0, "room for only 4.0 MiB"},
		{"output", "size=4m", `seq 1000000; echo value: 1`, 0, "is full"},
		{"more than its share", "size=4m", fill, 2 << 20, ""},
		{"more than its share, and output", "size=4m", "(" + fill + "); seq 200000; exit 1", 2 << 20, ""},
		{"a crash on a small disk", "size=4m", `exit 1`, 0, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			solver := script(t, c.script)
			solver.OutputLimit = c.outputLimit
			expectFault(t, runOn(t, withTemporaryFolder(t, t.TempDir(), c.options), solver), c.fault)
		})
	}
}

func TestValidatorOnAFullDiskRejectsNothing(t *testing.T) {
	result := runOn(t, withTemporaryFolder(t, t.TempDir(), "size=4m"), script(t, `echo value: 1`), shell(t, `head -c 5000000 /dev/zero >f`))
	expectFault(t, result, "room for only")
}

func TestReplacedProgram(t *testing.T) {
	expectFault(t, runOn(t, machine{}, script(t, `echo "libsolve.so: Stale file handle" >&2; exit 127`)), "network file system")
	if result := runOn(t, machine{}, script(t, `kill -BUS $$`)); !result.Interrupted || result.MachineFault != "" {
		t.Errorf("a bus error is not repeated: {%v}", result)
	}
}

func TestUnpackingIsBounded(t *testing.T) {
	dir := t.TempDir()
	s := startOn(t, withTemporaryFolder(t, dir, "size=4m"), &farmpb.Commands{Solvers: []*farmpb.SolverCommand{script(t, "")}})
	eightMiB := gzipped(string(make([]byte, 8<<20)))
	loaded := s.load(
		&pluginpb.InstanceRequest{Path: file(t, "bomb.gz", strings.Repeat(eightMiB, 129)), WriteTo: filepath.Join(dir, "a")},
		&pluginpb.InstanceRequest{Path: file(t, "large.gz", eightMiB), WriteTo: filepath.Join(dir, "b")},
		&pluginpb.InstanceRequest{Path: file(t, "small.gz", gzipped("1")), WriteTo: filepath.Join(dir, "c")})
	if bomb := loaded[0]; bomb.MachineFault || !strings.Contains(bomb.Failure, "unpacks to more than 1.0 GiB") {
		t.Errorf("the bomb gives {%v}", bomb)
	}
	if large := loaded[1]; !large.MachineFault || !strings.Contains(large.Failure, "8.0 MiB") || loaded[2].Failure != "" {
		t.Errorf("the others give %v", loaded[1:])
	}
}

func TestVanishedTemporaryFolder(t *testing.T) {
	dir := t.TempDir()
	m := machine{wrapper: []string{testenv.Tool(t, "env"), "TMPDIR=" + dir}}
	s := startOn(t, m, &farmpb.Commands{Solvers: []*farmpb.SolverCommand{script(t, "echo value: 1")}})
	original := file(t, "instance", "42\n")
	s.load(&pluginpb.InstanceRequest{Path: original})
	testenv.Must(t, os.RemoveAll(dir))
	testenv.Must(t, os.Remove(original))
	expectFault(t, s.run(&pluginpb.Run{}), "point TMPDIR at a folder that exists")
}
