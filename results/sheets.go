package results

import (
	"bytes"
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
)

func formatNumber(value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return ""
	}
	magnitude := math.Abs(value)
	if magnitude != 0 && (magnitude < 1e-9 || magnitude >= 1e21) {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// formatSeconds is formatNumber for a time. It moves the decimal point by hand, which is several times as fast.
func formatSeconds(nanos int64) string {
	const second = 1_000_000_000
	if nanos < 0 {
		return formatNumber(seconds(nanos))
	}
	text := strconv.AppendInt(make([]byte, 0, 24), nanos/second, 10)
	point := len(text)
	text = strconv.AppendInt(text, second+nanos%second, 10) // Its leading 1 keeps the zeros, and makes way for the point.
	text[point] = '.'
	return string(bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte(".")))
}

// formatPositive leaves the cell empty for 0, which stands for "none".
func formatPositive(value int64) string {
	if value == 0 {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// sheets writes the CSV files, a row at a time. Errors surface in flush.
type sheets struct {
	sweep                       *farmpb.Sweep
	runs, instances, incumbents *csv.Writer
	// spool holds the table with its features last, since an extractor may name new ones in any row.
	spool      *csv.Writer
	features   []string
	featureAt  map[string]int
	parameters []string
	counters   []string
	// counterAt says for each column where its counters go, and after those its metrics.
	counterAt [][]int
	line      []string // A line of runs.csv, kept for its room.
}

func newSheets(sweep *farmpb.Sweep, counters []string, out *bundle.Writer, spool io.Writer) *sheets {
	s := &sheets{
		sweep:      sweep,
		runs:       csv.NewWriter(out.File(bundle.RunsFile)),
		instances:  csv.NewWriter(out.File(bundle.InstancesFile)),
		incumbents: csv.NewWriter(out.File(bundle.IncumbentsFile)),
		spool:      csv.NewWriter(spool),
		features:   slices.Clone(sweep.Features.GetFeatures()),
		featureAt:  map[string]int{},
		counters:   counters,
	}
	for _, column := range sweep.Columns {
		var positions []int
		for _, name := range slices.Concat(column.Counters, column.Metrics) {
			positions = append(positions, slices.Index(counters, name))
		}
		s.counterAt = append(s.counterAt, positions)
	}
	for _, generator := range sweep.Generators {
		for _, parameter := range generator.Parameters {
			if !slices.Contains(s.parameters, parameter.Name) {
				s.parameters = append(s.parameters, parameter.Name)
			}
		}
	}
	s.writeHeaders()
	return s
}

func (s *sheets) writeHeaders() {
	header := slices.Clone(bundle.FirstRunColumns)
	for _, counter := range s.counters {
		header = append(header, csvfile.Escape(counter))
	}
	_ = s.runs.Write(append(header, bundle.LastRunColumns...))

	header = []string{"instance", "source", "parameters", "repetition", "seed", "status", "objective", "reason", "hash", "cpu_model", "feature_seconds", "generator"}
	for _, parameter := range s.parameters {
		header = append(header, bundle.ParameterPrefix+parameter)
	}
	_ = s.instances.Write(header)
	_ = s.incumbents.Write([]string{"instance", "solver", "run", "seconds", "objective"})
}

func (s *sheets) add(row *Row, source string) {
	name := csvfile.Escape(s.sweep.InstanceName(row.Instance))
	source = csvfile.Escape(source)
	s.addInstance(name, source, row)
	for position, number := range row.shownRuns() {
		s.addRun(name, position, number, &row.Cells[position][number])
	}
	if row.Compared() {
		s.addToTable(name, source, row)
	}
}

func (s *sheets) addInstance(name, source string, row *Row) {
	instance, status := row.Instance, row.Status()
	answer, hash := row.Answer, row.Hash
	if status == bundle.StatusPending {
		answer, hash = nil, nil
	}
	if instance.File != nil {
		hash = instance.File.Hash
	}
	var model, featureSeconds string
	if len(row.Records) > 0 {
		model = row.CPUModel
	}
	if row.Features != nil {
		featureSeconds = formatSeconds(row.Features.FeatureNanos)
	}
	line := []string{
		name, source, s.sweep.Parameters(instance), strconv.Itoa(int(instance.Repetition)), formatPositive(int64(instance.Seed)),
		status, csvfile.Escape(answer.GetObjective()), csvfile.Escape(row.Failure + answer.GetReason()),
		hex.EncodeToString(hash), csvfile.Escape(model), featureSeconds, csvfile.Escape(instance.Generator),
	}
	_ = s.instances.Write(append(line, s.parameterValues(instance)...))
}

func (s *sheets) parameterValues(instance *farmpb.Instance) []string {
	values := make([]string, len(s.parameters))
	generator := s.sweep.GeneratorIndex(instance.Generator)
	if generator < 0 {
		return values
	}
	for i, parameter := range s.sweep.Generators[generator].Parameters {
		values[slices.Index(s.parameters, parameter.Name)] = formatNumber(instance.Values[i])
	}
	return values
}

func (s *sheets) addRun(instance string, position, number int, run *Run) {
	column, result := s.sweep.Columns[position], run.Result
	s.line = append(s.line[:0], instance, column.Name, strconv.Itoa(number+1), run.Status.Word(),
		formatSeconds(run.CPUNanos), formatSeconds(run.WallNanos), csvfile.Escape(run.Answer.Text()),
		csvfile.Escape(run.Record.Host.GetName()), strconv.Itoa(int(run.Record.Core)))

	first := len(s.line)
	s.line = append(s.line, make([]string, len(s.counters))...)
	waited := ""
	if !run.Shortened {
		s.fillCounters(s.line[first:], position, result)
	}
	if !run.Shortened && result.WaitedNanos > 0 {
		waited = formatSeconds(result.WaitedNanos)
	}
	s.line = append(s.line, strconv.Itoa(int(run.Seed)), formatPositive(result.PeakMemory), csvfile.Escape(run.Reason), waited)
	_ = s.runs.Write(s.line)

	for _, incumbent := range result.Incumbents {
		if !run.Shortened || incumbent.Nanos <= run.Nanos(s.sweep) {
			_ = s.incumbents.Write([]string{instance, column.Name, s.line[2], formatSeconds(incumbent.Nanos), formatNumber(incumbent.Objective)})
		}
	}
}

func (s *sheets) fillCounters(cells []string, position int, result *pluginpb.RunResult) {
	column, places := s.sweep.Columns[position], s.counterAt[position]
	for i := range min(len(result.Counters), len(column.Counters)) {
		cells[places[i]] = strconv.FormatInt(result.Counters[i], 10)
	}
	for i := range min(len(result.Metrics), len(column.Metrics)) {
		cells[places[len(column.Counters)+i]] = formatNumber(result.Metrics[i])
	}
}

func (s *sheets) addToTable(name, source string, row *Row) {
	line := []string{name, source}
	for _, cell := range row.Cells {
		value := math.NaN()
		if cell.Status() == pluginpb.Status_OK {
			value = sampleOf(s.sweep, cell).mean
		}
		line = append(line, formatNumber(value))
	}
	first := len(line)
	for i, value := range row.Features.GetFeatures() {
		at := first + i
		if len(row.Features.FeatureNames) > 0 {
			at = first + s.featurePosition(row.Features.FeatureNames[i])
		}
		line = append(line, make([]string, max(0, at+1-len(line)))...)
		line[at] = formatNumber(value)
	}
	_ = s.spool.Write(line)
}

func (s *sheets) featurePosition(name string) int {
	position, known := s.featureAt[name]
	if !known {
		position = len(s.features)
		s.featureAt[name] = position
		s.features = append(s.features, name)
	}
	return position
}

func (s *sheets) flush() (err error) {
	for _, sheet := range []*csv.Writer{s.runs, s.instances, s.incumbents, s.spool} {
		sheet.Flush()
		err = errors.Join(err, sheet.Error())
	}
	return err
}

// writeTable turns the spool into metadata.csv.
func (s *sheets) writeTable(w io.Writer, spool io.Reader) error {
	header := []string{"Instances", "Source"}
	for _, feature := range s.features {
		header = append(header, "feature_"+feature)
	}
	for _, column := range s.sweep.Columns {
		header = append(header, "algo_"+column.Name)
	}
	table := csv.NewWriter(w)
	_ = table.Write(header)

	rows := csv.NewReader(spool)
	rows.FieldsPerRecord = -1
	rows.ReuseRecord = true
	firstFeature := 2 + len(s.sweep.Columns)
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			table.Flush()
			return table.Error()
		}
		if err != nil {
			return err
		}
		row = append(row, make([]string, max(0, len(header)-len(row)))...)
		_ = table.Write(slices.Concat(row[:2], row[firstFeature:len(header)], row[2:firstFeature]))
	}
}
