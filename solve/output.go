package solve

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

type output struct {
	path  string
	write func(io.Writer) error
}

func (o Options) outputs(input string, problem plugins.Problem, engine plugins.Engine) ([]output, error) {
	var outputs []output
	if writer, ok := engine.(builtin.FlowWriter); ok && o.FlowPath != "" {
		outputs = append(outputs, output{o.FlowPath, writer.WriteFlow})
	} else if o.FlowPath != "" {
		return nil, usage.Errorf("%s solvers write no flow", problem.Name)
	}
	if writer, ok := engine.(builtin.CutWriter); ok && o.CutPath != "" {
		outputs = append(outputs, output{o.CutPath, writer.WriteCut})
	} else if o.CutPath != "" {
		return nil, usage.Errorf("%s solvers write no cut", problem.Name)
	}
	if len(outputs) == 2 && sameFile(o.FlowPath, o.CutPath) {
		return nil, usage.Errorf("%s cannot hold both the flow and the cut", o.CutPath)
	}
	for _, out := range outputs {
		if out.path == "-" {
			return nil, usage.Errorf("standard output is for the report: name a file for the flow or the cut")
		}
		if holdsInput(out.path, input) {
			return nil, usage.Errorf("%s is the instance, and will not be overwritten", out.path)
		}
		if o.Model != "" && (sameFile(out.path, o.Model) || sameFile(out.path, filepath.Join(o.Model, selector.ModelFile))) {
			return nil, usage.Errorf("%s is the model, and will not be overwritten", out.path)
		}
	}
	return outputs, nil
}

// holdsInput reports whether the input is read from the file at path: directly, as an archive's member, or as standard input.
func holdsInput(path, input string) bool {
	if input == "-" {
		input = "/dev/stdin"
	}
	colon := strings.LastIndexByte(input, ':')
	return sameFile(path, input) || colon > 0 && sameFile(path, input[:colon])
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}

func (o output) save() error {
	file, err := os.Create(o.path)
	if err != nil {
		return usage.Mark(err)
	}
	return errors.Join(buffered(file, o.write), file.Close())
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	err := write(buffer)
	if err != nil {
		return err
	}
	return buffer.Flush()
}
