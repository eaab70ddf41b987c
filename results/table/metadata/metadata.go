// Package metadata reads and writes metadata.csv, the table format of the ISA toolkits.
package metadata

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// The prefixes of the columns of metadata.csv.
const (
	FeaturePrefix = "feature_"
	SolverPrefix  = "algo_"
)

// ReadFile reads a table from a CSV file.
func ReadFile(path string) (*table.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	return Read(file, path)
}

// ReadFolder reads a folder's metadata.csv.
func ReadFolder(folder *userfile.Folder) (*table.Table, error) {
	return readFolder(folder, trimmedNames)
}

// ReadBundle reads a bundle's metadata.csv. Its instances are named after files, so spaces around a name belong to it.
func ReadBundle(folder *userfile.Folder) (*table.Table, error) { return readFolder(folder, exactNames) }

// A naming says whether spaces around an instance's name are kept.
type naming bool

const (
	trimmedNames naming = false
	exactNames   naming = true
)

func readFolder(folder *userfile.Folder, names naming) (*table.Table, error) {
	file, err := folder.Open(bundle.MetadataFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(file, folder.Path(bundle.MetadataFile), names)
}

// Read reads a table as programs and spreadsheets save it. Errors start with name.
func Read(file io.Reader, name string) (*table.Table, error) { return read(file, name, trimmedNames) }

func read(file io.Reader, name string, names naming) (*table.Table, error) {
	rows, err := csvfile.NewReader(file, name, isHeader)
	if errors.Is(err, csvfile.ErrNoHeader) {
		return nil, fmt.Errorf("%w: a table needs a column Instances, and columns feature_NAME and algo_NAME", err)
	}
	if err != nil {
		return nil, err
	}
	t := &table.Table{Name: name}
	r := reader{table: t, rows: rows, lines: map[string]int{}}
	if err := r.addHeader(rows.Header); err != nil {
		return nil, userfile.Error(name, rows.Line, err)
	}
	if names == exactNames {
		rows.Untrimmed = table.Where(len(r.columns), func(c int) bool { return r.columns[c].kind == instanceColumn })
	}
	if err := rows.Each(r.needed, r.addRow); err != nil {
		return nil, err
	}
	if t.Len() == 0 {
		return nil, usage.Errorf("%s: the table has a header but no rows", name)
	}
	last := t.Instances[t.Len()-1]
	if csvfile.IsSummary(last) {
		return nil, userfile.Error(name, r.lines[last], fmt.Errorf("the last row, %q, looks like a summary: remove it, or rename it if it is an instance", last))
	}
	return t, nil
}

// isHeader accepts a line that names the instances and another column.
func isHeader(cells []string) bool {
	has := map[columnKind]bool{}
	for _, cell := range cells {
		kind, _ := classify(cell)
		has[kind] = true
	}
	return has[instanceColumn] && (has[featureColumn] || has[solverColumn])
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

type column struct {
	header string
	kind   columnKind
	index  int // among the features or the solvers
}

type reader struct {
	table   *table.Table
	columns []column
	needed  int            // cells in a row, up to the last column that is read
	lines   map[string]int // by instance
	rows    *csvfile.Reader
}

func (r *reader) addRow(cells []string) error {
	for i, column := range r.columns[:r.needed] {
		if err := r.addCell(column, cells[i], r.rows.Line); err != nil {
			return fmt.Errorf("column %s: %w", column.header, err)
		}
	}
	return r.table.CheckSize()
}

// readValue returns a cell's value, or NaN and the reason why it has none.
func (r *reader) readValue(cell string) (float64, table.Status, error) {
	value, err := r.rows.Number(cell)
	switch {
	case err != nil:
	case math.IsNaN(value):
		return value, table.Missing, nil
	case math.IsInf(value, 0):
		return math.NaN(), table.Timeout, nil
	default:
		return value, table.Measured, nil
	}
	switch strings.ToLower(cell) {
	case "timeout":
		return math.NaN(), table.Timeout, nil
	case "memout":
		return math.NaN(), table.Memout, nil
	case "crash", "wrong":
		return math.NaN(), table.Failed, nil
	}
	return 0, 0, err
}

func (r *reader) addHeader(record []string) error {
	t := r.table
	seen := map[column]bool{}
	var ignored []string
	for i, header := range record {
		kind, name := classify(header)
		current := column{header: header, kind: kind}
		key := column{header: name, kind: kind}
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
			current.index, t.Features = len(t.Features), append(t.Features, table.Column{Name: name})
		case kind == solverColumn:
			current.index, t.Solvers = len(t.Solvers), append(t.Solvers, table.NewSolver(name, nil))
		}
		if kind != ignoredColumn {
			r.needed = i + 1
		}
		seen[key] = true
		r.columns = append(r.columns, current)
	}
	if !seen[column{kind: instanceColumn}] {
		return errors.New("the header has no column Instances")
	}
	if ignored != nil {
		t.Notes = append(t.Notes, "Columns that start with neither feature_ nor algo_ are ignored: "+strings.Join(ignored, ", ")+".")
	}
	return t.CheckSize()
}

func (r *reader) addCell(column column, cell string, line int) error {
	t := r.table
	switch column.kind {
	case instanceColumn:
		name := strings.Clone(csvfile.Unescape(cell))
		if name == "" {
			return errors.New("the instance has no name")
		}
		if first, ok := r.lines[name]; ok {
			return fmt.Errorf("duplicate instance name %q, first on line %d", name, first)
		}
		r.lines[name] = line
		t.Instances = append(t.Instances, name)
	case sourceColumn:
		t.Sources = append(t.Sources, strings.Clone(csvfile.Unescape(cell)))
	case groupColumn:
		t.ParameterSets = append(t.ParameterSets, cmp.Or(strings.Clone(csvfile.Unescape(cell)), fmt.Sprint("line ", line)))
	case featureColumn:
		value, _, err := r.readValue(cell)
		t.Features[column.index].Values = append(t.Features[column.index].Values, value)
		return err
	case solverColumn:
		value, status, err := r.readValue(cell)
		solver := &t.Solvers[column.index]
		solver.Values, solver.Statuses = append(solver.Values, value), append(solver.Statuses, status)
		return err
	}
	return nil
}

// Write writes the table as metadata.csv. A stopped run is written as the word for it, unless racing stopped it.
func Write(w io.Writer, t *table.Table) error {
	words := [...]string{table.Timeout: "timeout", table.Memout: "memout", table.Failed: "crash"}
	columns := []csvfile.Column{csvfile.TextColumn("Instances", t.Instances)}
	if t.Sources != nil {
		columns = append(columns, csvfile.TextColumn("Source", t.Sources))
	}
	for _, feature := range t.Features {
		columns = append(columns, csvfile.NumberColumn(FeaturePrefix+feature.Name, feature.Values))
	}
	for _, solver := range t.Solvers {
		columns = append(columns, csvfile.Column{Header: SolverPrefix + solver.Name, Cell: func(row int) string {
			return cmp.Or(words[solver.Statuses[row]], csvfile.FormatNumber(solver.Values[row]))
		}})
	}
	if t.ParameterSets != nil {
		columns = append(columns, csvfile.TextColumn("Group", t.ParameterSets))
	}
	return csvfile.Write(w, t.Len(), columns)
}
