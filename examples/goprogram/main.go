// Command goprogram builds a sweep in Go, measures it on this machine, and prints each instance's fastest run as it ends.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

func main() {
	err := run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	spec := &sweep.Spec{
		Name: "frames", Problem: "maxflow", Solvers: []string{"hipr", "dinic"}, Runs: 3,
		Instances: []sweep.Instances{{
			Generator: "rmf",
			Params:    map[string]sweep.Param{"a": sweep.Numbers(4, 8), "b": sweep.Numbers(8, 16), "c1": sweep.Numbers(1), "c2": sweep.Numbers(1000)},
		}},
	}
	f, err := farm.Open(ctx, farm.Options{})
	if err != nil {
		return err
	}
	defer f.Close()
	submission, err := f.Submit(ctx, spec)
	if err != nil {
		return err
	}
	for result, err := range submission.Results(ctx) {
		if err != nil {
			return err
		}
		printFastest(result)
	}
	manifest, err := submission.Finish(ctx, "frames.bundle", nil)
	if err != nil {
		return err
	}
	fmt.Printf("frames.bundle has %d instances, of which %d were reused.\n", manifest.Jobs, submission.Outline.ReusedJobs)
	return nil
}

func printFastest(result farm.Result) {
	solved := slices.DeleteFunc(result.Runs, func(run farm.Run) bool { return run.Status != "ok" })
	if len(solved) == 0 {
		fmt.Printf("%s: not solved\n", result.Name)
		return
	}
	fastest := slices.MinFunc(solved, func(a, b farm.Run) int { return cmp.Compare(a.Time, b.Time) })
	fmt.Printf("%s: %s found %s in %v\n", result.Name, fastest.Solver, fastest.Objective, fastest.Time)
}
