package command

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// reportLimit bounds the output of a feature command or a validator, which is kept in memory.
const reportLimit = 16 << 20

type generator struct {
	program    *program
	parameters []string
}

// Load replaces the instances that the plugin holds.
func (s *server) Load(_ context.Context, request *pluginpb.LoadRequest) (*pluginpb.LoadResponse, error) {
	for _, old := range s.instances {
		if old != nil {
			old.files.remove()
		}
	}
	s.instances = make([]*instance, len(request.Instances))
	response := &pluginpb.LoadResponse{}
	for i, wanted := range request.Instances {
		s.progress.Set(plugins.Untimed(i))
		loaded, err := s.load(i, wanted)
		if errors.As(err, &interruption{}) { // It says nothing about the instance unless it happens again.
			os.Remove(wanted.WriteTo)
			loaded, err = s.load(i, wanted)
		}
		if err != nil {
			loaded = &pluginpb.LoadedInstance{Failure: tail.Text(err.Error())}
		}
		response.Instances = append(response.Instances, loaded)
	}
	return response, nil
}

func (s *server) load(position int, wanted *pluginpb.InstanceRequest) (loaded *pluginpb.LoadedInstance, err error) {
	loaded = &pluginpb.LoadedInstance{}
	path := wanted.WriteTo
	switch {
	case wanted.Generator != "":
		loaded.Hash, err = s.generate(wanted)
	case wanted.WriteTo != "":
		err = s.unpack(wanted.Path, wanted.WriteTo)
	default:
		path = wanted.Path
	}
	if err != nil {
		return nil, err
	}
	if s.instances[position] == nil {
		s.instances[position] = newInstance(path, filepath.Join(s.dir, "instance"+strconv.Itoa(position)))
	}
	if wanted.FeatureSet != "" && s.features != nil {
		err = s.computeFeatures(s.instances[position], loaded)
	}
	return loaded, err
}

func (s *server) unpack(from, to string) error {
	content, err := s.open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := writeFile(to, 0o400, content); err != nil {
		return fmt.Errorf("reading %s: %w", from, err)
	}
	return nil
}

// generate makes an instance's file and returns its hash.
func (s *server) generate(wanted *pluginpb.InstanceRequest) ([]byte, error) {
	g, known := s.generators[wanted.Generator]
	if !known || g.program == nil || len(wanted.Values) != len(g.parameters) {
		return nil, fmt.Errorf("there is no generator %q with %d parameters", wanted.Generator, len(wanted.Values))
	}
	pairs := []string{"{seed}", strconv.FormatUint(wanted.Seed, 10)}
	for i, name := range g.parameters {
		pairs = append(pairs, "{"+name+"}", decimal(wanted.Values[i]))
	}
	t, err := g.program.task(wanted.WriteTo, pairs...)
	if err != nil {
		return nil, err
	}
	t.stdin, t.stdout, t.outputLimit = "", io.Discard, halfOfFreeSpace(s.dir)
	if !g.program.namesInstance {
		file, err := os.OpenFile(wanted.WriteTo, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		t.stdout = file
	}
	if _, err := s.runStep("the generator "+wanted.Generator, t); err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := plugins.File(wanted.WriteTo).WriteTo(hash)
	if size == 0 {
		return nil, fmt.Errorf("the generator %s made no instance: it must print one, or write it to {instance} if it is given that", wanted.Generator)
	}
	return hash.Sum(nil), err
}

// halfOfFreeSpace keeps a generator that never stops from filling the disk, and leaves room for the solvers' copy.
func halfOfFreeSpace(dir string) int64 {
	var disk syscall.Statfs_t
	_ = syscall.Statfs(dir, &disk) // 0 stands for the default limit.
	return int64(disk.Bavail * uint64(disk.Bsize) / 2)
}

func (s *server) computeFeatures(input *instance, loaded *pluginpb.LoadedInstance) error {
	t, err := s.features.taskOn(input)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	t.stdout, t.outputLimit = &output, reportLimit
	ended, err := s.runStep("the feature command", t)
	if err != nil {
		return err
	}
	found, err := parseFeatures(output.Bytes())
	if err != nil {
		return errors.New(ended.stderr.After("the feature command's output: " + err.Error()))
	}
	loaded.FeatureNames, loaded.Features, loaded.FeatureNanos = found.names, found.values, ended.cpu.Nanoseconds()
	return nil
}

// interruption is the failure of a step that was ended from outside.
type interruption struct{ error }

// runStep runs a program that has to succeed. The host's watchdog limits its time.
func (s *server) runStep(name string, t task) (ending, error) {
	ended, err := s.supervisor.run(t)
	if failure := ended.failure(0); err == nil && failure != "" {
		if err = errors.New(ended.stderr.After(name + " " + failure)); ended.interrupted() {
			err = interruption{err}
		}
	}
	return ended, err
}
