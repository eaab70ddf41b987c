package jobs

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

const (
	defaultOutputLimit = 256 << 20
	maxMetrics         = 32
)

// newSolverCommand checks and gathers the keys of a command that are the same for all of its columns.
func (l *loader) newSolverCommand(name string) (*farmpb.SolverCommand, error) {
	table := l.spec.Commands[name]
	command := &farmpb.SolverCommand{
		Objective: table.Objective, Words: table.Words, Seconds: table.Seconds,
		Solved: table.Solved, Unsolved: table.Unsolved, TimedOut: table.TimedOut, Failed: table.Failed,
		Infeasible: table.Infeasible, Unbounded: table.Unbounded,
		ChecksModel: valueOr(table.CheckModel, false) && isChecked(table),
		Outputs:     table.Outputs, OutputLimit: int64(cmp.Or(table.OutputLimit, defaultOutputLimit)),
	}
	if l.timesProcesses {
		command.Seconds = ""
	}
	for _, code := range table.ExitCodes {
		command.ExitCodes = append(command.ExitCodes, int32(code))
	}
	for _, metric := range slices.Sorted(maps.Keys(table.Metrics)) {
		if pattern := table.Metrics[metric]; pattern != "" { // An empty one drops a preset's metric.
			command.Metrics = append(command.Metrics, &farmpb.Metric{Name: metric, Pattern: pattern})
		}
	}
	return command, cmp.Or(l.checkCommand(name, table), l.checkMetrics(name, command.Metrics))
}

func isChecked(table sweep.Command) bool { return valueOr(table.Check, true) }

func (l *loader) checkCommand(name string, table sweep.Command) error {
	at := func(key string, err error) error { return l.wrapCommand(name, key, err) }
	return cmp.Or(
		at("objective", checkValuePattern(table.Objective)),
		at("seconds", checkValuePattern(table.Seconds)),
		at("version_pattern", checkValuePattern(table.VersionPattern)),
		at("solved", checkPattern(table.Solved)),
		at("unsolved", checkPattern(table.Unsolved)),
		at("timed_out", checkPattern(table.TimedOut)),
		at("failed", checkPattern(table.Failed)),
		at("infeasible", checkPattern(table.Infeasible)),
		at("unbounded", checkPattern(table.Unbounded)),
		at("exit_codes", checkExitCodes(table.ExitCodes)),
		at("outputs", checkOutputs(table.Outputs)),
		at("output_limit", checkSize(table.OutputLimit)),
		at("cores", checkCores(table.Cores)),
	)
}

var metricForm = lazy.Regexp(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

func (l *loader) checkMetrics(command string, metrics []*farmpb.Metric) error {
	if len(metrics) > maxMetrics {
		return l.wrapCommand(command, "metrics", fmt.Errorf("a command may have at most %d metrics", maxMetrics))
	}
	for _, metric := range metrics {
		err := checkValuePattern(metric.Pattern)
		switch {
		case !metricForm().MatchString(metric.Name):
			err = fmt.Errorf("the metric name %q must start with a letter, and have at most 64 letters, digits and _ -", metric.Name)
		case slices.Contains(bundle.RunColumns, strings.ToLower(metric.Name)):
			err = fmt.Errorf("runs.csv already has a column %q: give the metric another name", metric.Name)
		}
		if err != nil {
			return l.wrapCommand(command, "metrics."+metric.Name, err)
		}
	}
	return nil
}

func checkExitCodes(codes []int) error {
	if slices.ContainsFunc(codes, func(code int) bool { return code < 0 || code > 255 }) {
		return fmt.Errorf("exit codes are from 0 to 255")
	}
	return nil
}

func checkOutputs(outputs []string) error {
	for _, output := range outputs {
		if !filepath.IsLocal(output) {
			return fmt.Errorf("the output %q must be within the run's working folder, such as \"solution.txt\"", output)
		}
	}
	return nil
}

func checkPattern(pattern string) error {
	_, err := regexp.Compile(pattern)
	return err
}

// checkValuePattern makes sure that a match has only one value.
func checkValuePattern(pattern string) error {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err == nil && pattern != "" && groupsInMatch(tree) != 1 {
		return fmt.Errorf("the pattern '%s' needs exactly one (group), around the value; write other groups as (?:...)", pattern)
	}
	return err
}

// groupsInMatch returns the most groups that can take part in one match.
func groupsInMatch(tree *syntax.Regexp) int {
	groups := 0
	for _, part := range tree.Sub {
		if tree.Op == syntax.OpAlternate {
			groups = max(groups, groupsInMatch(part))
		} else {
			groups += groupsInMatch(part)
		}
	}
	if tree.Op == syntax.OpCapture {
		groups++
	}
	return groups
}

// readingOf hashes all that turns a command's log into a result.
func (l *loader) readingOf(command *farmpb.SolverCommand) uint64 {
	reading := digest{}.text("reading", command.Objective, command.Seconds, command.Solved, command.Unsolved, command.TimedOut,
		command.Failed, command.Infeasible, command.Unbounded, l.validatorVersion, fmt.Sprint(command.ExitCodes, command.ChecksModel))
	reading = reading.table(command.Words)
	for _, metric := range command.Metrics {
		reading = reading.text(metric.Name, metric.Pattern)
	}
	return reading.number()
}

// table adds a map's entries in the order of their names.
func (d digest) table(entries map[string]string) digest {
	d = d.whole(int64(len(entries)))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		d = d.text(name, entries[name])
	}
	return d
}
