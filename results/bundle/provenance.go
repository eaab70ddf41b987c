package bundle

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/results/csvfile"
)

// A Provenance is what a bundle records of how its table came about.
type Provenance struct {
	Input     string // the bundle's path
	Manifest  *Manifest
	SweepText []byte   // the sweep file
	Recipes   []Recipe // of every instance, in the table or not
}

// A Recipe is a row of instances.csv.
type Recipe struct {
	Name, Source, Status, Hash string
	Generator, Parameters      string // such as "rmf" and "a=8 b=64"; empty for a file
	Repetition                 int
}

// Values reads Parameters. A value that is no number becomes NaN, which no sweep accepts.
func (r Recipe) Values() (names []string, values []float64) {
	for field := range strings.FieldsSeq(r.Parameters) {
		name, number, _ := strings.Cut(field, "=")
		value, err := strconv.ParseFloat(number, 64)
		if err != nil {
			value = math.NaN()
		}
		names, values = append(names, name), append(values, value)
	}
	return names, values
}

// Lost reports whether the instance was taken on but gave no row: it has no optimum, or could not be made.
func (r Recipe) Lost() bool {
	return slices.Contains([]string{"infeasible", "unbounded", "failed"}, r.Status)
}

// ReadProvenance returns nil if the input is not a bundle.
func ReadProvenance(input string) (*Provenance, error) {
	r, err := Open(input)
	if r == nil {
		return nil, err
	}
	defer r.Close()
	sweep, err := r.readSweep()
	if err != nil {
		return nil, err
	}
	recipes, err := r.Recipes()
	return &Provenance{Input: input, Manifest: r.Manifest, SweepText: sweep, Recipes: recipes}, err
}

// Recipes reads instances.csv.
func (r *Reader) Recipes() ([]Recipe, error) {
	columns := []string{"instance", "source", "status", "hash", "parameters", "repetition"}
	namesGenerators := r.Manifest.Format >= 2
	if namesGenerators {
		columns = append(columns, "generator")
	}
	var recipes []Recipe
	err := r.EachRecord(InstancesFile, columns, func(cells []string) (err error) {
		recipe := Recipe{Name: csvfile.Unescape(cells[0]), Source: csvfile.Unescape(cells[1]), Status: cells[2], Hash: cells[3], Parameters: cells[4]}
		if namesGenerators {
			recipe.Generator = csvfile.Unescape(cells[6])
		} else {
			recipe.Generator = generatorInFormat1(r.Manifest, recipe, cells[5])
		}
		if recipe.Generator != "" {
			recipe.Repetition, err = strconv.Atoi(cells[5])
		}
		recipes = append(recipes, recipe)
		return err
	})
	return recipes, err
}

// generatorInFormat1 returns the manifest's generator that gives an instance just this name, or nothing for a file.
func generatorInFormat1(manifest *Manifest, recipe Recipe, repetition string) string {
	suffix := "_" + strings.Join(append(strings.Fields(recipe.Parameters), repetition), "_")
	for _, generator := range manifest.Generators {
		if recipe.Name == generator.Name+suffix {
			return generator.Name
		}
	}
	return ""
}

// WithoutRepetition leaves the generator and the parameters of a generated instance's name.
func WithoutRepetition(name string) string { return name[:max(0, strings.LastIndex(name, "_"))] }

func (r *Reader) readSweep() ([]byte, error) {
	const beyondAnySweep = 1 << 20
	file, err := r.Open(SweepFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, beyondAnySweep))
}

// AllowsAnyCPU reports whether the sweep lets its rows come from different CPU models.
func (p *Provenance) AllowsAnyCPU() bool {
	var keys struct{ CPU string }
	// A sweep's comments may be in any encoding.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), p.SweepText)
	err := toml.Unmarshal(text, &keys)
	return err == nil && strings.EqualFold(strings.TrimSpace(keys.CPU), anyCPU)
}

// Solver returns what the manifest says of a column, or nil.
func (p *Provenance) Solver(name string) *SolverSummary {
	if i := slices.IndexFunc(p.Manifest.Solvers, func(s SolverSummary) bool { return s.Name == name }); i >= 0 {
		return &p.Manifest.Solvers[i]
	}
	return nil
}
