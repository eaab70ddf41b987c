package command

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// featureOutputLimit bounds the output of a feature command.
const featureOutputLimit = 16 << 20

type generator struct {
	program    *program
	parameters []string
}

// interruption is a failure that says nothing about the instance unless it happens again.
type interruption struct{ error }

// machineError is a failure that another worker would not have.
type machineError struct{ error }

// Load replaces the instances that the plugin holds.
func (s *server) Load(_ context.Context, request *pluginpb.LoadRequest) (*pluginpb.LoadResponse, error) {
	for _, old := range s.instances {
		if old != nil {
			old.remove()
		}
	}
	s.instances = make([]*instance, len(request.Instances))
	response := &pluginpb.LoadResponse{}
	for i, wanted := range request.Instances {
		s.progress.Set(plugins.Untimed(i))
		loaded, err := s.load(i, wanted)
		if errors.As(err, &interruption{}) {
			os.Remove(wanted.WriteTo)
			loaded, err = s.load(i, wanted)
		}
		if err != nil {
			loaded = failedInstance(err)
		}
		response.Instances = append(response.Instances, loaded)
	}
	return response, nil
}

func failedInstance(err error) *pluginpb.LoadedInstance {
	reason := fault.OfError(err)
	if ofMachine, is := errors.AsType[machineError](err); is {
		reason = fault.OfScratch(ofMachine.error)
	}
	if reason != "" {
		return &pluginpb.LoadedInstance{Failure: tail.Text(reason), MachineFault: true}
	}
	return &pluginpb.LoadedInstance{Failure: tail.Text(err.Error())}
}

func (s *server) load(position int, wanted *pluginpb.InstanceRequest) (loaded *pluginpb.LoadedInstance, err error) {
	loaded = &pluginpb.LoadedInstance{}
	path := wanted.WriteTo
	switch {
	case wanted.Generator != "":
		err = s.generate(wanted, loaded)
	case wanted.WriteTo != "":
		err = s.unpack(wanted.Path, wanted.WriteTo)
	default:
		path = wanted.Path
	}
	if err == nil && (wanted.Generator != "" || wanted.Hash) {
		hash := sha256.New()
		_, err = plugins.File(path).WriteTo(hash)
		loaded.Hash = hash.Sum(nil)
	}
	if err == nil && s.instances[position] == nil {
		s.instances[position], err = s.newInstance(wanted, path, filepath.Join(s.dir, "instance"+strconv.Itoa(position)))
	}
	if err == nil && wanted.FeatureSet != "" && s.features != nil {
		err = s.computeFeatures(s.instances[position], loaded)
	}
	return loaded, err
}

// generate makes an instance's file.
func (s *server) generate(wanted *pluginpb.InstanceRequest, loaded *pluginpb.LoadedInstance) error {
	g, known := s.generators[wanted.Generator]
	if !known || g.program == nil || len(wanted.Values) != len(g.parameters) {
		return fmt.Errorf("there is no generator %q with %d parameters", wanted.Generator, len(wanted.Values))
	}
	pairs := []string{"{seed}", strconv.FormatUint(wanted.Seed, 10)}
	for i, name := range g.parameters {
		pairs = append(pairs, "{"+name+"}", decimal(wanted.Values[i]))
	}
	t, err := g.program.task(wanted.WriteTo, pairs...)
	if err != nil {
		return machineError{err}
	}
	// A generator that never stops must not fill the disk, and the solvers' copy needs room too.
	t.stdin, t.stdout, t.limits.Output = "", io.Discard, max(1, proc.FreeSpace(s.dir)/2)
	t.undo = func() error { return os.RemoveAll(wanted.WriteTo) }
	if !g.program.namesInstance {
		file, err := os.OpenFile(wanted.WriteTo, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o400)
		if err != nil {
			return machineError{err}
		}
		defer file.Close()
		t.stdout = file
		t.undo = func() error { return file.Truncate(0) }
	}
	err = s.runStep("the generator "+wanted.Generator, t, loaded, func(*runlog.Log) error { return nil })
	if err != nil {
		return err
	}
	made, err := os.Stat(wanted.WriteTo)
	if err != nil || made.Size() == 0 {
		return fmt.Errorf("the generator %s made no instance: it must print one, or write it to {instance} if it is given that", wanted.Generator)
	}
	return nil
}

func (s *server) computeFeatures(input *instance, loaded *pluginpb.LoadedInstance) error {
	t, err := s.features.taskOn(input)
	if err != nil {
		return machineError{err}
	}
	t.limits.Output = featureOutputLimit
	return s.runStep("the feature command", t, loaded, func(log *runlog.Log) error {
		found, err := parseFeatures(log.Stdout.Text)
		if err != nil {
			return errors.New(withLastLines("the feature command's output: "+err.Error(), &runlog.Log{Stderr: log.Stderr}))
		}
		cost := log.Ending.CPU + log.Ending.Waited
		loaded.FeatureNames, loaded.Features, loaded.FeatureNanos = found.names, found.values, cost.Nanoseconds()
		return nil
	})
}

// runStep runs a program that has to succeed, and gives its log to use. The host's watchdog limits its time.
func (s *server) runStep(name string, t task, loaded *pluginpb.LoadedInstance, use func(*runlog.Log) error) error {
	step, err := s.helpers.runUndisturbed(t)
	if err != nil {
		return machineError{err}
	}
	defer step.close()
	loaded.LateFiles = append(loaded.LateFiles, lateFilesOf(step.watched)...)
	e := step.Ending
	if e.Exited() && e.ExitCode == 0 {
		return use(&step.Log)
	}
	err = errors.New(withLastLines(name+" "+e.String(), &step.Log))
	failure := step.failure(0)
	failure.Room = fault.UsualRoom
	if e.Stopped == runlog.AtOutputLimit && t.stdout != nil && e.Limits.Output < fault.UsualRoom {
		return machineError{fmt.Errorf("%s: %w", name, syscall.ENOSPC)}
	}
	if reason := failure.Reason(); reason != "" {
		return machineError{errors.New(reason)}
	}
	if host.FromOutside(failure.Signal) || failure.MayPass() {
		return interruption{err}
	}
	return err
}
