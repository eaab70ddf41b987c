package command

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// resultOf turns a log, fresh or stored, into a checked result. An error is the machine's fault.
func (s *server) resultOf(a attempt, log *runlog.Log) (*pluginpb.RunResult, error) {
	result, solution := a.solver.reader.read(log)
	if result.Status == pluginpb.Status_OK && a.solver.config.ChecksModel {
		err := checkModel(result, log, a.input)
		if err != nil {
			return nil, err
		}
	}
	if result.Status == pluginpb.Status_OK && s.validator != nil {
		return result, s.validate(result, a, log, solution)
	}
	return result, nil
}

// checkModel leaves the result unchecked if no model was printed, or the instance is in another format.
func checkModel(result *pluginpb.RunResult, log *runlog.Log, input *instance) error {
	if answer := strings.ToUpper(result.Answer.Objective); answer != "SATISFIABLE" && answer != "SAT" {
		return nil
	}
	found, err := findModel(sourcesOf(log))
	if found != nil {
		err = input.satisfiedBy(found)
	}
	bad, isBad := errors.AsType[badModel](err)
	switch {
	case isBad:
		result.Status, result.Reason, result.Incumbents = pluginpb.Status_WRONG, string(bad), nil
	case found == nil || errors.Is(err, errNotCNF):
	case err != nil:
		return err
	default:
		result.Check = pluginpb.Check_PROVED
	}
	return nil
}

// satisfiedBy reads the original, which no solver has had.
func (i *instance) satisfiedBy(found model) error {
	formula, err := os.Open(i.original)
	if err != nil {
		return err
	}
	defer formula.Close()
	return found.satisfies(formula)
}

// validate changes the result unless the validator accepts the run.
func (s *server) validate(result *pluginpb.RunResult, a attempt, log *runlog.Log, solution []byte) error {
	dir := filepath.Join(s.dir, "checked")
	defer host.RemoveAll(dir)
	stdout, outputs := filepath.Join(dir, "output"), filepath.Join(dir, "outputs")
	links, err := placeOutputs(log, a.workDir, outputs)
	if err != nil {
		return err
	}
	err = writeFile(stdout, 0o600, bytes.NewReader(solution))
	if err != nil {
		return err
	}
	t, err := s.validator.taskOn(a.input, "{output}", stdout, "{outputs}", outputs, "{objective}", result.Answer.Text(), "{name}", a.input.name)
	if err != nil {
		return err
	}
	maps.Copy(links, t.links) // A solver must not replace the validator's own files.
	t.links, t.limits = links, runlog.Limits{Wall: a.wallLimit}
	validation, err := s.helpers.runUndisturbed(t)
	if err != nil {
		return err
	}
	defer validation.close()
	result.LateFiles = lateFilesOf(validation.watched)
	e := validation.Ending
	if e.Exited() && e.ExitCode == 0 {
		result.Check = max(result.Check, pluginpb.Check_VALIDATED)
		return nil
	}
	result.Status, result.Check = pluginpb.Status_WRONG, pluginpb.Check_UNCHECKED
	result.Reason = withLastLines("the validator "+e.String(), &validation.Log)
	if !e.Exited() { // It has neither accepted nor rejected the run.
		result.Status = pluginpb.Status_CRASH
		result.Interrupted = e.Stopped == runlog.NotStopped && host.FromOutside(syscall.Signal(e.Signal))
	}
	validation.blameMachine(result, a.memory)
	return nil
}

// placeOutputs puts a run's files below dir, and returns their paths by name. A fresh run's are still in its
// working folder, and are linked from there because a proof may be very large.
func placeOutputs(log *runlog.Log, workDir, dir string) (map[string]string, error) {
	paths := map[string]string{}
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, err
	}
	for _, file := range log.Files {
		if !filepath.IsLocal(file.Name) {
			return nil, fmt.Errorf("the log names the file %q, which is outside its folder", file.Name)
		}
		path := filepath.Join(dir, file.Name)
		paths[file.Name] = path
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		switch {
		case err != nil:
		case workDir != "":
			err = os.Symlink(filepath.Join(workDir, file.Name), path)
		default:
			err = writeFile(path, 0o600, bytes.NewReader(file.Text))
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}
