package farm

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/dashboard"
	"github.com/solverfarm/solverfarm/coordinator/hub"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// DefaultLease is how long a worker may be silent before its jobs go to others.
const DefaultLease = coordinator.DefaultLease

// lingering is how long a coordinator whose folder is gone still answers, so that those who wait for it learn why.
const lingering = 5 * time.Second

// ServeOptions configure a lab's coordinator. The zero value serves [DefaultDir] on loopback.
type ServeOptions struct {
	Dir string
	// Hub says where the coordinator is to be found.
	Hub hub.Options
	// Lease is 0 for [DefaultLease].
	Lease time.Duration
	// Dashboard is the address of the dashboard and the metrics, or nil for none.
	Dashboard *net.TCPAddr
	// Alongside, if set, runs while the coordinator serves, and returns when its context ends. An error stops the coordinator.
	// What it last gave to showProblem is part of the farm's status.
	Alongside func(ctx context.Context, f *Farm, showProblem func(error)) error
	Log       zerolog.Logger
}

// Serve runs a coordinator for other processes' sweeps and workers, until the context ends or the farm's folder is gone.
func Serve(ctx context.Context, options ServeOptions) error {
	options.Dir = cmp.Or(options.Dir, DefaultDir)
	started, err := coordinator.Start(coordinator.Options{Dir: options.Dir, Hub: options.Hub, Lease: options.Lease, Log: options.Log})
	if err != nil {
		return err
	}
	stopDashboard := serveDashboard(started, options)
	options.Log.Info().Str("farm", options.Dir).Str("nats", started.Access(queue.Full).Where()).Msg("the coordinator is ready")
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	context.AfterFunc(started.Lost(), func() { time.AfterFunc(lingering, stop) })
	err = runAlongside(ctx, started, options)
	stopDashboard()
	return errors.Join(context.Cause(started.Lost()), err, started.Close())
}

func runAlongside(ctx context.Context, started *coordinator.Coordinator, options ServeOptions) error {
	if options.Alongside == nil {
		<-ctx.Done()
		return nil
	}
	connected, err := client.Connect(context.WithoutCancel(ctx), client.FromSameMachine(started.Access(queue.Full), options.Hub.Listen))
	if err != nil {
		return err
	}
	defer connected.Close()
	return options.Alongside(ctx, &Farm{reader: connected, client: connected}, started.ShowProblem)
}

// serveDashboard only logs a failure, because the farm matters more than its dashboard.
func serveDashboard(started *coordinator.Coordinator, options ServeOptions) (stop func()) {
	if options.Dashboard == nil {
		return func() {}
	}
	server, err := dashboard.Start(dashboard.Options{
		Listen: *options.Dashboard, Dir: options.Dir, Log: options.Log,
		Access: client.FromSameMachine(started.Access(queue.Viewer), options.Hub.Listen),
	})
	if err != nil {
		options.Log.Warn().Err(err).Msg("going on without a dashboard")
		return func() {}
	}
	return server.Close
}
