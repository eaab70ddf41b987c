package bundle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// hintedInstances is how many names an error offers for an unknown instance.
const hintedInstances = 5

// Log is what one run printed.
type Log struct {
	RunName
	// Status is as in runs.csv.
	Status string
	*runlog.Log
}

// Heading says whose log it is.
func (l *Log) Heading() string {
	return fmt.Sprintf("%s on %s, run %d: %s", l.Solver, l.Instance, l.Run, l.Status)
}

// A LogSearch is shown a sweep's instances and runs, and finds the run that a user means.
type LogSearch struct {
	// Wanted has Run 0 for the first run that is not ok or, if all are, the first.
	Wanted RunName

	instanceFound bool
	// instances are a few of the others, those like the wanted one first.
	instances []string
	solvers   []string
	runs      []Log
}

// SeeInstance reports whether an instance is the wanted one. If so, the search needs to see its runs.
func (s *LogSearch) SeeInstance(name string) bool {
	switch {
	case name == s.Wanted.Instance:
		s.instanceFound = true
		return true
	case slices.Contains(s.instances, name):
	case strings.Contains(name, s.Wanted.Instance):
		s.instances = slices.Insert(s.instances[:min(len(s.instances), hintedInstances-1)], 0, name)
	case len(s.instances) < hintedInstances:
		s.instances = append(s.instances, name)
	}
	return false
}

// SeeRun takes one of the wanted instance's runs.
func (s *LogSearch) SeeRun(solver string, number int, status string) {
	if !slices.Contains(s.solvers, solver) {
		s.solvers = append(s.solvers, solver)
	}
	if solver == s.Wanted.Solver {
		s.runs = append(s.runs, Log{RunName: RunName{s.Wanted.Instance, solver, number}, Status: status})
	}
}

// Read returns the log of the run that was found. stored fetches a run's log, and gives nothing if that was not kept.
func (s *LogSearch) Read(stored func(RunName) ([]byte, error)) (*Log, error) {
	log, err := s.found()
	if err != nil {
		return nil, err
	}
	data, err := stored(log.RunName)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, usage.Errorf("there is no log of %s. Only commands have logs, and `logs` in the sweep file says which of them are kept", log.Heading())
	}
	log.Log, err = runlog.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("the log of %s: %w", log.Heading(), err)
	}
	return log, nil
}

func (s *LogSearch) found() (*Log, error) {
	wanted := s.Wanted
	switch {
	case !s.instanceFound && len(s.instances) > 0:
		return nil, usage.Errorf("there is no run on an instance %q: instances have names such as %s", wanted.Instance, strings.Join(s.instances, ", "))
	case len(s.solvers) == 0:
		return nil, usage.Errorf("there is no run on the instance %q", wanted.Instance)
	case len(s.runs) == 0:
		return nil, fmt.Errorf("among the runs on %s: %w", wanted.Instance, usage.Unknown("solver", wanted.Solver, s.solvers))
	case wanted.Run == 0:
		return &s.runs[max(0, slices.IndexFunc(s.runs, func(run Log) bool { return run.Status != "ok" }))], nil
	}
	at := slices.IndexFunc(s.runs, func(run Log) bool { return run.Run == wanted.Run })
	if at < 0 {
		return nil, usage.Errorf("%s has no run %d on %s: its last is %d", wanted.Solver, wanted.Run, wanted.Instance, s.runs[len(s.runs)-1].Run)
	}
	return &s.runs[at], nil
}

// FindLog returns the log of a run, which is named as in [LogSearch].
func (r *Reader) FindLog(wanted RunName) (*Log, error) {
	search := &LogSearch{Wanted: wanted}
	err := r.EachRecord(RunsFile, []string{"instance", "solver", "run", "status"}, func(cells []string) error {
		if !search.SeeInstance(csvfile.Unescape(cells[0])) {
			return nil
		}
		number, err := strconv.Atoi(cells[2])
		search.SeeRun(csvfile.Unescape(cells[1]), number, cells[3])
		return err
	})
	if err != nil {
		return nil, err
	}
	logs, err := r.OpenLogs()
	if err != nil {
		return nil, err
	}
	defer logs.Close()
	return search.Read(logs.Read)
}
