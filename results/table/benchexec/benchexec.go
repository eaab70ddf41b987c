// Package benchexec reads the result files of BenchExec (Beyer, Löwe and Wendler 2019).
package benchexec

import (
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// MaxBytes bounds a result file once it is unpacked.
const MaxBytes = 1 << 30

// IsResultFile reports whether a name ends like that of a result file.
func IsResultFile(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".xml") || strings.HasSuffix(name, ".xml.bz2") || strings.HasSuffix(name, ".xml.gz")
}

// Read reads one file, which holds one solver. The name's ending says how it is packed, and errors start with the name.
func Read(file io.Reader, name string) (*runs.Set, error) {
	unpacked, err := unpack(file, name)
	if err != nil {
		return nil, userfile.Error(name, 0, err)
	}
	limited := &io.LimitedReader{R: unpacked, N: MaxBytes}
	r := &reader{decoder: xml.NewDecoder(limited), cpuModels: map[string]bool{}}
	r.decoder.CharsetReader = charset.NewReaderLabel
	err = r.readElements()
	if limited.N == 0 {
		return nil, usage.Errorf("%s: more than the limit of %d bytes", name, MaxBytes)
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, userfile.Error(name, syntax.Line, errors.New(syntax.Msg))
	}
	if err != nil {
		line, _ := r.decoder.InputPos()
		return nil, userfile.Error(name, line, err)
	}
	if r.set == nil {
		return nil, userfile.Error(name, 0, errNotResults)
	}
	r.finish()
	return r.set, nil
}

var errNotResults = errors.New("not a result file of BenchExec, whose root element is result")

func unpack(file io.Reader, name string) (io.Reader, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".bz2":
		return bzip2.NewReader(file), nil
	case ".gz":
		return gzip.NewReader(file)
	}
	return file, nil
}

type reader struct {
	decoder *xml.Decoder
	set     *runs.Set // nil until the root is read

	tasks, hosts runs.Names
	machines     []string
	cpuModels    map[string]bool
	unfinished   int
}

// readElements reads one run at a time, so that memory does not grow with the file's text.
func (r *reader) readElements() error {
	for {
		token, err := r.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		element, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		if err := r.readElement(element); err != nil {
			return err
		}
	}
}

func (r *reader) readElement(element xml.StartElement) error {
	if r.set == nil {
		return r.readRoot(element)
	}
	switch element.Name.Local {
	case "systeminfo":
		return r.readMachine(element)
	case "columns":
		return r.readColumns(element)
	case "run", "sourcefile":
		return r.readRun(element)
	}
	return r.decoder.Skip()
}

func (r *reader) readRoot(root xml.StartElement) error {
	if root.Name.Local != "result" {
		return errNotResults
	}
	attributes := map[string]string{}
	for _, attribute := range root.Attr {
		attributes[attribute.Name.Local] = attribute.Value
	}
	definition, block := attributes["name"], attributes["block"]
	if definition == block {
		definition = ""
	}
	definition = strings.TrimSuffix(definition, "."+block)
	name := strings.TrimSpace(cmp.Or(attributes["displayName"], attributes["tool"], "solver") + " " + definition)
	solver := runs.Solver{Name: name, Timing: bundle.TimingProcess}
	r.set = &runs.Set{Name: attributes["benchmarkname"], Date: attributes["date"], Measure: table.Time, Clock: runs.CPU, Solvers: []runs.Solver{solver}}
	if attributes["error"] != "" {
		r.set.Notef("BenchExec marked the results of %s as %s.", name, attributes["error"])
	}
	if attributes["timelimit"] == "" || attributes["timelimit"] == "-" {
		return nil
	}
	limit, err := parseSeconds(attributes["timelimit"])
	if err != nil {
		return fmt.Errorf("timelimit: %w", err)
	}
	r.set.Limit = limit
	return nil
}

func (r *reader) readMachine(element xml.StartElement) error {
	var machine struct {
		Name string `xml:"hostname,attr"`
		CPU  struct {
			Model string `xml:"model,attr"`
		} `xml:"cpu"`
	}
	err := r.decoder.DecodeElement(&machine, &element)
	r.machines = append(r.machines, machine.Name)
	r.cpuModels[machine.CPU.Model] = true
	return err
}

func (r *reader) readColumns(element xml.StartElement) error {
	var declared struct {
		Columns []column `xml:"column"`
	}
	err := r.decoder.DecodeElement(&declared, &element)
	for _, column := range declared.Columns {
		isMeasurement := slices.Contains([]string{"status", "category", "cputime", "walltime", "memory", "memUsage", "host"}, column.Title)
		if !isMeasurement && len(r.set.Runs) == 0 {
			r.set.Metrics = append(r.set.Metrics, table.Column{Name: column.Title})
		}
	}
	if len(r.set.Metrics) > table.MaxFeatures {
		return fmt.Errorf("more than the limit of %d columns", table.MaxFeatures)
	}
	return err
}

func (r *reader) readRun(element xml.StartElement) error {
	var read runElement
	if err := r.decoder.DecodeElement(&read, &element); err != nil {
		return err
	}
	if read.value("status") == "" {
		r.unfinished++
		return nil
	}
	run, err := read.run()
	if err != nil {
		return fmt.Errorf("the run %s: %w", read.Name, err)
	}
	task := strings.Join([]string{read.Name, read.Properties, read.Verdict}, "\x00")
	index, isNew := r.tasks.Index(task)
	if isNew {
		r.set.Instances = append(r.set.Instances, runs.Instance{Name: read.Name, Task: strings.TrimSpace(read.Properties + " " + read.Verdict)})
	}
	run.Instance = int32(index)
	host := read.value("host")
	if host == "" && len(r.machines) == 1 {
		host = r.machines[0]
	}
	if host != "" {
		index, _ := r.hosts.Index(host)
		run.Host = int32(index)
	}
	r.set.Runs = append(r.set.Runs, run)
	for m := range r.set.Metrics {
		metric := &r.set.Metrics[m]
		metric.Values = append(metric.Values, leadingNumber(read.value(metric.Name)))
	}
	return r.set.CheckSize()
}

func (r *reader) finish() {
	solver := &r.set.Solvers[0]
	r.set.Hosts = r.hosts.List
	if r.unfinished > 0 {
		r.set.Notef("BenchExec never finished %d of the runs of %s, and they are left out.", r.unfinished, solver.Name)
	}
	solver.CPUModels = slices.Sorted(maps.Keys(r.cpuModels))
	if len(r.cpuModels) > 1 {
		r.set.Notef("The runs of %s come from %d CPU models.", solver.Name, len(r.cpuModels))
	}
}
