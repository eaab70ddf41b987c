package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// File is the ledger's name in a farm's folder.
const File = "ledger.db"

// FormatVersion is the layout that this program writes, and the newest that it reads.
const FormatVersion = 2

// ErrInUse says that another process has the ledger open.
var ErrInUse = lock.ErrHeld

// Ledger is safe for concurrent use, but changes to one sweep must come one at a time.
type Ledger struct {
	dir string
	// lock is nil if the ledger is only read.
	lock *lock.Lock
	// db is replaced by a compaction.
	db         atomic.Pointer[bbolt.DB]
	logTraffic logTraffic

	// writing is held during each write, and for the whole of a compaction. It guards opened.
	writing sync.Mutex
	// opened is the file behind db, which may have lost its name since.
	opened os.FileInfo
}

// Open opens the ledger in a farm's folder for writing, making both if need be. It converts one of format 1.
func Open(dir string) (*Ledger, error) {
	err := os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, err
	}
	l, err := acquire(dir)
	if err != nil {
		return nil, err
	}
	err = l.prepareFile()
	if err == nil {
		err = l.reopen()
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// acquire takes the folder's lock, and opens nothing yet.
func acquire(dir string) (*Ledger, error) {
	l := &Ledger{dir: dir}
	// Where flock works, it also protects a writer that is merely suspended.
	probe, err := openFile(l.path(), readOnly)
	if errors.Is(err, ErrInUse) {
		return nil, err
	}
	if err == nil {
		_ = probe.Close()
	}
	l.lock, err = lock.Acquire(dir)
	if err != nil {
		return nil, err
	}
	return l, nil
}

// prepareFile leaves a file of the present format that no other process can write to.
func (l *Ledger) prepareFile() error {
	_ = os.Remove(l.partialPath()) // A process that was killed may have left it.
	old, err := openFile(l.path(), readOnly)
	if errors.Is(err, os.ErrNotExist) {
		return l.rebuild(func(*builder) error { return nil })
	}
	if err != nil {
		return err
	}
	defer old.Close()
	format, err := formatOf(old)
	err = errors.Join(err, checkHeaders(old))
	switch {
	case err != nil:
		return err
	case format < FormatVersion:
		return l.rebuild(func(b *builder) error { return l.migrate(old, b) })
	case l.lock.Contested:
		// Should the last writer wake up, it will write to a file that is no longer the ledger.
		return l.replaceFile(func(path string) error { return copyFile(old, path) })
	}
	return nil
}

// reopen makes the file that has the ledger's name the one in use.
func (l *Ledger) reopen() error {
	db, err := openFile(l.path(), writable)
	if err != nil {
		return err
	}
	l.opened, err = os.Stat(l.path())
	old := l.db.Swap(db)
	if old != nil {
		err = errors.Join(err, old.Close())
	}
	return err
}

// OpenReadOnly opens the ledger of a farm whose coordinator is not running. It changes nothing in the folder.
func OpenReadOnly(dir string) (*Ledger, error) {
	l := &Ledger{dir: dir}
	db, err := openUnused(dir)
	if err != nil {
		return nil, err
	}
	l.db.Store(db)
	err = checkHeaders(db)
	if err == nil {
		_, err = l.readAsPresentFormat()
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// openUnused opens a ledger for reading, unless some process is writing to it.
func openUnused(dir string) (*bbolt.DB, error) {
	db, err := openFile(filepath.Join(dir, File), readOnly)
	if err != nil {
		return nil, err
	}
	err = lock.CheckFree(dir)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close waits for transactions under way, and releases the file.
func (l *Ledger) Close() (err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if db := l.db.Load(); db != nil {
		err = db.Close()
	}
	if l.lock != nil {
		err = errors.Join(err, l.lock.Release())
	}
	return err
}

func (l *Ledger) path() string { return filepath.Join(l.dir, File) }

// Prove marks the folder, so that a client can tell it from a copy.
func (l *Ledger) Prove() *farmpb.Proof {
	proof := l.lock.Beat()
	return &farmpb.Proof{Token: proof.Token, Beat: proof.Beat}
}

// Verify fails with [lock.ErrLost] if what this process writes would not reach the farm's folder.
func (l *Ledger) Verify() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.verify()
}

func (l *Ledger) verify() error {
	if l.lock == nil {
		return bolterrors.ErrDatabaseReadOnly
	}
	named, err := os.Stat(l.path())
	if errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(named, l.opened) {
		return fmt.Errorf("%s is gone: %w", l.path(), lock.ErrLost)
	}
	return errors.Join(err, l.lock.Verify())
}

func (l *Ledger) view(read func(*bbolt.Tx) error) error {
	for {
		db := l.db.Load()
		err := viewFile(db, read)
		if !errors.Is(err, bolterrors.ErrDatabaseNotOpen) || db == l.db.Load() {
			return err
		}
	}
}

// update verifies the lock before it writes, and again before it says that the write is safe.
func (l *Ledger) update(write func(*bbolt.Tx) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.verify()
	if err != nil {
		return err
	}
	err = surviveDamage(func() error { return l.db.Load().Update(write) })
	if err != nil {
		return err
	}
	return l.verify()
}
