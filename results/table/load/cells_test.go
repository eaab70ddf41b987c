package load

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/solverfarm/solverfarm/results/table/runs"
)

// randomBundle has gaps, pending instances, repetitions and every status.
func randomBundle(random *rand.Rand) map[string]string {
	instances, lines := "instance,source,parameters,status\n", "instance,solver,run,status,cpu_seconds,waited_seconds,objective\n"
	for i := range random.IntN(12) {
		name := fmt.Sprintf([]string{"g_n=%d_%d", "in/f%d-seed%d", "f%d.%d"}[i%3], i/6, i)
		instances += fmt.Sprintf("%s,,%s,%s\n", name, []string{"n=1", "", ""}[i%3], []string{"pending", "solved"}[min(random.IntN(6), 1)])
		for _, solver := range random.Perm(3) {
			for run := range random.IntN(5) {
				status := runs.OK + runs.Status(random.IntN(int(runs.Wrong)))
				if random.IntN(3) > 0 {
					status = runs.OK
				}
				lines += fmt.Sprintf("%s,s%d,%d,%s,%g,%g,%d\n", name, solver, run+1, status, 10*random.Float64(), random.Float64(), random.IntN(9))
			}
		}
	}
	measure := []string{"time", "objective"}[random.IntN(2)]
	return map[string]string{
		"manifest.json": fmt.Sprintf(`{"format": 2, "sweep": "s", "measure": %q, "timeout_seconds": 10}`, measure),
		"instances.csv": instances, "runs.csv": lines,
	}
}

func TestCellsAreThoseOfTheRuns(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		path := saved(t, randomBundle(random))
		whole, wantedErr := Runs(RunOptions{}, path)
		set, cells, err := Cells(path)
		if err != nil || wantedErr != nil {
			expect(t, "error", err, fmt.Sprint(wantedErr))
			continue
		}
		compared++
		expect(t, "cells", cells, fmt.Sprint(whole.Cells()))
		expect(t, "groups", set.Groups(), fmt.Sprint(whole.Groups()))
		expect(t, "solvers", set.Solvers, fmt.Sprint(whole.Solvers))
	}
	if compared < 100 {
		t.Errorf("only %d bundles could be read", compared)
	}
}
