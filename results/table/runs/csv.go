package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// ErrNotRuns means that a file has no header with the columns instance and solver.
var ErrNotRuns = errors.New("found no header: a table of runs needs the columns instance, solver, status and cpu_seconds")

// A Format says how to read a table of runs.
type Format struct {
	// Measure and Clock say which column is compared. A table that has only wall_seconds is read by that.
	Measure table.Measure
	Clock   Clock
	// ExactNames keeps the spaces around an instance's name, as a bundle needs.
	ExactNames bool
	// NoMetrics leaves the further columns unread.
	NoMetrics bool
	// Visit, if it is set, is given each run, without its host and reason. The set then holds no runs and no metrics.
	Visit func(Run)
	// ExpectedRuns is the number of runs to make room for.
	ExpectedRuns int
}

// ReadCSV reads a table with the columns of runs.csv. Any further column of numbers is a metric. Errors start with name.
func ReadCSV(file io.Reader, name string, format Format) (*Set, error) {
	rows, err := csvfile.NewReader(file, name, isHeader)
	if errors.Is(err, csvfile.ErrNoHeader) {
		return nil, usage.Errorf("%s: %w", name, ErrNotRuns)
	}
	if err != nil {
		return nil, err
	}
	r := &csvReader{rows: rows, visit: format.Visit, set: &Set{Name: name, Measure: format.Measure, Clock: format.Clock}}
	if err := r.readHeader(); err != nil {
		return nil, rows.Errorf("%w", err)
	}
	if format.Visit == nil {
		r.set.Runs = slices.Grow(r.set.Runs, max(0, min(format.ExpectedRuns, mostExpectedRuns)))
	}
	if format.NoMetrics || format.Visit != nil {
		r.metrics = nil
	}
	if format.ExactNames {
		rows.Untrimmed = []int{r.at.instance}
	}
	if err := rows.Each(r.needed, r.addRow); err != nil {
		return nil, err
	}
	r.finish()
	return r.set, nil
}

func isHeader(cells []string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return columnName(cell) == name })
	}
	return has("instance") && has("solver")
}

// columnName undoes what people do to a header, as in "CPU seconds".
func columnName(header string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(header))
}

// maxMetricValues bounds the runs times the further columns.
const maxMetricValues = 200_000_000

// mostExpectedRuns keeps a wrong count in a manifest from taking much memory.
const mostExpectedRuns = 4_000_000

// absent is the place of a column that the table lacks.
const absent = -1

// csvColumns are the places of the columns that have a meaning of their own.
type csvColumns struct {
	instance, solver, run, status, seconds, waited, objective, host, memory, reason int
	family, group, parameters                                                       int
}

type csvReader struct {
	rows  *csvfile.Reader
	set   *Set
	visit func(Run)

	at         csvColumns
	needed     int   // cells in a row, up to the last column that no run can do without
	parameters []int // the places of the param_ columns
	metrics    []metricColumn

	instances, solvers, hosts, reasons Names
}

// A metricColumn is a further column, which is a metric unless it holds text.
type metricColumn struct {
	table.Column
	place  int
	isText bool
}

func (r *csvReader) readHeader() error {
	places := map[string]int{}
	for place, header := range r.rows.Header {
		name := columnName(header)
		if _, twice := places[name]; twice && name != "" {
			return fmt.Errorf("the column %s appears twice", header)
		}
		places[name] = place
	}
	take := func(names ...string) int {
		found := absent
		for _, name := range slices.Backward(names) {
			if place, ok := places[name]; ok {
				found = place
			}
			delete(places, name)
		}
		return found
	}
	cpu, wall := take("cpu_seconds"), take("wall_seconds")
	r.at = csvColumns{
		instance: take("instance"), solver: take("solver"), run: take("run"), status: take("status"), seconds: cpu,
		waited: take("waited_seconds"), objective: take("objective"), host: take("host"), memory: take("peak_memory_bytes"),
		reason: take("reason"), family: take("source", "family"), group: take("group"), parameters: take("parameters"),
	}
	if r.set.Clock == Wall || cpu == absent && wall != absent {
		r.set.Clock, r.at.seconds, r.at.waited = Wall, wall, absent
	}
	take("core", "seed", "repetition", "")
	for _, place := range slices.Sorted(maps.Values(places)) {
		header := r.rows.Header[place]
		if strings.HasPrefix(columnName(header), bundle.ParameterPrefix) {
			r.parameters = append(r.parameters, place)
		} else {
			r.metrics = append(r.metrics, metricColumn{Column: table.Column{Name: csvfile.Unescape(header)}, place: place})
		}
	}
	r.needed = 1 + max(r.at.instance, r.at.solver, r.at.status, r.at.seconds)
	switch {
	case r.at.instance == absent || r.at.solver == absent:
		return ErrNotRuns
	case r.at.status == absent:
		return errors.New("a table of runs needs a column status")
	case r.set.Measure == table.Objective && r.at.objective == absent:
		return errors.New("a comparison of objectives needs a column objective")
	case r.set.Measure == table.Time && r.at.seconds == absent:
		return errors.New("a table of runs needs a column cpu_seconds or wall_seconds")
	}
	return nil
}

// A row is the cells of one line.
type row []string

func (cells row) text(place int) string {
	if place == absent || place >= len(cells) {
		return ""
	}
	return csvfile.Unescape(cells[place])
}

func (r *csvReader) addRow(record []string) error {
	cells := row(record)
	instance, solver := cells.text(r.at.instance), cells.text(r.at.solver)
	if instance == "" || solver == "" {
		return errors.New("the run has no instance or no solver")
	}
	status, err := ParseStatus(cells.text(r.at.status))
	if err != nil {
		return err
	}
	run := NewRun(r.instanceIndex(instance, cells), r.solverIndex(solver), status, math.NaN())
	if err := r.readNumbers(&run, cells); err != nil {
		return err
	}
	if r.visit != nil {
		r.visit(run)
		return r.set.CheckSize()
	}
	if host := cells.text(r.at.host); host != "" {
		index, _ := r.hosts.Index(host)
		run.Host = int32(index)
	}
	if reason := cells.text(r.at.reason); reason != "" {
		index, _ := r.reasons.Index(reason)
		run.Reason = r.reasons.List[index]
	}
	r.set.Runs = appendDoubling(r.set.Runs, run)
	r.addMetrics(cells)
	if len(r.set.Runs)*len(r.metrics) > maxMetricValues {
		return fmt.Errorf("more than the limit of %d values of metrics", maxMetricValues)
	}
	return r.set.CheckSize()
}

// appendDoubling copies a long slice a quarter as often as append, which adds only a quarter to its room.
func appendDoubling[T any](items []T, item T) []T {
	if len(items) == cap(items) {
		items = slices.Grow(items, len(items))
	}
	return append(items, item)
}

func (r *csvReader) solverIndex(name string) int {
	index, isNew := r.solvers.Index(name)
	if isNew {
		r.set.Solvers = append(r.set.Solvers, Solver{Name: r.solvers.List[index]})
	}
	return index
}

// instanceIndex takes what describes an instance from its first row.
func (r *csvReader) instanceIndex(name string, cells row) int {
	index, isNew := r.instances.Index(name)
	if !isNew {
		return index
	}
	instance := Instance{Name: r.instances.List[index], Family: strings.Clone(cells.text(r.at.family))}
	setting := strings.Clone(cells.text(r.at.parameters))
	instance.AddParameters(setting)
	for _, place := range r.parameters {
		parameter, value := r.rows.Header[place][len(bundle.ParameterPrefix):], cells.text(place)
		if value != "" {
			instance.AddParameter(parameter, strings.Replace(value, ",", ".", 1))
			setting += " " + parameter + "=" + value
		}
	}
	if setting != "" {
		instance.ParameterSet = instance.Family + " " + setting
	}
	instance.ParameterSet = cmp.Or(strings.Clone(cells.text(r.at.group)), instance.ParameterSet)
	r.set.Instances = appendDoubling(r.set.Instances, instance)
	return index
}

func (r *csvReader) number(cells row, place int) (float64, error) {
	value, err := r.rows.Number(cells.text(place))
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", r.rows.Header[place], err)
	}
	if math.IsInf(value, 0) {
		return math.NaN(), nil
	}
	return value, nil
}

func (r *csvReader) readNumbers(run *Run, cells row) error {
	seconds, secondsErr := r.number(cells, r.at.seconds)
	waited, waitedErr := r.number(cells, r.at.waited)
	memory, memoryErr := r.number(cells, r.at.memory)
	if err := cmp.Or(secondsErr, waitedErr, memoryErr); err != nil {
		return err
	}
	run.Seconds, run.Memory = seconds, memory
	if waited > 0 {
		run.Seconds += waited
	}
	// An answer such as SATISFIABLE is no number, and no error.
	if answer := cells.text(r.at.objective); answer != "" && !unicode.IsLetter(rune(answer[0])) {
		objective, err := r.number(cells, r.at.objective)
		if err == nil {
			run.Objective = objective
		}
	}
	if number, err := strconv.ParseInt(cmp.Or(cells.text(r.at.run), "0"), 10, 32); err == nil {
		run.Number = int32(number)
	}
	switch {
	case run.Status > Cutoff:
	case r.set.Measure == table.Objective && math.IsNaN(run.Objective):
		return fmt.Errorf("a run with the status %s needs a number as its objective, not %.40q", run.Status, cells.text(r.at.objective))
	case r.set.Measure == table.Time && !(run.Seconds >= 0):
		return fmt.Errorf("a run with the status %s needs a time of 0 or more, not %.40q", run.Status, cells.text(r.at.seconds))
	}
	return nil
}

func (r *csvReader) addMetrics(cells row) {
	for m := range r.metrics {
		metric := &r.metrics[m]
		if metric.isText {
			continue
		}
		value, err := r.number(cells, metric.place)
		metric.isText = err != nil
		metric.Values = appendDoubling(metric.Values, value)
	}
}

func (r *csvReader) finish() {
	r.set.Hosts = r.hosts.List
	var ignored []string
	for _, metric := range r.metrics {
		if metric.isText {
			ignored = append(ignored, metric.Name)
		} else {
			r.set.Metrics = append(r.set.Metrics, metric.Column)
		}
	}
	if ignored != nil {
		r.set.Notef("Columns that hold text are not shown as metrics: %s.", strings.Join(ignored, ", "))
	}
}
