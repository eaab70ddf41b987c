// Package jobs turns a sweep into jobs: it checks a [sweep.Spec], expands its parameters, and gives every instance and
// column the identity under which results are kept.
package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Limits that keep one job's results within one NATS message.
const (
	maxRunsPerJob = 4000
	maxColumns    = 256
)

// minCutoff leaves racing a margin beyond the 5% within which a solver counts as good.
const minCutoff = 1.25

// Loaded is a checked sweep, ready to submit.
type Loaded struct {
	Sweep *farmpb.Sweep
	Plan  *Plan
	// PlanBlob is the encoded plan. The other blobs are the Sweep.Files that are not installed.
	PlanBlob []byte
}

// loader holds what the steps of Load share.
type loader struct {
	spec      *sweep.Spec // A copy, in which defaults and presets are filled in.
	written   *sweep.Spec
	dir       string
	sweep     *farmpb.Sweep
	providers []*provider // The problem's own first.
	commands  *provider
	cleanups  []func()
}

// Load checks a sweep, hashes its programs and inputs, and asks its plugins what they offer. It leaves spec as it is.
// Mistakes are reported with their file and line, as errors for which usage.Is holds.
func Load(ctx context.Context, spec *sweep.Spec, builtin plugins.Planner) (*Loaded, error) {
	dir, err := filepath.Abs(spec.Dir())
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // Or "../x" would not mean what it does to the shell.
	}
	if err != nil {
		return nil, err
	}
	l := &loader{written: spec, spec: spec.Clone(), dir: dir, sweep: &farmpb.Sweep{Source: spec.Marshal()}}
	defer l.close()
	if err := l.readSettings(); err != nil {
		return nil, err
	}
	if err := l.findProviders(ctx, builtin); err != nil {
		return nil, err
	}
	if err := cmp.Or(l.chooseFeatures(), l.makeColumns()); err != nil {
		return nil, err
	}
	stored, err := l.expand(ctx)
	if err != nil {
		return nil, err
	}
	blob, err := encodePlan(stored)
	l.sweep.PlanHash = BlobHash(blob)
	return &Loaded{Sweep: l.sweep, Plan: newPlan(l.sweep, stored), PlanBlob: blob}, err
}

// wrap puts err at a key of the sweep file. It keeps nil.
func (l *loader) wrap(key string, err error) error { return l.written.Wrap(key, err) }

func (l *loader) errorf(key, format string, args ...any) error {
	return l.written.Errorf(key, format, args...)
}

func (l *loader) close() {
	for i := len(l.cleanups) - 1; i >= 0; i-- {
		l.cleanups[i]()
	}
}

// readSettings checks the keys at the top of the file.
func (l *loader) readSettings() error {
	f, s := l.spec, l.sweep
	s.Name = cmp.Or(f.Name, strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path)))
	f.Runs, f.Seed = cmp.Or(f.Runs, 5), cmp.Or(f.Seed, new(int64(1)))
	s.Problem, s.Runs, s.Seed = f.Problem, uint32(f.Runs), uint64(*f.Seed)
	s.Cpu, s.Maximize, s.Tolerance = strings.TrimSpace(f.CPU), f.Maximize, f.Tolerance
	if strings.EqualFold(s.Cpu, farmpb.AnyCPU) {
		s.Cpu = farmpb.AnyCPU
	}
	f.Measure, f.Timing = strings.ToLower(cmp.Or(f.Measure, "time")), strings.ToLower(cmp.Or(f.Timing, "solve"))
	s.ByObjective = f.Measure == "objective"
	s.Cutoff = f.Cutoff
	switch {
	case f.Problem == "":
		return l.errorf("problem", `the file must name a problem, such as problem = "maxflow"`)
	case f.Runs < 1 || f.Runs > maxRunsPerJob:
		return l.errorf("runs", "runs must be from 1 to %d (found: %d)", maxRunsPerJob, f.Runs)
	case *f.Seed < 0:
		return l.errorf("seed", "seed must not be negative")
	case f.Cutoff != 0 && !(s.Cutoff >= minCutoff && s.Cutoff <= 1e6):
		return l.errorf("cutoff", "cutoff must be from %v to 1000000, or left out (found: %v)", minCutoff, s.Cutoff)
	case !(f.Tolerance >= 0 && f.Tolerance < 1):
		return l.errorf("tolerance", "tolerance must be at least 0 and below 1")
	case f.Measure != "time" && !s.ByObjective:
		return l.wrap("measure", usage.Unknown("measure", f.Measure, []string{"time", "objective"}))
	case f.Timing != "solve" && f.Timing != "process":
		return l.wrap("timing", usage.Unknown("timing", f.Timing, []string{"solve", "process"}))
	case s.ByObjective && f.Cutoff != 0:
		return l.errorf("cutoff", `racing compares times, so it does not go with measure = "objective"`)
	case f.Maximize && !s.ByObjective:
		return l.errorf("maximize", `maximize needs measure = "objective"`)
	}
	if extension := strings.TrimPrefix(f.Extension, "."); extension != "" {
		if err := checkName("extension", extension); err != nil {
			return l.wrap("extension", err)
		}
		s.Extension = "." + extension
	}
	return cmp.Or(l.wrap("name", checkName("sweep", s.Name)), l.wrap("problem", checkName("problem", s.Problem)), l.readLimits())
}

func (l *loader) readLimits() error {
	timeout := cmp.Or(l.spec.Timeout, 10*time.Minute)
	wallLimit := cmp.Or(l.spec.WallLimit, 5*timeout+10*time.Second)
	if wallLimit < timeout {
		return l.errorf("wall_limit", "wall_limit must be at least the timeout")
	}
	l.sweep.TimeoutNanos, l.sweep.WallLimitNanos = timeout.Nanoseconds(), wallLimit.Nanoseconds()
	l.sweep.MemoryLimit = int64(l.spec.MemoryLimit)
	return nil
}
