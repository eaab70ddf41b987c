//go:build linux

package versions_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// newLateLab has the instances 1, 22 and 333. A trial run takes the first and the last.
func newLateLab(t *testing.T) *lab {
	l := newLab(t)
	l.write("in/c.txt", "333")
	return l
}

// writeLateSolver makes a solver that prints its instance, except on 22, where it runs a script.
func (l *lab) writeLateSolver(script string) {
	l.write("solver", "#!/bin/sh\nread n\nif [ $n = 22 ]; then\n"+script+"\nfi\necho answer $n\n")
	l.writeSweep(`run = ["./solver"]`)
}

func TestFileThatOnlyOneInstanceReads(t *testing.T) {
	for name, path := range map[string]string{
		"by an absolute path":     "$LAB/tables/$n.dat",
		"in the working folder":   "tables/$n.dat",
		"relative to the program": `"${0%/*}"/tables/$n.dat`,
	} {
		t.Run(name, func(t *testing.T) {
			l := newLateLab(t)
			l.write("tables/22.dat", "5")
			l.write("tables/other.dat", "0")
			l.writeLateSolver("if [ -f " + path + " ]; then read n < " + path + "; fi")
			first := l.expect("1 5 333", 3)
			contains(t, fmt.Sprint(first.manifest.Solvers[0].Files), "tables/22.dat")

			l.write("tables/other.dat", "1")
			if again := l.expect("1 5 333", 0); again.Revision != first.Revision {
				t.Errorf("an unchanged sweep became revision %d", again.Revision)
			}
			l.write("tables/22.dat", "6")
			contains(t, l.expect("1 6 333", 1).reasons(), "tables/22.dat has changed")
			l.expect("1 6 333", 0)
			l.write("tables/22.dat", "5")
			l.expect("1 5 333", 0)

			l.shell("rm tables/22.dat")
			contains(t, l.expect("1 22 333", 1).reasons(), "tables/22.dat is gone")
			l.write("tables/22.dat", "7")
			l.expect("1 7 333", 1)
		})
	}
}

func TestEveryRunGetsALateFile(t *testing.T) {
	l := newLateLab(t)
	l.write("22.dat", "5")
	l.writeLateSolver("read n < $n.dat")
	l.shell("sed -i 's/runs = 1/runs = 3/' sweep.toml")
	l.expect("1 1 1 5 5 5 333 333 333", 9)
	l.write("22.dat", "6")
	l.expect("1 1 1 6 6 6 333 333 333", 3)
}

func TestProgramThatOnlyOneInstanceStarts(t *testing.T) {
	l := newLateLab(t)
	build := func(answer int) {
		testenv.Tool(t, "gcc")
		l.write("helper.c", fmt.Sprintf("#include <stdio.h>\nint main(void) { return puts(\"%d\") < 0; }", answer))
		l.shell("gcc -o " + l.outside + "/helper22 helper.c")
	}
	build(5)
	l.writeLateSolver("n=$($OUTSIDE/helper$n)")
	l.expect("1 5 333", 3)
	l.expect("1 5 333", 0)
	build(6)
	contains(t, l.expect("1 6 333", 1).reasons(), "helper22 has changed")
}

func TestHarmlessChangeToALateFile(t *testing.T) {
	l := newLateLab(t)
	l.write("22.dat", "5")
	l.writeLateSolver("read n < $LAB/$n.dat")
	l.expect("1 5 333", 3)
	l.write("22.dat", "5\n# A remark.")
	contains(t, fmt.Sprint(l.expect("1 5 333", 0, "mine").manifest.Harmless), "22.dat has changed")
	l.expect("1 5 333", 0)
	l.write("22.dat", "6")
	l.expect("1 6 333", 1)
}

func TestLateOutputsAreNoPartOfTheProgram(t *testing.T) {
	l := newLateLab(t)
	l.writeLateSolver(`log=$OUTSIDE/logs/$n; mkdir -p ${log%/*}; [ -e $log ]; date +%N >> $log; cat $log > seen.tmp; ls ${log%/*}; rm *.tmp
		mine=$(mktemp); echo 1 > $mine; cat $mine`)
	l.expect("1 22 333", 3)
	l.write("notes.txt", "new")
	l.shell("echo more >> " + l.outside + "/logs/22; touch " + l.outside + "/logs/other")
	l.expect("1 22 333", 0)
}

func TestLateFileOfAGenerator(t *testing.T) {
	l := newLab(t)
	l.write("2.dat", "5")
	l.write("generate", "#!/bin/sh\nif [ $1 = 2 ]; then cat $LAB/$1.dat; else echo $1; fi\n")
	l.write("sweep.toml", `problem = "demo"
solvers = ["mine"]
runs = 1
[[instances]]
generator = "made"
params = { n = "1..3" }
[generators.made]
run = ["./generate", "{n}"]
[commands.mine]
run = ["cat"]
objective = '(\d+)'
`)
	l.expect("1 5 3", 3)
	l.expect("1 5 3", 0)
	l.write("2.dat", "6")
	contains(t, l.expect("1 6 3", 1).reasons(), "2.dat has changed")
	l.expect("1 6 3", 0)
}

func TestLatePathKeepsASecret(t *testing.T) {
	l := newLateLab(t)
	secret := l.outside + "/top-secret"
	t.Setenv("TABLES", secret)
	l.shell("mkdir $TABLES; echo 5 > $TABLES/22.dat")
	l.writeLateSolver("read n < $TABLES/$n.dat")
	l.writeSweep("run = [\"./solver\"]\ninherit = [\"TABLES\"]")
	l.expect("1 5 333", 3)
	l.shell("echo 6 > $TABLES/22.dat")
	changed := l.expect("1 6 333", 1)
	contains(t, changed.reasons(), "${TABLES}/22.dat has changed")
	manifest := testenv.Sure(os.ReadFile(l.bundleDir() + "/manifest.json"))
	if strings.Contains(string(manifest), "top-secret") {
		t.Errorf("the manifest shows the secret: %s", manifest)
	}
}

func TestLateFileThatChangesWhileItIsUsed(t *testing.T) {
	l := newLateLab(t)
	l.write("22.dat", "5")
	l.shell("mkfifo " + l.outside + "/read " + l.outside + "/changed")
	l.writeLateSolver("read n < $LAB/$n.dat; if [ $n = 5 ]; then echo > $OUTSIDE/read; read done < $OUTSIDE/changed; fi")
	editor := exec.CommandContext(t.Context(), "sh", "-c", `while read x < read; do echo 5 > "$0"; echo > changed; done`, l.path("22.dat"))
	editor.Dir = l.outside
	testenv.Must(t, editor.Start())
	contains(t, fmt.Sprint(l.expect("1 5 333", 3).manifest.Warnings), "22.dat changed while the sweep was being measured")
	l.write("22.dat", "6")
	l.expect("1 6 333", 1)
}

func TestFileThatIsReadAfterTheTrialRunHasEnded(t *testing.T) {
	testenv.Tool(t, "gcc")
	l := newLab(t)
	l.write("factor", "2")
	l.write("main.c", `#include <stdio.h>
#include <time.h>
int main(void) {
	int n, factor;
	while (clock() < 0.6 * CLOCKS_PER_SEC) continue;
	return scanf("%d", &n) != 1 || fscanf(fopen("$LAB/factor", "r"), "%d", &factor) != 1 || printf("answer %d\n", n * factor) < 0;
}`)
	l.shell("gcc -o solver main.c")
	l.writeSweep(`run = ["./solver"]`)
	l.expect("2 44", 2)
	l.write("factor", "3")
	contains(t, l.expect("3 66", 2).reasons(), "factor has changed")
}

// Each of the solver's runs makes thousands of calls with a path, and says whether it is watched.
func TestRunThatWatchingSlowsIsNotKept(t *testing.T) {
	l := newLab(t)
	l.write("solver", "#!/bin/sh\nfor i in $(seq 3000); do [ -e /bin/sh ]; done\necho answer $(grep Seccomp_filters /proc/self/status | cut -f2)\n")
	l.writeSweep(`run = ["./solver"]`)
	filters := ownFilters(t)
	l.expect(filters+" "+filters, 2)
}

// ownFilters returns the number of seccomp filters that an unwatched run has.
func ownFilters(t *testing.T) string {
	status := string(testenv.Sure(os.ReadFile("/proc/self/status")))
	filters := regexp.MustCompile(`Seccomp_filters:\s*(\d+)`).FindStringSubmatch(status)
	if filters == nil {
		testenv.Missing(t, "Linux 5.9")
	}
	return filters[1]
}

func TestWatchedClientIsChargedItsWaiting(t *testing.T) {
	l := newLab(t)
	l.write("client.py", "import os, time\nfor i in range(40):\n    os.path.exists('/bin/sh')\n    time.sleep(0.01)\nprint('answer 1')")
	l.writeSweep(fmt.Sprintf(`run = [%q, "-S", "client.py"]`, systemPython(t)))
	solver := l.expect("1 1", 2).manifest.Solvers[0]
	if solver.WaitedRuns != 2 {
		t.Errorf("%d of 2 runs were charged their waiting: %+v", solver.WaitedRuns, solver)
	}
}

func TestLateFileThatIsOnlyLookedAt(t *testing.T) {
	l := newLateLab(t)
	l.write("22.flag", "")
	l.writeLateSolver("if [ -f $n.flag ]; then n=5; fi")
	l.expect("1 5 333", 3)
	l.expect("1 5 333", 0)
	l.shell("rm 22.flag")
	contains(t, l.expect("1 22 333", 1).reasons(), "22.flag is gone")
}

func TestLateProgramAndFolderByRelativePaths(t *testing.T) {
	l := newLateLab(t)
	l.write("for22/helper22", "#!/bin/sh\necho 5")
	l.writeLateSolver("cd for$n && n=$(./helper$n)")
	l.expect("1 5 333", 3)
	l.expect("1 5 333", 0)
	l.write("for22/helper22", "#!/bin/sh\necho 6")
	l.expect("1 6 333", 1)
}

func TestRunThatChangesItsCopyOfALateFile(t *testing.T) {
	l := newLateLab(t)
	l.write("for22/notes", "x\n")
	l.writeLateSolver("read first < for$n/notes; echo x >> for$n/notes; n=$(wc -l < for$n/notes)")
	l.shell("sed -i 's/runs = 1/runs = 2/' sweep.toml")
	l.expect("1 1 2 2 333 333", 6)
	l.expect("1 1 2 2 333 333", 0)
	l.shell("echo x >> for22/notes")
	l.expect("1 1 3 3 333 333", 2)
}

func TestLinkInATemporaryFolderStandsForItsTarget(t *testing.T) {
	l := newLateLab(t)
	l.write("22.dat", "5")
	l.writeLateSolver("d=$(mktemp -d $OUTSIDE/XXXXXX); ln -s $LAB/$n.dat $d/link; n=$(cat $d/link); rm -r $d")
	l.expect("1 5 333", 3)
	l.expect("1 5 333", 0)
	l.write("22.dat", "6")
	contains(t, l.expect("1 6 333", 1).reasons(), "22.dat has changed")
}

// lookWhileSignalled sets n to 5 if it finds 22.dat every time, while children end. The shell does not restart
// a call that their signal breaks off.
const lookWhileSignalled = `for i in 1 2 3 4 5 6 7 8; do sleep 0.00$i & done
found=5; for i in $(seq 1500); do [ -f $n.dat ] || found=0; done; n=$found`

func TestSignalsDoNotHideALateFile(t *testing.T) {
	l := newLateLab(t)
	l.write("22.dat", "")
	l.writeLateSolver(lookWhileSignalled)
	l.writeSweep(`run = ["./solver", "{seed}"]`)
	l.shell("sed -i 's/runs = 1/runs = 3/' sweep.toml")
	l.expect("1 1 1 5 5 5 333 333 333", 9)
}

func TestSignalsDoNotChangeAGeneratedInstance(t *testing.T) {
	for _, arguments := range []string{`"{n}"`, `"{n}", "{instance}"`} {
		l := newLab(t)
		l.write("2.dat", "")
		l.write("generate", "#!/bin/sh\nn=$1\nif [ $n = 2 ]; then\n"+lookWhileSignalled+"\nfi\nif [ $2 ]; then exec >> $2; fi\nprintf $n\n")
		l.write("sweep.toml", `problem = "demo"
solvers = ["mine"]
runs = 1
[[instances]]
generator = "made"
params = { n = "1..3" }
[generators.made]
run = ["./generate", `+arguments+`]
[commands.mine]
run = ["cat"]
objective = '(\d+)'
`)
		l.expect("1 5 3", 3)
	}
}

// Each seed reads a file of its own, by a relative path. The answer says whether the run that stands was watched.
func TestSlowedRunIsGivenItsFilesUnwatched(t *testing.T) {
	l := newLateLab(t)
	filters := ownFilters(t)
	l.shell("mkdir for22; for i in 0 1 2 3 4 5 6 7 8 9; do echo 0 > for22/$i; done")
	l.writeLateSolver(`read zero < for$n/$(($1 % 10)) && [ $(ls for$n | wc -l) = 10 ] || exit 1
		for i in $(seq 3000); do [ -e /bin/sh ]; done; n=$(grep Seccomp_filters /proc/self/status | cut -f2)`)
	l.writeSweep(`run = ["./solver", "{seed}"]`)
	l.shell("sed -i 's/runs = 1/runs = 3/' sweep.toml")
	l.expect("1 1 1 "+strings.Repeat(filters+" ", 3)+"333 333 333", 9)
}

func TestTensOfThousandsOfLateFiles(t *testing.T) {
	l := newLateLab(t)
	l.shell("mkdir " + l.outside + "/for22; cd " + l.outside + "/for22; for i in $(seq 26000); do echo $i > $i; done")
	l.writeLateSolver("n=$(cd $OUTSIDE/for$n; cat * | wc -l)")
	l.expect("1 26000 333", 3)
	l.expect("1 26000 333", 0)
	l.shell("echo more >> " + l.outside + "/for22/77")
	contains(t, l.expect("1 26001 333", 1).reasons(), "has changed")
}
