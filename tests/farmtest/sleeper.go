package farmtest

import (
	"context"
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// Sleeper is a slot that sleeps through its jobs, so that one machine can have thousands.
type Sleeper struct {
	CPUModel string
	// Sleep is called once per job.
	Sleep func(context.Context, measure.Batch)
}

// Measure returns records of the usual size.
func (s Sleeper) Measure(ctx context.Context, batch measure.Batch) ([]measure.Result, error) {
	results := make([]measure.Result, len(batch.Jobs))
	for i, job := range batch.Jobs {
		started := time.Now()
		s.Sleep(ctx, batch)
		if ctx.Err() != nil {
			return results, ctx.Err()
		}
		nanos := time.Since(started).Nanoseconds()
		answer := &pluginpb.Answer{Objective: "123456", Certified: true}
		record := &farmpb.Record{
			InstanceKey: job.Instance.Key, Maker: job.Instance.Maker, Host: &farmpb.Host{Name: "sleeper", CpuModel: s.CPUModel}, Answer: answer,
			FeatureKey: batch.Sweep.FeatureKey, Features: make([]float64, len(batch.Sweep.Features.GetFeatures())),
		}
		for _, wanted := range job.Wanted {
			column := batch.Sweep.Columns[wanted.Column]
			cell := &farmpb.Cell{Column: column.Key, FirstRun: wanted.Runs[0], Seeds: make([]uint32, len(wanted.Runs))}
			for range wanted.Runs {
				cell.Runs = append(cell.Runs, &pluginpb.RunResult{CpuNanos: nanos, WallNanos: nanos, Counters: make([]int64, len(column.Counters))})
			}
			record.Cells = append(record.Cells, cell)
		}
		results[i].Record = record
	}
	return results, nil
}
