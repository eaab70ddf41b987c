package measure

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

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
	ranking   ranking
	installed map[string]stamp
	closed    atomic.Bool
}

// Download copies a blob from the ledger.
type Download func(ctx context.Context, hash string, to io.Writer) error

// Prepare copies a revision's programs to the scratch space, or says why it cannot be run here.
func (n *Node) Prepare(ctx context.Context, revision *farmpb.Revision, download Download) (_ *Sweep, err error) {
	s := &Sweep{Sweep: revision.Sweep, Revision: revision, installed: map[string]stamp{}}
	if err := s.checkBuiltins(n.builtin); err != nil {
		return nil, err
	}
	for _, folder := range s.InputFolders {
		if _, err := os.Stat(folder); err != nil {
			return nil, fmt.Errorf("its input files are missing: %w", err)
		}
	}
	s.dir, err = os.MkdirTemp(n.scratch.Dir, "sweep")
	if err != nil {
		return nil, err
	}
	err = s.providePrograms(ctx, n.self, download)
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

func unchanged(path string, before os.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, before) && now.Size() == before.Size() && now.ModTime().Equal(before.ModTime())
}
