package plugintest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// describe returns the solvers to check.
func (c *checker) describe() ([]*pluginpb.Solver, error) {
	description, err := c.plugin.Describe(c.ctx, &pluginpb.DescribeRequest{})
	if err != nil {
		return nil, fmt.Errorf("describing the plugin: %w", err)
	}
	for _, problem := range description.Problems {
		if problem.Name == c.Problem {
			c.problem = problem
		}
	}
	var names []string
	var chosen []*pluginpb.Solver
	for _, solver := range description.Solvers {
		if solver.Problem != c.Problem {
			continue
		}
		if solver.Name == "" || slices.Contains(names, solver.Name) {
			return nil, fmt.Errorf("the solver %q needs a name of its own", solver.Name)
		}
		names = append(names, solver.Name)
		if len(c.Solvers) == 0 || slices.Contains(c.Solvers, solver.Name) {
			chosen = append(chosen, solver)
		}
	}
	for _, name := range c.Solvers {
		if !slices.Contains(names, name) {
			return nil, usage.Unknown("solver", name, names)
		}
	}
	if c.problem == nil && len(chosen) == 0 {
		return nil, fmt.Errorf("the plugin offers nothing for the problem %q", c.Problem)
	}
	return chosen, nil
}

// checkProblem checks what the plugin's generators, features and certificates make of each case.
func (c *checker) checkProblem() error {
	for i := range c.Cases {
		err := c.checkCase(i)
		if err != nil {
			return fmt.Errorf("%v: %w", c.Cases[i], err)
		}
	}
	return nil
}

func (c *checker) checkCase(position int) error {
	wanted, err := c.request(position)
	if err != nil {
		return err
	}
	wanted.Certify = c.problem.GetCertifies()
	if wanted.Generator != "" {
		wanted.WriteTo = filepath.Join(c.dir, "generated"+strconv.Itoa(position))
	}
	first, err := c.loadOne(wanted)
	if err != nil {
		return err
	}
	if wanted.Certify {
		if !first.Answer.GetCertified() {
			return errors.New("the problem certifies answers, but Load gave no certified one")
		}
		err := c.checkAnswer(position, first.Answer)
		if err != nil {
			return err
		}
	}
	if wanted.Generator != "" {
		written, err := os.ReadFile(wanted.WriteTo)
		if hash := sha256.Sum256(written); err != nil || !bytes.Equal(first.Hash, hash[:]) {
			return errors.Join(errors.New("the hash is not the SHA-256 of the file that was written"), err)
		}
	}
	wanted.Certify, wanted.WriteTo = false, ""
	if second, err := c.loadOne(wanted); err != nil || !bytes.Equal(first.Hash, second.Hash) {
		return errors.Join(errors.New("the same values and seed did not give the same instance"), err)
	}
	for _, set := range c.problem.GetFeatureSets() {
		err := c.checkFeatures(wanted, set)
		if err != nil {
			return fmt.Errorf("the feature set %s: %w", set.Name, err)
		}
	}
	return nil
}

func (c *checker) checkFeatures(wanted *pluginpb.InstanceRequest, set *pluginpb.FeatureSet) error {
	wanted.FeatureSet = set.Name
	var both [2]*pluginpb.LoadedInstance
	for i := range both {
		loaded, err := c.loadOne(wanted)
		if err != nil {
			return err
		}
		if names := len(set.Features) + len(loaded.FeatureNames); len(loaded.Features) != names {
			return fmt.Errorf("%d values for %d features", len(loaded.Features), names)
		}
		both[i] = &pluginpb.LoadedInstance{Features: loaded.Features}
	}
	if !proto.Equal(both[0], both[1]) { // It takes NaN to equal NaN.
		return fmt.Errorf("it gave %v, then %v", both[0].Features, both[1].Features)
	}
	return nil
}

// request hands the plugin a copy of a case's file, which it could otherwise spoil.
func (c *checker) request(position int) (*pluginpb.InstanceRequest, error) {
	instance := c.Cases[position]
	if instance.Generator != "" {
		return &pluginpb.InstanceRequest{Generator: instance.Generator, Values: instance.Values, Seed: 1}, nil
	}
	content, err := os.ReadFile(instance.Path)
	if err != nil {
		return nil, err
	}
	return &pluginpb.InstanceRequest{Path: c.copyOf(position)}, os.WriteFile(c.copyOf(position), content, 0o600)
}

func (c *checker) copyOf(position int) string {
	return filepath.Join(c.dir, strconv.Itoa(position)+"-"+filepath.Base(c.Cases[position].Path))
}

func (c *checker) loadOne(wanted *pluginpb.InstanceRequest) (*pluginpb.LoadedInstance, error) {
	loaded, err := c.load(wanted)
	if err != nil {
		return nil, err
	}
	if loaded[0].Failure != "" {
		return nil, errors.New(loaded[0].Failure)
	}
	return loaded[0], nil
}
