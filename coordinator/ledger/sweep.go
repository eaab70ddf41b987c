package ledger

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// sweepPrefix and a sweep's name make the name of its bucket.
const sweepPrefix = "sweep:"

// The values in a sweep's bucket.
var (
	headKey = []byte("head")
	// identityKey holds a head with only the name and the id, from which a repair can rebuild the rest.
	identityKey = []byte("identity")
	// blobsKey lists the shared blobs that the latest revision needs.
	blobsKey = []byte("blobs")
	// replacedBlobsKey lists the program files that the last recompile replaced.
	replacedBlobsKey = []byte("replaced blobs")
)

// The buckets in a sweep's bucket.
const (
	revisionsTable = "revisions" // Number → Revision, packed.
	progressTable  = "progress"  // Number → Progress. The head has the latest revision's.
	recordsTable   = "records"   // Sequence → the instance's key, and a Record.
	spansTable     = "spans"     // First sequence → Span.
	logsTable      = "logs"      // Log's id and chunk's index → whether it is the last, and the chunk.
	setbacksTable  = "setbacks"  // Job of the latest revision → Setbacks.
	plansBucket    = "plans"     // Hash → blob.
)

// storedSweep is a sweep's bucket during one transaction.
type storedSweep struct {
	bucket *bbolt.Bucket
	head   *farmpb.Head
}

func sweepKey(name string) []byte { return []byte(sweepPrefix + name) }

// findSweep returns nil for an unknown sweep.
func findSweep(tx *bbolt.Tx, name string) (*storedSweep, error) {
	bucket := tx.Bucket(sweepKey(name))
	if bucket == nil {
		return nil, nil
	}
	s := &storedSweep{bucket, &farmpb.Head{}}
	if !s.values().getMessage(headKey, s.head) || s.head.Name != name || s.head.Stamp != bucket.Sequence() {
		return nil, damaged("the summary of the sweep %s cannot be read", name)
	}
	return s, nil
}

// knownSweep is findSweep for a sweep that has to exist.
func knownSweep(tx *bbolt.Tx, name string) (*storedSweep, error) {
	s, err := findSweep(tx, name)
	if s == nil && err == nil {
		names, _ := sweepNames(tx)
		return nil, usage.Unknown("sweep", name, names)
	}
	return s, err
}

func createSweep(tx *bbolt.Tx, name string, id uint64) (*storedSweep, error) {
	bucket, err := tx.CreateBucket(sweepKey(name))
	if err != nil {
		return nil, err
	}
	for _, part := range []string{revisionsTable, progressTable, recordsTable, spansTable, logsTable, setbacksTable, plansBucket} {
		_, err = bucket.CreateBucket([]byte(part))
		if err != nil {
			return nil, err
		}
	}
	s := &storedSweep{bucket, &farmpb.Head{Name: name, Id: id}}
	return s, s.values().putMessage(identityKey, s.head)
}

// sweepNames lists the sweeps in alphabetical order, and reports whether damage may hide others.
func sweepNames(tx *bbolt.Tx) (names []string, whole bool) {
	strays := false
	reached := walk(tx.Cursor(), func(key, _ []byte) {
		name, isSweep := bytes.CutPrefix(key, []byte(sweepPrefix))
		if isSweep {
			names = append(names, string(name))
		} else if !isShared(key) {
			strays = true
		}
	})
	slices.Sort(names)
	return names, reached && !strays
}

// values is the sweep's bucket itself, as a table.
func (s *storedSweep) values() table { return newTable(s.bucket, []byte(sweepPrefix)) }

func (s *storedSweep) table(name string) table { return sweepTable(s.bucket, s.head.Id, name) }

func sweepTable(sweep *bbolt.Bucket, id uint64, name string) table {
	if sweep == nil {
		return table{}
	}
	return newTable(sweep.Bucket([]byte(name)), binary.BigEndian.AppendUint64([]byte(name), id))
}

func (s *storedSweep) plans() blobStore { return blobStore{s.bucket.Bucket([]byte(plansBucket))} }

// planChunks reads the sweep's own copy of a plan or, failing that, the one that was uploaded. s may be nil.
func (s *storedSweep) planChunks(shared blobStore, hash string) ([]*farmpb.Chunk, error) {
	if s == nil {
		return shared.chunks(hash)
	}
	chunks, err := s.plans().chunks(hash)
	if err != nil {
		return shared.chunks(hash)
	}
	return chunks, nil
}

// saveHead ends every write to a sweep.
func (s *storedSweep) saveHead() (err error) {
	s.head.Stamp, err = s.bucket.NextSequence()
	if err != nil {
		return err
	}
	return s.values().putMessage(headKey, s.head)
}

// readSweep runs read on a sweep that has to exist.
func (l *Ledger) readSweep(name string, read func(*storedSweep) error) error {
	return l.view(func(tx *bbolt.Tx) error {
		s, err := knownSweep(tx, name)
		if err != nil {
			return err
		}
		return read(s)
	})
}

// Status describes one sweep or, without a name, all, in alphabetical order. A sweep that cannot be read is listed
// with its damage.
func (l *Ledger) Status(name string) (*farmpb.FarmStatus, error) {
	status := &farmpb.FarmStatus{}
	if name != "" {
		return status, l.readSweep(name, func(s *storedSweep) error {
			status.Sweeps = append(status.Sweeps, farmpb.RestingStatus(s.head))
			return nil
		})
	}
	return status, l.view(func(tx *bbolt.Tx) error {
		names, whole := sweepNames(tx)
		if !whole {
			status.Problems = append(status.Problems, damaged("the list of sweeps has a gap").Error())
		}
		for _, name := range names {
			status.Sweeps = append(status.Sweeps, statusOf(tx, name))
		}
		return nil
	})
}

func statusOf(tx *bbolt.Tx, name string) (status *farmpb.SweepStatus) {
	err := surviveDamage(func() error {
		s, err := findSweep(tx, name)
		if s != nil {
			status = farmpb.RestingStatus(s.head)
		}
		return err
	})
	if status == nil {
		return damagedStatus(name, cmp.Or(err, damaged("the sweep %s is listed but cannot be found", name)))
	}
	return status
}

func damagedStatus(name string, damage error) *farmpb.SweepStatus {
	return &farmpb.SweepStatus{Name: name, Progress: &farmpb.Progress{}, Damage: damage.Error()}
}

// Setbacks returns the histories of the latest revision's jobs that have any. A damaged history is forgotten.
func (l *Ledger) Setbacks(sweep string) (map[uint32]*farmpb.Setbacks, error) {
	histories := map[uint32]*farmpb.Setbacks{}
	return histories, l.readSweep(sweep, func(s *storedSweep) error {
		s.table(setbacksTable).each(func(job, value []byte) {
			history := &farmpb.Setbacks{}
			if proto.Unmarshal(value, history) == nil {
				histories[number(job)] = history
			}
		})
		return nil
	})
}
