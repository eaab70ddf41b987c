package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results"
)

// The prefixes of the columns of metadata.csv.
const (
	FeaturePrefix = "feature_"
	SolverPrefix  = "algo_"
)

// headerWindow is how far into a file the header must lie.
const headerWindow = 1 << 20

// Text decodes UTF-8, or what a byte-order mark announces.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator))
}

// ReadCSV reads a table in the format of the ISA toolkit, as programs and spreadsheets save it. Errors start with name.
func ReadCSV(r io.Reader, name string) (*Table, error) {
	text, separator, skipped, err := findHeader(Text(r))
	if err != nil {
		return nil, inputError(name, 0, err)
	}
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	reader := csvReader{table: &Table{Name: name}, lines: map[string]int{}}
	for line := skipped; ; {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, inputError(name, skipped+parse.StartLine, parse.Err)
		} else if err != nil {
			return nil, inputError(name, line+1, err)
		}
		line, _ = records.FieldPos(0)
		line += skipped
		if err := reader.add(record, line); err != nil {
			return nil, inputError(name, line, err)
		}
	}
	if line, err := reader.numbers.check(separator); err != nil {
		return nil, inputError(name, line, err)
	}
	if reader.table.Len() == 0 {
		return nil, usage.Errorf("%s: the table has a header but no rows", name)
	}
	last := reader.table.Instances[reader.table.Len()-1]
	if slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, strings.TrimSuffix(strings.ToLower(last), ":")) {
		return nil, inputError(name, reader.lines[last], fmt.Errorf("the last row, %q, looks like a summary: remove it, or rename it if it is an instance", last))
	}
	return reader.table, nil
}

func inputError(name string, line int, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return usage.Errorf("%s: not UTF-8 text: save it as CSV UTF-8", name)
	}
	if line == 0 {
		return usage.Errorf("%s: %w", name, err)
	}
	return usage.Errorf("%s:%d: %w", name, line, err)
}

// findHeader skips the lines above the header, which is the first to name the instances and another column.
func findHeader(r io.Reader) (rest io.Reader, separator rune, skipped int, err error) {
	text := bufio.NewReaderSize(r, headerWindow)
	start, err := text.Peek(headerWindow)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, 0, err
	}
	if bytes.ContainsRune(start, '\r') && !bytes.ContainsRune(start, '\n') { // "CSV (Macintosh)"
		return findHeader(transform.NewReader(text, runes.Map(lineFeedForReturn)))
	}
	offset := 0
	for line := range bytes.Lines(start) {
		for _, separator := range ",;\t|" {
			cells := strings.Split(string(line), string(separator))
			has := func(kinds ...columnKind) bool {
				return slices.ContainsFunc(cells, func(cell string) bool {
					kind, _ := classify(strings.Trim(cell, "\" \t\r\n"))
					return slices.Contains(kinds, kind)
				})
			}
			if has(instanceColumn) && has(featureColumn, solverColumn) {
				_, err := text.Discard(offset)
				return text, separator, skipped, err
			}
		}
		offset += len(line)
		skipped++
	}
	return nil, 0, 0, errors.New("found no header: a table needs a column Instances, and columns feature_NAME and algo_NAME")
}

func lineFeedForReturn(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

type columnKind int

const (
	ignoredColumn columnKind = iota
	instanceColumn
	sourceColumn
	groupColumn
	featureColumn
	solverColumn
)

// classify returns what a header stands for, and the name after its prefix.
func classify(header string) (columnKind, string) {
	switch lower := strings.ToLower(header); {
	case lower == "instances", lower == "instance":
		return instanceColumn, ""
	case lower == "source", lower == "sources":
		return sourceColumn, ""
	case lower == "group":
		return groupColumn, ""
	case strings.HasPrefix(lower, FeaturePrefix):
		return featureColumn, header[len(FeaturePrefix):]
	case strings.HasPrefix(lower, SolverPrefix):
		return solverColumn, header[len(SolverPrefix):]
	}
	return ignoredColumn, ""
}

type csvColumn struct {
	header string
	kind   columnKind
	index  int // among the features or the solvers
}

type csvReader struct {
	table   *Table
	columns []csvColumn
	needed  int            // cells in a row, up to the last column that is read
	lines   map[string]int // by instance
	numbers numberReader
}

func (r *csvReader) add(record []string, line int) error {
	for i := range record {
		record[i] = strings.TrimSpace(record[i])
	}
	filled := func(cell string) bool { return cell != "" }
	switch {
	case r.columns == nil:
		return r.addHeader(record)
	case !slices.ContainsFunc(record, filled):
		return nil
	case len(record) < r.needed, slices.ContainsFunc(record[min(len(record), len(r.columns)):], filled):
		return fmt.Errorf("%d cells where the header has %d", len(record), len(r.columns))
	}
	for i, column := range r.columns[:r.needed] {
		if err := r.addCell(column, record[i], line); err != nil {
			return fmt.Errorf("column %s: %w", column.header, err)
		}
	}
	return r.table.checkSize()
}

func (r *csvReader) addHeader(record []string) error {
	t := r.table
	seen := map[csvColumn]bool{}
	var ignored []string
	for i, header := range record {
		kind, name := classify(header)
		column := csvColumn{header: header, kind: kind}
		key := csvColumn{header: name, kind: kind}
		switch {
		case kind == ignoredColumn:
			if header != "" {
				ignored = append(ignored, header)
			}
		case seen[key]:
			return fmt.Errorf("the column %s appears twice", header)
		case kind >= featureColumn && name == "":
			return fmt.Errorf("the column %s has no name after its prefix", header)
		case kind == featureColumn:
			column.index, t.Features = len(t.Features), append(t.Features, Column{Name: name})
		case kind == solverColumn:
			column.index, t.Solvers = len(t.Solvers), append(t.Solvers, NewSolver(name, nil))
		}
		if kind != ignoredColumn {
			r.needed = i + 1
		}
		seen[key] = true
		r.columns = append(r.columns, column)
	}
	if !seen[csvColumn{kind: instanceColumn}] {
		return errors.New("the header has no column Instances")
	}
	if ignored != nil {
		t.Notes = append(t.Notes, "Columns that start with neither feature_ nor algo_ are ignored: "+strings.Join(ignored, ", ")+".")
	}
	return t.checkSize()
}

func (r *csvReader) addCell(column csvColumn, cell string, line int) error {
	t := r.table
	switch column.kind {
	case instanceColumn:
		name := readText(cell)
		if name == "" {
			return errors.New("the instance has no name")
		}
		if first, ok := r.lines[name]; ok {
			return fmt.Errorf("duplicate instance name %q, first on line %d", name, first)
		}
		r.lines[name] = line
		t.Instances = append(t.Instances, name)
	case sourceColumn:
		t.Sources = append(t.Sources, readText(cell))
	case groupColumn:
		t.ParameterSets = append(t.ParameterSets, cmp.Or(readText(cell), fmt.Sprint("line ", line)))
	case featureColumn:
		value, _, err := r.numbers.read(cell, line)
		t.Features[column.index].Values = append(t.Features[column.index].Values, value)
		return err
	case solverColumn:
		value, outcome, err := r.numbers.read(cell, line)
		solver := &t.Solvers[column.index]
		solver.Values, solver.Outcomes = append(solver.Values, value), append(solver.Outcomes, outcome)
		return err
	}
	return nil
}

// readText undoes results.CellText. It copies, so that a name does not keep its whole line in memory.
func readText(cell string) string {
	if plain, ok := strings.CutPrefix(cell, "'"); ok && results.CellText(plain) == cell {
		cell = plain
	}
	return strings.Clone(cell)
}

func (t *Table) checkSize() error {
	switch {
	case t.Len() > MaxRows:
		return fmt.Errorf("more than the limit of %d instances", MaxRows)
	case len(t.Features) > MaxFeatures:
		return fmt.Errorf("more than the limit of %d features", MaxFeatures)
	case len(t.Solvers) > MaxSolvers:
		return fmt.Errorf("more than the limit of %d solvers", MaxSolvers)
	case t.Len()*(len(t.Features)+len(t.Solvers)) > MaxCells:
		return fmt.Errorf("more than the limit of %d cells", MaxCells)
	}
	return nil
}

// WriteCSV writes the table as metadata.csv. A stopped run is written as the word for it, unless racing stopped it.
func (t *Table) WriteCSV(w io.Writer) error {
	words := [...]string{Timeout: "timeout", Memout: "memout", Failed: "crash"}
	columns := []CSVColumn{TextColumn("Instances", t.Instances)}
	if t.Sources != nil {
		columns = append(columns, TextColumn("Source", t.Sources))
	}
	for _, feature := range t.Features {
		columns = append(columns, NumberColumn(FeaturePrefix+feature.Name, feature.Values))
	}
	for _, solver := range t.Solvers {
		columns = append(columns, CSVColumn{SolverPrefix + solver.Name, func(row int) string {
			return cmp.Or(words[solver.Outcomes[row]], FormatNumber(solver.Values[row]))
		}})
	}
	if t.ParameterSets != nil {
		columns = append(columns, TextColumn("Group", t.ParameterSets))
	}
	return WriteColumns(w, t.Len(), columns)
}
