package farm

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/hub"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// ErrWorkersStopped ends the wait for a sweep when the farm's own workers have gone.
var ErrWorkersStopped = errors.New("the workers have run out of time, or of jobs that they can do")

// Options configure a farm that runs in this process. The zero value uses the whole machine, and [DefaultDir].
type Options struct {
	// Dir is the farm's folder. Results that it holds from earlier are reused.
	Dir string
	// Slots is the most cores to use; 0 means all physical ones.
	Slots int
	// Memory is the bytes that the jobs may use together; 0 means what is available.
	Memory int64
	// Listen is the coordinator's HOST:PORT. The default is a free port on loopback.
	Listen string
	// Workers, if set, measure in place of this process.
	Workers Workers
	// Log is silent by default.
	Log zerolog.Logger
}

// Workers measure for a farm on other machines, such as the nodes of a SLURM allocation.
type Workers interface {
	// Run runs them for the farm in dir, until all have ended or the context does.
	Run(ctx context.Context, dir string) error
	// Count says how many there will be.
	Count() int
}

// Open starts a farm in this process: a coordinator and, from the first sweep that has anything to measure, a worker.
// Unfinished sweeps in the folder rest until they are submitted again.
func Open(ctx context.Context, options Options) (*Farm, error) {
	dir, log := cmp.Or(options.Dir, DefaultDir), options.Log
	if options.Workers == nil && log.GetLevel() > zerolog.DebugLevel {
		log = log.Level(max(log.GetLevel(), zerolog.ErrorLevel)) // Its warnings would repeat the worker's.
	}
	started, err := coordinator.Start(coordinator.Options{Dir: dir, Hub: hub.Options{Listen: options.Listen}, Fresh: true, Log: log})
	if err != nil {
		return nil, err
	}
	access := client.FromSameMachine(started.Access(queue.Full), options.Listen)
	connected, err := client.Connect(ctx, access)
	if err != nil {
		return nil, errors.Join(err, started.Close())
	}
	workers := options.Workers
	if workers == nil {
		workers = thisMachine{access, WorkerOptions{Slots: options.Slots, Memory: options.Memory, Log: options.Log}}
	}
	return &Farm{reader: connected, client: connected, coordinator: started, workers: newOwnWorkers(workers, dir)}, nil
}

// StopWorkers has the workers of a farm in this process deliver their results and end. The farm can still be read.
func (f *Farm) StopWorkers() {
	if f.workers != nil {
		f.workers.stop()
	}
}

// thisMachine is one worker in this process.
type thisMachine struct {
	access  *queue.Access
	options WorkerOptions
}

func (m thisMachine) Run(ctx context.Context, _ string) error { return work(ctx, m.access, m.options) }

func (thisMachine) Count() int { return 1 }

// ownWorkers runs Workers once, from when they are first needed.
type ownWorkers struct {
	count  int
	start  func()
	cancel context.CancelFunc
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

func newOwnWorkers(workers Workers, dir string) *ownWorkers {
	ctx, cancel := context.WithCancel(context.Background())
	w := &ownWorkers{count: workers.Count(), cancel: cancel, ended: make(chan struct{})}
	run := func() {
		defer close(w.ended)
		if ctx.Err() == nil {
			w.err = workers.Run(ctx, dir)
		}
	}
	w.start = sync.OnceFunc(func() { go run() })
	return w
}

func (w *ownWorkers) stop() {
	w.cancel()
	w.start() // If they never ran, this only marks them as ended.
	<-w.ended
}

// whyGone is nil until the workers have ended. A farm that runs elsewhere has none, and may always get more.
func (w *ownWorkers) whyGone() error {
	if w == nil {
		return nil
	}
	select {
	case <-w.ended:
		return cmp.Or(w.err, ErrWorkersStopped)
	default:
		return nil
	}
}
