package farmtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
)

// Process runs in the background until the test ends. If that fails, its output is shown.
type Process struct {
	tb     testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start starts a solverfarm command.
func (f *Farm) Start(args ...string) *Process {
	f.tb.Helper()
	return f.Launch(f.Command(args...))
}

// Launch starts any command.
func (f *Farm) Launch(cmd *exec.Cmd) *Process {
	f.tb.Helper()
	log, err := os.CreateTemp(f.Dir, "log")
	if err != nil {
		f.tb.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		f.tb.Fatal(err)
	}
	p := &Process{tb: f.tb, cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	f.tb.Cleanup(func() {
		p.Kill()
		if output := p.Log(); strings.Contains(output, "DATA RACE") || strings.Contains(output, "\ngoroutine ") || f.tb.Failed() {
			f.tb.Errorf("%s printed:\n%s", strings.Join(cmd.Args[1:], " "), output)
		}
	})
	return p
}

// Coordinator starts a coordinator and waits until it serves.
func (f *Farm) Coordinator(args ...string) *Process {
	f.tb.Helper()
	p := f.Start(append([]string{"coordinator"}, args...)...)
	p.AwaitLog("the coordinator is ready")
	return p
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill sends SIGKILL and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status.
func (p *Process) Wait() int {
	p.tb.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.tb.Fatalf("%v never ended", p.cmd.Args)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Log returns what the process has printed.
func (p *Process) Log() string {
	output, _ := os.ReadFile(p.log)
	return string(output)
}

// AwaitLog waits until the process has printed the text.
func (p *Process) AwaitLog(text string) {
	p.tb.Helper()
	Eventually(p.tb, "the process printed "+text, func() bool { return p.Exited() || strings.Contains(p.Log(), text) })
	if !strings.Contains(p.Log(), text) {
		p.tb.Fatalf("%v ended without printing %q", p.cmd.Args, text)
	}
}

// Plugins lists the plugin processes of the farm's workers, and what those have started.
func (f *Farm) Plugins() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte(host.ScratchVariable+"="+f.Temp+"/")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// AwaitClean waits until no plugin, socket or scratch file is left.
func (f *Farm) AwaitClean() {
	f.tb.Helper()
	Eventually(f.tb, "the workers left nothing behind", func() bool {
		left, _ := os.ReadDir(f.Temp)
		return len(left)+len(f.Plugins()) == 0
	})
}
