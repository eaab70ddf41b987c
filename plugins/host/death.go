package host

import (
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Death says why a plugin is gone.
type Death struct {
	// Run is the position of the run to blame. The results of earlier ones are lost.
	Run    int
	Result *pluginpb.RunResult
}

func (d *Death) Error() string { return d.Result.Reason }

// explain finds out why a call failed that the watchdog did not end, and closes the plugin.
// memory is what the plugin was entitled to, or 0.
func (p *Process) explain(callErr error, memory int64, result *pluginpb.RunResult) {
	defer p.Close()
	diedByItself := p.waitExit(500 * time.Millisecond)
	proc.KillMarked(mark(p.dir))
	if !diedByItself {
		result.Reason = p.stderr.After("the plugin failed: " + tail.Text(callErr.Error()))
		result.MachineFault = p.failure(result.Reason, memory).Reason()
		return
	}
	state := p.cmd.ProcessState
	result.Reason = p.stderr.After("the plugin ended with " + state.String())
	failure := p.failure(p.stderr.Head()+result.Reason, memory)
	failure.CPU, failure.OOMKilled = state.UserTime()+state.SystemTime(), p.oom.Killed()
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		failure.Signal = status.Signal()
	}
	failure.Held = state.SysUsage().(*syscall.Rusage).Maxrss << 10
	if failure.Outgrew() {
		result.Status, result.Limit, result.PeakMemory = pluginpb.Status_MEMOUT, pluginpb.Limit_MEMORY, failure.Held
		return
	}
	result.MachineFault = failure.Reason()
	result.Interrupted = FromOutside(failure.Signal) || failure.MayPass()
}

// failure describes the plugin for the question of whose fault its failure is.
func (p *Process) failure(said string, memory int64) fault.Failure {
	return fault.Failure{Said: said, Dir: p.dir, Room: fault.UsualRoom, Memory: memory}
}

// FromOutside reports whether a signal is one that programs do not bring on themselves.
func FromOutside(signal syscall.Signal) bool {
	switch signal {
	case syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGUSR1:
		return true
	}
	return false
}
