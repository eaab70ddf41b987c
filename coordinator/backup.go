package coordinator

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// backupPatience is how long a client may be silent. A backup keeps the ledger's file from growing much.
const backupPatience = 20 * time.Second

var errBackupAbandoned = errors.New("the backup was interrupted: start it again")

// backups are the copies of the ledger that clients are reading, by id. They need no room on the coordinator's disk.
type backups struct {
	mu   sync.Mutex
	open map[uint64]*backup
}

// backup belongs to whoever has taken it out of backups.
type backup struct {
	pipe *io.PipeReader
	next uint32
	// expiry abandons it.
	expiry *time.Timer
}

func (c *Coordinator) handleBackup(request *farmpb.BackupPiece) (*farmpb.BackupPiece, error) {
	b := c.backups.take(request.Id)
	if b == nil && request.Index == 0 {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(c.ledger.Backup(writer)) }()
		b = &backup{pipe: reader}
	}
	if b == nil || b.next != request.Index {
		b.abandon()
		return nil, errBackupAbandoned
	}
	data, err := io.ReadAll(io.LimitReader(b.pipe, queue.ChunkSize))
	last := len(data) < queue.ChunkSize
	if err == nil && !last {
		b.next++
		c.backups.put(request.Id, b)
	}
	return &farmpb.BackupPiece{Data: data, Last: last}, err
}

func (b *backup) abandon() {
	if b != nil {
		b.pipe.CloseWithError(errBackupAbandoned)
	}
}

// take returns nil for an unknown id.
func (all *backups) take(id uint64) *backup {
	all.mu.Lock()
	defer all.mu.Unlock()
	b := all.open[id]
	if b != nil {
		b.expiry.Stop()
		delete(all.open, id)
	}
	return b
}

func (all *backups) put(id uint64, b *backup) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[uint64]*backup{}
	}
	all.open[id] = b
	b.expiry = time.AfterFunc(backupPatience, func() { all.take(id).abandon() })
}

func (all *backups) abandonAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, b := range all.open {
		b.abandon()
	}
}
