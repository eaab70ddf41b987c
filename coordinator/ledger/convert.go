package ledger

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// recordConverter turns a record of format 1 into those that take its place. It is given a sweep's records oldest first.
// Each record that goes in or comes out has its InstanceKey.
type recordConverter func(*farmpb.Record) []*farmpb.Record

// identity is what takes the place of an instance's key of format 1.
type identity struct {
	key   jobs.Key
	maker uint64
}

// convertSweep gives one sweep of format 1 its present meaning. It changes the revisions, which come oldest first, in
// place, and returns what converts the records. A plan's blob stays as it is. So do the columns' keys: they include
// the limits, so that every revision shows the very runs that it showed before.
func convertSweep(states []*farmpb.RevisionState, planOf func(*farmpb.Sweep) (*jobs.Plan, error)) (recordConverter, error) {
	sweeps := map[uint32]*farmpb.Sweep{}
	identities := map[jobs.Key][]identity{}
	for _, state := range states {
		revision := state.Revision
		sweeps[revision.Number] = revision.Sweep
		if revision.RetryFrom > 0 {
			failures := []pluginpb.Status{pluginpb.Status_MEMOUT, pluginpb.Status_CRASH, pluginpb.Status_WRONG}
			revision.Retries = []*farmpb.Retry{{Revision: revision.RetryFrom, Statuses: failures}}
			revision.RetryFrom = 0
		}
		plan, err := planOf(revision.Sweep)
		if err != nil {
			return nil, err
		}
		for job := range plan.Jobs() {
			instance, old := plan.Instance(job), plan.Format1Key(job)
			now := identity{jobs.Key(instance.Key), instance.Maker}
			if !slices.Contains(identities[old], now) {
				identities[old] = append(identities[old], now)
			}
		}
	}
	return func(record *farmpb.Record) []*farmpb.Record {
		addLimits(record, sweeps[record.Revision])
		var converted []*farmpb.Record
		for _, now := range identities[jobs.Key(record.InstanceKey)] {
			copied := proto.CloneOf(record)
			copied.InstanceKey, copied.Maker = now.key[:], now.maker
			converted = append(converted, copied)
		}
		return converted
	}, nil
}

// addLimits says in a record which limits its runs had. Format 1 had that in the columns' keys.
func addLimits(record *farmpb.Record, sweep *farmpb.Sweep) {
	if sweep == nil {
		return
	}
	record.WallLimitNanos = sweep.WallLimitNanos
	for _, cell := range record.Cells {
		for _, run := range cell.Runs {
			switch {
			case run.Status == pluginpb.Status_CUTOFF:
				cell.Cutoff = sweep.Cutoff
			case run.Status == pluginpb.Status_MEMOUT:
				run.Limit = pluginpb.Limit_MEMORY
			case run.Status == pluginpb.Status_TIMEOUT && strings.HasPrefix(run.Reason, "killed at the wall limit"):
				run.Limit = pluginpb.Limit_WALL_TIME
			case run.Status == pluginpb.Status_TIMEOUT:
				run.Limit = pluginpb.Limit_CPU_TIME
			}
			run.LimitSize = results.LimitOf(sweep, run.Limit)
		}
	}
}
