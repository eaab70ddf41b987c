// Package measure is the measuring protocol: what one pinned slot does with the jobs that it is given.
package measure

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Sweep is a revision that is ready to be measured on this machine. Slots share it.
type Sweep struct {
	*farmpb.Sweep
	Revision *farmpb.Revision

	dir       string
	launches  []host.Launch       // Per provider.
	settings  []map[string]string // Per column, with the copies of any files that they name.
	installed map[string]os.FileInfo
	ranking   ranking
	closed    atomic.Bool
}

// Download copies a blob from the ledger.
type Download func(ctx context.Context, hash string, to io.Writer) error

// Prepare copies a revision's programs to the scratch space, or says why it cannot be run here.
func (n *Node) Prepare(ctx context.Context, revision *farmpb.Revision, download Download) (_ *Sweep, err error) {
	s := &Sweep{Sweep: revision.Sweep, Revision: revision, installed: map[string]os.FileInfo{}}
	if err := s.checkBuiltins(n.builtin); err != nil {
		return nil, err
	}
	for _, folder := range s.InputFolders {
		if _, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("its input files are missing: %w", err)
		}
	}
	if s.dir, err = os.MkdirTemp(n.scratch.Dir, "sweep"); err != nil {
		return nil, err
	}
	for _, file := range s.Files {
		if err == nil {
			err = s.provide(ctx, file, download)
		}
	}
	for _, column := range s.Columns {
		settings := map[string]string{}
		for name, value := range column.Settings {
			settings[name] = s.local(value)
		}
		s.settings = append(s.settings, settings)
	}
	for _, provider := range s.Providers {
		launch, failure := s.launchOf(provider)
		s.launches, err = append(s.launches, launch), errors.Join(err, failure)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the sweep's programs. No slot may be measuring it.
func (s *Sweep) Close() {
	s.closed.Store(true)
	host.RemoveAll(s.dir)
}

func (s *Sweep) isBuiltin(provider uint32) bool { return s.Providers[provider].Kind == nil }

func (s *Sweep) isCommands(provider uint32) bool { return s.Providers[provider].GetCommands() != nil }

// checkBuiltins makes sure that this binary has the very code that the sweep was submitted with.
func (s *Sweep) checkBuiltins(builtin *pluginpb.Description) error {
	have := map[string]string{}
	for _, problem := range builtin.Problems {
		have[problem.Name+" reader"] = problem.Version
		for _, generator := range problem.Generators {
			have[problem.Name+" generator "+generator.Name] = generator.Version
		}
		for _, set := range problem.FeatureSets {
			have[problem.Name+" feature set "+set.Name] = set.Version
		}
	}
	for _, solver := range builtin.Solvers {
		have[solver.Problem+" solver "+solver.Name] = solver.Version
	}
	var mismatch error
	check := func(builtin bool, what, version string) {
		if builtin && have[s.Problem+" "+what] != version {
			mismatch = fmt.Errorf("its solverfarm has another version of the built-in %s than the one that submitted the sweep", what)
		}
	}
	check(s.isBuiltin(0), "reader", s.ProblemVersion)
	check(s.Features != nil && s.isBuiltin(s.FeatureProvider), "feature set "+s.Features.GetName(), s.Features.GetVersion())
	for i, generator := range s.Generators {
		check(s.isBuiltin(s.GeneratorProviders[i]), "generator "+generator.Name, generator.Version)
	}
	for _, column := range s.Columns {
		asProcess := slices.ContainsFunc(s.Providers[column.Provider].GetCommands().GetSolvers(), func(c *farmpb.SolverCommand) bool {
			return c.Name == column.Solver && c.Program.Arguments[0] == ""
		})
		check(s.isBuiltin(column.Provider) || asProcess, "solver "+column.Solver, column.Version)
	}
	return mismatch
}

func (s *Sweep) provide(ctx context.Context, file *farmpb.File, download Download) error {
	path := s.local(file.Path)
	if !file.Installed {
		if err := copyBlob(ctx, file.Hash, path, download); err != nil {
			return fmt.Errorf("copying %s: %w", file.Path, err)
		}
	} else if info, err := os.Stat(path); err == nil {
		s.installed[path] = info
	}
	hash, err := jobs.HashFile(path)
	if err == nil && hex.EncodeToString(hash) != file.Hash {
		err = fmt.Errorf("its %s differs from the one that the sweep was submitted with", file.Path)
	}
	return err
}

func copyBlob(ctx context.Context, hash, path string, download Download) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	return errors.Join(download(ctx, hash, file), file.Close())
}

// local maps a copied file to its copy. Copies keep their places relative to each other,
// so that a program finds its libraries and modules.
func (s *Sweep) local(argument string) string {
	for _, file := range s.Files {
		if prefix, found := strings.CutSuffix(argument, file.Path); found && !file.Installed && (prefix == "" || strings.HasSuffix(prefix, "=")) {
			return prefix + filepath.Join(s.dir, "root", filepath.Join("/", file.Path))
		}
	}
	return argument
}

func (s *Sweep) localize(program *farmpb.Program) {
	for i, argument := range program.GetArguments() {
		if program.Arguments[i] = s.local(argument); i == 0 && argument == "" {
			program.Arguments[i] = host.Self()
		}
	}
	for name, target := range program.GetLinks() {
		program.Links[name] = s.local(target)
	}
}

func (s *Sweep) launchOf(provider *farmpb.Provider) (host.Launch, error) {
	provider = proto.CloneOf(provider)
	if plugin := provider.GetPlugin(); plugin != nil {
		s.localize(plugin)
		return host.Launch{Arguments: plugin.Arguments, Links: plugin.Links}, nil
	}
	commands := provider.GetCommands()
	if commands == nil {
		return host.Launch{Arguments: []string{host.Self(), host.BuiltinRole}}, nil
	}
	for _, solver := range commands.Solvers {
		s.localize(solver.Program)
	}
	for _, generator := range commands.Generators {
		s.localize(generator.Program)
	}
	s.localize(commands.Features.GetProgram())
	s.localize(commands.Validator)
	path := filepath.Join(s.dir, "commands")
	config, err := proto.Marshal(commands)
	return host.Launch{Arguments: []string{host.Self(), host.CommandsRole, path}, StartsCommands: true},
		errors.Join(err, os.WriteFile(path, config, 0o600))
}

// checkInstalled notices a system update in mid-sweep.
func (s *Sweep) checkInstalled() error {
	for path, before := range s.installed {
		if !unchanged(path, before) {
			return fmt.Errorf("its %s has changed since the sweep was submitted", path)
		}
	}
	return nil
}

func unchanged(path string, before os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}
