package ledger

import (
	"context"
	"os"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Compact writes the ledger anew, without the space that removed sweeps and unused programs have left. It loses nothing
// that any revision shows, unless the compaction asks to drop revisions or to leave out what is damaged.
// A dry run reads and checks everything, and changes nothing.
func (l *Ledger) Compact(ctx context.Context, compaction *farmpb.Compaction) (*farmpb.Findings, error) {
	return l.compact(ctx, compaction, nil)
}

// compact is given the damage that was found while opening the file.
func (l *Ledger) compact(ctx context.Context, compaction *farmpb.Compaction, known []*farmpb.Damage) (*farmpb.Findings, error) {
	c := &copier{ctx: ctx, keep: compaction.Keep, findings: &farmpb.Findings{Damage: known, Bytes: sizeOfFile(l.path())}}
	if compaction.DryRun {
		c.out = dryBuilder()
		return c.findings, l.view(c.copyAll)
	}
	err := l.rewrite(c, compaction.Repair)
	if err != nil {
		return nil, err
	}
	c.findings.BytesAfter = sizeOfFile(l.path())
	for _, damage := range c.findings.Damage {
		l.countAgain(damage.Sweep)
	}
	return c.findings, nil
}

func (l *Ledger) rewrite(c *copier, repair bool) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.rebuild(func(out *builder) error {
		c.out = out
		err := l.view(c.copyAll)
		switch {
		case err != nil || len(c.findings.Damage) == 0:
			return err
		case !repair:
			return damaged("%s", c.findings.Damage[0].Describe())
		}
		return l.keepDamagedFile()
	})
	if err != nil {
		return err
	}
	return l.reopen()
}

// countAgain brings a repaired sweep's progress up to date. Should that fail, the sweep shows nothing as done until it
// is submitted again.
func (l *Ledger) countAgain(sweep string) {
	state, err := l.Revision(sweep, 0)
	if err != nil {
		return
	}
	survey, err := l.SurveyStored(state.Revision.Sweep, nil)
	if err != nil {
		return
	}
	survey.Progress.Cancelled = state.Progress.Cancelled
	_ = l.Commit(&Change{View: survey.View, Progress: survey.Progress})
}

func sizeOfFile(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
