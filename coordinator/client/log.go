package client

import (
	"context"
	"slices"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// FindLog returns the log of a run in a sweep's latest revision. The run is named as in [bundle.LogSearch].
func FindLog(ctx context.Context, farm Reader, sweep string, wanted bundle.RunName) (*bundle.Log, error) {
	state, err := farm.Revision(ctx, sweep, 0)
	if err != nil {
		return nil, err
	}
	search := &bundle.LogSearch{Wanted: wanted}
	instance, err := findInstance(ctx, farm, state.Revision, search)
	if err != nil {
		return nil, err
	}
	for _, run := range instance.Runs {
		search.SeeRun(run.Solver, run.Number, run.Status)
	}
	return search.Read(func(found bundle.RunName) (stored []byte, err error) {
		at := slices.IndexFunc(instance.Runs, func(run results.RunLine) bool { return run.Solver == found.Solver && run.Number == found.Run })
		id := instance.Runs[at].LogID
		if len(id) == 0 {
			return nil, nil
		}
		err = queue.ReadLogs(ctx, farm, sweep, [][]byte{id}, func(_, log []byte) error {
			stored = log
			return nil
		})
		return stored, err
	})
}

// findInstance returns the zero value if the search wants none of the revision's.
func findInstance(ctx context.Context, farm Reader, revision *farmpb.Revision, search *bundle.LogSearch) (results.Instance, error) {
	for from := 0; ; {
		page, err := farm.Rows(ctx, revision, uint32(from))
		if err != nil || len(page.Rows) == 0 {
			return results.Instance{}, err
		}
		for _, row := range page.Rows {
			if search.SeeInstance(revision.Sweep.InstanceName(row.Instance)) {
				instance, _, err := results.ReadInstance(revision, page.CpuModel, row)
				return instance, err
			}
		}
		from += len(page.Rows)
	}
}
