package fault

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestOOMKillIsTheMachinesUnlessTheProgramOutgrewIt(t *testing.T) {
	killed := Failure{Signal: syscall.SIGKILL, Dir: t.TempDir(), Memory: 1000, Held: 900, OOMKilled: true}
	if killed.Outgrew() || !strings.Contains(killed.Reason(), "--memory") {
		t.Errorf("a program within its memory gives %q", killed.Reason())
	}
	killed.Held = 1001
	if !killed.Outgrew() {
		t.Error("a program above its memory has not outgrown it")
	}
}

func TestErrorsOfTheMachine(t *testing.T) {
	for number, want := range map[syscall.Errno]string{
		syscall.ENOSPC: "TMPDIR", syscall.EMFILE: "ulimit -n", syscall.EAGAIN: "ulimit -u", syscall.ESTALE: "unchanged",
		syscall.ENOENT: "", syscall.ENOEXEC: "", syscall.EACCES: "",
	} {
		got := OfError(&fs.PathError{Op: "open", Path: "a", Err: number})
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%v gives %q, want %q", number, got, want)
		}
	}
}
