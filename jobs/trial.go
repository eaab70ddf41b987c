package jobs

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
)

const (
	// A sweep is large from this many runs of each solver, on this many instances.
	largeRuns, largeJobs = 200, 10
	// mostPatience is how long any program may go on without using a new file.
	mostPatience = 5 * time.Second
	// A compiled program gets patiencePerRun for each of its runs in the sweep, but at least leastPatience.
	leastPatience, patiencePerRun = 150 * time.Millisecond, 10 * time.Millisecond
	// quickTrial is the time within which a trial run earns a second, on a larger instance.
	quickTrial = time.Second
	// mostTrials bounds the trial runs at one time, since they often share a login node with other people.
	mostTrials = 8
	// failsHere is why a program that was forced past its trial run counts as untraced.
	failsHere = "it does not work on the machine that submitted the sweep"
)

// trial runs a sweep's programs, untimed and on this machine, to see which files they use and whether they work.
type trial struct {
	*loader
	// runs is the number of each solver's runs in the sweep.
	runs  int
	large bool
	plan  *Plan
	// These are set once there is something to run.
	copy       *Copy
	candidates []*sample
	validator  *subject
}

type trialResult struct {
	trace.Findings
	// folder is where the tracers report.
	folder string
	// failure is unset unless every run failed. tried counts the instances.
	failure trialFailure
	tried   int
}

func newTrial(l *loader, plan *Plan) *trial {
	runs := plan.Jobs() * int(l.sweep.Runs)
	return &trial{loader: l, plan: plan, runs: runs, large: runs >= largeRuns && plan.Jobs() >= largeJobs}
}

func (t *trial) patience(s *subject) trace.Patience {
	others := mostPatience
	if s.column != nil { // A real run is killed at its time-out.
		others = min(others, 2*time.Duration(t.sweep.TimeoutNanos)+leastPatience)
	}
	compiled := max(leastPatience, time.Duration(min(t.runs, int(mostPatience/patiencePerRun)))*patiencePerRun)
	return trace.Patience{Compiled: min(compiled, others), Others: others}
}

// run gives each of the unknown subjects its result.
func (t *trial) run(ctx context.Context, all, unknown []*subject) error {
	if len(unknown) == 0 {
		return nil
	}
	t.copy = NewCopy(t.sweep, t.inventory.mirror.Root, host.Self())
	t.candidates = candidates(t.plan)
	for _, s := range unknown {
		s.result = &trialResult{folder: t.newFolder()}
		if s.validator {
			t.validator = s
		}
	}
	unsupported := proc.Supported()
	if unsupported != nil {
		for _, s := range unknown {
			s.result.Blind = "tracing needs Linux"
		}
		return nil
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostTrials))
	for _, s := range unknown {
		if !s.validator {
			group.Go(func() error { return t.examine(groupCtx, s) })
		}
	}
	err := group.Wait()
	if err != nil || t.validator == nil {
		return err
	}
	return t.examineValidator(ctx, all)
}

// examine tries a subject on one or two instances, or on more while it fails.
func (t *trial) examine(ctx context.Context, s *subject) error {
	samples, wanted := t.samplesFor(s)
	var failed *sample
	result, worked, started := s.result, 0, time.Now()
	for _, input := range samples {
		failure, err := t.attempt(ctx, s, input, result.folder, false)
		if err != nil {
			return err
		}
		cutBefore := result.Cut
		result.Findings, err = trace.Collect(result.folder)
		if err != nil {
			return err
		}
		result.tried++
		if !failure.happened() || result.Cut != cutBefore {
			worked++
		} else if failed == nil {
			failed, result.failure = input, failure
		}
		if result.Blind != "" || worked > wanted || worked == wanted && (result.Cut > 0 || time.Since(started) > quickTrial) {
			break
		}
	}
	if worked == 0 && result.failure.ofMachine {
		return t.refuseMachine(s)
	}
	if worked > 0 || result.Blind != "" {
		result.failure = trialFailure{}
		return nil
	}
	return t.examineFailure(ctx, s, failed)
}

// refuseMachine keeps a trial that this machine has cut short from deciding a version. The workers would lack
// the files that it did not reach, and a change to those would go unnoticed.
func (t *trial) refuseMachine(s *subject) error {
	if t.options.Force {
		s.result.Blind = failsHere
		return nil
	}
	return t.errorf(s.key, "this machine cannot give the %s its trial run (--force starts the sweep without one): %s",
		s.trace.Owner, s.result.failure.reason)
}

// samplesFor returns the instances to try, and on how many of them the subject must have worked.
func (t *trial) samplesFor(s *subject) (samples []*sample, wanted int) {
	if s.generator != "" {
		return spread(madeBy(s.generator, t.candidates)), 1
	}
	if s.column == nil && !s.extractor {
		for i, generator := range t.sweep.Generators {
			made := madeBy(generator.Name, t.candidates)
			if t.sweep.GeneratorProviders[i] == s.provider && len(made) > 0 {
				samples = append(samples, made[0])
			}
		}
	}
	return append(samples, spread(t.candidates)...), max(1, len(samples))
}

// examineFailure finds out whether the tracer is to blame for a program that has never worked.
// If not, it keeps the program from filling a large sweep with crashes.
func (t *trial) examineFailure(ctx context.Context, s *subject, input *sample) error {
	if input.failure.happened() {
		return nil
	}
	failure, err := t.attempt(ctx, s, input, t.newFolder(), true)
	switch {
	case err != nil:
		return err
	case !failure.happened():
		return t.retrace(ctx, s, input)
	case !t.large:
		return nil
	case t.options.Force:
		s.result.Blind = failsHere
		return nil
	}
	return t.errorf(s.key, "the %s failed in a trial run on each of %d instances, so the sweep of %s instances has not been started "+
		"(--force starts it all the same). On %s: %s",
		s.trace.Owner, s.result.tried, humanize.Comma(int64(t.plan.Jobs())), t.sweep.InstanceName(input.Instance), failure.reason)
}

// retrace tells a program that fails now and then from one that fails under any tracer, as a leak checker does.
func (t *trial) retrace(ctx context.Context, s *subject, input *sample) error {
	failure, err := t.attempt(ctx, s, input, s.result.folder, false)
	if err != nil {
		return err
	}
	s.result.failure = trialFailure{}
	s.result.Findings, err = trace.Collect(s.result.folder)
	if failure.happened() && s.result.Cut == 0 {
		s.result.Blind = "it fails under a tracer"
	}
	return err
}

// examineValidator sees to it that the validator has run: after a solver if one finishes, and else on an empty output.
func (t *trial) examineValidator(ctx context.Context, all []*subject) error {
	s, input := t.validator, t.candidates[0]
	var attempts []*subject
	solver := slices.IndexFunc(all, func(other *subject) bool { return other.column.GetValidated() && other.result == nil })
	if solver >= 0 {
		attempts = append(attempts, all[solver])
	}
	for _, next := range append(attempts, s) {
		found, err := trace.Collect(s.result.folder)
		if err != nil || found.Started {
			s.result.Findings = found
			return err
		}
		folder := t.newFolder()
		if next == s {
			folder = s.result.folder
		}
		_, err = t.attempt(ctx, next, input, folder, false)
		if err != nil {
			return err
		}
	}
	found, err := trace.Collect(s.result.folder)
	s.result.Findings = found
	if !found.Started {
		s.result.failure = trialFailure{reason: "no instance could be loaded"}
	}
	return err
}
