package queue

import (
	"crypto/cipher"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/crypto/chacha20poly1305"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Protocol changes whenever two versions could no longer work together.
const Protocol = 2

// ErrIncompatible says that the other side speaks another protocol.
var ErrIncompatible = errors.New("incompatible versions of solverfarm")

var errForged = errors.New("the message was not sealed with this farm's key")

// seal encrypts and authenticates messages. Each is bound to a context, such as its subject,
// outside of which it is worthless.
type seal struct {
	aead     cipher.AEAD
	protocol uint32
}

func newSeal(key []byte) (seal, error) {
	aead, err := chacha20poly1305.NewX(key)
	return seal{aead, Protocol}, err
}

// close seals a message or, if there is one, a failure.
func (s seal) close(context []byte, message proto.Message, failure error) ([]byte, error) {
	envelope := &farmpb.Envelope{Protocol: s.protocol}
	if failure == nil {
		envelope.Body, failure = proto.Marshal(message)
	}
	if len(envelope.Body) > MaxPayload { // Only a sweep gets this large, when its programs have thousands of files.
		envelope.Body, envelope.Compressed = zstd.EncodeTo(nil, envelope.Body), true
	}
	if failure != nil {
		envelope.Error, envelope.Usage = tail.Text(failure.Error()), usage.Is(failure)
	}
	plain, err := proto.Marshal(envelope)
	nonce := make([]byte, s.aead.NonceSize(), s.aead.NonceSize()+len(plain)+s.aead.Overhead())
	_, _ = rand.Read(nonce)
	return s.aead.Seal(nonce, nonce, plain, context), err
}

// nonce is unique to a sealed message, which makes it the context for the reply.
func (s seal) nonce(sealed []byte) []byte { return sealed[:min(len(sealed), s.aead.NonceSize())] }

// open fills message, or returns the failure that was sealed in its place.
func (s seal) open(context, sealed []byte, message proto.Message) error {
	nonce := s.nonce(sealed)
	if len(nonce) < s.aead.NonceSize() {
		return errForged
	}
	envelope := &farmpb.Envelope{}
	plain, err := s.aead.Open(nil, nonce, sealed[len(nonce):], context)
	if err != nil || proto.Unmarshal(plain, envelope) != nil {
		return errForged
	}
	switch {
	case envelope.Protocol != s.protocol:
		return fmt.Errorf("%w: this one speaks protocol %d and the other side %d; install the same version on both",
			ErrIncompatible, s.protocol, envelope.Protocol)
	case envelope.Usage:
		return usage.Mark(errors.New(envelope.Error))
	case envelope.Error != "":
		return errors.New(envelope.Error)
	}
	if envelope.Compressed {
		return unmarshalCompressed(envelope.Body, message)
	}
	return proto.Unmarshal(envelope.Body, message)
}

// largestBody bounds what a compressed body may unpack to.
const largestBody = 32 << 20

func unmarshalCompressed(body []byte, message proto.Message) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(largestBody))
	if err != nil {
		return err
	}
	defer decoder.Close()
	plain, err := decoder.DecodeAll(body, nil)
	if err != nil {
		return err
	}
	return proto.Unmarshal(plain, message)
}
