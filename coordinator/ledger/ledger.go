// Package ledger is the coordinator's bbolt file: the only truth about sweeps and results.
//
// Each sweep has one log of records that only grows, keyed by sequence. A revision is a way of
// reading that log: it copies nothing, and changes nothing that an earlier revision shows.
package ledger

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// File is the ledger's name in a farm's folder.
const File = "ledger.db"

// FormatVersion is the layout that this program writes, and the newest that it reads.
const FormatVersion = 1

// ErrInUse says that another process has the ledger open.
var ErrInUse = errors.New("another process has the farm's ledger open")

var (
	metaBucket   = []byte("meta")
	formatKey    = []byte("format")
	blobsBucket  = []byte("blobs")  // Hash → bucket of chunks by index.
	sweepsBucket = []byte("sweeps") // Name → bucket with the four below.

	revisionsBucket = []byte("revisions") // Number → Revision.
	progressBucket  = []byte("progress")  // Number → Progress.
	recordsBucket   = []byte("records")   // Sequence → framed Record.
	setbacksBucket  = []byte("troubles")  // Job of the latest revision → Setbacks.
)

// Ledger is safe for concurrent use, but changes to one sweep must come one at a time.
type Ledger struct {
	db *bbolt.DB
}

// Open opens the ledger in a farm's folder for writing, making both if need be.
func Open(dir string) (*Ledger, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := create(filepath.Join(dir, File)); err != nil {
		return nil, err
	}
	return open(dir, false)
}

// OpenReadOnly opens the ledger of a farm whose coordinator is not running.
func OpenReadOnly(dir string) (*Ledger, error) { return open(dir, true) }

// create links a ledger into place only when it is whole, so that a kill cannot leave half of one.
func create(path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	partial := fmt.Sprintf("%s.partial-%d", path, os.Getpid())
	_ = os.Remove(partial)
	defer os.Remove(partial)
	db, err := bbolt.Open(partial, 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, blobsBucket, sweepsBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, key(FormatVersion))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Link(partial, path); err == nil || errors.Is(err, os.ErrExist) {
		return nil
	}
	return os.Rename(partial, path) // The file system has no hard links.
}

func open(dir string, readOnly bool) (*Ledger, error) {
	path, l := filepath.Join(dir, File), &Ledger{}
	err := surviveDamage(func() (err error) {
		l.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, ReadOnly: readOnly, FreelistType: bbolt.FreelistMapType})
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = l.view(func(tx *bbolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		if meta == nil {
			return fmt.Errorf("%s is not a ledger", path)
		}
		if format := number(meta.Get(formatKey)); format > FormatVersion {
			return fmt.Errorf("%s has format %d, but this solverfarm reads up to %d: install a newer one", path, format, FormatVersion)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close waits for transactions under way, and releases the file.
func (l *Ledger) Close() error { return l.db.Close() }

// surviveDamage turns the panics with which bbolt meets a damaged file into errors.
func surviveDamage(operation func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the ledger is damaged: %v", cause)
		}
	}()
	return operation()
}

func (l *Ledger) view(read func(*bbolt.Tx) error) error {
	return surviveDamage(func() error { return l.db.View(read) })
}

func (l *Ledger) update(write func(*bbolt.Tx) error) error {
	return surviveDamage(func() error { return l.db.Update(write) })
}

func key(number uint32) []byte { return binary.BigEndian.AppendUint32(nil, number) }

func number(key []byte) uint32 { return binary.BigEndian.Uint32(key) }

func put(bucket *bbolt.Bucket, number uint32, message proto.Message) error {
	data, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	return bucket.Put(key(number), data)
}

// part returns one of a sweep's buckets, or nil if there is no such sweep.
func part(tx *bbolt.Tx, sweep string, name []byte) *bbolt.Bucket {
	if bucket := tx.Bucket(sweepsBucket).Bucket([]byte(sweep)); bucket != nil {
		return bucket.Bucket(name)
	}
	return nil
}

// Names lists the sweeps in alphabetical order.
func (l *Ledger) Names() (names []string, err error) {
	err = l.view(func(tx *bbolt.Tx) error {
		return tx.Bucket(sweepsBucket).ForEachBucket(func(name []byte) error {
			names = append(names, string(name))
			return nil
		})
	})
	return names, err
}

// Revision returns a sweep's revision by number, or the latest for 0.
func (l *Ledger) Revision(sweep string, wanted uint32) (*farmpb.RevisionState, error) {
	var state *farmpb.RevisionState
	err := l.view(func(tx *bbolt.Tx) (err error) {
		state, err = readRevision(tx, sweep, wanted)
		return err
	})
	if state == nil && err == nil {
		names, _ := l.Names()
		return nil, usage.Unknown("sweep", sweep, names)
	}
	return state, err
}

// readRevision returns nil for an unknown sweep.
func readRevision(tx *bbolt.Tx, sweep string, wanted uint32) (*farmpb.RevisionState, error) {
	revisions := part(tx, sweep, revisionsBucket)
	if revisions == nil {
		return nil, nil
	}
	last, _ := revisions.Cursor().Last()
	if wanted > number(last) {
		return nil, usage.Errorf("the sweep %s has no revision %d: its latest is %d", sweep, wanted, number(last))
	} else if wanted == 0 {
		wanted = number(last)
	}
	state := &farmpb.RevisionState{Revision: &farmpb.Revision{}, Progress: &farmpb.Progress{}}
	return state, errors.Join(
		proto.Unmarshal(revisions.Get(key(wanted)), state.Revision),
		proto.Unmarshal(part(tx, sweep, progressBucket).Get(key(wanted)), state.Progress))
}

// Latest returns the latest revision of every sweep, in alphabetical order.
func (l *Ledger) Latest() (states []*farmpb.RevisionState, err error) {
	err = l.view(func(tx *bbolt.Tx) (err error) {
		states, err = readLatest(tx)
		return err
	})
	return states, err
}

func readLatest(tx *bbolt.Tx) (states []*farmpb.RevisionState, err error) {
	err = tx.Bucket(sweepsBucket).ForEachBucket(func(name []byte) error {
		state, err := readRevision(tx, string(name), 0)
		states = append(states, state)
		return err
	})
	return states, err
}

// Setbacks returns the histories of the latest revision's jobs that have any.
func (l *Ledger) Setbacks(sweep string) (map[uint32]*farmpb.Setbacks, error) {
	troubles := map[uint32]*farmpb.Setbacks{}
	return troubles, l.view(func(tx *bbolt.Tx) error {
		return part(tx, sweep, setbacksBucket).ForEach(func(job, data []byte) error {
			troubles[number(job)] = &farmpb.Setbacks{}
			return proto.Unmarshal(data, troubles[number(job)])
		})
	})
}
