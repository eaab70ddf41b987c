// Package worker takes jobs from a farm's queue and measures them on pinned cores.
//
// The executable must take the roles of plugins/host when started again with one as its first argument.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/internal/version"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/worker/measure"
)

// ErrAllocationEnded is the cause with which to end a worker's context when its
// time is up. A job that is stopped twice that way, without finishing a run, waits for a longer allocation.
var ErrAllocationEnded = errors.New("the allocation is ending")

var errIdle = errors.New("there is nothing to do")

// Options configure a worker. Access and Builtin are required.
type Options struct {
	Access *queue.Access
	// Builtin describes the solvers that this executable serves.
	Builtin plugins.Planner
	// Slots is the most cores to use; 0 means all physical cores of the affinity mask.
	Slots int
	// Memory is the bytes that the worker and its jobs may use; 0 means what is available.
	Memory int64
	// TimeLimit and IdleExit end the worker after that long in all, or with nothing to do. 0 means never.
	TimeLimit, IdleExit time.Duration
	// CPUModel replaces the detected one.
	CPUModel string
	// Measurers replace the pinned slots, to load a coordinator with more slots than there are cores.
	Measurers []Measurer
	Log       zerolog.Logger
}

// worker's goroutines are the dispatcher, the heartbeat, the reporter, and one per busy slot.
type worker struct {
	options  Options
	log      zerolog.Logger
	conn     *queue.Conn
	node     *measure.Node // Nil with Options.Measurers, which need no programs.
	identity *farmpb.Worker
	deadline time.Time
	stop     context.CancelCauseFunc
	busy     sync.WaitGroup

	wakeDispatcher, wakeHeartbeat, wakeReporter signal

	// mu guards the fields below it. Those above it do not change once the worker has started.
	mu          sync.Mutex
	slots       *slots
	assignments map[*assignment]bool
	held        map[farmpb.TaskID]*heldTask
	unreported  []unreported
	// logBytes is the size of the logs among the unreported.
	logBytes int
	// spareCores says by revision how many cores some worker has idle for lack of tasks.
	spareCores map[uint64]uint32
	handbacks  []*farmpb.Handback
	revisions  map[uint64]*revision
	lanes      []*farmpb.Lane // As last offered, less those found empty since.
	// largestMemory is that of the farm's largest worker.
	largestMemory int64
	lastWork      time.Time
	// backoff is how soon a slot with nothing to do asks again.
	backoff time.Duration
	leaving bool
	// turn is the time used by the sweep that was last served. A new one starts level with it.
	turn time.Duration
}

// signal wakes one goroutine. Signals that come while it is busy count as one.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Run works until the context ends or a limit in the options is reached, then hands its jobs back.
// It outlasts any absence of the coordinator, and fails only if it cannot start or is incompatible.
func Run(ctx context.Context, options Options) (err error) {
	if options.Access.Role != queue.Full {
		return queue.ErrOnlyViewer
	}
	w := &worker{
		options: options, log: options.Log, lastWork: time.Now(), backoff: firstBackoff,
		wakeDispatcher: make(signal, 1), wakeHeartbeat: make(signal, 1), wakeReporter: make(signal, 1),
		assignments: map[*assignment]bool{}, held: map[farmpb.TaskID]*heldTask{}, revisions: map[uint64]*revision{},
	}
	cores, err := claimCores(options)
	if err != nil {
		return err
	}
	defer cores.release()
	if err := w.identify(cores.numbers); err != nil {
		return err
	}
	w.slots = newStandIns(options.Measurers)
	if len(options.Measurers) == 0 {
		w.node, err = measure.NewNode(ctx, w.identity.Host, options.Builtin)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, w.node.Close()) }()
		w.slots, err = newSlots(w.node, cores.topology, cores.numbers)
		if err != nil {
			return err
		}
		defer w.slots.close()
	}
	w.conn, err = queue.Await(options.Access, w.log)
	if err != nil {
		return err
	}
	defer w.conn.Close()
	w.log.Info().Ints("cores", cores.numbers).Str("memory", humanize.IBytes(uint64(w.identity.Memory))).
		Str("cpu", w.identity.Host.CpuModel).Msg("the worker is ready")
	return w.work(ctx)
}

func (w *worker) identify(cores []int) error {
	name, err := os.Hostname()
	host := &farmpb.Host{
		Name: name, CpuModel: cmp.Or(w.options.CPUModel, proc.CPUModel()), Version: version.String(),
		Kernel: proc.KernelVersion(), MemoryMebibytes: uint32(proc.TotalMemory() >> 20), HugePages: proc.HugePages(),
	}
	if len(cores) > 0 {
		host.Governor = proc.Governor(cores[0])
	}
	// A requeued SLURM job keeps its number, so the identity is random.
	w.identity = &farmpb.Worker{
		Id: name + "-" + rand.Text()[:6], Host: host, Slots: uint32(len(cores) + len(w.options.Measurers)), SlurmJob: os.Getenv("SLURM_JOB_ID"),
	}
	if err == nil {
		w.identity.Memory, err = memoryForJobs(cmp.Or(w.options.Memory, proc.AvailableMemory()), len(cores))
	}
	return err
}

func (w *worker) work(ctx context.Context) error {
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	if limit := w.options.TimeLimit; limit > 0 {
		w.deadline = time.Now().Add(limit)
		defer time.AfterFunc(limit, func() { w.stop(ErrAllocationEnded) }).Stop()
	}
	// Talking to the coordinator goes on for a little after the work has stopped.
	talk, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	var talking sync.WaitGroup
	talking.Go(func() { w.beat(talk, ctx) })
	talking.Go(func() { w.report(talk) })

	w.dispatch(ctx)
	w.mu.Lock()
	w.leaving = true // From here on, nothing is added to w.busy.
	w.mu.Unlock()
	w.busy.Wait()
	w.wakeHeartbeat.send()
	w.awaitReports()
	hangUp()
	talking.Wait()
	w.sayGoodbye()

	cause := context.Cause(ctx)
	if errors.Is(cause, queue.ErrIncompatible) || errors.Is(cause, queue.ErrCopy) {
		return cause
	}
	w.log.Info().Msgf("the worker has stopped: %v", cause)
	return nil
}
