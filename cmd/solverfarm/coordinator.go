package main

import (
	"cmp"
	"net"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/coordinator/dashboard"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func newCoordinatorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coordinator [flags] [-- SBATCH_OPTION...]",
		Short: "Run the coordinator, which stores a farm's results and hands its jobs to workers",
		Long: "The coordinator writes access.json and viewer.json into the farm's folder, and runs until it is\n" +
			"stopped. Stopping or killing it loses nothing: workers wait for the next one.\n" +
			"The link that opens its dashboard is in dashboard.url, in the same folder.\n" +
			"With --slurm-workers it starts workers on SLURM while jobs wait, and releases them when it stops.",
		Example: "  solverfarm coordinator --listen 0.0.0.0:4222\n  solverfarm coordinator --listen 0.0.0.0:0 --slurm-workers 20 --slurm-core-hours 5000 --slurm-cores 8",
		Args:    beforeDash(cobra.NoArgs),

		Annotations: map[string]string{runsUntilStopped: ""},
	}
	var options farm.ServeOptions
	flags := cmd.Flags()
	farmFlag(flags)
	verboseFlag(flags)
	flags.StringVar(&options.Hub.Listen, "listen", "", "the `HOST:PORT` at which workers and clients connect; with --nats, only viewers do (default a free port on loopback)")
	flags.StringVar(&options.Hub.Advertise, "advertise", "", "the `HOST` by which workers reach this machine (default its name)")
	flags.StringVar(&options.Hub.Lab.URL, "nats", "", "use the NATS servers at these comma-separated `URLs` (default $SOLVERFARM_NATS)")
	credentials := flags.String("nats-creds", "", "a NATS credentials `file` for --nats")
	authority := flags.String("nats-ca", "", "the PEM `file` of the authority that signed the certificate of --nats")
	flags.DurationVar(&options.Lease, "lease", farm.DefaultLease, "how long a worker may be silent before its jobs go to others")
	page := flags.String("dashboard", dashboard.DefaultListen, "the `HOST:PORT` of the dashboard and the metrics, or off; any address but loopback is served by HTTPS")
	addPool := poolFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, sbatchOptions []string) error {
		if options.Lease < 500*time.Millisecond {
			return usage.Errorf("--lease must be at least 500ms")
		}
		lab := &options.Hub.Lab
		if options.Hub.Listen == "" {
			lab.URL = cmp.Or(lab.URL, os.Getenv("SOLVERFARM_NATS"))
		}
		err := cmp.Or(readInto(&lab.Credentials, *credentials), readInto(&lab.Authority, *authority))
		if err != nil {
			return err
		}
		if *page != "off" {
			options.Dashboard, err = net.ResolveTCPAddr("tcp", cmp.Or(*page, dashboard.DefaultListen))
			if err != nil {
				return usage.Errorf("--dashboard must be HOST:PORT or off: %w", err)
			}
		}
		options.Dir, options.Log = farmDir(cmd), newLog(cmd, zerolog.InfoLevel)
		err = addPool(&options, sbatchOptions)
		if err != nil {
			return err
		}
		return farm.Serve(stopOnSignal(cmd, signalled), options)
	}
	return cmd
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
