package farm

import (
	"context"
	"errors"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Submission is one revision of a sweep in a farm. It is safe for concurrent use.
type Submission struct {
	// Outline has the name and the revision, and says what was reused.
	Outline Outline
	farm    *Farm
	// revisionID tells it from a later sweep of the same name, should this one be removed.
	revisionID uint64
}

// Run measures a sweep as far as the farm has not, and writes its bundle to a folder or a .zip file.
// With [ErrStuck] it also returns the manifest of a bundle that holds the other jobs.
// Solvers that crash or answer wrongly are results and not errors: see [bundle.Manifest.HasFailures].
func (f *Farm) Run(ctx context.Context, spec *sweep.Spec, out string) (*bundle.Manifest, error) {
	prepared, err := f.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	err = bundle.CheckDestination(out, prepared.Name())
	if err != nil {
		return nil, err
	}
	submission, err := f.SubmitPrepared(ctx, prepared)
	if err != nil {
		return nil, err
	}
	return submission.Finish(ctx, out, nil)
}

// Submit has a sweep measured as far as the farm has not, and returns without waiting. Sweeps with different names are
// measured side by side. A changed sweep of the same name becomes its next revision, and reuses what still holds.
func (f *Farm) Submit(ctx context.Context, spec *sweep.Spec) (*Submission, error) {
	prepared, err := f.Prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	return f.SubmitPrepared(ctx, prepared)
}

// SubmitPrepared is [Farm.Submit] for a sweep that has been prepared.
func (f *Farm) SubmitPrepared(ctx context.Context, prepared *Prepared) (*Submission, error) {
	if f.client == nil {
		return nil, errOnlyLedger
	}
	loaded, err := f.checkLateFiles(ctx, prepared.loaded)
	if err != nil {
		return nil, err
	}
	receipt, err := f.client.Submit(ctx, loaded, client.Claim{Folder: prepared.folder, Replace: prepared.Replace})
	if err != nil {
		return nil, err
	}
	if f.workers != nil && max(receipt.NewJobs, receipt.OpenJobs) > 0 {
		f.workers.start()
	}
	return &Submission{Outline: prepared.loaded.Outline(receipt), farm: f, revisionID: receipt.RevisionId}, nil
}

// Finish waits for the sweep and writes its bundle, as [Farm.Run] does. progress may be nil.
func (s *Submission) Finish(ctx context.Context, out string, progress func(Progress)) (*bundle.Manifest, error) {
	status, stuck := s.Wait(ctx, progress)
	if stuck != nil && !errors.Is(stuck, ErrStuck) {
		return nil, stuck
	}
	manifest, err := s.farm.Pull(ctx, status.Name, status.Revision, out, func(done, _ int) {
		if progress != nil {
			progress(Progress{SweepStatus: status, Writing: true, Written: done})
		}
	})
	if err != nil {
		return nil, err
	}
	return manifest, stuck
}
