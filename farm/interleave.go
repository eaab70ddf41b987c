package farm

import (
	"context"
	"slices"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// A Rebuild is the change of some of a sweep's solvers since an earlier revision.
type Rebuild struct {
	// Revision is the earlier one.
	Revision uint32
	// Solvers are the columns whose version differs from that revision's.
	Solvers []string

	earlier  *farmpb.Revision
	prepared *Prepared
	farm     *Farm
}

// LastRebuild returns the latest revision before the given one in which some of a sweep's solvers were other builds,
// or nil if the farm holds none. It looks back so many revisions at most.
func (f *Farm) LastRebuild(ctx context.Context, prepared *Prepared, revision, most uint32) *Rebuild {
	for back := uint32(1); back <= most && back < revision; back++ {
		state, err := f.reader.Revision(ctx, prepared.Name(), revision-back)
		if err != nil { // A compaction has dropped it, and all before it.
			return nil
		}
		changed := jobs.ChangedColumns(state.Revision.Sweep, prepared.loaded.Sweep)
		if changed != nil {
			return &Rebuild{Revision: revision - back, Solvers: changed, earlier: state.Revision, prepared: prepared, farm: f}
		}
	}
	return nil
}

// Remeasured returns the solvers whose runs the given revision has measured anew. One whose change was declared
// harmless has the earlier build's runs, so there is nothing to compare.
func (r *Rebuild) Remeasured(ctx context.Context, revision uint32) ([]string, error) {
	state, err := r.farm.reader.Revision(ctx, r.prepared.Name(), revision)
	if err != nil {
		return nil, err
	}
	solvers := slices.Clone(r.Solvers)
	for _, change := range state.Revision.Harmless {
		if change.Revision > r.Revision {
			solvers = slices.DeleteFunc(solvers, func(solver string) bool { return solver == change.Column })
		}
	}
	return solvers, nil
}

// Interleaved returns a sweep that measures both builds of the changed solvers in the same rounds, so that the machine's
// drift falls on both alike. It is named NAME-interleaved. It fails if the farm lacks a part of an earlier build.
func (r *Rebuild) Interleaved(ctx context.Context) (*Prepared, error) {
	if r.farm.client == nil {
		return nil, errOnlyLedger
	}
	loaded, err := r.prepared.loaded.Interleave(r.earlier)
	if err != nil {
		return nil, err
	}
	for _, file := range r.earlier.Sweep.Files {
		if file.HasBlob() && !r.farm.client.Holds(ctx, file.Hash) {
			name := r.earlier.Sweep.Secrets().InText(r.earlier.Sweep.FileName(file.Path))
			return nil, usage.Errorf("the farm no longer holds %s as it was in revision %d", name, r.Revision)
		}
	}
	return &Prepared{Replace: r.prepared.Replace, loaded: loaded, folder: r.prepared.folder}, nil
}

// EarlierName is the column of a solver's earlier build in the interleaved sweep.
func (r *Rebuild) EarlierName(solver string) string { return jobs.EarlierName(solver, r.Revision) }
