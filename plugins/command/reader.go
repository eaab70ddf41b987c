package command

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// reader holds all that turns one command's logs into results. Patterns that it lacks are nil.
type reader struct {
	objective, seconds            *pattern
	solved, unsolved, timedOut    *pattern
	infeasible, unbounded, failed *pattern
	// words has the answers that some values of the objective stand for.
	words     map[string]string
	metrics   []*pattern
	exitCodes []int32
}

func newReader(config *farmpb.SolverCommand) (*reader, error) {
	var compile compiler
	r := &reader{
		objective:  compile.value("objective", config.Objective),
		seconds:    compile.value("seconds", config.Seconds),
		solved:     compile.line("solved", config.Solved),
		unsolved:   compile.line("unsolved", config.Unsolved),
		words:      config.Words,
		infeasible: compile.line("infeasible", config.Infeasible),
		unbounded:  compile.line("unbounded", config.Unbounded),
		failed:     compile.line("failed", config.Failed),
		timedOut:   compile.line("timed_out", config.TimedOut),
		exitCodes:  config.ExitCodes,
	}
	for _, metric := range config.Metrics {
		r.metrics = append(r.metrics, compile.value(metric.Name, metric.Pattern))
	}
	if len(r.exitCodes) == 0 {
		r.exitCodes = []int32{0}
	}
	return r, compile.err
}

// reading is one log on its way to a result.
type reading struct {
	*reader
	log     *runlog.Log
	ending  runlog.Ending
	sources []*source
	values  objectiveValues
	result  *pluginpb.RunResult
}

// read depends on nothing but the log, so a stored log reads as the fresh one did. It also returns the
// part of standard output that the answer rests on.
func (r *reader) read(log *runlog.Log) (result *pluginpb.RunResult, solution []byte) {
	e := log.Ending
	result = &pluginpb.RunResult{
		CpuNanos: e.CPU.Nanoseconds(), WallNanos: e.Wall.Nanoseconds(), WaitedNanos: e.Waited.Nanoseconds(), PeakMemory: e.PeakMemory,
	}
	state := &reading{reader: r, log: log, ending: e, sources: sourcesOf(log), result: result}
	state.values = state.readObjective()
	state.decideStatus()
	state.readMetrics()
	state.keepIncumbents()
	return result, state.solution()
}

// sourcesOf lists the output files, standard output and standard error. The first with a match gives the
// value, since the order in which two streams were written cannot be told, and must not decide a result.
func sourcesOf(log *runlog.Log) []*source {
	var sources []*source
	for _, file := range slices.Backward(log.Files) {
		sources = append(sources, &source{name: file.Name, isFile: true, Output: file.Output})
	}
	sources = append(sources, &source{name: "standard output", Output: log.Stdout}, &source{name: "standard error", Output: log.Stderr})
	if !log.Ending.Exited() {
		for _, source := range sources { // Half a line may hold half a number.
			source.Text = source.Text[:bytes.LastIndexAny(source.Text, lineEnds)+1]
		}
	}
	return sources
}

// fail gives the run a status other than OK, with a reason that quotes the end of its output.
func (r *reading) fail(status pluginpb.Status, reason string) {
	r.result.Status, r.result.Reason, r.result.Answer = status, withLastLines(reason, r.log), nil
}

// readMetrics fails a finished run for a value that is not a number. Any other run keeps its status.
func (r *reading) readMetrics() {
	for _, metric := range r.metrics {
		value, err := metricValue(metric, r.sources)
		r.result.Metrics = append(r.result.Metrics, value)
		switch {
		case err == nil:
		case r.result.Status == pluginpb.Status_OK:
			r.fail(pluginpb.Status_CRASH, err.Error())
		case r.result.Status != pluginpb.Status_CRASH:
			r.result.Reason = strings.TrimSuffix(err.Error()+"; "+r.result.Reason, "; ")
		}
	}
}

// metricValue returns NaN if there is none, or the solver says so with a word such as "inf".
func metricValue(metric *pattern, sources []*source) (float64, error) {
	found := metric.last(sources)
	switch {
	case found == nil || givesUp(found.value):
		return math.NaN(), nil
	case found.err != nil:
		return math.NaN(), fmt.Errorf("%w, in %v", found.err, found)
	}
	value, isNumber := parseNumber(found.value)
	if !isNumber {
		return math.NaN(), fmt.Errorf("the metric %s is %q, which is not a number, in %v", metric.name, found.value, found)
	}
	return value, nil
}

func givesUp(value string) bool { return (&pluginpb.Answer{Objective: value}).GivesUp() }

// parseNumber allows for the full stop of a sentence that ends there.
func parseNumber(text string) (value float64, isNumber bool) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "."), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

const (
	quotedLines = 8
	quotedBytes = 700
)

// withLastLines returns reason, followed by the end of both streams.
func withLastLines(reason string, log *runlog.Log) string {
	if end := lastLines(log.Stderr.Text); end != "" {
		reason += "; standard error ends: " + end
	}
	if end := lastLines(log.Stdout.Text); end != "" {
		reason += "; standard output ends: " + end
	}
	return reason
}

func lastLines(text []byte) string {
	text = bytes.TrimSpace(text)
	lines := bytes.FieldsFunc(text[max(0, len(text)-quotedBytes):], func(char rune) bool { return strings.ContainsRune(lineEnds, char) })
	var quoted []string
	for _, line := range lines[max(0, len(lines)-quotedLines):] {
		quoted = append(quoted, tail.Text(string(runlog.Plain(line))))
	}
	return strings.Join(quoted, "\n")
}

// reportedTime reads a time that the solver printed. A zero only says that it was too short for the
// digits shown, and would beat every rival. So it stands for the most that it could have been.
func reportedTime(text string, process time.Duration) (reported time.Duration, valid bool) {
	seconds, isNumber := parseNumber(text)
	if !isNumber || seconds < 0 {
		return 0, false
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 1e9)*float64(time.Second) + 0.5), true
	}
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(text), "e")
	_, decimals, _ := strings.Cut(strings.TrimSuffix(mantissa, "."), ".")
	if hasExponent { // That form shows any time but zero, so the solver's clock is what is coarse.
		return process, true
	}
	lastDigit := time.Duration(math.Pow10(9 - len(decimals)))
	return min(process, max(lastDigit, time.Nanosecond)), true
}
