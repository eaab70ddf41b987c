package jobs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The defaults of keys that are left out.
const (
	defaultRuns         = 5
	defaultSeed         = 1
	defaultTimeout      = 10 * time.Minute
	defaultAbsTolerance = 1e-9
)

// Racing needs a margin beyond the 5% within which a solver counts as good.
const minCutoff, maxCutoff = 1.25, 1e6

// readTopKeys checks the keys at the top of the file, and puts them or their defaults into the sweep.
func (l *loader) readTopKeys() error {
	return cmp.Or(l.readNames(), l.readRuns(), l.readLimits(), l.readChoices(), l.readTolerances(), l.checkCombinations())
}

func (l *loader) readNames() error {
	fileName := filepath.Base(cmp.Or(l.spec.Path, "sweep"))
	l.sweep.Name = cmp.Or(l.spec.Name, strings.TrimSuffix(fileName, filepath.Ext(fileName)))
	l.sweep.Problem = l.spec.Problem
	l.sweep.Cpu = strings.TrimSpace(l.spec.CPU)
	if strings.EqualFold(l.sweep.Cpu, farmpb.AnyCPU) {
		l.sweep.Cpu = farmpb.AnyCPU
	}
	if l.spec.Problem == "" {
		return l.errorf("problem", `the file must name a problem, such as problem = "maxflow"`)
	}
	var badExtension error
	if extension := strings.TrimPrefix(l.spec.Extension, "."); extension != "" {
		l.sweep.Extension = "." + extension
		badExtension = l.wrap("extension", checkName("extension", extension))
	}
	return cmp.Or(l.wrap("name", checkName("sweep", l.sweep.Name)), l.wrap("problem", checkName("problem", l.sweep.Problem)), badExtension)
}

func (l *loader) readRuns() error {
	runs := cmp.Or(l.spec.Runs, defaultRuns)
	if runs < 1 || runs > maxRunsPerJob {
		return l.errorf("runs", "runs must be from 1 to %d (found: %d)", maxRunsPerJob, runs)
	}
	seed := valueOr(l.spec.Seed, defaultSeed)
	if seed < 0 {
		return l.errorf("seed", "seed must not be negative")
	}
	l.sweep.Runs, l.sweep.Seed = uint32(runs), uint64(seed)
	return nil
}

func (l *loader) readLimits() error {
	timeout := cmp.Or(l.spec.Timeout, defaultTimeout)
	wallLimit := cmp.Or(l.spec.WallLimit, 5*timeout+10*time.Second)
	cutoff := l.spec.Cutoff
	switch {
	case timeout < 0 || timeout > sweep.MaxDuration:
		return l.errorf("timeout", "timeout must be above 0 and at most a year")
	case wallLimit < timeout || l.spec.WallLimit > sweep.MaxDuration:
		return l.errorf("wall_limit", "wall_limit must be at least the timeout, and at most a year")
	case cutoff != 0 && !(cutoff >= minCutoff && cutoff <= maxCutoff):
		return l.errorf("cutoff", "cutoff must be from %v to %.0f, or left out (found: %v)", minCutoff, maxCutoff, cutoff)
	}
	l.sweep.TimeoutNanos, l.sweep.WallLimitNanos = timeout.Nanoseconds(), wallLimit.Nanoseconds()
	l.sweep.MemoryLimit, l.sweep.Cutoff = int64(l.spec.MemoryLimit), cutoff
	return cmp.Or(l.wrap("memory_limit", checkSize(l.spec.MemoryLimit)), l.wrap("cores", checkCores(l.spec.Cores)))
}

// readChoices leaves the default of measure to makeColumns, since it depends on the solvers' cores.
func (l *loader) readChoices() error {
	measure, badMeasure := l.choice("measure", l.spec.Measure, "time", "wall", "objective")
	timing, badTiming := l.choice("timing", l.spec.Timing, "solve", "process")
	logs, badLogs := l.choice("logs", l.spec.Logs, "all", "failed", "none")
	l.sweep.ByWall, l.sweep.ByObjective = measure == "wall", measure == "objective"
	l.sweep.Maximize = l.spec.Maximize
	l.sweep.Logs = map[string]farmpb.KeptLogs{"failed": farmpb.KeptLogs_FAILED_LOGS, "none": farmpb.KeptLogs_NO_LOGS}[logs]
	l.timesProcesses = timing == "process"
	return cmp.Or(badMeasure, badTiming, badLogs)
}

// choice returns a key's word in lower case. The first of the words is the default.
func (l *loader) choice(key, written string, words ...string) (string, error) {
	word := strings.ToLower(cmp.Or(written, words[0]))
	if !slices.Contains(words, word) {
		return "", l.wrap(key, usage.Unknown(key, written, words))
	}
	return word, nil
}

// readTolerances takes those that the sweep leaves out from its presets. Otherwise two solvers that print the same
// optimum with different digits would both be wrong.
func (l *loader) readTolerances() error {
	var relative, absolute float64
	for _, preset := range l.presets {
		relative, absolute = max(relative, preset.Tolerance), max(absolute, preset.AbsTolerance)
	}
	l.sweep.Tolerance = valueOr(l.spec.Tolerance, relative)
	if l.sweep.Tolerance > 0 {
		absolute = max(absolute, defaultAbsTolerance)
	} else if l.spec.Tolerance != nil {
		absolute = 0 // The sweep asks for exact answers.
	}
	l.sweep.AbsTolerance = valueOr(l.spec.AbsTolerance, absolute)
	switch {
	case !(l.sweep.Tolerance >= 0 && l.sweep.Tolerance < 1):
		return l.errorf("tolerance", "tolerance must be at least 0 and below 1")
	case !(l.sweep.AbsTolerance >= 0 && l.sweep.AbsTolerance < maxExact):
		return l.errorf("abs_tolerance", "abs_tolerance must be at least 0 and below 2^53")
	}
	return nil
}

func (l *loader) checkCombinations() error {
	switch {
	case l.sweep.ByObjective && l.spec.Cutoff != 0:
		return l.errorf("cutoff", `racing compares times, so it does not go with measure = "objective"`)
	case l.spec.Maximize && !l.sweep.ByObjective && l.spec.Answers == "":
		return l.errorf("maximize", `maximize needs measure = "objective" or answers`)
	case len(l.sweep.Source) > sweep.MaxFileSize:
		return usage.Errorf("the sweep %s is above %d KiB as a file; use ranges and globs for long lists", l.sweep.Name, sweep.MaxFileSize>>10)
	}
	return nil
}

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// checkSize is for a Spec that was built in code: a file cannot hold a size out of range.
func checkSize(size sweep.Size) error {
	if size < 0 || size > sweep.MaxSize {
		return fmt.Errorf("a size must be from 0 to %v", sweep.MaxSize)
	}
	return nil
}

const maxCores = 4096

func checkCores(counts []int) error {
	if counts != nil && len(counts) == 0 {
		return fmt.Errorf("cores is an empty list")
	}
	for i, count := range counts {
		if slices.Contains(counts[:i], count) {
			return fmt.Errorf("cores has %d twice", count)
		}
		if count < 1 || count > maxCores {
			return fmt.Errorf("cores must be from 1 to %d (found: %d)", maxCores, count)
		}
	}
	return nil
}

var nameForm = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)

func checkName(kind, name string) error {
	if !nameForm().MatchString(name) {
		return fmt.Errorf("the %s name %q must start with a letter or digit, and have at most 64 letters, digits and . _ + -", kind, name)
	}
	return nil
}
