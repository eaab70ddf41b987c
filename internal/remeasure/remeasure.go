// Package remeasure writes the sweeps that run a selector's picks without racing, so that its score rests on no bound.
package remeasure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/internal/sequel"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// tablesPerSweep keeps a file within the size limit of sweeps.
const tablesPerSweep = 1500

// A Request names what Run works on.
type Request struct {
	Model   *selector.Model
	Bundle  string
	Out     string // the folder for the sweep files
	All     bool   // every pick, and not only those that racing stopped
	Builtin plugins.Plugin
}

// A Report says what was written.
type Report struct {
	Scored  int     `json:"scored"`  // instances that did not train the model
	Stopped int     `json:"stopped"` // those on which racing stopped the pick or the single best solver
	Sweeps  []Sweep `json:"sweeps"`
}

// A Sweep runs one solver, beside the single best, on the parameter sets where it is picked.
type Sweep struct {
	Path      string   `json:"path"`
	Solvers   []string `json:"solvers"`
	Instances int      `json:"instances"`
}

// Run writes a sweep for each solver that is picked, since one sweep for all would run the slowest on every instance.
func Run(ctx context.Context, r Request) (*Report, error) {
	bundles, err := sequel.ReadBundles([]string{r.Bundle})
	if err != nil {
		return nil, err
	}
	if models := bundles[0].Manifest.CPUModels(); len(models) > 1 {
		return nil, usage.Errorf("%s comes from %d CPU models, and a row never mixes them, so new times could not replace its bounds: run its sweep with no cutoff",
			r.Bundle, len(models))
	}
	t, err := load.Table(r.Bundle)
	if err != nil {
		return nil, err
	}
	prediction, err := r.Model.Predict(t)
	if err != nil {
		return nil, err
	}
	if prediction.Score == nil {
		return nil, usage.Errorf("the model cannot be scored on %s: that takes results of all its solvers, on instances that did not train it", r.Bundle)
	}
	report := &Report{Scored: len(prediction.Unseen), Sweeps: []Sweep{}}
	columns := make([]table.Solver, len(r.Model.Solvers))
	for s, name := range r.Model.Solvers {
		columns[s] = t.Solvers[table.IndexOf(t.SolverNames(), name)]
	}
	wanted := make([]map[string]bool, len(columns)) // by solver and instance
	for _, row := range prediction.Unseen {
		pick := prediction.Picks[row]
		stopped := columns[pick].Statuses[row] == table.Cutoff || columns[r.Model.SingleBest].Statuses[row] == table.Cutoff
		if stopped {
			report.Stopped++
		}
		if stopped || r.All {
			if wanted[pick] == nil {
				wanted[pick] = map[string]bool{}
			}
			wanted[pick][t.Instances[row]] = true
		}
	}
	for s, instances := range wanted {
		for tables := range slices.Chunk(tablesFor(bundles[0], instances, r.Out), tablesPerSweep) {
			sweep, err := write(ctx, r, bundles[0], len(report.Sweeps)+1, []string{columns[s].Name, columns[r.Model.SingleBest].Name}, tables)
			if err != nil {
				return nil, err
			}
			report.Sweeps = append(report.Sweeps, sweep)
		}
	}
	return report, nil
}

// tablesFor lists the instances. A sweep cannot name one repetition, so those before the last that is wanted come too.
func tablesFor(bundle *bundle.Provenance, wanted map[string]bool, dir string) (tables []sequel.Instances) {
	places := map[[2]string]int{}
	for _, recipe := range bundle.Recipes {
		if !wanted[recipe.Name] {
			continue
		}
		key := [2]string{recipe.Generator, recipe.Parameters}
		var next sequel.Instances
		if recipe.Generator == "" {
			key[1] = patternOf(recipe.Name, dir)
			next = sequel.Instances{Source: recipe.Source, Files: []string{key[1]}}
		} else {
			names, values := sequel.ParseParameters(recipe.Parameters)
			next = sequel.Generated(recipe.Generator, recipe.Source, names, values)
		}
		if _, ok := places[key]; !ok {
			places[key], tables = len(tables), append(tables, next)
		}
		if recipe.Generator != "" {
			tables[places[key]].Repetitions = max(tables[places[key]].Repetitions, recipe.Repetition)
		}
	}
	return tables
}

// patternOf matches just the file of an instance. An archive's members are named as if it were a folder.
func patternOf(name, dir string) string {
	for file := name; file != filepath.Dir(file); file = filepath.Dir(file) {
		if info, err := os.Stat(filepath.Join(dir, file)); err == nil && !info.IsDir() {
			name = file
		}
	}
	return regexp.MustCompile(`[*?[\]{}\\]`).ReplaceAllString(name, `\$0`)
}

func write(ctx context.Context, r Request, origin *bundle.Provenance, number int, columns []string, tables []sequel.Instances) (Sweep, error) {
	const longestStem = 50 // leaves room for the number in a sweep's name
	stem := origin.Manifest.Sweep
	sweep := Sweep{Path: filepath.Join(r.Out, fmt.Sprintf("%s-picks%d.toml", stem[:min(len(stem), longestStem)], number))}
	if !filepath.IsLocal(stem) || filepath.Base(stem) != stem {
		return sweep, usage.Errorf("%s names its sweep %q, which no sweep can be called", r.Bundle, stem)
	}
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return sweep, usage.Mark(err)
	}
	draft, err := sequel.New("remeasure", sweep.Path, []*bundle.Provenance{origin}, columns)
	if err != nil {
		return sweep, err
	}
	for _, column := range columns {
		sweep.Solvers = slices.Compact(append(sweep.Solvers, origin.Solver(column).Solver))
	}
	draft.KeepSolvers(sweep.Solvers)
	delete(draft.Settings, "cutoff")
	delete(draft.Settings, "never_cut")
	err = draft.Load(ctx, tables, plugins.NewService(r.Builtin), func(loaded *jobs.Loaded) (bool, error) {
		sweep.Instances = loaded.Plan.Jobs()
		for _, generator := range loaded.Sweep.Generators {
			if !slices.Contains(origin.Manifest.Generators, bundle.GeneratorVersion{Name: generator.Name, Version: generator.Version}) {
				return false, draft.Changed("the generator " + generator.Name)
			}
		}
		return true, draft.CheckUnchanged(loaded.Sweep)
	})
	return sweep, err
}
