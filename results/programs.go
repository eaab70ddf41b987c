package results

import (
	"maps"
	"strings"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// describePrograms adds to a manifest, whose solvers are listed, what was run and which changes were declared harmless.
func describePrograms(m *bundle.Manifest, revision *farmpb.Revision) {
	sweep := revision.Sweep.Public()
	for i := range m.Solvers {
		m.Solvers[i].Invocation = describeTrace(sweep, sweep.TraceOf(farmpb.SolverOwner(m.Solvers[i].Name)))
	}
	for _, t := range sweep.Traces {
		if !strings.HasPrefix(t.Owner, farmpb.SolverOwner("")) {
			m.Helpers = append(m.Helpers, bundle.Helper{Name: t.Owner, Invocation: describeTrace(sweep, t)})
		}
	}
	for _, change := range revision.Harmless {
		m.Harmless = append(m.Harmless, bundle.HarmlessChange{Solver: change.Column, Revision: int(change.Revision), Changes: change.Changes})
	}
}

func describeTrace(sweep *farmpb.Sweep, t *farmpb.Trace) bundle.Invocation {
	if t == nil {
		return bundle.Invocation{}
	}
	described := bundle.Invocation{Command: t.Arguments, Environment: map[string]string{}, Files: map[string]string{}, Untraced: t.Blind}
	maps.Copy(described.Environment, t.Environment)
	for name := range t.Inherited {
		described.Environment[name] = bundle.HiddenValue
	}
	for _, file := range sweep.FilesOf(t) {
		if file.Hash != "" {
			described.Files[sweep.FileName(file.Path)] = file.Hash
		}
	}
	return described
}
