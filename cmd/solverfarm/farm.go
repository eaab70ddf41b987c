package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

func addFarmFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.String("farm", "", "the `folder` with the ledger and access.json (default $SOLVERFARM_DIR, or .solverfarm)")
	flags.String("access", "", "a copy of the farm's access.json or viewer.json, in place of --farm")
	flags.Bool("verbose", false, "log in detail")
}

func flagText(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

func farmDir(cmd *cobra.Command) string {
	return cmp.Or(flagText(cmd, "farm"), os.Getenv("SOLVERFARM_DIR"), ".solverfarm")
}

func accessPath(cmd *cobra.Command) string {
	return cmp.Or(flagText(cmd, "access"), filepath.Join(farmDir(cmd), queue.AccessFile))
}

func explainMissingFarm(cmd *cobra.Command, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return usage.Errorf("there is no farm (%w): start `solverfarm coordinator`, or name its folder with --farm, or its access file with --access",
			&fs.PathError{Op: "looked for", Path: accessPath(cmd), Err: fs.ErrNotExist})
	}
	return err
}

func readAccess(cmd *cobra.Command) (*queue.Access, error) {
	access, err := queue.ReadAccess(accessPath(cmd))
	return access, explainMissingFarm(cmd, err)
}

// connect reaches the coordinator.
func connect(cmd *cobra.Command) (*client.Client, error) {
	access, err := readAccess(cmd)
	if err != nil {
		return nil, err
	}
	return client.Connect(cmd.Context(), access)
}

// openFarm reaches the coordinator or, if none is running, reads the farm's folder.
func openFarm(cmd *cobra.Command) (client.Reader, error) {
	if flagText(cmd, "access") != "" {
		return connect(cmd)
	}
	reader, err := client.Open(cmd.Context(), farmDir(cmd))
	return reader, explainMissingFarm(cmd, err)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newLog(cmd *cobra.Command, level zerolog.Level) zerolog.Logger {
	if flagText(cmd, "verbose") == "true" {
		level = zerolog.DebugLevel
	}
	out := zerolog.ConsoleWriter{Out: cmd.ErrOrStderr(), NoColor: !isTerminal(cmd.ErrOrStderr()), TimeFormat: time.DateTime}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}

// stopOnSignal ends the command's context at the first signal, with the cause that explain gives.
// Later ones change nothing, since SLURM can send the same signal twice.
func stopOnSignal(cmd *cobra.Command, explain func(os.Signal) error) context.Context {
	ctx, cancel := context.WithCancelCause(cmd.Context())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGUSR1)
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() { cancel(explain(<-signals)) }()
	cmd.SetContext(ctx)
	return ctx
}

func signalled(received os.Signal) error { return fmt.Errorf("stopped by a signal (%v)", received) }

// orCause replaces the error of work that was interrupted by the reason for that.
func orCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
