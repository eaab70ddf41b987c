package ledger

import (
	"maps"
	"slices"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// ToRetry returns a sweep as its latest revision has it. It refuses a retry of a solver or a host that the sweep does
// not know, which would silently measure nothing.
func (l *Ledger) ToRetry(name string, retry *farmpb.Retry) (sweep *farmpb.Sweep, err error) {
	err = l.readSweep(name, func(s *storedSweep) error {
		state, err := s.revision(0)
		if err != nil {
			return err
		}
		sweep = state.Revision.Sweep
		err = checkSolver(sweep, retry.GetSolver())
		if err != nil {
			return err
		}
		return s.checkHost(retry.GetHost())
	})
	return sweep, err
}

func checkSolver(sweep *farmpb.Sweep, solver string) error {
	known := map[string]bool{}
	for _, column := range sweep.Columns {
		known[column.Name], known[column.Solver] = true, true
	}
	if solver == "" || known[solver] {
		return nil
	}
	return usage.Unknown("solver", solver, slices.Sorted(maps.Keys(known)))
}

func (s *storedSweep) checkHost(host string) error {
	if host == "" {
		return nil
	}
	known := map[string]bool{}
	for _, record := range s.allRecords() {
		name := record.GetHost().GetName()
		if name == host {
			return nil
		}
		known[name] = true
	}
	delete(known, "")
	return usage.Unknown("host", host, slices.Sorted(maps.Keys(known)))
}
