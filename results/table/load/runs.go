package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/benchexec"
	"github.com/solverfarm/solverfarm/results/table/runs"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// RunOptions say what a plain table does not record. The zero value stands for CPU seconds with no known limit.
type RunOptions struct {
	// Timeout is the time limit in seconds. It may also lower the limit that an input records.
	Timeout float64
	// Minimize and Maximize say that the table compares objectives, and in which direction.
	Minimize, Maximize bool

	noMetrics bool
}

func (o RunOptions) measure() table.Measure {
	if o.Minimize || o.Maximize {
		return table.Objective
	}
	return table.Time
}

// Runs sets the runs of several inputs side by side, on the instances that they share. An argument is INPUT or
// INPUT:SOLVER, and an input is what Table reads, a table of runs, or BenchExec's results as a file or a folder.
func Runs(options RunOptions, arguments ...string) (*runs.Set, error) {
	var paths []string
	chosen := map[string][]string{}
	for _, argument := range arguments {
		path, solver := splitSolver(argument)
		if chosen[path] == nil {
			paths = append(paths, path)
		}
		chosen[path] = append(chosen[path], solver)
	}
	var inputs []input
	for _, path := range paths {
		set, err := readInput(path, options)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(chosen[path], "") {
			set, err = keepSolvers(set, path, chosen[path]...)
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input{set, path})
	}
	joined, err := joinRuns(inputs, poolSolvers)
	if err != nil {
		return nil, err
	}
	return finishRuns(joined)
}

// splitSolver reads INPUT:SOLVER. Both may hold colons, so the input is the longest part that exists.
func splitSolver(argument string) (path, solver string) {
	for end := len(argument); end > 0; end = strings.LastIndex(argument[:end], ":") {
		if _, err := os.Stat(argument[:end]); err == nil {
			return filepath.Clean(argument[:end]), strings.TrimPrefix(argument[end:], ":")
		}
	}
	return argument, ""
}

func keepSolvers(set *runs.Set, path string, names ...string) (*runs.Set, error) {
	var solvers []int
	for _, name := range names {
		solver := table.IndexOf(set.SolverNames(), name)
		if solver < 0 {
			return nil, fmt.Errorf("%s: %w", path, usage.Unknown("solver", name, set.SolverNames()))
		}
		if !slices.Contains(solvers, solver) {
			solvers = append(solvers, solver)
		}
	}
	return set.Keep(table.UpTo(len(set.Instances)), solvers), nil
}

// finishRuns keeps the shared instances, and finds a time limit if the inputs record none.
func finishRuns(set *runs.Set) (*runs.Set, error) {
	set = set.Shared()
	nameTasks(set)
	if len(set.Instances) == 0 {
		return nil, noSharedInstance(set)
	}
	if set.Measure != table.Time || set.Limit > 0 || set.AllSolved() {
		return set, nil
	}
	for _, run := range set.Runs {
		if run.Seconds > set.Limit {
			set.Limit = run.Seconds
		}
	}
	if set.Limit == 0 {
		return nil, usage.Errorf("%s has no times and no time limit: give --timeout SECONDS", set.Name)
	}
	set.Notef("The input records no time limit, so its longest run (%.4g s) stands in for it, which flatters solvers that fail. Give the true limit with --timeout.", set.Limit)
	return set, nil
}

func noRuns(path string) error { return usage.Errorf("%s has no runs", path) }

func noSharedInstance(set *runs.Set) error {
	return usage.Errorf("%s: there is no instance on which all of %s were run", set.Name, strings.Join(set.SolverNames(), ", "))
}

// readInput reads one input and applies the options.
func readInput(path string, options RunOptions) (*runs.Set, error) {
	set, err := readAnyFormat(path, options)
	if err != nil {
		return nil, err
	}
	if len(set.Runs) == 0 {
		return nil, noRuns(path)
	}
	if options.measure() == table.Objective && (set.Measure != table.Objective || set.Maximize != options.Maximize) {
		return nil, usage.Errorf("%s records what it compares, and in which direction: --minimize and --maximize are for plain tables", path)
	}
	set.ReadNames()
	switch {
	case options.Timeout == 0 || options.Timeout == set.Limit:
	case set.Measure == table.Objective && set.Limit > 0:
		return nil, usage.Errorf("%s compares the objectives reached within %g s, which --timeout cannot change", path, set.Limit)
	case set.Measure == table.Objective:
		set.Limit = options.Timeout
	case set.Limit > 0 && options.Timeout > set.Limit && set.Has(runs.Timeout):
		return nil, usage.Errorf("%s has runs that were stopped at %g s, so --timeout cannot be more than that", path, set.Limit)
	default:
		set.HoldTo(options.Timeout)
	}
	return set, nil
}

func readAnyFormat(path string, options RunOptions) (*runs.Set, error) {
	opened, err := bundle.Open(path)
	if err != nil {
		return nil, err
	}
	if opened != nil {
		defer opened.Close()
		return readBundleRuns(opened, path, options)
	}
	folder, err := userfile.OpenFolder(path)
	if err != nil {
		return nil, err
	}
	if folder == nil {
		return readRunsFile(path, options)
	}
	defer folder.Close()
	entries, err := fs.ReadDir(folder.FS, ".")
	if err != nil {
		return nil, userfile.Error(path, 0, err)
	}
	var results []input
	for _, entry := range entries {
		if benchexec.IsResultFile(entry.Name()) && strings.Contains(entry.Name(), ".results.") {
			set, err := readBenchExec(folder, entry.Name())
			if err != nil {
				return nil, err
			}
			results = append(results, input{set, folder.Path(entry.Name())})
		}
	}
	if results != nil {
		return joinRuns(results, poolSolvers)
	}
	return readTableRuns(path, options)
}

func readBenchExec(folder *userfile.Folder, name string) (*runs.Set, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return benchexec.Read(file, folder.Path(name))
}

func readRunsFile(path string, options RunOptions) (*runs.Set, error) {
	if filepath.Ext(path) == ".toml" {
		return nil, usage.Errorf("%s is a sweep file: give the bundle that `solverfarm run` writes for it", path)
	}
	if benchexec.IsResultFile(path) {
		return readBenchExec(userfile.Dir(filepath.Dir(path)), filepath.Base(path))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	set, err := runs.ReadCSV(file, path, runs.Format{Measure: options.measure(), Clock: runs.CPU, NoMetrics: options.noMetrics})
	if errors.Is(err, runs.ErrNotRuns) {
		return readTableRuns(path, options)
	}
	if err != nil {
		return nil, err
	}
	set.Name, set.Maximize = filepath.Base(path), options.Maximize
	if set.Measure == table.Time && options.Timeout == 0 && !set.AllSolved() {
		return nil, usage.Errorf("%s has runs that are not ok, and what they cost depends on the time limit: give --timeout SECONDS", path)
	}
	return set, nil
}

// readTableRuns reads a scenario, or a table with a column for each solver.
func readTableRuns(path string, options RunOptions) (*runs.Set, error) {
	t, err := readTable(path)
	if errors.Is(err, csvfile.ErrNoHeader) {
		return nil, usage.Errorf("%s: %w; a table with a row for each instance needs Instances and algo_NAME", path, runs.ErrNotRuns)
	}
	if err != nil {
		return nil, err
	}
	if t.Measure == "" && t.ParameterSets == nil && len(t.Features) > 0 {
		// The ISA toolkits' tables number their repetitions without a mark.
		t.ParameterSets = table.GuessParameterSets(t.Instances)
	}
	if t.Measure == "" {
		t.Measure, t.Maximize = options.measure(), options.Maximize
		if t.Measure == table.Time {
			t.Notef("The table does not say what it holds, and is read as seconds. For objectives, give --minimize or --maximize.")
		}
	}
	if t.Measure == table.Time {
		if err := t.CheckTimes(); err != nil {
			return nil, err
		}
	}
	t.Name = t.Title()
	return runs.OfTable(t), nil
}

// nameTasks adds the task to a name that several instances have.
func nameTasks(set *runs.Set) {
	counts := map[string]int{}
	for _, instance := range set.Instances {
		if instance.Task != "" {
			counts[instance.Name]++
		}
	}
	for i, instance := range set.Instances {
		if counts[instance.Name] > 1 {
			set.Instances[i].Name += " (" + instance.Task + ")"
		}
	}
}
