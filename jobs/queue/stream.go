package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

const (
	consumerName   = "workers"
	streamPatience = 3 * time.Second
)

// Stream carries one lane's jobs to whichever worker asks next. It lives in memory, and nothing is
// acknowledged through it: leases are the coordinator's, which replaces a stream at the first doubt.
// A name is never used twice. One goroutine uses a Stream at a time.
type Stream struct {
	Name string
	// Published is the sequence number of the last job; the first has 1.
	Published uint64
	conn      *Conn
	stream    jetstream.Stream
	consumer  jetstream.Consumer
	// The server holds the jobs after purged, up to sent. Those up to Published wait in unsent for room.
	purged, sent uint64
	unsent       [][]byte
	// room is the bytes that the server will still take, and sizes has what each job there takes of them.
	room  int64
	sizes []int64
}

func (c *Conn) streamPrefix() string { return "solverfarm-" + c.access.Farm + "-" }

func (c *Conn) jobSubject(stream string) string {
	return "solverfarm." + c.access.Farm + ".jobs." + stream
}

// NewStream makes an empty stream.
func (c *Conn) NewStream(ctx context.Context) (*Stream, error) {
	ctx, done := c.within(ctx, streamPatience)
	defer done()
	account, err := c.streams.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	s := &Stream{Name: c.streamPrefix() + rand.Text()[:10], conn: c, room: math.MaxInt64}
	config := jetstream.StreamConfig{
		Name: s.Name, Subjects: []string{c.jobSubject(s.Name)}, Storage: jetstream.MemoryStorage, Replicas: 1,
		Discard: jetstream.DiscardNew, MaxBytes: maxBytes(account),
	}
	if config.MaxBytes > 0 {
		s.room = config.MaxBytes
	}
	s.stream, err = c.streams.CreateStream(ctx, config)
	if err != nil {
		return nil, err
	}
	s.consumer, err = s.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, MaxWaiting: 1 << 16,
	})
	return s, err
}

// maxBytes is the size of a stream on an account that demands one, and otherwise 0. The server reserves that much, so it
// is small enough for many lanes and for the account's other users.
func maxBytes(account *jetstream.AccountInfo) int64 {
	const enough, lanes = 2 << 20, 64
	limits := account.Limits
	if tier, tiered := account.Tiers["R1"]; tiered {
		limits = tier.Limits
	}
	if !limits.MaxBytesRequired {
		return 0
	}
	size := int64(enough)
	for _, limit := range []int64{limits.MemoryMaxStreamBytes, limits.MaxMemory / lanes} {
		if limit > 0 {
			size = min(size, limit)
		}
	}
	return size
}

// Publish appends jobs. Those for which the server has no room follow as workers take the others.
func (s *Stream) Publish(ctx context.Context, jobs []*farmpb.Job) error {
	for _, job := range jobs {
		sealed, err := s.conn.seal.close([]byte(s.Name), job, nil)
		if err != nil {
			return err
		}
		s.unsent = append(s.unsent, sealed)
		s.Published++
	}
	err := s.send(ctx)
	if err == nil && len(s.unsent) > 0 {
		_, err = s.Delivered(ctx)
	}
	return err
}

// send sends as many jobs as there is room for. Only the last is confirmed: its sequence number shows whether all arrived.
func (s *Stream) send(ctx context.Context) error {
	const overhead = 16 // What the server counts for a message, besides its subject.
	subject := s.conn.jobSubject(s.Name)
	var batch [][]byte
	for _, sealed := range s.unsent {
		size := int64(len(sealed) + len(subject) + overhead)
		if size >= s.room && len(s.sizes) > 0 {
			break
		}
		batch, s.sizes, s.room = append(batch, sealed), append(s.sizes, size), s.room-size
	}
	if len(batch) == 0 {
		return nil
	}
	s.unsent, s.sent = slices.Delete(s.unsent, 0, len(batch)), s.sent+uint64(len(batch))
	for _, sealed := range batch[:len(batch)-1] {
		err := s.conn.nats.Publish(subject, sealed)
		if err != nil {
			return err
		}
	}
	ctx, done := s.conn.within(ctx, streamPatience)
	defer done()
	ack, err := s.conn.streams.Publish(ctx, subject, batch[len(batch)-1])
	if err == nil && ack.Sequence != s.sent {
		return fmt.Errorf("the stream is at message %d, not %d", ack.Sequence, s.sent)
	}
	return err
}

// Delivered returns the sequence number of the last job that was handed out, and frees those up to it.
func (s *Stream) Delivered(ctx context.Context) (uint64, error) {
	ctx, done := s.conn.within(ctx, streamPatience)
	defer done()
	info, err := s.consumer.Info(ctx)
	if err != nil {
		return 0, err
	}
	delivered := info.Delivered.Stream
	if info.NumPending == 0 && delivered < s.sent || delivered < s.purged || delivered > s.sent {
		return 0, errors.New("the stream has lost jobs, or holds others")
	}
	if delivered == s.purged {
		return delivered, nil
	}
	err = s.stream.Purge(ctx, jetstream.WithPurgeSequence(delivered+1))
	if err != nil {
		return 0, err
	}
	for _, size := range s.sizes[:delivered-s.purged] {
		s.room += size
	}
	s.sizes, s.purged = s.sizes[delivered-s.purged:], delivered
	return delivered, s.send(ctx)
}

// DeleteStreams deletes the farm's streams that are not in use, such as those of an earlier coordinator.
func (c *Conn) DeleteStreams(ctx context.Context, inUse map[string]bool) error {
	ctx, done := c.within(ctx, streamPatience)
	defer done()
	var unused []string
	names := c.streams.StreamNames(ctx)
	for name := range names.Name() {
		if strings.HasPrefix(name, c.streamPrefix()) && !inUse[name] {
			unused = append(unused, name)
		}
	}
	err := names.Err()
	for _, name := range unused {
		err = errors.Join(err, c.streams.DeleteStream(ctx, name))
	}
	return err
}

// Fetch takes up to count jobs from a stream, without waiting for any to appear.
func (c *Conn) Fetch(ctx context.Context, stream string, count int) ([]*farmpb.Job, error) {
	consumer, err := c.consumer(ctx, stream)
	if err != nil {
		return nil, err
	}
	if most := consumer.CachedInfo().Config.MaxRequestBatch; most > 0 { // The server refuses a larger request whole.
		count = min(count, most)
	}
	batch, err := consumer.FetchNoWait(count)
	if err != nil {
		return nil, err
	}
	var jobs []*farmpb.Job
	for message := range batch.Messages() {
		job := &farmpb.Job{}
		err := c.seal.open([]byte(stream), message.Data(), job)
		if err == nil {
			jobs = append(jobs, job)
		}
	}
	return jobs, batch.Error()
}

func (c *Conn) consumer(ctx context.Context, stream string) (jetstream.Consumer, error) {
	c.mu.Lock()
	consumer := c.consumers[stream]
	c.mu.Unlock()
	if consumer != nil {
		return consumer, nil
	}
	ctx, done := c.within(ctx, streamPatience)
	defer done()
	consumer, err := c.streams.Consumer(ctx, stream, consumerName)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.consumers) >= 1024 { // Most are of streams long gone.
		clear(c.consumers)
	}
	c.consumers[stream] = consumer
	return consumer, nil
}
