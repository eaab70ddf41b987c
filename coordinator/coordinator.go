// Package coordinator keeps a farm's ledger, feeds its jobs to the queue, and commits their results.
//
// A job is pending, in flight or finished. Only "finished" is stored; the rest is rebuilt at every
// start. Delivery is at least once: whatever is in doubt is fed again. Recording is exactly once:
// the first result stands.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// DefaultLease is how long a worker may be silent before its jobs go to others.
const DefaultLease = 30 * time.Second

// Options configure a coordinator. Only Dir is required.
type Options struct {
	// Dir is the farm's folder.
	Dir   string
	Hub   queue.HubOptions
	Lease time.Duration
	// Fresh leaves the ledger's unfinished sweeps alone until they are submitted again.
	Fresh bool
	Log   zerolog.Logger
}

// Coordinator serves one farm.
type Coordinator struct {
	options Options
	log     zerolog.Logger
	ledger  *ledger.Ledger
	pager   *ledger.Pager
	hub     *queue.Hub
	epoch   uint64

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	reports chan report
	feed    chan struct{}

	// writing is held, before mu, by whoever changes a sweep in the ledger.
	writing sync.Mutex
	nonces  map[uint64]bool

	// mu guards the rest, and is never held while waiting for disk or network.
	mu      sync.Mutex
	active  map[uint64]*sweep // By revision.
	resting map[string]*farmpb.SweepStatus
	workers map[string]*worker
	// clock runs only while NATS can be reached, so that an outage of ours costs no lease.
	clock         time.Duration
	largestMemory int64
	ledgerProblem error
	queueProblem  error
}

// Start opens the farm, resumes its unfinished sweeps, and serves until Close.
func Start(options Options) (*Coordinator, error) {
	options.Lease = cmp.Or(options.Lease, DefaultLease)
	if err := refuseSecond(options.Dir); err != nil {
		return nil, err
	}
	store, err := ledger.Open(options.Dir)
	if err != nil {
		return nil, err
	}
	c := &Coordinator{
		options: options, log: options.Log, ledger: store, pager: &ledger.Pager{Ledger: store}, epoch: rand.Uint64(),
		reports: make(chan report), feed: make(chan struct{}, 1), nonces: map[uint64]bool{},
		active: map[uint64]*sweep{}, resting: map[string]*farmpb.SweepStatus{}, workers: map[string]*worker{},
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	if err = c.resume(); err == nil {
		c.hub, err = queue.OpenHub(options.Dir, options.Hub, c.log)
	}
	if err == nil {
		err = c.serve()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// refuseSecond asks over the network, since on some cluster file systems a lock holds only on one node.
func refuseSecond(dir string) error {
	access, err := queue.ReadAccess(filepath.Join(dir, queue.AccessFile))
	if err != nil {
		return nil
	}
	conn, err := queue.Connect(access, zerolog.Nop())
	if err != nil {
		return nil
	}
	defer conn.Close()
	if _, err := queue.Hello.Call(context.Background(), conn, &farmpb.Empty{}); errors.Is(err, queue.ErrUnreachable) {
		return nil
	}
	return fmt.Errorf("a coordinator is already running for %s, at %s: use submit, or choose another --farm", dir, access.Where())
}

// resume measures the unfinished sweeps again. One that cannot be read stays at rest, with the reason in its status.
func (c *Coordinator) resume() error {
	stored, err := c.ledger.Status("")
	if err != nil {
		return err
	}
	for _, status := range stored.Sweeps {
		c.resting[status.Name] = status
		if c.options.Fresh || status.Ended() {
			continue
		}
		state, err := c.ledger.Revision(status.Name, 0)
		if err == nil {
			_, err = c.submit(state.Revision.Sweep, nil)
		}
		if err != nil {
			c.setAside(status, err)
		}
	}
	// Workers that outlived the last coordinator get time to claim their jobs before those are fed again.
	for _, s := range c.active {
		s.feedFrom = queue.ReconnectWithin + c.heartbeat()
	}
	return nil
}

// setAside shows why a sweep cannot be measured. The caller holds c.mu, or is alone.
func (c *Coordinator) setAside(status *farmpb.SweepStatus, cause error) {
	c.log.Error().Err(cause).Str("sweep", status.Name).Msg("a sweep cannot be measured")
	status.Waiting = []*farmpb.Waiting{{Jobs: status.Pending(), Reason: cause.Error()}}
	if errors.Is(cause, ledger.ErrDamaged) {
		status.Damage = cause.Error()
	}
}

func (c *Coordinator) serve() error {
	for _, duty := range []func(){c.collect, c.feedLanes, c.keepTime} {
		c.running.Go(duty)
	}
	return errors.Join(
		queue.Heartbeat.Handle(c.hub, c.handleHeartbeat),
		queue.Report.Handle(c.hub, c.handleReport),
		queue.GetChunk.Handle(c.hub, c.handleGetChunk),
		queue.PutChunk.Handle(c.hub, c.handlePutChunk),
		queue.Submit.Handle(c.hub, c.handleSubmit),
		queue.Retry.Handle(c.hub, c.handleRetry),
		queue.Cancel.Handle(c.hub, c.handleCancel),
		queue.Hello.Handle(c.hub, c.handleHello),
		queue.Status.Handle(c.hub, c.handleStatus),
		queue.Revision.Handle(c.hub, c.handleRevision),
		queue.Rows.Handle(c.hub, c.handleRows),
		queue.Logs.Handle(c.hub, c.handleLogs),
		c.hub.Announce())
}

// Access returns the way in for a role.
func (c *Coordinator) Access(role queue.Role) *queue.Access { return c.hub.Access(role) }

// Close stops serving. Workers keep their jobs and results for the next coordinator.
func (c *Coordinator) Close() error {
	c.stop()
	c.running.Wait()
	if c.hub != nil {
		_ = c.hub.DeleteStreams(context.Background(), nil) // Else the next start does.
		c.hub.Close()
	}
	return c.ledger.Close()
}

func (c *Coordinator) heartbeat() time.Duration { return min(time.Second, c.options.Lease/5) }
