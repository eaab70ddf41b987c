package table

import (
	"encoding/json"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// A Provenance is what a bundle records of how its table came about.
type Provenance struct {
	Input    string // the bundle's path
	Manifest *results.Manifest
	// Sweep is the sweep file, whose keys and tables are partly the user's own. Keys at the top are in lower case.
	Sweep   map[string]any
	Recipes []Recipe // of every instance, in the table or not
}

// A Recipe is a row of instances.csv.
type Recipe struct {
	Name, Source, Status, Hash string
	Generator, Parameters      string // such as "rmf" and "a=8 b=64"; empty for a file
	Repetition                 int
}

// Lost reports whether the instance was taken on but gave no row: it has no optimum, or could not be made.
func (r Recipe) Lost() bool {
	return slices.Contains([]string{"infeasible", "unbounded", "failed"}, r.Status)
}

// ReadProvenance returns nil if the input is not a bundle.
func ReadProvenance(input string) (*Provenance, error) {
	return visit(input, func(string) (*Provenance, error) { return nil, nil }, func(f folder) (*Provenance, error) {
		if !f.has(results.ManifestFile) {
			return nil, nil
		}
		manifest, err := f.readManifest()
		if err != nil {
			return nil, err
		}
		p := &Provenance{Input: input, Manifest: manifest}
		if p.Sweep, err = f.readSweep(); err != nil {
			return nil, err
		}
		return p, f.eachRecord(results.InstancesFile, []string{"instance", "source", "status", "hash", "parameters", "repetition"}, func(cells []string) error {
			recipe := Recipe{Name: readText(cells[0]), Source: readText(cells[1]), Status: cells[2], Hash: cells[3], Parameters: cells[4]}
			if recipe.Parameters != "" || generatedWithoutParameters(manifest, recipe.Name, cells[5]) {
				if recipe.Repetition, err = strconv.Atoi(cells[5]); err != nil {
					return err
				}
				if recipe.Generator = withoutRepetition(recipe.Name); recipe.Parameters != "" {
					recipe.Generator = strings.TrimSuffix(recipe.Generator, "_"+strings.ReplaceAll(recipe.Parameters, " ", "_"))
				}
			}
			p.Recipes = append(p.Recipes, recipe)
			return nil
		})
	})
}

// generatedWithoutParameters tells the instance of a generator that takes only a seed from a file.
func generatedWithoutParameters(manifest *results.Manifest, name, repetition string) bool {
	return slices.ContainsFunc(manifest.Generators, func(g results.GeneratorVersion) bool { return name == g.Name+"_"+repetition })
}

// withoutRepetition leaves the generator and the parameters of a generated instance's name.
func withoutRepetition(name string) string { return name[:max(0, strings.LastIndex(name, "_"))] }

func (f folder) readManifest() (*results.Manifest, error) {
	var manifest results.Manifest
	data, err := fs.ReadFile(f, results.ManifestFile)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	switch measure := Measure(manifest.Measure); {
	case manifest.Format > results.FormatVersion:
		return nil, usage.Errorf("%s has format %d, and this program reads up to %d: use a newer solverfarm", f.name, manifest.Format, results.FormatVersion)
	case err != nil:
		return nil, usage.Errorf("%s: %w", f.path(results.ManifestFile), err)
	case manifest.Format < 1 || measure != Time && measure != Objective:
		return nil, usage.Errorf("%s is not a bundle's manifest: it lacks the format or the measure", f.path(results.ManifestFile))
	}
	return &manifest, nil
}

func (f folder) readSweep() (map[string]any, error) {
	file, err := f.open(results.SweepFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sweep, err := ParseSweep(file)
	if err != nil {
		return nil, inputError(f.path(results.SweepFile), 0, err)
	}
	return sweep, nil
}

// ParseSweep reads a sweep file as [Provenance.Sweep] holds it, without checking it.
func ParseSweep(r io.Reader) (map[string]any, error) {
	var written map[string]any
	// A sweep's comments may be in any encoding.
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err == nil {
		err = toml.Unmarshal(text, &written)
	}
	sweep := map[string]any{}
	for key, value := range written {
		sweep[strings.ToLower(key)] = value
	}
	return sweep, err
}

// AllowsAnyCPU reports whether the sweep lets its rows come from different CPU models.
func (p *Provenance) AllowsAnyCPU() bool {
	cpu, _ := p.Sweep["cpu"].(string)
	return strings.EqualFold(strings.TrimSpace(cpu), farmpb.AnyCPU)
}

// Solver returns what the manifest says of a column, or nil.
func (p *Provenance) Solver(name string) *results.SolverSummary {
	if i := slices.IndexFunc(p.Manifest.Solvers, func(s results.SolverSummary) bool { return s.Name == name }); i >= 0 {
		return &p.Manifest.Solvers[i]
	}
	return nil
}
