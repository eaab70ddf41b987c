package ledger

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"go.etcd.io/bbolt"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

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
		known = append(known, &farmpb.Damage{What: "the file's list of used and free pages is wrong"})
	}
	_, err := formatOf(db)
	if errors.Is(err, ErrDamaged) {
		known = append(known, &farmpb.Damage{What: "the first page of the list of sweeps cannot be read, so the last commit may be lost"})
		err = l.readWithoutTop()
	} else if err == nil {
		var unconverted []*farmpb.Damage
		unconverted, err = l.readAsPresentFormat()
		known = append(known, unconverted...)
	}
	if err != nil {
		return nil, err
	}
	return l.compact(ctx, compaction, known)
}

// readWithoutTop finds a way to the sweeps when the page that leads to the format is damaged. The commit before the
// last has a top page of its own, and a large farm's list of sweeps has further pages.
func (l *Ledger) readWithoutTop() error {
	db := l.db.Load()
	earlier, err := openEarlierCommit(db)
	if err != nil {
		return err
	}
	_, err = formatOf(earlier)
	if err == nil {
		l.db.Store(earlier)
		_, err = l.readAsPresentFormat()
		return errors.Join(err, db.Close())
	}
	defer earlier.Close()
	return viewFile(db, func(tx *bbolt.Tx) error {
		if names, _ := sweepNames(tx); len(names) == 0 {
			return fmt.Errorf("%w beyond repair, since no sweep can be found: restore a backup", ErrDamaged)
		}
		return nil
	})
}

// openEarlierCommit opens a copy without the newer of the two headers, so that bbolt takes the other.
func openEarlierCommit(db *bbolt.DB) (*bbolt.DB, error) {
	original, err := os.Open(db.Path())
	if err != nil {
		return nil, err
	}
	defer original.Close()
	return openTemporary(func(file *os.File) error {
		_, err := io.Copy(file, original)
		if err != nil {
			return err
		}
		return viewFile(db, func(tx *bbolt.Tx) error {
			size := db.Info().PageSize
			_, err := file.WriteAt(make([]byte, size), int64(tx.ID()%2*size))
			return err
		})
	})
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
