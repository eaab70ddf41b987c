package ledger

import (
	"fmt"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// selection is the records that the kept revisions of a sweep use, or would use under other limits.
// A nil selection holds all records.
type selection struct {
	topics    map[uint64]bool
	instances map[jobs.Key]bool
	// solvers has, by column key, what the column runs. Revisions that are dropped count here too.
	solvers map[uint64]string
	facts   map[jobs.Key]uint64
	// anyInstance says that a plan could not be decoded.
	anyInstance bool
}

func newSelection() *selection {
	return &selection{
		topics: map[uint64]bool{}, instances: map[jobs.Key]bool{},
		solvers: map[uint64]string{}, facts: map[jobs.Key]uint64{},
	}
}

func (s *selection) noteSolvers(revision *farmpb.Revision) {
	for _, column := range revision.Sweep.Columns {
		s.solvers[column.Key] = fmt.Sprintf("%q %q %q %d", column.Solver, column.Version, column.Settings, column.Width())
	}
}

func (s *selection) addKept(revision *farmpb.Revision, planChunks []*farmpb.Chunk) {
	if s == nil {
		return
	}
	s.noteSolvers(revision)
	askFor(s.topics, revision)
	plan, err := jobs.DecodePlan(revision.Sweep, joinChunks(planChunks))
	if err != nil {
		s.anyInstance = true
		return
	}
	for job := range plan.Jobs() {
		s.instances[plan.Key(job)] = true
	}
}

// addOtherLimits adds the keys that the same solvers had in dropped revisions. A solver that is told its time-out has a
// key for each, and going back to an earlier time-out reuses those runs.
func (s *selection) addOtherLimits() {
	if s == nil {
		return
	}
	inUse := map[string]bool{}
	for key, solver := range s.solvers {
		inUse[solver] = inUse[solver] || s.topics[key]
	}
	for key, solver := range s.solvers {
		s.topics[key] = inUse[solver]
	}
}

// holds is asked about each record once, oldest first.
func (s *selection) holds(instance jobs.Key, record *farmpb.Record) bool {
	if s == nil || record.Experiment != nil { // A search goes on from all of its experiments.
		return true
	}
	if !s.instances[instance] && !s.anyInstance {
		return false
	}
	return anyOf(topicsOf(record, isNews(s.facts, instance, record)), s.topics)
}
