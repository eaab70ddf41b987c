//go:build slow && linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

const otherSweep = "problem = \"maxflow\"\nsolvers = [\"hipr\"]\n[[instances]]\ngenerator = \"ak\"\nparams = { k = 2, cap = 1 }\n"

// killDuringUpkeep kills the coordinator while it compacts, backs up or removes, in mid-sweep.
func killDuringUpkeep(r *trial) {
	r.begin()
	r.Write("other.toml", otherSweep+strings.Repeat("# It makes the ledger take a while to copy.\n", 10_000))
	for _, command := range [][]string{{"ledger", "compact"}, {"ledger", "backup", "backup.db"}, {"remove", "other", "--yes"}} {
		r.Expect(0, "submit", "other.toml")
		started := time.Now()
		r.Expect(0, command...)
		took := time.Since(started)
		r.Expect(0, "submit", "other.toml")

		upkeep := r.Start(command...)
		r.pause(took)
		r.coordinator.Kill()
		upkeep.Wait()
		r.Expect(0, "ledger", "check")
		r.snapshot()
		r.startCoordinator()
	}
	r.Expect(0, "ledger", "check", "backup.db")
}

// traced returns a command whose system calls strace tampers with.
func traced(tb testing.TB, f *farmtest.Farm, call, tampering string, args ...string) *exec.Cmd {
	cmd := f.Command(args...)
	cmd.Path = testenv.Tool(tb, "strace")
	cmd.Args = slices.Concat([]string{cmd.Path, "-f", "-o", f.Path("strace.log"), "-e", "trace=" + call, "-e", "inject=" + call + ":" + tampering}, cmd.Args)
	return cmd
}

// onAnotherNode runs a command that shares only the files, and for which flock always succeeds.
func (r *trial) onAnotherNode(args ...string) (said string, status int) {
	cmd := traced(r.t, r.Farm, "flock", "retval=0", args...)
	cmd.Path = testenv.Tool(r.t, "unshare")
	apart := []string{cmd.Path, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if exec.Command(cmd.Path, append(apart[1:], "true")...).Run() != nil {
		testenv.Missing(r.t, "the right to make namespaces")
	}
	cmd.Args = slices.Concat(apart, cmd.Args)
	process := r.Launch(cmd)
	status = process.Wait()
	return process.Log(), status
}

// secondWriterOnAnotherNode is refused while the coordinator lives. Once that has frozen, it takes over, and the
// coordinator stores nothing more when it wakes up.
func secondWriterOnAnotherNode(r *trial) {
	r.begin()
	for _, command := range [][]string{{"run", "trial.toml"}, {"coordinator"}, {"retry", "trial"}, {"ledger", "compact"}, {"pull", "trial"}} {
		if said, status := r.onAnotherNode(command...); status != 1 || !strings.Contains(said, "another process has the farm's ledger open") {
			r.t.Fatalf("%v on another node ended with %d: %s", command, status, said)
		}
	}
	r.snapshot()
	r.coordinator.Signal(syscall.SIGSTOP)
	if said, status := r.onAnotherNode("cancel", "trial"); status != 0 {
		r.t.Fatalf("the farm of a frozen coordinator could not be taken over: %s", said)
	}
	r.coordinator.Signal(syscall.SIGCONT)
	if r.coordinator.Wait() != 1 || !strings.Contains(r.coordinator.Log(), "taken it over") {
		r.t.Errorf("the coordinator that lost its farm said: %s", r.coordinator.Log())
	}
	r.startCoordinator()
	r.Expect(0, "submit", "trial.toml")
}

func TestAFileSystemWithoutLocksIsRefusedInWords(t *testing.T) {
	t.Parallel()
	f := farmtest.New(t)
	for _, errno := range []string{"ENOSYS", "ENOLCK", "524"} {
		coordinator := f.Launch(traced(t, f, "flock", "error="+errno, "coordinator"))
		if coordinator.Wait() != 1 || !strings.Contains(coordinator.Log(), "the file system of "+f.Path(".solverfarm")+" has no file locks") {
			t.Errorf("with %s, it said: %s", errno, coordinator.Log())
		}
	}
	if left := testenv.Sure(os.ReadDir(f.Path(".solverfarm"))); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

// TestKillsAtEveryWrite kills each command that rewrites the ledger just before its first write, its second, and so on.
// The ledger is one that the first release made, so the first of them also converts it.
func TestKillsAtEveryWrite(t *testing.T) {
	packed := testenv.Sure(os.ReadFile(filepath.Join(testenv.Root(t), "coordinator/ledger/testdata/format1/ledger.db.zst")))
	for name, command := range map[string][]string{
		"migration":  {"cancel", "stored"},
		"compaction": {"ledger", "compact"},
		"backup":     {"ledger", "backup", "backup.db"},
		"removal":    {"remove", "other", "--yes"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := farmtest.New(t)
			f.Write(".solverfarm/ledger.db", string(testenv.Sure(zstd.DecodeTo(nil, packed))))
			want := map[string]*farmtest.Bundle{"stored": f.Pull("stored")}
			if name != "migration" {
				f.Write("other.toml", otherSweep)
				want["other"] = f.Run(0, "other")
				f.Expect(0, "ledger", "backup", "backup.db")
			}
			if kills := killAtEveryWrite(t, f, command, want); kills < 3 {
				t.Errorf("it was killed only %d times", kills)
			}
		})
	}
}

func killAtEveryWrite(t *testing.T, f *farmtest.Farm, command []string, want map[string]*farmtest.Bundle) (kills int) {
	original := string(testenv.Sure(os.ReadFile(f.Path(".solverfarm/ledger.db"))))
	calls := []string{"pwrite64", "fdatasync", "fsync", "/^rename"}
	if slices.Contains(command, "backup") {
		calls = []string{"write", "fsync", "/^rename"}
	}
	for _, call := range calls {
		// The steps grow, since a copy is many writes of one kind.
		for nth := 1; ; nth += 1 + nth/4 {
			f.Write(".solverfarm/ledger.db", original)
			if f.Launch(traced(t, f, call, fmt.Sprint("signal=KILL:when=", nth), command...)).Wait() == 0 {
				break
			}
			kills++
			f.Expect(0, "cancel", "stored") // The next writer finds what the kill has left.
			f.Expect(0, "ledger", "check")
			for name, before := range want {
				removed := slices.Contains(command, name) && command[0] == "remove" && f.Status(name).Name == ""
				if !removed && f.Pull(name).Kept(before) != len(before.RunLines) {
					t.Fatalf("a kill at %s %d lost runs of %s", call, nth, name)
				}
			}
			if slices.Contains(command, "backup") {
				f.Expect(0, "ledger", "check", "backup.db")
			}
		}
	}
	if left := testenv.Sure(filepath.Glob(f.Path("*partial*"))); len(left) > 0 {
		t.Errorf("the kills left %v", left)
	}
	return kills
}
