// Package fill_test measures how many cells fill occupies, against random parameters. Run it with -bench . -benchtime 1x.
package fill_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/explore/fill"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

var (
	bundles = flag.String("bundles", "", "bundles to fill, with commas (default: measure examples/space.toml and mincost.toml)")
	cells   = flag.Int("cells", fill.DefaultOptions().Cells, "cells of the space")
	seeds   = flag.Int("seeds", 5, "seeds of each method")
)

func inputs(b *testing.B) (paths []string) {
	if *bundles != "" {
		return strings.Split(*bundles, ",")
	}
	binary, dir := testenv.Binary(b), b.TempDir()
	for _, sweep := range []string{"../../examples/space.toml", "mincost.toml"} {
		paths = append(paths, filepath.Join(dir, filepath.Base(sweep)+".bundle"))
		if output, err := exec.CommandContext(b.Context(), binary, "run", sweep, "--farm", dir, "--out", paths[len(paths)-1]).CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	return paths
}

// BenchmarkNewCells counts the empty cells that 200 instances occupy. Target: twice as many as with random parameters.
//
// The random parameters have the same ranges, logarithmic scales and size limits. They too are never invalid, known or near
// infeasible ones. "widened" draws from fill's ranges and "unwidened" from the bundle's, and the better counts.
// "sifted" is no target: it draws as many at random as fill may try, and picks 200 as fill does.
func BenchmarkNewCells(b *testing.B) {
	for _, bundle := range inputs(b) {
		t := testenv.Sure(load.Table(bundle))
		b.Run(t.Name, func(b *testing.B) {
			for b.Loop() {
				compare(b, bundle, t)
			}
		})
	}
}

func compare(b *testing.B, bundle string, t *table.Table) {
	space := testenv.Sure(isa.Chart(t, isa.DefaultOptions()))
	grid, before := fill.NewGrid(space.Boundary, *cells), testenv.Sure(space.Place(t)).Points
	mean := func(method string, adjust func(*fill.Options)) float64 {
		var gains, lost []int
		sum := 0
		for seed := range *seeds {
			o := fill.DefaultOptions()
			o.Space, o.Cells, o.Seed = space, *cells, uint64(seed+1)
			adjust(&o)
			out := filepath.Join(b.TempDir(), "next.toml")
			report, err := fill.Run(b.Context(), fill.Request{Bundles: []string{bundle}, Table: t, Out: out, Progress: func(_, _, _ int) {}}, o)
			if err != nil {
				b.Fatal(err)
			}
			points := solvablePoints(b, out, space)
			gain := grid.Cover(slices.Concat(before, points)).Occupied - grid.Cover(before).Occupied
			gains, lost, sum = append(gains, gain), append(lost, report.Instances-len(points)), sum+gain
		}
		b.Logf("%s: new cells %v, instances with no optimum %v", method, gains, lost)
		b.ReportMetric(float64(sum)/float64(*seeds), method+"-cells")
		return float64(sum) / float64(*seeds)
	}
	b.Logf("%d instances, before: %+v", t.Len(), grid.Cover(before))
	filled := mean("fill", func(*fill.Options) {})
	widened := mean("widened", func(o *fill.Options) { o.Blind, o.Tries = true, o.Count })
	unwidened := mean("unwidened", func(o *fill.Options) { o.Blind, o.Tries, o.Widen = true, o.Count, 1 })
	mean("sifted", func(o *fill.Options) { o.Blind = true })
	b.ReportMetric(filled/max(widened, unwidened), "times-random")
}

// solvablePoints trusts nothing that fill reports: it makes the sweep's instances again, and places those with an optimum.
func solvablePoints(b *testing.B, path string, space *isa.Space) []plane.Point {
	plugin := builtin.Plugin()
	loaded := testenv.Sure(jobs.Load(b.Context(), testenv.Sure(sweep.Read(path)), plugins.NewService(plugin), jobs.Options{}))
	problem := testenv.Sure(plugin.Problem(loaded.Sweep.Problem))
	set, engine := testenv.Sure(problem.FeatureSet(loaded.Sweep.Features.Name)), testenv.Sure(plugin.Solver(problem.Name, problem.Reference)).New()
	t := &table.Table{}
	for _, name := range set.Features {
		t.Features = append(t.Features, table.Column{Name: name})
	}
	for job := range loaded.Plan.Jobs() {
		recipe := loaded.Plan.Instance(job)
		instance := testenv.Sure(testenv.Sure(problem.Generator(recipe.Generator)).Generate(recipe.Values, recipe.Seed))
		testenv.Sure(0, engine.Load(plugins.Input{Instance: instance}))
		testenv.Sure(0, engine.Solve(func() bool { return false }))
		if testenv.Sure(engine.Answer()).Outcome != plugins.Optimal {
			continue
		}
		t.Instances = append(t.Instances, fmt.Sprint(job))
		for f, value := range set.Compute(instance) {
			t.Features[f].Values = append(t.Features[f].Values, value)
		}
	}
	return testenv.Sure(space.Place(t)).Points
}
