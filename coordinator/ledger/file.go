package ledger

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The buckets at the top of the file, beside one for each sweep.
var (
	metaBucket  = []byte("meta")
	formatKey   = []byte("format")
	blobsBucket = []byte("blobs")
	// discardedBucket holds buckets that are too damaged to be deleted, until a compaction leaves them behind.
	discardedBucket = []byte("discarded")
)

func isShared(bucket []byte) bool {
	return bytes.Equal(bucket, metaBucket) || bytes.Equal(bucket, blobsBucket) || bytes.Equal(bucket, discardedBucket)
}

// ErrDamaged says that the file does not hold what was written to it.
var ErrDamaged = errors.New("the ledger is damaged")

const repairAdvice = "`solverfarm ledger check` lists the damage, and with --repair saves the rest"

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w (%s): %s", ErrDamaged, fmt.Sprintf(format, args...), repairAdvice)
}

// surviveDamage turns the panics with which bbolt meets a damaged file into errors.
func surviveDamage(operation func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause != nil {
			err = damaged("a page cannot be read")
		}
	}()
	return operation()
}

func viewFile(db *bbolt.DB, read func(*bbolt.Tx) error) error {
	return surviveDamage(func() error { return db.View(read) })
}

// The ways to open a file. One that is being built needs no syncs until it is whole.
var (
	readOnly = bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType, ReadOnly: true}
	writable = bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType}
	building = bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType, NoSync: true, NoGrowSync: true}
)

// errNoLocksOnCray is what flock gives on Cray's DVS.
const errNoLocksOnCray = syscall.Errno(524)

func openFile(path string, options bbolt.Options) (db *bbolt.DB, err error) {
	err = surviveDamage(func() (err error) {
		db, err = bbolt.Open(path, 0o600, &options)
		return err
	})
	switch {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		err = ErrInUse
	case errors.Is(err, syscall.EBADF), !errors.As(err, new(syscall.Errno)): // bbolt tries to write to an empty file.
		return nil, fmt.Errorf("%s is not a ledger, or %w beyond repair (%w): restore a backup", path, ErrDamaged, err)
	case errors.Is(err, syscall.ENOSYS), errors.Is(err, syscall.ENOLCK), errors.Is(err, syscall.ENOTSUP), errors.Is(err, errNoLocksOnCray):
		return nil, fmt.Errorf("the file system of %s has no file locks (flock: %w): choose another with --farm, or have it "+
			"mounted with locks, which may be local to each node", filepath.Dir(path), err)
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

// openTemporary opens for reading a file that write has made. It has no name, and goes when it is closed.
func openTemporary(write func(*os.File) error) (*bbolt.DB, error) {
	file, err := os.CreateTemp("", "solverfarm-ledger-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	err = errors.Join(write(file), file.Close())
	if err != nil {
		return nil, err
	}
	return openFile(file.Name(), readOnly)
}

// formatOf refuses a file that this program cannot read.
func formatOf(db *bbolt.DB) (format uint32, err error) {
	err = viewFile(db, func(tx *bbolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		if meta == nil || len(meta.Get(formatKey)) != len(key(0)) {
			return damaged("it does not say that it is a ledger")
		}
		format = number(meta.Get(formatKey))
		if format == 0 || format > FormatVersion {
			return fmt.Errorf("it has format %d, but this solverfarm reads up to %d: install a newer one", format, FormatVersion)
		}
		return nil
	})
	if err != nil {
		return 0, fmt.Errorf("%s: %w", db.Path(), err)
	}
	return format, nil
}

// checkHeaders checks the two pages that describe the last two commits. If the newer is damaged, bbolt takes the older
// without a word, and so loses a commit.
func checkHeaders(db *bbolt.DB) error {
	const start, checksumAt, end = 16, 72, 80 // In bbolt's file format 2.
	file, err := os.Open(db.Path())
	if err != nil {
		return err
	}
	defer file.Close()
	for page := range 2 {
		var header [end]byte
		_, err = file.ReadAt(header[:], int64(page*db.Info().PageSize))
		hash := fnv.New64a()
		hash.Write(header[start:checksumAt])
		if err != nil || hash.Sum64() != binary.NativeEndian.Uint64(header[checksumAt:]) {
			return damaged("one of its two headers is wrong, so the last commit may be lost")
		}
	}
	return nil
}

// realPath follows a symbolic link, by which the ledger may have been put on another disk than its folder.
func (l *Ledger) realPath() string { return farmpb.RealPath(l.path()) }

func (l *Ledger) partialPath() string { return l.realPath() + ".partial" }

// replaceFile has a new ledger written beside the old, and renames it only when it is whole and on the disk.
// So a kill at any moment leaves one or the other.
func (l *Ledger) replaceFile(write func(path string) error) error {
	partial := l.partialPath()
	_ = os.Remove(partial)
	defer os.Remove(partial)
	err := write(partial)
	if err != nil {
		return err
	}
	if old, err := os.Stat(l.path()); err == nil { // Not every user or file system may do these.
		owner := old.Sys().(*syscall.Stat_t)
		_ = os.Chown(partial, int(owner.Uid), int(owner.Gid))
		_ = os.Chmod(partial, old.Mode())
	}
	err = errors.Join(syncPath(partial), l.lock.Verify())
	if err != nil {
		return err
	}
	err = os.Rename(partial, l.realPath())
	_ = syncPath(filepath.Dir(partial)) // Some network file systems cannot sync a folder, and have no need to.
	return err
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

func copyFile(db *bbolt.DB, path string) error {
	return viewFile(db, func(tx *bbolt.Tx) error { return tx.CopyFile(path, 0o600) })
}

// keepDamagedFile gives the ledger a second name, under which it outlives its replacement.
func (l *Ledger) keepDamagedFile() error {
	return os.Link(l.realPath(), l.realPath()+time.Now().UTC().Format(".damaged-20060102-150405.000"))
}

// discard deletes a bucket, or sets it aside if its pages cannot be walked. parent finds the bucket that holds it, and
// gives nil for the top of the file.
func (l *Ledger) discard(parent func(*bbolt.Tx) *bbolt.Bucket, name []byte) error {
	err := l.update(func(tx *bbolt.Tx) error {
		if bucket := parent(tx); bucket != nil {
			return bucket.DeleteBucket(name)
		}
		return tx.DeleteBucket(name)
	})
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	return l.update(func(tx *bbolt.Tx) error {
		discarded, err := tx.CreateBucketIfNotExists(discardedBucket)
		if err != nil {
			return err
		}
		place, err := discarded.CreateBucket(key(uint32(tx.ID())))
		if err != nil {
			return err
		}
		return tx.MoveBucket(name, parent(tx), place)
	})
}
