package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/lock"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// MaxPayload is the most that a message should hold, with room to spare below NATS's default limit.
const MaxPayload = 900 << 10

// ChunkSize is the length of all but the last piece of a blob.
const ChunkSize = 512 << 10

// ErrCopy says that the folder which was named is not the one that the coordinator serves.
var ErrCopy = errors.New("is a copy of a farm")

// Method is a call to the coordinator.
type Method[Request, Response proto.Message] struct {
	name string
	// least is the role that it takes.
	least    Role
	patience time.Duration
	// parallel is how many calls are handled at once. With 1, they are handled in order.
	parallel int
}

// The coordinator's methods.
var (
	Heartbeat = Method[*farmpb.Heartbeat, *farmpb.Orders]{"heartbeat", Full, 5 * time.Second, 1}
	Report    = Method[*farmpb.Report, *farmpb.Empty]{"report", Full, 30 * time.Second, 4096}
	GetChunk  = Method[*farmpb.Chunk, *farmpb.Chunk]{"get-chunk", Full, time.Minute, 4}
	PutChunk  = Method[*farmpb.Chunk, *farmpb.BlobState]{"put-chunk", Full, 5 * time.Minute, 1}
	Submit    = Method[*farmpb.Submission, *farmpb.Receipt]{"submit", Full, 15 * time.Minute, 1}
	Ask       = Method[*farmpb.Ask, *farmpb.Answer]{"ask", Full, 30 * time.Second, 4096}
	History   = Method[*farmpb.ExperimentsRequest, *farmpb.Experiments]{"history", Full, 15 * time.Minute, 4}
	Retry     = Method[*farmpb.SweepCommand, *farmpb.Receipt]{"retry", Full, 15 * time.Minute, 1}
	Cancel    = Method[*farmpb.SweepCommand, *farmpb.Empty]{"cancel", Full, 15 * time.Minute, 1}
	Remove    = Method[*farmpb.Removal, *farmpb.Contents]{"remove", Full, 15 * time.Minute, 1}
	Compact   = Method[*farmpb.Compaction, *farmpb.Findings]{"compact", Full, 12 * time.Hour, 1}
	Backup    = Method[*farmpb.BackupPiece, *farmpb.BackupPiece]{"backup", Full, 5 * time.Minute, 4}
	LateFiles = Method[*farmpb.LateFilesRequest, *farmpb.LateFilesPage]{"late-files", Viewer, time.Minute, 4}
	Prove     = Method[*farmpb.Empty, *farmpb.Proof]{"prove", Full, 10 * time.Second, 1}
	Hello     = Method[*farmpb.Empty, *farmpb.Session]{"hello", Viewer, 5 * time.Second, 1}
	Status    = Method[*farmpb.StatusRequest, *farmpb.FarmStatus]{"status", Viewer, 10 * time.Second, 4}
	Revision  = Method[*farmpb.RevisionRequest, *farmpb.RevisionState]{"revision", Viewer, 30 * time.Second, 4}
	Rows      = Method[*farmpb.RowsRequest, *farmpb.Rows]{"rows", Viewer, 15 * time.Minute, 4}
	Logs      = Method[*farmpb.LogsRequest, *farmpb.Logs]{"logs", Viewer, time.Minute, 4}
)

func empty[Message proto.Message]() Message {
	var none Message
	return none.ProtoReflect().New().Interface().(Message)
}

// Call asks the coordinator and waits for its answer.
func (m Method[Request, Response]) Call(ctx context.Context, c *Conn, request Request) (Response, error) {
	if m.least == Full && c.access.Role != Full {
		return empty[Response](), ErrOnlyViewer
	}
	err := c.checkFolder(ctx)
	if err != nil {
		return empty[Response](), err
	}
	return m.send(ctx, c, request)
}

func (m Method[Request, Response]) send(ctx context.Context, c *Conn, request Request) (Response, error) {
	response, subject, seal := empty[Response](), callSubject(c.access.Farm, c.access.Role, m.name), c.seal
	sealed, err := seal.close([]byte(subject), request, nil)
	if err != nil {
		return response, err
	}
	callCtx, done := c.within(ctx, m.patience)
	defer done()
	reply, err := c.nats.RequestWithContext(callCtx, subject, sealed)
	switch {
	case err == nil:
		return response, seal.open(seal.nonce(sealed), reply.Data, response)
	case ctx.Err() != nil:
		return response, ctx.Err()
	case errors.Is(err, nats.ErrMaxPayload):
		return response, fmt.Errorf("the %s message of %d bytes is larger than NATS allows", m.name, len(sealed))
	case !c.Connected():
		err = cmp.Or(c.nats.LastError(), nats.ErrDisconnected)
	}
	return response, fmt.Errorf("%w at %s: %w", ErrUnreachable, c.access.Where(), err)
}

// checkFolder has the coordinator mark its folder, and looks for the mark. A copy of the folder has the same access
// file, and must not lead to the farm that it was copied from.
func (c *Conn) checkFolder(ctx context.Context) error {
	if c.access.Folder == "" || c.folderChecked.Load() {
		return nil
	}
	proof, err := Prove.send(ctx, c, &farmpb.Empty{})
	if err != nil {
		return err
	}
	shown, err := lock.Shows(c.access.Folder, lock.Proof{Token: proof.Token, Beat: proof.Beat})
	if err == nil && !shown {
		err = fmt.Errorf("%s %w, whose coordinator is at %s: start one for the copy, or reach that one with --access",
			c.access.Folder, ErrCopy, c.access.Where())
	}
	c.folderChecked.Store(err == nil)
	return err
}
