package ledger

import (
	"io"

	"go.etcd.io/bbolt"
)

// Backup writes the ledger as it is at one moment. The copy is a ledger itself. Commits go on meanwhile, unless they
// have to enlarge the file by much.
func (l *Ledger) Backup(w io.Writer) error {
	return l.view(func(tx *bbolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}

// BackupFolder is [Ledger.Backup] for a farm whose coordinator is not running. The copy has the original's format.
func BackupFolder(dir string, w io.Writer) error {
	db, err := openUnused(dir)
	if err != nil {
		return err
	}
	l := &Ledger{dir: dir}
	l.db.Store(db)
	defer l.Close()
	err = checkHeaders(db)
	if err != nil {
		return err
	}
	return l.Backup(w)
}

// IsLedger reports whether a file is a ledger that nobody on this machine is writing to.
func IsLedger(path string) bool {
	db, err := openFile(path, readOnly)
	if err != nil {
		return false
	}
	defer db.Close()
	_, err = formatOf(db)
	return err == nil
}
