package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	// trialLimit is far beyond any patience, so that it is the tracer that ends a traced run.
	trialLimit = 2 * time.Minute
	// makingLimit is how long a sample may take to make.
	makingLimit = 20 * time.Second
	// leastTrialMemory is what a trial run may hold even on a small machine.
	leastTrialMemory = 1 << 30
)

// trialFailure is what went wrong in a trial run. The zero value says that nothing did.
type trialFailure struct {
	reason string
	// ofMachine says that this machine is to blame, and not the program.
	ofMachine bool
}

func (f trialFailure) happened() bool { return f.reason != "" }

func (l *loader) newFolder() string { return filepath.Join(l.inventory.scratch.Dir, rand.Text()[:12]) }

// traced makes a program run under a tracer that reports to folder.
func (l *loader) traced(program *farmpb.Program, folder string, request trace.Request) error {
	request.Mirror = l.inventory.mirror
	request.Ignored = append(request.Ignored, l.inventory.scratch.Dir, l.inventory.scratch.Sockets)
	arguments, err := trace.Wrap(host.Self(), folder, request, program.Arguments)
	program.Arguments = arguments
	return err
}

// attempt runs a subject once, by the same plugin and the same calls as a worker would.
// failure says what went wrong in a way that would show on any instance, such as a crash.
func (t *trial) attempt(ctx context.Context, s *subject, input *sample, folder string, untraced bool) (failure trialFailure, err error) {
	request, err := t.request(ctx, s, input)
	if err != nil {
		return trialFailure{}, err
	}
	provider, run, err := t.providerFor(s, input, folder, untraced)
	if err != nil {
		return trialFailure{}, err
	}
	limit := trialLimit
	if untraced {
		limit = mostPatience
	}
	failure, err = t.call(ctx, provider, request, run, limit)
	if err != nil {
		return trialFailure{}, err
	}
	if input.failure.happened() && request.Path == input.plain {
		return input.failure, nil
	}
	failure.reason = strings.ReplaceAll(failure.reason, t.inventory.mirror.Root, "")
	return failure, nil
}

// providerFor returns the subject's provider with just the programs that the attempt needs, and the run to ask it for, if any.
func (t *trial) providerFor(s *subject, input *sample, folder string, untraced bool) (*farmpb.Provider, *pluginpb.Run, error) {
	provider := t.copy.Provider(t.sweep.Providers[s.provider])
	program, commands := provider.GetPlugin(), provider.GetCommands()
	request := trace.Request{Patience: t.patience(s), Ignored: input.paths()}
	var run *pluginpb.Run
	switch {
	case s.generator != "":
		program = generatorProgram(commands, s.generator)
	case s.extractor:
		program = commands.Features.Program
	case s.validator:
		program, commands.Validator = commands.Validator, nil
		values := map[string]string{"output": input.plain, "outputs": ".", "objective": "0", "name": t.sweep.InstanceName(input.Instance)}
		commands.Solvers = []*farmpb.SolverCommand{{Name: s.key, Program: program, Values: values}}
		run = &pluginpb.Run{Solver: s.key}
	case s.column != nil:
		run = t.runOf(s.column, input)
	}
	if s.column != nil && commands != nil {
		commands.Solvers = slices.DeleteFunc(commands.Solvers, func(c *farmpb.SolverCommand) bool { return c.Name != run.Solver })
		program, request.Outputs = commands.Solvers[0].Program, commands.Solvers[0].Outputs
		t.tellTimeout(program)
		err := t.traceValidator(commands, input)
		if err != nil {
			return nil, nil, err
		}
	}
	if !untraced {
		return provider, run, t.traced(program, folder, request)
	}
	for _, name := range s.result.Neighbours {
		t.link(program, name)
		program.Links[name] = t.copy.Argument(program.Links[name])
	}
	return provider, run, nil
}

func generatorProgram(commands *farmpb.Commands, name string) *farmpb.Program {
	return commands.Generators[slices.IndexFunc(commands.Generators, func(g *farmpb.GeneratorCommand) bool { return g.Name == name })].Program
}

// traceValidator traces even a validator whose files are known, since it takes the tracer to fill the mirror.
func (t *trial) traceValidator(commands *farmpb.Commands, input *sample) error {
	if commands.Validator == nil {
		return nil
	}
	folder := t.newFolder()
	if t.validator != nil {
		folder = t.validator.result.folder
	}
	return t.traced(commands.Validator, folder, trace.Request{Patience: t.patience(&subject{}), Ignored: input.paths()})
}

// tellTimeout gives a command the sweep's time-out, although the trial run has another.
func (t *trial) tellTimeout(program *farmpb.Program) {
	seconds := strconv.FormatFloat(time.Duration(t.sweep.TimeoutNanos).Seconds(), 'f', -1, 64)
	for _, texts := range [][]string{program.Arguments, program.Environment} {
		for i, text := range texts {
			texts[i] = strings.ReplaceAll(text, "{timeout}", seconds)
		}
	}
}

func (t *trial) runOf(column *farmpb.Column, input *sample) *pluginpb.Run {
	run := &pluginpb.Run{
		Solver: column.RunName(), Settings: map[string]string{}, Anytime: t.sweep.ByObjective, Cores: column.Cores,
		Seed: RunSeed(t.sweep.Seed, t.sweep.InstanceName(input.Instance), 1),
	}
	for name, value := range column.Settings {
		run.Settings[name] = t.copy.Argument(value)
	}
	if run.Anytime && !t.isCommand(column) { // It uses up whatever it is given.
		run.TimeoutNanos = min(t.sweep.TimeoutNanos, leastPatience.Nanoseconds())
	}
	return run
}

// paths returns the files of the instance, which are no part of a program.
func (s *sample) paths() []string {
	if s.File == nil {
		return nil
	}
	paths := []string{s.File.Path}
	for _, companion := range s.File.Companions {
		paths = append(paths, companion.Path)
	}
	return paths
}

// request has the subject's provider make the instance if it can, and else gives it the plain file.
func (t *trial) request(ctx context.Context, s *subject, input *sample) (*pluginpb.InstanceRequest, error) {
	request := t.recipe(input)
	isCommands := t.sweep.Providers[s.provider].GetCommands() != nil
	isOwn := s.provider == t.sweep.MakerOf(input.Instance) && !s.validator && (!isCommands || input.Generator == s.generator)
	if !isOwn {
		var err error
		input.once.Do(func() { err = t.make(ctx, input) })
		if err != nil {
			return nil, err
		}
		request.Generator, request.Values, request.Seed, request.Member, request.WriteTo = "", nil, 0, "", ""
		request.Path = input.plain
	}
	isPlugin := s.column == nil && !isCommands
	if s.extractor || isPlugin && t.sweep.Features != nil && t.sweep.FeatureProvider == s.provider {
		request.FeatureSet = t.sweep.Features.Name
	}
	request.Certify = isPlugin && s.provider == 0 && t.sweep.Certifies && !t.sweep.ByObjective
	if s.column != nil && !isCommands {
		request.WriteTo = ""
	}
	return request, nil
}

func (t *trial) recipe(input *sample) *pluginpb.InstanceRequest {
	fileName := t.sweep.InstanceFileName(input.Instance)
	return &pluginpb.InstanceRequest{
		Generator: input.Generator, Values: input.Values, Seed: input.Seed, Path: input.File.GetPath(), Member: input.File.GetMember(),
		Name: t.sweep.InstanceName(input.Instance), FileName: fileName, Companions: input.File.GetCompanions(),
		WriteTo: t.newFolder() + filepath.Ext(fileName),
	}
}

// make writes a sample's plain file. If that fails the file is empty, on which a program still shows most of its files.
func (t *trial) make(ctx context.Context, input *sample) error {
	provider := t.copy.Provider(t.sweep.Providers[t.sweep.MakerOf(input.Instance)])
	program := provider.GetPlugin()
	if provider.GetCommands() != nil && input.Generator != "" {
		program = generatorProgram(provider.GetCommands(), input.Generator)
	}
	if program != nil { // It takes the tracer to fill the mirror.
		err := t.traced(program, t.newFolder(), trace.Request{})
		if err != nil {
			return err
		}
	}
	request := t.recipe(input)
	input.plain = request.WriteTo
	failure, err := t.call(ctx, provider, request, nil, makingLimit)
	_, missing := os.Stat(input.plain)
	if err != nil || !failure.happened() && missing == nil {
		return err
	}
	failure.reason = "the instance could not be made: " + failure.reason
	input.failure, input.plain = failure, t.newFolder()
	return os.WriteFile(input.plain, nil, 0o600)
}

// call starts a provider, loads one instance and makes the run if there is one. Reaching a limit is no failure.
func (t *trial) call(ctx context.Context, provider *farmpb.Provider, request *pluginpb.InstanceRequest, run *pluginpb.Run, limit time.Duration) (failure trialFailure, err error) {
	folder := t.newFolder()
	err = os.Mkdir(folder, 0o700)
	if err != nil {
		return trialFailure{}, err
	}
	launch, err := t.copy.Launch(provider, folder)
	if err != nil {
		return trialFailure{}, err
	}
	thread, err := proc.NewThread()
	if err != nil {
		return trialFailure{}, err
	}
	defer thread.Close()
	process, err := host.Start(thread, t.inventory.scratch, launch)
	if err != nil {
		return trialFailure{reason: err.Error()}, ctx.Err()
	}
	defer process.Close()
	memory := max(leastTrialMemory, proc.TotalMemory()/(2*mostTrials))
	guard := host.Guard{StepLimit: limit, Memory: func(bytes int64) bool { return bytes <= memory }}
	loaded, err := process.Load(ctx, guard, &pluginpb.LoadRequest{Problem: t.sweep.Problem, Instances: []*pluginpb.InstanceRequest{request}})
	if err != nil {
		return failureOfCall(err)
	}
	instance := loaded.Instances[0]
	if instance.Failure != "" || run == nil {
		return trialFailure{reason: instance.Failure, ofMachine: instance.MachineFault}, nil
	}
	if run.TimeoutNanos == 0 {
		run.TimeoutNanos = limit.Nanoseconds()
	}
	response, err := process.Run(ctx, guard, &pluginpb.RunRequest{Runs: []*pluginpb.Run{run}, WallLimitNanos: limit.Nanoseconds()})
	if err != nil {
		return failureOfCall(err)
	}
	return failureOf(response.Results[0]), nil
}

func failureOfCall(err error) (trialFailure, error) {
	death, died := errors.AsType[*host.Death](err)
	if !died {
		return trialFailure{}, err
	}
	return failureOf(death.Result), nil
}

func failureOf(result *pluginpb.RunResult) trialFailure {
	switch {
	case result.MachineFault != "":
		return trialFailure{reason: result.MachineFault, ofMachine: true}
	case result.Status == pluginpb.Status_CRASH || result.Status == pluginpb.Status_WRONG:
		return trialFailure{reason: result.Status.Word() + ": " + result.Reason}
	}
	return trialFailure{}
}
