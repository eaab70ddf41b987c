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
	Sleep func(context.Context, measure.Task)
}

// Measure returns records of the usual size.
func (s Sleeper) Measure(ctx context.Context, task measure.Task) ([]measure.Outcome, error) {
	outcomes := make([]measure.Outcome, len(task.Jobs))
	for i, job := range task.Jobs {
		started := time.Now()
		if s.Sleep(ctx, task); ctx.Err() != nil {
			return outcomes, ctx.Err()
		}
		nanos := time.Since(started).Nanoseconds()
		answer := &pluginpb.Answer{Objective: "123456", Certified: true}
		record := &farmpb.Record{
			InstanceKey: job.Instance.Key, Host: &farmpb.Host{Name: "sleeper", CpuModel: s.CPUModel}, Answer: answer,
			FeatureKey: task.Sweep.FeatureKey, Features: make([]float64, len(task.Sweep.Features.GetFeatures())),
		}
		for _, position := range job.Columns {
			column := task.Sweep.Columns[position]
			cell := &farmpb.Cell{Column: column.Key, Seeds: make([]uint32, task.Sweep.Runs)}
			for range task.Sweep.Runs {
				cell.Runs = append(cell.Runs, &pluginpb.RunResult{CpuNanos: nanos, WallNanos: nanos, Answer: answer, Counters: make([]int64, len(column.Counters))})
			}
			record.Cells = append(record.Cells, cell)
		}
		outcomes[i].Record = record
	}
	return outcomes, nil
}
