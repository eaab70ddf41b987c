package main

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

// The flags that several commands share. Each adds those that it heeds.

func farmFlag(flags *pflag.FlagSet) {
	flags.String("farm", "", "the `folder` with the ledger and access.json (default $SOLVERFARM_DIR, or .solverfarm)")
}

// clientFlags are for a command that reaches a farm.
func clientFlags(flags *pflag.FlagSet) {
	farmFlag(flags)
	flags.String("access", "", "reach the farm through this `file`, a copy of its access.json or viewer.json, in place of --farm")
}

func verboseFlag(flags *pflag.FlagSet) { flags.Bool("verbose", false, "log in detail") }

// acceptFarmFlags lets a script put them before any command, and keeps them out of the help of those that ignore them.
func acceptFarmFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	clientFlags(flags)
	verboseFlag(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
}

func flagText(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

func farmDir(cmd *cobra.Command) string {
	return cmp.Or(flagText(cmd, "farm"), os.Getenv("SOLVERFARM_DIR"), farm.DefaultDir)
}

// farmPath is the access file if one is named, and otherwise the farm's folder.
func farmPath(cmd *cobra.Command) string { return cmp.Or(flagText(cmd, "access"), farmDir(cmd)) }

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

// connect reaches the coordinator.
func connect(cmd *cobra.Command) (*farm.Farm, error) {
	f, err := farm.Connect(cmd.Context(), farmPath(cmd))
	return f, explainMissingFarm(cmd, err)
}

// readFarm reaches the coordinator or, if none is running, reads the farm's folder.
func readFarm(cmd *cobra.Command) (*farm.Farm, error) {
	f, err := farm.Read(cmd.Context(), farmPath(cmd))
	return f, explainMissingFarm(cmd, err)
}

// manage looks after the farm through its coordinator or, if none is running, in its folder.
func manage(cmd *cobra.Command, task func(*farm.Manager) error) error {
	m, err := farm.Manage(cmd.Context(), farmPath(cmd))
	if err != nil {
		return explainMissingFarm(cmd, err)
	}
	defer m.Close()
	return task(m)
}

func newLog(cmd *cobra.Command, level zerolog.Level) zerolog.Logger {
	if flagText(cmd, "verbose") == "true" {
		level = zerolog.DebugLevel
	}
	out := zerolog.ConsoleWriter{Out: cmd.ErrOrStderr(), NoColor: true, TimeFormat: time.DateTime}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}
