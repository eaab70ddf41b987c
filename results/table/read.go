package table

import (
	"archive/zip"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results"
)

// Read reads bundles and ASlib scenarios, as folders or .zip files, and tables, as CSV files or as a folder's
// metadata.csv. Several inputs become one table, unless pooling them would be unfair; docs/analysis.md has the rules.
func Read(inputs ...string) (*Table, error) {
	if len(inputs) == 0 {
		return nil, usage.Errorf("there is no input")
	}
	parts := make([]part, len(inputs))
	for i, input := range inputs {
		t, err := visit(input, readFile, folder.read)
		if err != nil || len(inputs) == 1 {
			return t, err
		}
		provenance, err := ReadProvenance(input)
		if err != nil {
			return nil, err
		}
		parts[i] = part{Table: t, input: input, provenance: provenance}
	}
	return join(parts)
}

// visit reads the input as a lone file or as a folder. The metadata.csv of a bundle stands for the bundle, which alone
// knows why a cell is empty.
func visit[T any](input string, lone func(path string) (*T, error), read func(folder) (*T, error)) (*T, error) {
	info, err := os.Stat(input)
	if err != nil {
		return nil, usage.Mark(err)
	}
	beside := folder{os.DirFS(filepath.Dir(input)), filepath.Dir(input)}
	switch {
	case info.IsDir():
		return read(folder{os.DirFS(input), input})
	case strings.EqualFold(filepath.Ext(input), ".zip"):
		archive, err := zip.OpenReader(input)
		if err != nil {
			return nil, usage.Errorf("%s: %w", input, err)
		}
		defer archive.Close()
		return read(folder{archive, input}.unwrap())
	case filepath.Base(input) == results.MetadataFile && beside.has(results.ManifestFile) && beside.has(results.RunsFile):
		return read(beside)
	}
	return lone(input)
}

func readFile(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	return ReadCSV(file, path)
}

// A folder is a directory or an archive, with the name that errors call it by.
type folder struct {
	fs.FS
	name string
}

func (f folder) path(file string) string { return filepath.Join(f.name, file) }

func (f folder) has(file string) bool {
	_, err := fs.Stat(f, file)
	return err == nil
}

func (f folder) open(file string) (fs.File, error) {
	opened, err := f.Open(file)
	if err != nil {
		return nil, usage.Errorf("%s: %w", f.name, err)
	}
	return opened, nil
}

// unwrap enters the one folder that an archive was made from.
func (f folder) unwrap() folder {
	for _, file := range []string{results.MetadataFile, scenarioRunsFile} {
		if found, _ := fs.Glob(f, "*/"+file); len(found) == 1 && !f.has(file) {
			if inner, err := fs.Sub(f, path.Dir(found[0])); err == nil {
				return folder{inner, f.path(path.Dir(found[0]))}
			}
		}
	}
	return f
}

func (f folder) read() (*Table, error) {
	switch {
	case f.has(results.ManifestFile):
		return f.readBundle()
	case f.has(scenarioRunsFile):
		return f.readScenario()
	case f.has(results.MetadataFile):
		return f.readMetadata()
	}
	return nil, usage.Errorf("%s is not a bundle, a table or an ASlib scenario: it has no %s, %s or %s",
		f.name, results.ManifestFile, results.MetadataFile, scenarioRunsFile)
}

func (f folder) readMetadata() (*Table, error) {
	file, err := f.open(results.MetadataFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadCSV(file, f.path(results.MetadataFile))
}

func indexByName(names []string) map[string]int {
	indices := make(map[string]int, len(names))
	for i, name := range names {
		indices[name] = i
	}
	return indices
}

// A mean accumulates the repetitions of one number.
type mean struct{ sum, count float64 }

func (m *mean) add(x float64) { m.sum, m.count = m.sum+x, m.count+1 }

// means holds NaN where nothing was added.
func means(accumulated []mean) []float64 {
	values := make([]float64, len(accumulated))
	for i, m := range accumulated {
		values[i] = m.sum / m.count
	}
	return values
}
