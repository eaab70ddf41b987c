package load

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// readBundleRuns reads runs.csv, and from the other files what that leaves out.
func readBundleRuns(b *bundle.Reader, path string, options RunOptions) (*runs.Set, error) {
	set, err := readRunsCSV(b, path, runs.Format{NoMetrics: options.noMetrics})
	if err != nil {
		return nil, err
	}
	for r, run := range set.Runs {
		set.Runs[r] = withinLimit(run, set.Limit)
	}
	if hasLogs(b) {
		addOrigins(set, path)
	}
	if err := readIncumbents(set, b); err != nil {
		return nil, err
	}
	finished, err := describeInstances(set, b, true)
	if err != nil {
		return nil, err
	}
	if len(finished) < b.Manifest.Jobs && len(finished) > 0 {
		set.Notef("Solvers were timed on %d of the sweep's %d instances; instances.csv says what became of the others.", len(finished), b.Manifest.Jobs)
	}
	if len(finished) < len(set.Instances) {
		set = set.Keep(finished, table.UpTo(len(set.Solvers)))
	}
	return set, nil
}

// readRunsCSV reads runs.csv and the manifest. Of the format, the caller sets only what is to be kept.
func readRunsCSV(b *bundle.Reader, path string, format runs.Format) (*runs.Set, error) {
	manifest := b.Manifest
	started := manifest.Jobs - manifest.Instances[bundle.StatusPending]
	if started > table.MaxRows {
		return nil, usage.Errorf("%s has more than the limit of %d instances", path, table.MaxRows)
	}
	file, err := b.Open(bundle.RunsFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	format.Measure, format.Clock, format.ExactNames = measureOf(manifest), runs.CPU, true
	format.ExpectedRuns = started * manifest.Runs * len(manifest.Solvers)
	if manifest.Measure == bundle.MeasureWall {
		format.Clock = runs.Wall
	}
	set, err := runs.ReadCSV(file, b.Path(bundle.RunsFile), format)
	if err != nil {
		return nil, err
	}
	set.Name, set.Limit = manifest.Sweep, manifest.TimeoutSeconds
	set.Maximize = manifest.Maximize || manifest.Sense == "maximize"
	set.Notes = append(set.Notes, manifest.Warnings...)
	set.Metrics = slices.DeleteFunc(set.Metrics, func(metric table.Column) bool { return !slices.Contains(manifest.Counters, metric.Name) })
	describeSolvers(set, b, path)
	return set, nil
}

// withinLimit caps the time of a solved run. A suspension, or the end of a heuristic's budget, may lift it past the limit that it met.
func withinLimit(run runs.Run, limit float64) runs.Run {
	if run.Status == runs.OK && limit > 0 {
		run.Seconds = min(run.Seconds, limit)
	}
	return run
}

// hasLogs reports whether logs.zip is more than an empty archive.
func hasLogs(b *bundle.Reader) bool {
	const emptyArchive = 22
	info, err := fs.Stat(b.FS, bundle.LogsFile)
	return err == nil && info.Size() > emptyArchive
}

func addOrigins(set *runs.Set, path string) {
	for _, instance := range set.Instances {
		set.Origins = append(set.Origins, runs.Origin{Bundle: path, Instance: instance.Name})
	}
	for r, run := range set.Runs {
		set.Runs[r].Origin = run.Instance
	}
}

func describeSolvers(set *runs.Set, b *bundle.Reader, path string) {
	for s := range set.Solvers {
		solver := &set.Solvers[s]
		solver.Column, solver.Sitting = solver.Name, path
		solver.CPUModels = slices.Sorted(slices.Values(b.Manifest.CPUModels()))
		at := slices.IndexFunc(b.Manifest.Solvers, func(summary bundle.SolverSummary) bool { return summary.Name == solver.Name })
		if at < 0 { // Somebody added it to runs.csv.
			solver.Unchecked = true
			continue
		}
		summary := b.Manifest.Solvers[at]
		solver.Unchecked, solver.Timing, solver.Cores, solver.Drift = summary.Unchecked, summary.Timing, summary.Cores, summary.Drift
		solver.Version = fmt.Sprint(summary.Version, " ", settingsText(summary.Settings), " ", max(summary.Cores, 1))
		others := maps.Clone(summary.Settings)
		delete(others, "cores")
		solver.Series = summary.Solver
		if len(others) > 0 {
			solver.Series += " " + settingsText(others)
		}
	}
}

// describeInstances returns the instances that have runs and are not still being measured. It sets their
// families and parameter sets and, with details, their hashes, generators and parameters.
func describeInstances(set *runs.Set, b *bundle.Reader, details bool) (finished []int, err error) {
	file, err := b.Open(bundle.InstancesFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csvfile.NewReader(file, b.Path(bundle.InstancesFile), func(cells []string) bool { return slices.Contains(cells, "instance") })
	if err != nil {
		return nil, err
	}
	places := instancePlaces(set)
	var families runs.Names
	columns := table.IndexByName(rows.Header)
	rows.Untrimmed = []int{columns["instance"]}
	err = rows.Each(len(rows.Header), func(cells []string) error {
		text := func(column string) string {
			if place, ok := columns[column]; ok {
				return csvfile.Unescape(cells[place])
			}
			return ""
		}
		place, hasRuns := places[text("instance")]
		if !hasRuns || text("status") == bundle.StatusPending {
			return nil
		}
		finished = append(finished, place)
		instance := &set.Instances[place]
		family, _ := families.Index(text("source"))
		instance.Family = families.List[family]
		parameters := text("parameters")
		if parameters != "" {
			instance.ParameterSet = bundle.WithoutRepetition(instance.Name)
		}
		if !details {
			return nil
		}
		instance.Hash = text("hash")
		for c, header := range rows.Header {
			if name, ok := strings.CutPrefix(header, bundle.ParameterPrefix); ok && cells[c] != "" {
				instance.AddParameter(name, cells[c])
			}
		}
		if parameters != "" {
			instance.AddParameters(parameters)
			instance.Generator = cmp.Or(text("generator"), strings.TrimSuffix(instance.ParameterSet, "_"+strings.ReplaceAll(parameters, " ", "_")))
		}
		return nil
	})
	return finished, err
}

func instancePlaces(set *runs.Set) map[string]int {
	places := make(map[string]int, len(set.Instances))
	for i, instance := range set.Instances {
		places[instance.Name] = i
	}
	return places
}

func readIncumbents(set *runs.Set, b *bundle.Reader) error {
	if !b.Has(bundle.IncumbentsFile) {
		return nil
	}
	type runName struct{ instance, solver, number string }
	series := map[runName][]runs.Incumbent{}
	err := b.EachRecord(bundle.IncumbentsFile, []string{"instance", "solver", "run", "seconds", "objective"}, func(cells []string) error {
		seconds, err := csvfile.ParseFinite(cells[3])
		if err != nil {
			return err
		}
		objective, err := csvfile.ParseFinite(cells[4])
		name := runName{csvfile.Unescape(cells[0]), csvfile.Unescape(cells[1]), cells[2]}
		series[name] = append(series[name], runs.Incumbent{Seconds: seconds, Objective: objective})
		return err
	})
	if err != nil || len(series) == 0 {
		return err
	}
	set.Incumbents = map[int][]runs.Incumbent{}
	for r, run := range set.Runs {
		found := series[runName{set.Instances[run.Instance].Name, set.Solvers[run.Solver].Name, strconv.Itoa(int(run.Number))}]
		if found != nil {
			slices.SortStableFunc(found, func(a, b runs.Incumbent) int { return cmp.Compare(a.Seconds, b.Seconds) })
			set.Incumbents[r] = found
		}
	}
	return nil
}
