package ledger

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// SettleOwner gives a survey its owner, or refuses it because its name is another user's or folder's.
// A submission without an owner is a retry or a resumption, which changes nobody's claim.
func (l *Ledger) SettleOwner(survey *Survey, submission *farmpb.Submission) error {
	state, _, err := l.latest(survey.Revision.Sweep)
	if err != nil {
		return err
	}
	latest, revision, claimant := state.GetRevision(), survey.Revision, submission.Owner
	owner := latest.GetOwner()
	revision.Owner, revision.FormerOwners = owner, latest.GetFormerOwners()
	if claimant == nil {
		return nil
	}
	claimant.FromFarm, _ = filepath.Rel(farmpb.RealPath(l.dir), claimant.Folder)
	switch {
	case owner == nil || isSameOwner(owner, claimant) || hasMoved(latest, survey, submission):
		revision.Owner = claimant
	case submission.Replace:
		owner.LastRevision = latest.Number
		revision.Owner, revision.FormerOwners = claimant, append(revision.FormerOwners, owner)
	case owner.User == claimant.User && l.measuresTheSame(latest, survey):
		// It is a copy of the folder. The name stays with the original.
	default:
		return usage.Errorf("the sweep %s belongs to %s: give yours another name (name = \"...\" in its file), or take this one over "+
			"with --replace", revision.Sweep.Name, owner.Describe())
	}
	return nil
}

// isSameOwner also knows a folder that has moved together with the farm.
func isSameOwner(owner, claimant *farmpb.Owner) bool {
	return owner.User == claimant.User && (owner.Folder == claimant.Folder || owner.FromFarm == claimant.FromFarm)
}

// hasMoved reports whether the owner's folder is gone, and the sweep that was in it has turned up elsewhere.
// One with another file and nothing to reuse is a different sweep.
func hasMoved(latest *farmpb.Revision, survey *Survey, submission *farmpb.Submission) bool {
	isGone := latest.Owner.User == submission.Owner.User && latest.Owner.Folder == submission.MovedFrom
	return isGone && (survey.reuses || bytes.Equal(latest.Sweep.Source, survey.Revision.Sweep.Source))
}

// measuresTheSame reports whether a survey has the same file, solvers and instances as a revision, wherever those lie.
func (l *Ledger) measuresTheSame(revision *farmpb.Revision, survey *Survey) bool {
	before, now := revision.Sweep, survey.Revision.Sweep
	sameKey := func(a, b *farmpb.Column) bool { return a.Key == b.Key && a.Reading == b.Reading }
	if !bytes.Equal(before.Source, now.Source) || !slices.EqualFunc(before.Columns, now.Columns, sameKey) {
		return false
	}
	plan, err := l.plan(before)
	if err != nil || plan.Jobs() != survey.Plan.Jobs() {
		return false
	}
	for job := range plan.Jobs() {
		if plan.Key(job) != survey.Plan.Key(job) {
			return false
		}
	}
	return true
}
