package tune

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// settingName is the setting of a command that holds the switches.
const settingName = "parameters"

// wantedTestSets is how many parameter sets give a test a fair chance to prove a gain.
const wantedTestSets = 10

// A target is the solver that is tuned, with its instances.
type target struct {
	solver string
	space  *space.Space
	// spec has only that solver, and prepared has it under the default setting.
	spec      *sweep.Spec
	prepared  *farm.Prepared
	sweep     *farmpb.Sweep
	isCommand bool
	// derivation has what is the same for the search and the test.
	derivation jobs.Derivation

	// jobs has the plan's position of each instance. The training ones come first.
	jobs     []int
	training int
	// instanceOf undoes jobs.
	instanceOf map[int]int
	// bySet is false if all instances have one parameter set, so that repetitions had to be held back.
	bySet bool
}

func newTarget(ctx context.Context, request Request) (*target, error) {
	parameters, err := space.Read(request.Space)
	if err != nil {
		return nil, err
	}
	t := &target{solver: request.Solver, space: parameters, spec: request.Spec.Clone()}
	_, t.isCommand = t.spec.Commands[t.solver]
	if !t.isCommand && !slices.Contains(t.spec.Solvers, t.solver) {
		return nil, usage.Unknown("solver", t.solver, t.spec.Solvers)
	}
	t.spec.Solvers, t.spec.NeverCut, t.spec.Cutoff = []string{t.solver}, nil, 0
	t.spec.Settings = map[string]sweep.Settings{t.solver: {}}
	maps.Copy(t.spec.Settings[t.solver], request.Spec.Settings[t.solver])
	if t.isCommand {
		err = t.findPlaceholder()
	} else {
		err = t.checkPluginSettings(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.prepared, err = farm.Prepare(ctx, t.specWith(parameters.Default))
	if err != nil {
		return nil, err
	}
	t.sweep = t.prepared.Loaded().Sweep
	if len(t.sweep.Columns) > 1 {
		return nil, t.spec.Errorf("settings."+t.solver, "%s has %d columns: give each of its other settings, and its cores, one value", t.solver, len(t.sweep.Columns))
	}
	if !t.isCommand && t.sweep.CommandOf(t.sweep.Columns[0]) != nil {
		return nil, t.spec.Errorf("timing", `a plugin's solver cannot be tuned with timing = "process"`)
	}
	return t, t.split()
}

func (t *target) findPlaceholder() error {
	const placeholder = "{" + settingName + "}"
	command := t.spec.Commands[t.solver]
	if command.Run == nil && command.Preset != "" {
		preset, err := sweep.ReadPreset(command.Preset, t.spec.Dir())
		if err != nil {
			return t.spec.Wrap("commands."+t.solver+".preset", err)
		}
		command.Run = preset.Run
	}
	at := slices.Index(command.Run, placeholder)
	if at < 1 || slices.Contains(command.Run[at+1:], placeholder) {
		return t.spec.Errorf("commands."+t.solver+".run", "the run of %s needs the argument %q, once and on its own, where the switches go", t.solver, placeholder)
	}
	t.derivation = jobs.Derivation{Varied: []string{settingName}, Replaced: len(t.space.Arguments(t.space.Default)), Following: len(command.Run) - at - 1}
	return nil
}

// checkPluginSettings has the sweep's loader refuse a parameter that the plugin lacks, which it would never read.
func (t *target) checkPluginSettings(ctx context.Context) error {
	spec := t.spec.Clone()
	for _, p := range t.space.Parameters {
		t.derivation.Varied = append(t.derivation.Varied, p.Name)
		delete(t.spec.Settings[t.solver], p.Name)
		spec.Settings[t.solver][p.Name] = sweep.Texts("1")
	}
	_, err := farm.PrepareWith(ctx, spec, farm.PrepareOptions{Force: true})
	return err
}

// settingsOf returns a setting as a sweep has it.
func (t *target) settingsOf(setting space.Setting, name string) sweep.Settings {
	if t.isCommand {
		return sweep.Settings{settingName: {{Name: name, Arguments: t.space.Arguments(setting)}}}
	}
	settings := sweep.Settings{}
	for parameter, text := range t.space.Values(setting) {
		settings[parameter] = sweep.Texts(text)
	}
	return settings
}

func (t *target) specWith(setting space.Setting) *sweep.Spec {
	spec := t.spec.Clone()
	maps.Copy(spec.Settings[t.solver], t.settingsOf(setting, "default"))
	return spec
}

func (t *target) column(name string, setting space.Setting) jobs.DerivedColumn {
	if !t.isCommand {
		return jobs.DerivedColumn{Name: name, Settings: t.space.Values(setting)}
	}
	arguments := t.space.Arguments(setting)
	return jobs.DerivedColumn{Name: name, Arguments: arguments, Settings: map[string]string{settingName: strings.Join(arguments, " ")}}
}

func (t *target) goal() goal {
	column := t.sweep.Columns[0]
	g := goal{limit: time.Duration(t.sweep.TimeoutNanos).Seconds(), byObjective: t.sweep.ByObjective, maximize: t.sweep.Maximize}
	// A limit counts the whole process, so it would stop a command that reports a shorter time of its own too early.
	g.caps = !g.byObjective && column.Timing != farmpb.Timing_REPORTED
	if !g.byObjective && !column.Exempt {
		g.agree = func(a, b string) bool {
			return results.Agree(t.sweep, &pluginpb.Answer{Objective: a}, &pluginpb.Answer{Objective: b})
		}
	}
	return g
}

// split holds back a third of the parameter sets, or up to half where that is needed for a verdict. It depends on the
// sweep alone, so that no search sees what another one is tested on.
func (t *target) split() error {
	groups := t.groups()
	t.bySet = len(groups) > 1
	if !t.bySet {
		groups = slices.Collect(slices.Chunk(groups[0], 1))
	}
	if len(groups) < 2 {
		return t.spec.Errorf("instances", "tuning needs at least two instances, since some are held back for the test")
	}
	rng := rand.New(rand.NewPCG(t.sweep.Seed, 0))
	rng.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	held := max(len(groups)/3, min(wantedTestSets, len(groups)/2))
	training := slices.Concat(groups[held:]...)
	rng.Shuffle(len(training), func(i, j int) { training[i], training[j] = training[j], training[i] })
	t.training = len(training)
	t.jobs = slices.Concat(training, slices.Sorted(slices.Values(slices.Concat(groups[:held]...))))
	t.instanceOf = map[int]int{}
	for instance, job := range t.jobs {
		t.instanceOf[job] = instance
	}
	return nil
}

// groups puts the repetitions of a parameter set together, and so files with the same bytes.
func (t *target) groups() [][]int {
	plan := t.prepared.Loaded().Plan
	var groups [][]int
	positions := map[string]int{}
	for job := range plan.Jobs() {
		instance := plan.Instance(job)
		key := fmt.Sprintf("%q %v %x %q", instance.Generator, instance.Values, instance.File.GetHash(), instance.File.GetMember())
		if _, known := positions[key]; !known {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], job)
	}
	return groups
}

func (t *target) instanceName(instance int) string {
	return t.sweep.InstanceName(t.prepared.Loaded().Plan.Instance(t.jobs[instance]))
}

// fingerprint covers all that the results of a search depend on, so that none is continued after a change.
func (t *target) fingerprint(files space.Files) (string, error) {
	hash, column, plan := sha256.New(), t.sweep.Columns[0], t.prepared.Loaded().Plan
	fmt.Fprintln(hash, column.Key, column.Reading, files.Switch, t.sweep.TimeoutNanos, t.sweep.WallLimitNanos, t.sweep.MemoryLimit,
		t.sweep.ByWall, t.sweep.Maximize, t.sweep.Tolerance, t.sweep.AbsTolerance, t.sweep.Cpu)
	for _, job := range t.jobs {
		instance := plan.Instance(job)
		known := cmp.Or(instance.Known, &farmpb.KnownAnswer{})
		fmt.Fprintf(hash, "%x %d %q %v %v\n", instance.Key, instance.Maker, known.Answer.Text(), known.GetBest(), known.GetBound())
	}
	for _, path := range []string{files.Space, files.Forbidden, files.Default} {
		if path == "" {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		hash.Write(content)
	}
	return fmt.Sprintf("%.12x", hash.Sum(nil)), nil
}
