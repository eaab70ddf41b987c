package results

import (
	"encoding/csv"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/csvfile"
)

func formatNumber(value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return ""
	}
	if magnitude := math.Abs(value); magnitude != 0 && (magnitude < 1e-9 || magnitude >= 1e21) {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// formatPositive leaves the cell empty for 0, which stands for "none".
func formatPositive(value int64) string {
	if value == 0 {
		return ""
	}
	return strconv.FormatInt(value, 10)
}

// Instance statuses besides the outcomes optimal, infeasible and unbounded.
const (
	statusUnknown = "unknown"
	statusFailed  = "failed"
	statusPending = "pending"
)

func inTable(status string) bool {
	return status == statusUnknown || status == pluginpb.Outcome_OPTIMAL.Word()
}

func (r *Row) status() string {
	switch {
	case r.Failure != "":
		return statusFailed
	case !r.Done():
		return statusPending
	case !r.Confirmed():
		return statusUnknown
	}
	return r.Answer.Outcome.Word()
}

// sheets writes the three CSV files, a row at a time. Errors surface in flush.
type sheets struct {
	sweep           *farmpb.Sweep
	runs, instances *csv.Writer
	// spool holds the table with its features last, since an extractor may name new ones in any row.
	spool        *csv.Writer
	features     []string
	featureAt    map[string]int
	counterCount int
	counterAt    [][]int  // Per column, where each of its counters goes.
	line         []string // Of runs.csv, kept for its room.
}

func newSheets(sweep *farmpb.Sweep, counters []string, runs, instances, spool io.Writer) *sheets {
	s := &sheets{
		sweep: sweep, runs: csv.NewWriter(runs), instances: csv.NewWriter(instances), spool: csv.NewWriter(spool),
		features: slices.Clone(sweep.Features.GetFeatures()), featureAt: map[string]int{}, counterCount: len(counters),
	}
	for _, column := range sweep.Columns {
		var positions []int
		for _, counter := range column.Counters {
			positions = append(positions, slices.Index(counters, counter))
		}
		s.counterAt = append(s.counterAt, positions)
	}
	header := []string{"instance", "solver", "run", "status", "cpu_seconds", "wall_seconds", "objective", "host", "core"}
	for _, counter := range counters {
		header = append(header, csvfile.Escape(counter))
	}
	_ = s.runs.Write(append(header, "seed", "peak_memory_bytes", "reason"))
	_ = s.instances.Write([]string{
		"instance", "source", "parameters", "repetition", "seed", "status", "objective", "reason", "hash", "cpu_model", "feature_seconds",
	})
	return s
}

func (s *sheets) add(entry *farmpb.Row, row *Row, status string) {
	name, source := csvfile.Escape(s.sweep.InstanceName(entry.Instance)), csvfile.Escape(entry.Source)
	if status == statusPending {
		row = &Row{}
	}
	var model, featureSeconds string
	if len(row.Records) > 0 {
		model = row.Records[0].Host.GetCpuModel()
	}
	if row.Features != nil {
		featureSeconds = formatNumber(seconds(row.Features.FeatureNanos))
	}
	hash := row.Hash
	if entry.Instance.File != nil {
		hash = entry.Instance.File.Hash
	}
	_ = s.instances.Write([]string{
		name, source, s.sweep.Parameters(entry.Instance), strconv.Itoa(int(entry.Instance.Repetition)), formatPositive(int64(entry.Instance.Seed)),
		status, csvfile.Escape(row.Answer.GetObjective()), csvfile.Escape(row.Failure + row.Answer.GetReason()), hex.EncodeToString(hash), csvfile.Escape(model), featureSeconds,
	})
	for i, cell := range row.Cells {
		s.addRuns(name, i, cell)
	}
	if inTable(status) {
		s.addToTable(name, source, row)
	}
}

func (s *sheets) addRuns(name string, column int, cell Cell) {
	for i, run := range cell.GetRuns() {
		s.line = append(s.line[:0], name, s.sweep.Columns[column].Name, strconv.Itoa(i+1), run.Status.Word(),
			formatNumber(seconds(run.CpuNanos)), formatNumber(seconds(run.WallNanos)), csvfile.Escape(run.Answer.Text()),
			csvfile.Escape(cell.Record.Host.GetName()), strconv.Itoa(int(cell.Record.Core)))
		first := len(s.line)
		s.line = append(s.line, make([]string, s.counterCount)...)
		for j, value := range run.Counters[:min(len(run.Counters), len(s.counterAt[column]))] {
			s.line[first+s.counterAt[column][j]] = strconv.FormatInt(value, 10)
		}
		s.line = append(s.line, strconv.Itoa(int(cell.Seeds[i])), formatPositive(run.PeakMemory), csvfile.Escape(run.Reason))
		_ = s.runs.Write(s.line)
	}
}

func (s *sheets) addToTable(name, source string, row *Row) {
	line := []string{name, source}
	for _, cell := range row.Cells {
		value := math.NaN()
		if StatusOf(cell.Cell) == pluginpb.Status_OK {
			value = sampleOf(s.sweep, cell.Cell).mean
		}
		line = append(line, formatNumber(value))
	}
	first := len(line)
	for i, value := range row.Features.GetFeatures() {
		at := first + i
		if names := row.Features.FeatureNames; len(names) > 0 {
			at = first + s.featurePosition(names[i])
		}
		line = append(line, make([]string, max(0, at+1-len(line)))...)
		line[at] = formatNumber(value)
	}
	_ = s.spool.Write(line)
}

func (s *sheets) featurePosition(name string) int {
	if _, known := s.featureAt[name]; !known {
		s.featureAt[name], s.features = len(s.features), append(s.features, name)
	}
	return s.featureAt[name]
}

func (s *sheets) flush() (err error) {
	for _, sheet := range []*csv.Writer{s.runs, s.instances, s.spool} {
		sheet.Flush()
		err = errors.Join(err, sheet.Error())
	}
	return err
}

// writeTable turns the spool into metadata.csv.
func (s *sheets) writeTable(w io.Writer, spool io.Reader) error {
	table, header := csv.NewWriter(w), []string{"Instances", "Source"}
	for _, feature := range s.features {
		header = append(header, "feature_"+feature)
	}
	for _, column := range s.sweep.Columns {
		header = append(header, "algo_"+column.Name)
	}
	_ = table.Write(header)
	rows := csv.NewReader(spool)
	rows.FieldsPerRecord, rows.ReuseRecord = -1, true
	for first := 2 + len(s.sweep.Columns); ; {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			table.Flush()
			return table.Error()
		} else if err != nil {
			return err
		}
		row = append(row, make([]string, max(0, len(header)-len(row)))...)
		_ = table.Write(slices.Concat(row[:2], row[first:len(header)], row[2:first]))
	}
}
