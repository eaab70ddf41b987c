package command

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// A solver that was told the time-out has stopped at it once it has used this share of it. The share is
// higher where nothing else says that it did not finish.
const (
	unfinishedShare = 0.9
	doubtfulShare   = 0.98
)

// decideStatus sets the status and its reason, and the answer of a run that is OK.
func (r *reading) decideStatus() {
	e := r.ending
	switch {
	case e.Stopped == runlog.AtMemoryLimit:
		r.memoryOut(e.String())
	case e.Limits.Memory > 0 && e.PeakMemory > e.Limits.Memory:
		r.memoryOut("it held " + humanize.IBytes(uint64(e.PeakMemory)))
	case e.Stopped == runlog.AtWallLimit:
		r.fail(pluginpb.Status_TIMEOUT, e.String())
		r.result.Limit, r.result.LimitSize = pluginpb.Limit_WALL_TIME, e.Limits.Wall.Nanoseconds()
	case e.Stopped == runlog.AtOutputLimit || e.StartError != "":
		r.fail(pluginpb.Status_CRASH, e.String())
	case e.Limits.Anytime:
		r.decideHeuristic()
	case e.Stopped == runlog.AtTimeLimit && r.seconds != nil:
		r.killedBeforeReporting()
	case e.Stopped == runlog.AtTimeLimit || r.seconds == nil && r.overLimit():
		r.overrun()
	default:
		r.decideEnded()
	}
}

func (r *reading) memoryOut(reason string) {
	r.fail(pluginpb.Status_MEMOUT, reason)
	r.result.Limit, r.result.LimitSize = pluginpb.Limit_MEMORY, r.ending.Limits.Memory
}

// run returns the limits in the form that plugins have them.
func (r *reading) run() *pluginpb.Run {
	limits := r.ending.Limits
	return &pluginpb.Run{TimeoutNanos: limits.Timeout.Nanoseconds(), CutoffNanos: limits.Cutoff.Nanoseconds(), WallClock: limits.WallClock}
}

func (r *reading) overLimit() bool {
	nanos, _ := r.run().Limit()
	return r.run().Spent(r.result) > nanos
}

// overrun marks a run that passed the time-out or the cutoff.
func (r *reading) overrun() {
	run := r.run()
	if run.Spent(r.result) > run.TimeoutNanos {
		run.CutoffNanos = 0
	}
	plugins.Overrun(run, r.result)
}

// timeOut marks a run that reached the time-out without passing it on our clock.
func (r *reading) timeOut(reason string) {
	run := r.run()
	run.CutoffNanos = 0
	plugins.Overrun(run, r.result)
	r.result.Reason = reason
}

// setSpent replaces the time on the clock that counts.
func (r *reading) setSpent(spent time.Duration) {
	if r.ending.Limits.WallClock {
		r.result.WallNanos = spent.Nanoseconds()
	} else {
		r.result.CpuNanos = spent.Nanoseconds()
	}
}

func (r *reading) killedBeforeReporting() {
	e := r.ending
	r.timeOut(fmt.Sprintf("killed after %v of %s, reading included", e.Spent().Round(time.Millisecond), r.run().ClockName()))
	// A log from before the command had a seconds pattern was stopped sooner, and holds for a lower time-out only.
	proven := max(time.Nanosecond, min(e.Limits.Timeout, (e.Limits.Time-readingTime)/2))
	r.result.LimitSize = proven.Nanoseconds()
	r.setSpent(proven) // The process's time is of another kind than the column's.
}

// decideHeuristic takes the last value within the budget.
func (r *reading) decideHeuristic() {
	e, best := r.ending, r.values.best()
	spent := e.Stopped == runlog.AtTimeLimit || e.Spent() > e.Limits.Timeout || r.reachedOwnLimit(unfinishedShare)
	crashed := e.Stopped == runlog.NotStopped && r.crashed()
	switch outcome := r.statedOutcome(); {
	case crashed:
	case outcome != nil && e.Spent() <= e.Limits.Timeout:
		r.result.Answer = outcome
	case r.objective == nil || best != nil:
		r.answer(best)
	case spent || r.timedOut.line(r.sources) != nil:
		r.timeOut(withLastLines("within its budget it "+r.objective.missing(), r.log))
	case r.values.last != nil || r.solved != nil || r.unsolved.line(r.sources) != nil:
		r.unfinished()
	default:
		r.answer(nil)
	}
}

// decideEnded covers an exact solver that ended by itself.
func (r *reading) decideEnded() {
	if r.failedByPattern() {
		return
	}
	outcome, admits := r.statedOutcome(), r.unsolved.line(r.sources) != nil
	claims := !admits && (outcome != nil || r.solved.line(r.sources) != nil)
	noValue := outcome == nil && r.values.last != nil && r.values.best() == nil
	gaveUp := admits || noValue || r.solved != nil && !claims
	if !r.accepts(r.ending) {
		// Solvers have exit codes of their own for a time limit, and some have the kernel end them.
		signal := syscall.Signal(r.ending.Signal)
		orderly := signal == 0 || signal == syscall.SIGALRM || signal == syscall.SIGXCPU
		if orderly && !claims && r.stoppedItself(unfinishedShare) {
			return
		}
		r.crashed()
		return
	}
	if gaveUp {
		r.unfinished()
		return
	}
	if !claims && r.mayBeIncumbent() && r.stoppedItself(doubtfulShare) {
		return
	}
	r.result.Answer = outcome
	if outcome == nil {
		r.answer(r.values.last)
	}
	if r.result.Status == pluginpb.Status_OK && r.seconds != nil {
		r.readSeconds()
	}
}

// mayBeIncumbent is false for a word such as "sat", which no solver prints on the way to a better one.
func (r *reading) mayBeIncumbent() bool {
	if r.values.last == nil {
		return true
	}
	_, isNumber := parseNumber(r.values.last.value)
	return isNumber
}

func (r *reader) accepts(ending runlog.Ending) bool {
	return ending.Exited() && slices.Contains(r.exitCodes, int32(ending.ExitCode))
}

// failedByPattern marks a run that printed an error, and reports whether it did.
func (r *reading) failedByPattern() bool {
	found := r.failed.line(r.sources)
	if found != nil {
		r.fail(pluginpb.Status_CRASH, fmt.Sprintf("it reported an error in %v", found))
	}
	return found != nil
}

// crashed marks a run that printed an error or ended badly, and reports whether it did.
func (r *reading) crashed() bool {
	if !r.failedByPattern() && !r.accepts(r.ending) {
		r.fail(pluginpb.Status_CRASH, r.ending.String())
		r.result.Interrupted = host.FromOutside(syscall.Signal(r.ending.Signal))
	}
	return r.result.Status == pluginpb.Status_CRASH
}

// statedOutcome returns nil unless the solver says that there is no optimum.
func (r *reading) statedOutcome() *pluginpb.Answer {
	switch {
	case r.infeasible.line(r.sources) != nil:
		return &pluginpb.Answer{Outcome: pluginpb.Outcome_INFEASIBLE}
	case r.unbounded.line(r.sources) != nil:
		return &pluginpb.Answer{Outcome: pluginpb.Outcome_UNBOUNDED}
	}
	return nil
}

// reachedOwnLimit looks at both clocks, since it is not known which of them the solver goes by.
func (r *reading) reachedOwnLimit(share float64) bool {
	e := r.ending
	if !e.Limits.Told {
		return false
	}
	used := max(e.Wall, e.CPU)
	if e.Limits.WallClock { // Its cores together use more CPU time than the limit without reaching it.
		used = e.Wall
	}
	if found := r.seconds.last(r.sources); found != nil { // Its own clock leaves out reading.
		used, _ = reportedTime(found.value, used)
	}
	return used.Seconds() >= share*e.Limits.Timeout.Seconds()
}

// stoppedItself marks a run that stopped at a time limit of its own, and reports whether it did.
func (r *reading) stoppedItself(share float64) bool {
	stopped := r.reachedOwnLimit(share) || r.timedOut.line(r.sources) != nil
	if stopped {
		r.timeOut("it stopped by itself at its time limit")
	}
	return stopped
}

func (r *reading) unfinished() {
	if r.stoppedItself(unfinishedShare) {
		return
	}
	switch last, admission := r.values.last, r.unsolved.line(r.sources); {
	case admission != nil:
		r.fail(pluginpb.Status_UNSOLVED, fmt.Sprintf("it gave up in %v", admission))
	case last != nil && givesUp(last.value):
		r.fail(pluginpb.Status_UNSOLVED, fmt.Sprintf("it gave up with %q", last.value))
	default:
		r.fail(pluginpb.Status_UNSOLVED, "it "+r.solved.missing())
	}
}

func (r *reading) answer(found *match) {
	switch {
	case r.objective == nil:
		r.result.Answer = &pluginpb.Answer{}
	case found == nil:
		r.fail(pluginpb.Status_CRASH, r.objective.missing())
	case found.err != nil:
		r.fail(pluginpb.Status_CRASH, found.err.Error())
	default:
		r.result.Answer = answerOf(found.value)
	}
}

// readSeconds replaces the process's time by the one that the solver reports.
func (r *reading) readSeconds() {
	const rounding = 10 * time.Millisecond // Many programs print two decimals.
	found, process := r.seconds.last(r.sources), r.ending.Spent()
	if found == nil {
		r.fail(pluginpb.Status_CRASH, r.seconds.missing())
		return
	}
	switch reported, valid := reportedTime(found.value, process); {
	case found.err != nil:
		r.fail(pluginpb.Status_CRASH, found.err.Error())
	case !valid:
		r.fail(pluginpb.Status_CRASH, fmt.Sprintf("reported %q, which is not a number of seconds", found.value))
	case reported > process+process/20+rounding:
		r.fail(pluginpb.Status_WRONG, fmt.Sprintf("reported %s s, but its whole process used only %v of %s: is that another clock, or another unit?",
			found.value, process, r.run().ClockName()))
	default:
		r.setSpent(reported)
		if r.overLimit() {
			r.overrun()
		}
	}
}
