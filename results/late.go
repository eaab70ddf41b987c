package results

import (
	"cmp"
	"slices"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// outdatedLists says what has changed in each list of late files, by its id. It leaves out the changes that are harmless.
func outdatedLists(revision *farmpb.Revision) map[uint64]string {
	excused := map[[2]uint64]bool{}
	for _, change := range revision.Harmless {
		for _, outdated := range change.Excused {
			excused[[2]uint64{outdated.Was, outdated.Now}] = true
		}
	}
	changes := map[uint64]string{}
	for _, outdated := range revision.Sweep.Outdated {
		if !excused[[2]uint64{outdated.Was, outdated.Now}] {
			changes[outdated.Was] = outdated.Change
		}
	}
	return changes
}

// lateChange says which of a record's or a cell's late files has changed, or nothing. The revision's own records stand,
// since a worker may see a file that the machine which submitted the sweep does not.
func (r *Rules) lateChange(record *farmpb.Record, lateFiles []byte) string {
	if len(lateFiles) == 0 || record.Revision == r.revision.Number {
		return ""
	}
	return r.outdated[farmpb.LateFilesID(lateFiles)]
}

// withoutOutdated returns the records whose own late files are unchanged. It gives the row the reason for each cell
// that has lost runs to a changed file.
func (r *Rules) withoutOutdated(row *Row, records []*farmpb.Record) (current []*farmpb.Record) {
	row.LateChanges = map[int]string{}
	for _, record := range records {
		ofRecord := r.lateChange(record, record.LateFiles)
		if ofRecord == "" {
			current = append(current, record)
		}
		for _, cell := range record.Cells {
			position, known := r.columnOf[cell.Column]
			change := cmp.Or(ofRecord, r.lateChange(record, cell.LateFiles))
			if known && change != "" {
				row.LateChanges[position] = change
				row.Cells[position].explainGaps(ChangedFile)
			}
		}
	}
	return current
}

// lateTally adds the late files that a revision's runs have read to the manifest.
type lateTally struct {
	seen map[uint64]bool
	// states has what the revision's own runs have found, by path, and mixed the paths on which they differ.
	states map[string]string
	mixed  []string
}

func newLateTally() *lateTally {
	return &lateTally{seen: map[uint64]bool{}, states: map[string]string{}}
}

// add takes the packed late files of a run. isNew says that the revision has measured it itself.
func (t *lateTally) add(solver *bundle.SolverSummary, packed []byte, isNew bool) {
	id := farmpb.LateFilesID(packed)
	if t.seen[id] {
		return
	}
	t.seen[id] = true
	list, _ := farmpb.UnpackLateFiles(packed) // The record has passed its checksum.
	if len(list.GetDigest()) > 0 {            // It has no state for any one file.
		return
	}
	for _, file := range list.GetFiles() {
		if file.Read && solver.Files != nil {
			solver.Files[file.Path] = file.State
		}
		if file.Read && isNew {
			t.compare(file.Path, file.State)
		}
	}
}

func (t *lateTally) compare(path, state string) {
	t.states[path] = cmp.Or(t.states[path], state)
	if (t.states[path] != state || state == trace.ChangingState) && !slices.Contains(t.mixed, path) {
		t.mixed = append(t.mixed, path)
	}
}

func (t *lateTally) warnings() []string {
	if len(t.mixed) == 0 {
		return nil
	}
	return []string{"The file " + t.mixed[0] + " changed while the sweep was being measured. Run the sweep again, which repeats the runs that read the old one."}
}
