package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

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
