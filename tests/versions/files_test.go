//go:build linux

package versions_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// program multiplies its instance by a factor that lives in the file named changed.
type program struct {
	name, keys, changed string
	build               func(l *lab, factor int)
}

func shellFactor(factor int) string {
	return fmt.Sprintf("#!/bin/sh\necho answer $(($(cat) * %d))\n", factor)
}

func pythonFactor(factor int) string {
	// Python tells a new source from its cache only by size and by the second.
	return fmt.Sprintf("import sys\nprint('answer', int(sys.stdin.read()) * %d)%s\n", factor, strings.Repeat(" ", factor))
}

var programs = []program{
	{"a library by an absolute path", `run = ["bin/solver"]`, "lib/libfactor.so", func(l *lab, factor int) { l.buildLibrary(factor, l.path("lib")) }},
	{"a library by $ORIGIN, through a link", `run = ["./current"]`, "lib/libfactor.so", func(l *lab, factor int) {
		l.buildLibrary(factor, "$ORIGIN/../lib")
		l.shell(`ln -sf "$PWD/bin/solver" current`)
	}},
	{"a library by a variable", "run = [\"bin/solver\"]\nenv = { LD_LIBRARY_PATH = \"lib\" }", "lib/libfactor.so", func(l *lab, factor int) {
		l.buildLibrary(factor, "/nowhere")
	}},
	{"a wrapper with an absolute path", `run = ["./wrap"]`, "real", func(l *lab, factor int) {
		l.write("wrap", "#!/bin/sh\nexec $LAB/real\n")
		l.write("real", shellFactor(factor))
	}},
	{"a setting that chooses a file", "run = [\"sh\", \"-c\", 'echo answer $(($(cat) * $(cat $0.cfg)))', \"{mode}\"]\n[settings.mine]\nmode = \"fast\"", "fast.cfg",
		func(l *lab, factor int) { l.write("fast.cfg", fmt.Sprint(factor)) }},
	{"a file that only the larger instance needs", `run = ["sh", "-c", 'n=$(cat); [ $n = 1 ] && echo answer 2 || echo answer $((n * $(cat data/factor)))']`, "data/factor",
		func(l *lab, factor int) { l.write("data/factor", fmt.Sprint(factor)) }},
	{"a package in a virtual environment", `run = ["venv/bin/python", "-m", "demo"]`, "site-packages/demo.py", func(l *lab, factor int) {
		l.shell("[ -d venv ] || " + systemPython(l.t) + " -m venv --without-pip venv")
		packages := testenv.Sure(filepath.Glob(l.path("venv/lib/python*/site-packages")))[0]
		testenv.Must(l.t, os.WriteFile(filepath.Join(packages, "demo.py"), []byte(pythonFactor(factor)), 0o644))
	}},
	{"a package beside the sweep", `run = ["/usr/bin/python3", "-m", "demo"]`, "demo/__main__.py", func(l *lab, factor int) {
		systemPython(l.t)
		l.write("demo/__init__.py", "")
		l.write("demo/__main__.py", pythonFactor(factor))
	}},
	{"a class path", `run = ["java", "-Xint", "-cp", "classes:lib/*", "Main"]`, "lib/factor.jar", func(l *lab, factor int) {
		testenv.Tool(l.t, "javac")
		l.write("src/Factor.java", fmt.Sprintf("public class Factor { public static int get() { return %d; } }", factor))
		l.write("src/Main.java", `public class Main { public static void main(String[] a) throws Exception {
			System.out.print("answer "); System.out.println(Integer.parseInt(new String(System.in.readAllBytes())) * Factor.get()); } }`)
		l.shell("mkdir -p lib; javac -J-XX:TieredStopAtLevel=1 -d classes src/*.java; jar cf lib/factor.jar -C classes Factor.class; rm classes/Factor.class")
	}},
}

func TestEveryFileIsPartOfTheVersion(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.writeSweep(p.keys)
			p.build(l, 2)
			l.expect("2 44", 2)
			l.write("notes.txt", "It is no part of the solver.")
			unchanged := l.expect("2 44", 0)
			if unchanged.Revision != 1 {
				t.Errorf("an unchanged sweep became revision %d", unchanged.Revision)
			}
			p.build(l, 3)
			o := l.run()
			if !strings.HasSuffix(o.answers, " 66") || o.NewRuns != 2 {
				t.Errorf("got %q after %d new runs", o.answers, o.NewRuns)
			}
			contains(t, o.reasons(), p.changed+" has changed")
		})
	}
}

func TestABundleWithProgramsRunsWithoutTheOriginals(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.writeSweep(p.keys)
			p.build(l, 2)
			manifest := l.expect("2 44", 2).manifest
			f := testenv.Sure(farm.Read(t.Context(), l.farmDir()))
			sweepFile := testenv.Sure(f.AddPrograms(t.Context(), manifest, l.bundleDir()))
			testenv.Must(t, f.Close())
			l.shell("cd '" + l.bundleDir() + "' && sha256sum --quiet -c SHA256SUMS")

			elsewhere := &lab{t: t, dir: filepath.Join(t.TempDir(), "copy"), outside: t.TempDir()}
			testenv.Must(t, errors.Join(os.Rename(l.bundleDir(), elsewhere.dir), os.RemoveAll(l.dir), os.RemoveAll(l.outside)))
			elsewhere.dir = filepath.Dir(elsewhere.path(sweepFile))
			elsewhere.expect("2 44", 2)
		})
	}
}

func TestProgramsInAZipAndInAFolderThatIsWrittenAgain(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "unzip")
	l := newLab(t)
	l.writeSweep(programs[1].keys)
	programs[1].build(l, 2)
	manifest := l.expect("2 44", 2).manifest
	f := testenv.Sure(farm.Read(t.Context(), l.farmDir()))
	defer f.Close()
	archive := filepath.Join(l.outside, "bundle.zip")
	for range 2 {
		for _, path := range []string{archive, l.bundleDir()} {
			testenv.Sure(f.Pull(t.Context(), "sweep", 0, path, nil))
			testenv.Sure(f.AddPrograms(t.Context(), manifest, path))
		}
	}
	l.shell("unzip -q " + archive + " -d again; cd again; sha256sum --quiet -c SHA256SUMS; [ \"$(programs/current < programs/in/b.txt)\" = 'answer 44' ]")

	l.shell("echo mine > " + l.bundleDir() + "/programs/notes")
	testenv.Sure(f.Pull(t.Context(), "sweep", 0, l.bundleDir(), nil))
	left := testenv.Sure(os.ReadDir(filepath.Join(l.bundleDir(), "programs")))
	if len(left) != 1 || left[0].Name() != "notes" {
		t.Errorf("a bundle without programs left %v", left)
	}
}

func TestAnUnchangedSweepStartsNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("solver", `#!/bin/sh
echo started >> $OUTSIDE/starts
count=$(cat $OUTSIDE/cache 2>/dev/null || echo 0); echo $((count + 1)) > $OUTSIDE/cache
echo answer $(cat)`)
	l.writeSweep(`run = ["./solver"]`)
	l.expect("1 22", 2)
	starts := string(testenv.Sure(os.ReadFile(filepath.Join(l.outside, "starts"))))
	l.write("sweep.toml", "timeout = \"1h\"\n"+string(testenv.Sure(os.ReadFile(l.path("sweep.toml")))))
	l.expect("1 22", 0)
	if now := string(testenv.Sure(os.ReadFile(filepath.Join(l.outside, "starts")))); now != starts {
		t.Errorf("the solver was started again: %q, then %q", starts, now)
	}
	l.write("in/0.txt", "3")
	l.expect("3 1 22", 1)

	moved := filepath.Join(t.TempDir(), "other name")
	testenv.Must(t, os.Rename(l.dir, moved))
	l.dir = moved
	l.expect("3 1 22", 0)
}

func TestALongerTrialKeepsTheVersionAndCoversMore(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("late.cfg", "5")
	// Only a trial run is slow, so that the test does not depend on how fast real ones are.
	keys := `run = ["sh", "-c", 'grep -q "TracerPid:.[1-9]" /proc/self/status && sleep 2; echo answer $(cat $LAB/late.cfg)']`
	withTimeout := func(timeout string) {
		l.writeSweep(keys)
		l.write("sweep.toml", "timeout = \""+timeout+"\"\n"+string(testenv.Sure(os.ReadFile(l.path("sweep.toml")))))
	}
	withTimeout("100ms")
	l.expect("5 5", 2)
	withTimeout("1m")
	l.expect("5 5", 0)
	l.write("late.cfg", "6")
	contains(t, l.expect("6 6", 2).reasons(), "late.cfg has changed")
}

func TestAFileThatAppearsEarlierOnASearchPath(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("second/tool", shellFactor(2))
	l.writeSweep("run = [\"sh\", \"-c\", \"tool\"]\nenv = { PATH = \"$LAB/first:$LAB/second:/usr/bin:/bin\" }")
	l.expect("2 44", 2)
	l.write("first/tool", shellFactor(3))
	contains(t, l.expect("3 66", 2).reasons(), "first/tool is now used")
}

func TestModulesThatNoTrialLoads(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("in/c.txt", "333")
	l.write("solver.py", "n = int(input())\nif n == 22:\n    import rare\n    n = rare.value\nprint('answer', n)\n")
	l.write("rare.py", "value = 7")
	l.write("plot.py", "")
	l.writeSweep(`run = ["` + systemPython(t) + `", "solver.py"]`)
	l.expect("1 7 333", 3)
	l.write("plot.py", "print()")
	l.expect("1 7 333", 0)
	l.write("rare.py", "value = 8")
	l.expect("1 8 333", 3)
}

func TestThousandsOfFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it copies 7,000 files")
	}
	t.Parallel()
	l := newLab(t)
	const name = "a_module_whose_name_is_long_enough_to_fill_more_than_one_message_"
	for i := range 7000 {
		l.write(fmt.Sprintf("large/%s%d.py", name, i), fmt.Sprint("value = ", i%50))
	}
	l.write("large/__init__.py", "")
	l.write("solver.py", "import importlib\nprint('answer', importlib.import_module('large."+name+"' + input()).value)")
	l.writeSweep(`run = ["` + systemPython(t) + `", "solver.py"]`)
	files := l.expect("1 22", 2).manifest.Solvers[0].Files
	if len(files) < 7000 {
		t.Errorf("the manifest has %d files", len(files))
	}
}

func TestHelpersAreTracedToo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("size", "4")
	l.write("weight", "1")
	l.write("expected", "4")
	l.write("sweep.toml", `problem = "demo"
solvers = ["mine"]
runs = 1
[[instances]]
generator = "fixed"
[generators.fixed]
run = ["sh", "-c", "cat size"]
[extractors.weight]
run = ["sh", "-c", "echo weight $(cat $LAB/weight)"]
[validator]
run = ["sh", "-c", '[ $0 = $(cat expected) ]', "{objective}"]
[commands.mine]
run = ["sh", "-c", "echo answer $(cat)"]
objective = 'answer (\S+)'
`)
	l.expect("4", 1)
	l.write("weight", "2")
	if o := l.expect("4", 0); o.NewFeatures != 1 {
		t.Errorf("the features of %d instances were computed again", o.NewFeatures)
	}
	l.write("expected", "5")
	if o := l.run(); !strings.HasPrefix(o.answers, "wrong") || o.NewRuns != 0 {
		t.Errorf("got %q after %d new runs", o.answers, o.NewRuns)
	}
	l.write("size", "5")
	o := l.run()
	if o.answers != "5" || len(o.manifest.Helpers) != 3 {
		t.Errorf("got %q with the helpers %v", o.answers, o.manifest.Helpers)
	}
}

func TestAPluginBehindAWrapper(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	testenv.Build(t, "./tests/farmtest/toy", l.path("bin/toy"))
	l.write("mode", "old")
	l.write("wrap", "#!/bin/sh\ncat mode > /dev/null || exit\nexec \"$(dirname \"$0\")/bin/toy\"\n")
	l.write("sweep.toml", `problem = "toy"
solvers = ["nothing"]
runs = 1
[[instances]]
generator = "number"
params = { n = 7 }
[plugins.toy]
run = ["./wrap"]
`)
	l.expect("7", 1)
	l.expect("7", 0)
	l.write("mode", "new")
	contains(t, l.expect("7", 1).reasons(), "mode has changed")
}

func TestAHarmlessChange(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeSweep(`run = ["./solver"]`)
	l.write("solver", shellFactor(2))
	l.expect("2 44", 2)
	l.write("solver", shellFactor(3))
	l.expect("2 44", 0, "mine")
	later := l.expect("2 44", 0)
	contains(t, fmt.Sprint(later.manifest.Harmless), "{mine 2 [solver has changed]}")
	l.write("solver", shellFactor(4))
	l.expect("4 88", 2)

	_, err := l.prepare(farm.PrepareOptions{Harmless: []string{"mien"}})
	contains(t, fmt.Sprint(err), `unknown solver "mien"`)
}

// rebuildInMidSweep changes the library after the first instance has been measured, while the second waits.
func rebuildInMidSweep(t *testing.T, searchPath func(*lab) string) (answers []string, err error) {
	l := newLab(t)
	l.buildLibrary(2, searchPath(l))
	l.write("wrap", `#!/bin/sh
n=$(cat)
if [ $n = 22 ] && [ -d $OUTSIDE/hold ]; then mkdir -p $OUTSIDE/waiting; fi
while [ $n = 22 ] && [ -d $OUTSIDE/hold ]; do sleep 0.02; done
echo $n | "$(dirname "$0")/bin/solver"`)
	l.writeSweep(`run = ["./wrap"]`)
	prepared := testenv.Sure(l.prepare(farm.PrepareOptions{}))
	l.shell("mkdir " + l.outside + "/hold")
	f := l.open()
	defer f.Close()
	submission := testenv.Sure(f.SubmitPrepared(t.Context(), prepared))
	for exec.Command("test", "-d", l.outside+"/waiting").Run() != nil {
		time.Sleep(20 * time.Millisecond)
	}
	l.buildLibrary(3, "")
	l.shell("rmdir " + l.outside + "/hold")
	for result, err := range submission.Results(t.Context()) {
		if err != nil {
			return answers, err
		}
		answers = append(answers, result.Runs[0].Objective)
	}
	return answers, nil
}

func TestARebuildInMidSweepNeverMixesVersions(t *testing.T) {
	t.Parallel()
	answers, err := rebuildInMidSweep(t, func(*lab) string { return "$ORIGIN/../lib" })
	if fmt.Sprint(answers, err) != "[2 44] <nil>" {
		t.Errorf("with a copied library: got %v, %v", answers, err)
	}
	answers, err = rebuildInMidSweep(t, func(l *lab) string { return l.path("lib") })
	if !errors.Is(err, farm.ErrStuck) || len(answers) > 1 {
		t.Errorf("with a library in place: got %v, %v", answers, err)
	}
	contains(t, fmt.Sprint(err), "libfactor.so has changed")
}

// TestWhereTracingIsForbidden runs itself under strace, since a process can have only one tracer.
func TestWhereTracingIsForbidden(t *testing.T) {
	t.Parallel()
	if os.Getenv("UNDER_STRACE") == "" {
		cmd := exec.Command(testenv.Tool(t, "strace"), "-f", "--seccomp-bpf", "-e", "trace=acct", "-o", filepath.Join(t.TempDir(), "log"),
			testenv.Sure(os.Executable()), "-test.run", t.Name())
		cmd.Env = append(os.Environ(), "UNDER_STRACE=1")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	l := newLab(t)
	l.buildLibrary(1, "$ORIGIN/../lib")
	l.write("factor", "2")
	l.writeSweep(`run = ["sh", "-c", 'echo $(($(cat) * $(cat $LAB/factor))) | $0', "bin/solver"]`)
	l.expect("2 44", 2)
	l.write("factor", "3")
	o := l.expect("3 66", 2)
	contains(t, o.reasons(), "cannot be traced")
	contains(t, o.manifest.Solvers[0].Untraced, "not permitted")
	l.expect("3 66", 0, "all")
}

func TestNoTimedRunCompilesPythonModules(t *testing.T) {
	for name, arguments := range map[string]string{"beside a script": `"main.py"`, "in the working folder": `"-c", "import main"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.write("tables.py", strings.Repeat("def f(x):\n    return [x + i for i in range(9)]\n", 2000))
			l.write("main.py", `import importlib.util, os
cached = os.path.exists(importlib.util.find_spec("tables").cached)
import tables
print("answer", "cached" if cached else "compiled")`)
			l.writeSweep(`run = ["` + systemPython(t) + `", ` + arguments + `]`)
			l.expect("cached cached", 2)
		})
	}
}

func TestASolverThatCountsItsStartsIsUnchanged(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("count", "0")
	l.write("solver", "#!/bin/sh\nn=$(cat $LAB/count)\necho $((n + 1)) > $LAB/count\necho answer 1\n")
	l.writeSweep(`run = ["./solver"]`)
	l.expect("1 1", 2)
	l.expect("1 1", 0)
}

func TestAHarmlessRebuildIsNotComparedWithItself(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeSweep(`run = ["./solver"]`)
	for i, harmless := range [][]string{nil, {"mine"}, nil} {
		l.write("solver", fmt.Sprintf("#!/bin/sh\n# Build %d\necho answer 1\n", i))
		l.run(harmless...)
	}
	prepared := testenv.Sure(l.prepare(farm.PrepareOptions{}))
	f := l.open()
	defer f.Close()
	for revision, want := range map[uint32]string{2: "", 3: "mine"} {
		solvers := testenv.Sure(f.LastRebuild(t.Context(), prepared, revision, 1).Remeasured(t.Context(), revision))
		if got := strings.Join(solvers, " "); got != want {
			t.Errorf("revision %d has measured %q anew, want %q", revision, got, want)
		}
	}
}
