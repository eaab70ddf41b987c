package main

import (
	"cmp"
	"net"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator"
	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/dashboard"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

func newCoordinatorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coordinator",
		Short: "Serve a farm: keep its ledger, and feed its jobs to workers",
		Long: "The coordinator writes access.json and viewer.json into the farm's folder, and runs until it is\n" +
			"stopped. Stopping or killing it loses nothing: workers wait for the next one.\n" +
			"The link that opens its dashboard is in dashboard.url, in the same folder.",
		Example: "  solverfarm coordinator --listen 0.0.0.0:4222",
		Args:    cobra.NoArgs,

		Annotations: map[string]string{runsUntilStopped: ""},
	}
	var options coordinator.Options
	flags := cmd.Flags()
	farmFlag(flags)
	verboseFlag(flags)
	flags.StringVar(&options.Hub.Listen, "listen", "", "`HOST:PORT` of the embedded NATS server (default loopback, on a free port)")
	flags.StringVar(&options.Hub.Advertise, "advertise", "", "the `HOST` by which workers reach this machine (default its name)")
	flags.StringVar(&options.Hub.Lab.URL, "nats", "", "use the NATS servers at these comma-separated `URLs` (default $SOLVERFARM_NATS)")
	credentials := flags.String("nats-creds", "", "a NATS credentials `file` for --nats")
	authority := flags.String("nats-ca", "", "the PEM `file` of the authority that signed the certificate of --nats")
	flags.DurationVar(&options.Lease, "lease", coordinator.DefaultLease, "how long a worker may be silent before its jobs go to others")
	page := flags.String("dashboard", dashboard.DefaultListen, "`HOST:PORT` of the dashboard and the metrics, with HTTPS unless on loopback; or off")
	cmd.MarkFlagsMutuallyExclusive("listen", "nats")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Lease < 500*time.Millisecond {
			return usage.Errorf("--lease must be at least 500ms")
		}
		lab := &options.Hub.Lab
		if options.Hub.Listen == "" {
			lab.URL = cmp.Or(lab.URL, os.Getenv("SOLVERFARM_NATS"))
		}
		if err := cmp.Or(readInto(&lab.Credentials, *credentials), readInto(&lab.Authority, *authority)); err != nil {
			return err
		}
		var pageAddress *net.TCPAddr
		if *page != "off" {
			var err error
			if pageAddress, err = net.ResolveTCPAddr("tcp", cmp.Or(*page, dashboard.DefaultListen)); err != nil {
				return usage.Errorf("--dashboard must be HOST:PORT or off: %w", err)
			}
		}
		ctx := stopOnSignal(cmd, signalled)
		options.Dir, options.Log = farmDir(cmd), newLog(cmd, zerolog.InfoLevel)
		farm, err := coordinator.Start(options)
		if err != nil {
			return err
		}
		stopDashboard := serveDashboard(farm, options, pageAddress)
		options.Log.Info().Str("farm", options.Dir).Str("nats", farm.Access(queue.Full).Where()).Msg("the coordinator is ready")
		<-ctx.Done()
		stopDashboard()
		return farm.Close()
	}
	return cmd
}

// serveDashboard does nothing without an address. The farm matters more than its dashboard, so a failure is only logged.
func serveDashboard(farm *coordinator.Coordinator, options coordinator.Options, address *net.TCPAddr) (stop func()) {
	if address == nil {
		return func() {}
	}
	server, err := dashboard.Start(dashboard.Options{
		Listen: *address, Dir: options.Dir, Log: options.Log,
		Access: client.FromSameMachine(farm.Access(queue.Viewer), options.Hub.Listen),
	})
	if err != nil {
		options.Log.Warn().Err(err).Msg("going on without a dashboard")
		return func() {}
	}
	return server.Close
}

// readInto reads the file that a flag names, if it names one.
func readInto(text *string, path string) error {
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	*text = string(data)
	return usage.Mark(err)
}
