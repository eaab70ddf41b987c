package ledger

import (
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results"
)

// View reads a sweep's records as one revision sees them. It is safe for concurrent use.
type View struct {
	Revision *farmpb.Revision
	Plan     *jobs.Plan
	rules    *results.Rules
	recordIndex
}

// Row returns what the revision knows of a job, were it bound to that CPU model and had it the new records too.
func (v *View) Row(job uint32, cpuModel string, fresh ...*farmpb.Record) (*results.Row, error) {
	encoded, err := v.Records(job)
	if err != nil {
		return nil, err
	}
	records, err := results.Decode(encoded)
	if err != nil {
		return nil, err
	}
	return v.rules.Row(v.Plan.Instance(int(job)), cpuModel, append(records, fresh...)), nil
}

// Page returns the rows from a job on, as many as fit in size bytes, but at least one.
func (v *View) Page(from uint32, cpuModel string, size int) (*farmpb.Rows, error) {
	page := &farmpb.Rows{CpuModel: cpuModel}
	for job := int(from); job < v.Plan.Jobs(); job++ {
		instance := v.Plan.Instance(job)
		encoded, err := v.Records(uint32(job))
		if err == nil && len(encoded) > 1 {
			encoded, err = v.rules.Prune(instance, cpuModel, encoded)
		}
		if err != nil {
			return nil, err
		}
		row := &farmpb.Row{Instance: instance, Source: v.Plan.Source(job), Records: encoded}
		size -= proto.Size(row) + 4
		if size < 0 && len(page.Rows) > 0 {
			break
		}
		page.Rows = append(page.Rows, row)
	}
	return page, nil
}
