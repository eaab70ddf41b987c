package plugins

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins/internal/fault"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Load replaces the instances that the plugin holds.
func (s *Service) Load(_ context.Context, request *pluginpb.LoadRequest) (*pluginpb.LoadResponse, error) {
	s.instances = make([]Instance, len(request.Instances))
	if request.Problem != s.problem && request.Problem != "" {
		s.problem = request.Problem
		clear(s.engines)
	}
	s.dropEnginesIfLarge()
	problem, _ := s.plugin.Problem(request.Problem) // A plugin may bring only solvers.
	response := &pluginpb.LoadResponse{}
	for i, wanted := range request.Instances {
		loaded := &pluginpb.LoadedInstance{}
		err := s.load(problem, i, wanted, loaded)
		if reason := fault.OfError(err); reason != "" {
			loaded = &pluginpb.LoadedInstance{Failure: tail.Text(reason), MachineFault: true}
		} else if err != nil {
			loaded = &pluginpb.LoadedInstance{Failure: tail.Text(err.Error())}
		}
		response.Instances = append(response.Instances, loaded)
	}
	s.heap.collectIfDue()
	s.dropEnginesIfLarge()
	return response, nil
}

func (s *Service) load(problem Problem, position int, wanted *pluginpb.InstanceRequest, loaded *pluginpb.LoadedInstance) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // It fails this instance, not the others of the request.
			err = fmt.Errorf("panic: %v", cause)
			clear(s.engines)
		}
	}()
	s.progress.Set(Untimed(position))
	instance, err := problem.make(wanted)
	if err != nil {
		return err
	}
	s.instances[position] = instance
	return s.examine(problem, instance, wanted, loaded)
}

func (p Problem) make(wanted *pluginpb.InstanceRequest) (Instance, error) {
	if wanted.Generator == "" && p.Read == nil {
		return File(wanted.Path), nil
	}
	if wanted.Generator == "" {
		return p.Read(wanted.Path, wanted.Member)
	}
	generator, err := p.Generator(wanted.Generator)
	if err != nil {
		return nil, err
	}
	return generator.Generate(wanted.Values, wanted.Seed)
}

// examine does what the worker asks of the plugin that defines the problem.
func (s *Service) examine(problem Problem, instance Instance, wanted *pluginpb.InstanceRequest, loaded *pluginpb.LoadedInstance) (err error) {
	if wanted.FeatureSet != "" {
		set, err := problem.FeatureSet(wanted.FeatureSet)
		if err != nil {
			return err
		}
		started := proc.CPUTime()
		loaded.Features = set.Compute(instance)
		loaded.FeatureNanos = (proc.CPUTime() - started).Nanoseconds()
		if len(loaded.Features) != len(set.Features) {
			return fmt.Errorf("the feature set %s gave %d values for %d features", set.Name, len(loaded.Features), len(set.Features))
		}
	}
	if wanted.Generator != "" || wanted.WriteTo != "" || wanted.Hash {
		loaded.Hash, err = hashAndWrite(instance, wanted.WriteTo)
		if err != nil {
			return err
		}
	}
	if wanted.Certify {
		loaded.Answer, err = s.certify(problem, instance)
	}
	return err
}

func hashAndWrite(instance Instance, path string) ([]byte, error) {
	hash := sha256.New()
	if path == "" {
		_, err := instance.WriteTo(hash)
		return hash.Sum(nil), err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return nil, err
	}
	_, err = instance.WriteTo(io.MultiWriter(hash, file))
	return hash.Sum(nil), errors.Join(err, file.Close())
}

func (s *Service) certify(problem Problem, instance Instance) (*pluginpb.Answer, error) {
	engine, err := s.engine(problem.Reference)
	if err != nil {
		return nil, err
	}
	answer, err := solveUntimed(engine, Input{Instance: instance, Seed: 1, Cores: 1})
	if err == nil && !answer.Certified {
		err = errors.New("its answer has no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("the reference solver %s: %w", problem.Reference, err)
	}
	return answer.message(), nil
}

func solveUntimed(engine Engine, input Input) (Answer, error) {
	err := engine.Load(input)
	if err != nil {
		return Answer{}, err
	}
	err = engine.Solve(func() bool { return false })
	if err != nil {
		return Answer{}, err
	}
	return engine.Answer()
}

func (a Answer) message() *pluginpb.Answer {
	return &pluginpb.Answer{Outcome: a.Outcome, Objective: tail.Text(a.Objective), Reason: tail.Text(a.Reason), Certified: a.Certified}
}
