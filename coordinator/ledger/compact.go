package ledger

import (
	"context"
	"errors"
	"os"

	"go.etcd.io/bbolt"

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

// CompactFolder is [Ledger.Compact] for a farm whose coordinator is not running. It also works on a ledger that is too
// damaged to be opened otherwise.
func CompactFolder(ctx context.Context, dir string, compaction *farmpb.Compaction) (findings *farmpb.Findings, err error) {
	l := &Ledger{dir: dir}
	var db *bbolt.DB
	if compaction.DryRun {
		db, err = openUnused(dir)
	} else {
		l, err = acquire(dir)
		if err != nil {
			return nil, err
		}
		db, err = openFile(l.path(), readOnly)
	}
	if err == nil {
		findings, err = l.compactUnchecked(ctx, db, compaction)
	}
	return findings, errors.Join(err, l.Close())
}

// CheckFile reads and checks all of a ledger that lies outside any farm, such as a backup.
func CheckFile(ctx context.Context, path string) (*farmpb.Findings, error) {
	db, err := openFile(path, readOnly)
	if err != nil {
		return nil, err
	}
	l := &Ledger{}
	findings, err := l.compactUnchecked(ctx, db, &farmpb.Compaction{DryRun: true})
	if err == nil {
		findings.Bytes = sizeOfFile(path)
	}
	return findings, errors.Join(err, l.Close())
}

// compactUnchecked takes over a file that is open for reading, and also checks what only matters when it is opened.
func (l *Ledger) compactUnchecked(ctx context.Context, db *bbolt.DB, compaction *farmpb.Compaction) (*farmpb.Findings, error) {
	l.db.Store(db)
	var known []*farmpb.Damage
	if checkHeaders(db) != nil {
		known = append(known, &farmpb.Damage{What: "one of the file's two headers is wrong, so the last commit may be lost"})
	}
	if checkFreePages(db) != nil {
		known = append(known, &farmpb.Damage{What: "the file's account of its pages is wrong"})
	}
	unconverted, err := l.readAsPresentFormat()
	if err != nil {
		return nil, err
	}
	return l.compact(ctx, compaction, append(known, unconverted...))
}

// checkFreePages checks that the list of free pages can be read, and that the other pages fill the file exactly.
// bbolt's own check is not used, because some damage makes it crash the process.
func checkFreePages(db *bbolt.DB) error {
	options := readOnly
	options.PreLoadFreelist = true
	withList, err := openFile(db.Path(), options)
	if err != nil {
		return err
	}
	defer withList.Close()
	return viewFile(withList, func(tx *bbolt.Tx) error {
		pages := int(tx.Size()) / withList.Info().PageSize
		for id := 0; id != pages; id++ {
			page, err := tx.Page(id)
			if err != nil || page == nil {
				return ErrDamaged
			}
			switch page.Type {
			case "free":
			case "meta", "freelist", "branch", "leaf":
				id += page.OverflowCount
			default:
				return ErrDamaged
			}
		}
		return nil
	})
}
