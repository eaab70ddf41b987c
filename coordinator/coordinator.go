package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/hub"
	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/coordinator/offline"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// DefaultLease is how long a worker may be silent before its jobs go to others.
const DefaultLease = 30 * time.Second

// Options configure a coordinator. Only Dir is required.
type Options struct {
	// Dir is the farm's folder.
	Dir   string
	Hub   hub.Options
	Lease time.Duration
	// Fresh leaves the ledger's unfinished sweeps alone until they are submitted again.
	Fresh bool
	Log   zerolog.Logger
}

// Coordinator serves one farm. Its goroutines are the collector, the feeder, the timekeeper, the ledger's watcher, and
// one for each call that is being answered.
type Coordinator struct {
	// These are set at the start and never change. Each is safe for concurrent use.
	options Options
	log     zerolog.Logger
	ledger  *ledger.Ledger
	pager   *ledger.Pager
	hub     *hub.Hub
	backups backups
	epoch   uint64
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// lost ends when the farm's folder is no longer this coordinator's.
	lost context.Context
	lose context.CancelCauseFunc
	// reports leads to the collector, and feed wakes the feeder.
	reports chan report
	feed    chan struct{}

	// writing is held, before mu, by whoever changes a sweep in the ledger, from reading its state until the change shows
	// in active or resting. So a sweep neither starts nor stops being measured while it is held. It guards nonces.
	writing sync.Mutex
	nonces  map[uint64]bool

	// mu guards the fields below, and the sweeps, lanes, deliveries and workers that they lead to. It is never held while
	// waiting for disk or network, so two things are used without it:
	//   - A sweep's ledger.View, which has a lock of its own.
	//   - A lane's queue.Stream, which only the feeder calls. The feeder is also the only one to set lane.stream. It does
	//     so under mu, where others may read the stream's name.
	mu     sync.Mutex
	active map[uint64]*sweep // By revision.
	// A status in resting is replaced and never changed, since answers share it.
	resting map[string]*farmpb.SweepStatus
	workers map[string]*worker
	// clock runs only while NATS can be reached, so that an outage of ours costs no lease.
	clock         time.Duration
	largestMemory int64
	ledgerProblem error
	queueProblem  error
	outerProblem  error
}

// Start opens the farm, resumes its unfinished sweeps, and serves until Close.
func Start(options Options) (*Coordinator, error) {
	options.Lease = cmp.Or(options.Lease, DefaultLease)
	isCopy, err := refuseSecond(options.Dir)
	if err != nil {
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
	c.lost, c.lose = context.WithCancelCause(context.Background())
	err = c.resume()
	if err == nil && isCopy {
		err = hub.ForgetKeys(options.Dir)
	}
	if err == nil {
		c.hub, err = hub.Open(options.Dir, options.Hub, c.log)
	}
	if err == nil {
		err = c.serve()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// refuseSecond asks whether the folder is served already, which gives a better message than its lock can. It also
// reports whether the folder is a copy of one that is.
func refuseSecond(dir string) (isCopy bool, err error) {
	access, err := offline.Access(dir)
	if err != nil {
		return false, nil
	}
	other, err := client.Connect(context.Background(), access)
	if errors.Is(err, queue.ErrUnreachable) || errors.Is(err, queue.ErrCopy) {
		return errors.Is(err, queue.ErrCopy), nil
	}
	if err == nil {
		other.Close()
	}
	return false, fmt.Errorf("a coordinator is already running for %s, at %s: use submit, or choose another --farm", dir, access.Where())
}

// resume measures the unfinished sweeps again. One that cannot be read stays at rest, with the reason in its status.
func (c *Coordinator) resume() error {
	stored, err := c.ledger.Status("")
	if err != nil {
		return err
	}
	for _, status := range stored.Sweeps {
		c.takeUp(status)
	}
	// Workers that outlived the last coordinator get time to claim their jobs before those are fed again.
	for _, s := range c.active {
		s.feedFrom = queue.ReconnectWithin + c.heartbeat()
	}
	return nil
}

// takeUp lists a stored sweep, and has it measured if it is unfinished. The caller holds c.writing, or is alone.
func (c *Coordinator) takeUp(status *farmpb.SweepStatus) {
	c.mu.Lock()
	c.resting[status.Name] = status
	c.mu.Unlock()
	if c.options.Fresh || status.Ended() {
		return
	}
	state, err := c.ledger.Revision(status.Name, 0)
	if err == nil {
		_, err = c.submit(&farmpb.Submission{Sweep: state.Revision.Sweep}, nil)
	}
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.setAside(status.Name, err)
	}
}

// setAside shows why a sweep at rest cannot be measured. The caller holds c.mu.
func (c *Coordinator) setAside(name string, cause error) {
	c.log.Error().Err(cause).Str("sweep", name).Msg("a sweep cannot be measured")
	status := proto.CloneOf(c.resting[name])
	status.Waiting = []*farmpb.Waiting{{Jobs: status.Pending(), Reason: cause.Error()}}
	if errors.Is(cause, ledger.ErrDamaged) {
		status.Damage = cause.Error()
	}
	c.resting[name] = status
}

func (c *Coordinator) serve() error {
	for _, duty := range []func(){c.collect, c.feedLanes, c.keepTime, c.watchLedger} {
		c.running.Go(duty)
	}
	return errors.Join(
		queue.Heartbeat.Handle(c.hub, c.handleHeartbeatUnlessLost),
		queue.Report.Handle(c.hub, c.handleReport),
		queue.GetChunk.Handle(c.hub, c.handleGetChunk),
		queue.PutChunk.Handle(c.hub, c.handlePutChunk),
		queue.Submit.Handle(c.hub, c.handleSubmit),
		queue.Ask.Handle(c.hub, c.handleAsk),
		queue.History.Handle(c.hub, c.handleHistory),
		queue.Retry.Handle(c.hub, c.handleRetry),
		queue.Cancel.Handle(c.hub, c.handleCancel),
		queue.Remove.Handle(c.hub, c.handleRemove),
		queue.Compact.Handle(c.hub, c.handleCompact),
		queue.Backup.Handle(c.hub, c.handleBackup),
		queue.Prove.Handle(c.hub, c.handleProve),
		queue.Hello.Handle(c.hub, c.handleHello),
		queue.Status.Handle(c.hub, c.handleStatusUnlessLost),
		queue.Revision.Handle(c.hub, c.handleRevision),
		queue.Rows.Handle(c.hub, c.handleRows),
		queue.Logs.Handle(c.hub, c.handleLogs),
		queue.LateFiles.Handle(c.hub, c.handleLateFiles),
		c.hub.Announce())
}

// Access returns the way in for a role.
func (c *Coordinator) Access(role queue.Role) *queue.Access { return c.hub.Access(role) }

// Close stops serving. Workers keep their jobs and results for the next coordinator.
func (c *Coordinator) Close() error {
	c.stop()
	c.running.Wait()
	c.backups.abandonAll()
	if c.hub != nil {
		_ = c.hub.DeleteStreams(context.Background(), nil) // Else the next start does.
		c.hub.Close()
	}
	return c.ledger.Close()
}

func (c *Coordinator) heartbeat() time.Duration { return min(time.Second, c.options.Lease/5) }
