package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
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
	purged    uint64
}

func (c *Conn) streamPrefix() string { return "solverfarm-" + c.access.Farm + "-" }

func (c *Conn) jobSubject(stream string) string {
	return "solverfarm." + c.access.Farm + ".jobs." + stream
}

// NewStream makes an empty stream.
func (h *Hub) NewStream(ctx context.Context) (_ *Stream, err error) {
	ctx, done := h.within(ctx, streamPatience)
	defer done()
	s := &Stream{Name: h.streamPrefix() + rand.Text()[:10], conn: h.Conn}
	s.stream, err = h.streams.CreateStream(ctx, jetstream.StreamConfig{
		Name: s.Name, Subjects: []string{h.jobSubject(s.Name)}, Storage: jetstream.MemoryStorage, Replicas: 1,
	})
	if err != nil {
		return nil, err
	}
	s.consumer, err = s.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, MaxWaiting: 1 << 16,
	})
	return s, err
}

// Publish appends jobs. Only the last is confirmed: its sequence number shows whether all arrived.
func (s *Stream) Publish(ctx context.Context, jobs []*farmpb.Job) error {
	ctx, done := s.conn.within(ctx, streamPatience)
	defer done()
	subject := s.conn.jobSubject(s.Name)
	for i, job := range jobs {
		sealed, err := s.conn.seals[Full].close([]byte(s.Name), job, nil)
		if err != nil {
			return err
		}
		if s.Published++; i < len(jobs)-1 {
			err = s.conn.nats.Publish(subject, sealed)
		} else if ack, failure := s.conn.streams.Publish(ctx, subject, sealed); failure != nil {
			err = failure
		} else if ack.Sequence != s.Published {
			err = fmt.Errorf("the stream is at message %d, not %d", ack.Sequence, s.Published)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	if info.NumPending == 0 && delivered < s.Published || delivered < s.purged {
		return 0, errors.New("the stream has lost jobs")
	}
	if delivered > s.purged {
		s.purged, err = delivered, s.stream.Purge(ctx, jetstream.WithPurgeSequence(delivered+1))
	}
	return delivered, err
}

// DeleteStreams deletes the farm's streams that are not in use, such as those of an earlier coordinator.
func (h *Hub) DeleteStreams(ctx context.Context, inUse map[string]bool) error {
	ctx, done := h.within(ctx, streamPatience)
	defer done()
	var unused []string
	names := h.streams.StreamNames(ctx)
	for name := range names.Name() {
		if strings.HasPrefix(name, h.streamPrefix()) && !inUse[name] {
			unused = append(unused, name)
		}
	}
	err := names.Err()
	for _, name := range unused {
		err = errors.Join(err, h.streams.DeleteStream(ctx, name))
	}
	return err
}

// Fetch takes up to count jobs from a stream, without waiting for any to appear.
func (c *Conn) Fetch(ctx context.Context, stream string, count int) ([]*farmpb.Job, error) {
	consumer, err := c.consumer(ctx, stream)
	if err != nil {
		return nil, err
	}
	batch, err := consumer.FetchNoWait(count)
	if err != nil {
		return nil, err
	}
	var jobs []*farmpb.Job
	for message := range batch.Messages() {
		if job := (&farmpb.Job{}); c.seals[Full].open([]byte(stream), message.Data(), job) == nil {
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
