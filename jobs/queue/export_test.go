package queue

import (
	"context"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"
)

// These let the tests act as a client that skips its own checks.

var CallSubject, InboxPrefix = callSubject, inboxPrefix

func (c *Conn) NATS() *nats.Conn { return c.nats }

func (c *Conn) JobSubject(stream string) string { return c.jobSubject(stream) }

func (c *Conn) Sealed(subject string, message proto.Message) ([]byte, error) {
	return c.seal.close([]byte(subject), message, nil)
}

func (c *Conn) SpeakProtocol(protocol uint32) { c.seal.protocol = protocol }

func (s *Stream) Purge(ctx context.Context) error { return s.stream.Purge(ctx) }
