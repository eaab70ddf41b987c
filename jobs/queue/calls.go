package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// MaxPayload is the most that a message should hold, with room to spare below NATS's default limit.
const MaxPayload = 900 << 10

// ChunkSize is the length of all but the last piece of a blob.
const ChunkSize = 512 << 10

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
	Retry     = Method[*farmpb.SweepCommand, *farmpb.Receipt]{"retry", Full, 15 * time.Minute, 1}
	Cancel    = Method[*farmpb.SweepCommand, *farmpb.Empty]{"cancel", Full, 15 * time.Minute, 1}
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
	response, role := empty[Response](), c.access.Role
	if m.least == Full && role != Full {
		return response, ErrOnlyViewer
	}
	subject, seal := callSubject(c.access.Farm, role, m.name), c.seals[role]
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

// Handle answers the method's calls until the hub closes.
func (m Method[Request, Response]) Handle(h *Hub, handler func(Request) (Response, error)) error {
	turns := make(chan struct{}, m.parallel)
	for _, role := range []Role{Full, Viewer} {
		if m.least == Full && role != Full {
			continue
		}
		_, err := h.nats.Subscribe(callSubject(h.access.Farm, role, m.name), func(message *nats.Msg) {
			// Otherwise a viewer could have the coordinator publish where the viewer may not.
			if !strings.HasPrefix(message.Reply, inboxPrefix(h.access.Farm, role)+".") {
				return
			}
			turns <- struct{}{}
			go func() {
				defer func() { <-turns }()
				m.answer(h, h.seals[role], message, handler)
			}()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m Method[Request, Response]) answer(h *Hub, seal seal, message *nats.Msg, handler func(Request) (Response, error)) {
	request := empty[Request]()
	var response Response
	failure := seal.open([]byte(message.Subject), message.Data, request)
	if errors.Is(failure, errForged) {
		return
	} else if failure == nil {
		response, failure = handler(request)
	}
	sealed, err := seal.close(seal.nonce(message.Data), response, failure)
	if err == nil && int64(len(sealed)) > h.nats.MaxPayload() {
		sealed, err = seal.close(seal.nonce(message.Data), nil, fmt.Errorf("the %s answer of %d bytes is larger than NATS allows", m.name, len(sealed)))
	}
	if err == nil {
		_ = message.Respond(sealed) // The caller asks again if this is lost.
	}
}
