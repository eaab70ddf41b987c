package queue

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Large requests, such as results with their logs, are turned away while too many bytes of them are being handled.
// Their senders keep them and try again, so the coordinator's memory does not grow with the number of workers.
const (
	largeRequest      = 16 << 10
	largeRequestsRoom = 16 << 20
)

// errBusy is the answer to a large request for which there is no room at the moment.
var errBusy = errors.New("the coordinator is busy storing other results")

// Listener takes the calls of one role on one connection.
type Listener struct {
	conn *Conn
	role Role
	seal seal
}

// Listen prepares to take the calls of a role, which are sealed with that key.
func (c *Conn) Listen(role Role, key []byte) (Listener, error) {
	seal, err := newSeal(key)
	return Listener{c, role, seal}, err
}

// Service is where a coordinator can be called.
type Service interface {
	Listeners() []Listener
}

// Handle answers the method's calls until the service's connections close.
func (m Method[Request, Response]) Handle(service Service, handler func(Request) (Response, error)) error {
	turns := make(chan struct{}, m.parallel)
	var bytesHandled atomic.Int64
	for _, l := range service.Listeners() {
		if m.least == Full && l.role != Full {
			continue
		}
		farm := l.conn.access.Farm
		_, err := l.conn.nats.Subscribe(callSubject(farm, l.role, m.name), func(message *nats.Msg) {
			// Otherwise a viewer could have the coordinator publish where the viewer may not.
			if !strings.HasPrefix(message.Reply, inboxPrefix(farm, l.role)+".") {
				return
			}
			size := int64(len(message.Data))
			if size > largeRequest && bytesHandled.Load() > largeRequestsRoom {
				m.respond(l, message, empty[Response](), errBusy)
				return
			}
			turns <- struct{}{}
			bytesHandled.Add(size)
			go func() {
				m.answer(l, message, handler)
				bytesHandled.Add(-size)
				<-turns
			}()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m Method[Request, Response]) answer(l Listener, message *nats.Msg, handler func(Request) (Response, error)) {
	request := empty[Request]()
	var response Response
	failure := l.seal.open([]byte(message.Subject), message.Data, request)
	if errors.Is(failure, errForged) {
		return
	}
	if failure == nil {
		response, failure = handler(request)
	}
	if failure == nil && l.role != Full {
		response = withoutSecrets(response)
	}
	m.respond(l, message, response, failure)
}

// withoutSecrets returns an answer as a viewer gets it. Only a revision holds inherited variables.
func withoutSecrets[Response proto.Message](response Response) Response {
	state, isRevision := proto.Message(response).(*farmpb.RevisionState)
	if !isRevision || len(state.GetRevision().GetSweep().GetInherited()) == 0 {
		return response
	}
	state = proto.CloneOf(state)
	state.Revision.Sweep = state.Revision.Sweep.Public()
	return proto.Message(state).(Response)
}

func (m Method[Request, Response]) respond(l Listener, message *nats.Msg, response Response, failure error) {
	context := l.seal.nonce(message.Data)
	sealed, err := l.seal.close(context, response, failure)
	if err == nil && int64(len(sealed)) > l.conn.nats.MaxPayload() {
		sealed, err = l.seal.close(context, nil, fmt.Errorf("the %s answer of %d bytes is larger than NATS allows", m.name, len(sealed)))
	}
	if err == nil {
		_ = message.Respond(sealed) // The caller asks again if this is lost.
	}
}
