package results

import (
	"time"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// ReadExperiment judges the one run of an experiment as a row would. A cut needs no proof here, since it was asked for.
func ReadExperiment(sweep *farmpb.Sweep, instance *farmpb.Instance, record *farmpb.Record) Instance {
	rules := NewRules(&farmpb.Revision{Number: record.Revision, Sweep: sweep})
	row := rules.Row(instance, record.Host.GetCpuModel(), []*farmpb.Record{record})
	read := Instance{Name: sweep.InstanceName(instance), Status: row.Status(), Failure: row.Failure}
	for position, number := range row.shownRuns() {
		read.Runs = append(read.Runs, row.lineOf(position, number))
	}
	for _, cell := range record.Cells {
		if run := cell.Runs[0]; run.Status == pluginpb.Status_CUTOFF {
			read.Runs = []RunLine{{
				Solver: sweep.Columns[0].Name, Number: 1, Status: run.Status.Word(), Host: record.Host.GetName(),
				Time: time.Duration(record.Experiment.CutoffNanos), CPU: time.Duration(run.CpuNanos), Wall: time.Duration(run.WallNanos),
			}}
		}
	}
	return read
}
