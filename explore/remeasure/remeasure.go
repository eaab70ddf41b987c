// Package remeasure writes the sweeps that run a selector's picks without racing, so that its score rests on no bound.
package remeasure

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// tablesPerSweep keeps a file within the size limit of sweeps.
const tablesPerSweep = 1500

// A Request names what Run works on.
type Request struct {
	Model  *selector.Model
	Bundle string
	Out    string // the folder for the sweep files
	All    bool   // every pick, and not only those that racing stopped
}

// A Report says what was written.
type Report struct {
	Scored  int     `json:"scored"`  // instances on which the model is scored out of sample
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
	origins, err := explore.ReadOrigins(r.Bundle)
	if err != nil {
		return nil, err
	}
	if models := origins[0].Manifest.CPUModels(); len(models) > 1 {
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
		for tables := range slices.Chunk(tablesFor(origins[0], instances, r.Out), tablesPerSweep) {
			written, err := write(ctx, r.Out, origins[0], len(report.Sweeps)+1, []string{columns[s].Name, columns[r.Model.SingleBest].Name}, tables)
			if err != nil {
				return nil, err
			}
			report.Sweeps = append(report.Sweeps, written)
		}
	}
	return report, nil
}

func write(ctx context.Context, dir string, origin explore.Origin, number int, columns []string, tables []sweep.Instances) (Sweep, error) {
	const longestStem = 50 // leaves room for the number in a sweep's name
	stem := origin.Manifest.Sweep
	if !filepath.IsLocal(stem) || filepath.Base(stem) != stem {
		return Sweep{}, usage.Errorf("%s names its sweep %q, which no sweep can be called", origin.Input, stem)
	}
	err := os.MkdirAll(dir, 0o777)
	if err != nil {
		return Sweep{}, usage.Mark(err)
	}
	path := filepath.Join(dir, fmt.Sprintf("%.*s-picks%d.toml", longestStem, stem, number))
	next, err := explore.NewNext("remeasure", path, []explore.Origin{origin}, columns)
	if err != nil {
		return Sweep{}, err
	}
	var solvers []string
	for _, column := range columns {
		solvers = append(solvers, origin.Solver(column).Solver)
	}
	next.KeepSolvers(slices.Compact(solvers))
	next.Spec.Cutoff, next.Spec.NeverCut, next.Spec.Instances = 0, nil, tables
	prepared, err := next.Prepare(ctx)
	if err != nil {
		return Sweep{}, err
	}
	loaded := prepared.Loaded()
	for _, generator := range loaded.Sweep.Generators { // Even a built-in one must make the very same instances.
		if !next.WasUsed(generator.Name, generator.Version) {
			return Sweep{}, next.Changed("the generator " + generator.Name)
		}
	}
	return Sweep{Path: path, Solvers: next.Spec.Solvers, Instances: loaded.Plan.Jobs()}, next.Save()
}
