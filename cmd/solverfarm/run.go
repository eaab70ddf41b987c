package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/results/bundle"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SWEEP.toml",
		Short: "Measure a sweep on this machine and write its bundle",
		Long: "Run measures a sweep on this machine, and writes its bundle. Run it again to resume, or after an edit:\n" +
			"only the missing runs are measured. After a recompile, it compares the new build with the previous one.",
		Example: "  solverfarm run quickstart.toml",
		Args:    cobra.ExactArgs(1),
	}
	out := outFlag(cmd)
	replaceFlag(cmd)
	asJSON := jsonFlag(cmd)
	prepareFlags(cmd)
	programsFlag(cmd)
	interleave := cmd.Flags().Bool("interleave", false, "after a recompile, also measure the new and the old build in the same rounds, and compare them")
	options := workerFlags(cmd)
	farmFlag(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := stopOnSignal(cmd, func(received os.Signal) error {
			return fmt.Errorf("%w: the same command resumes the sweep", signalled(received))
		})
		prepared, path, err := prepareForBundle(cmd, args[0], *out)
		if err != nil {
			return orCause(ctx, err)
		}
		f, err := farm.Open(ctx, farm.Options{Dir: farmDir(cmd), Slots: options.Slots, Memory: options.Memory, Log: newLog(cmd, zerolog.WarnLevel)})
		if err != nil {
			return orCause(ctx, err)
		}
		manifest, err := measure(cmd, f, prepared, path)
		var rebuilt *rebuilds
		switch {
		case err != nil:
		case *interleave:
			rebuilt, err = compareInterleaved(cmd, f, prepared, uint32(manifest.Revision), path)
		default:
			rebuilt, err = compareWithPrevious(cmd, f, prepared, uint32(manifest.Revision), path, args[0])
		}
		err = errors.Join(orCause(ctx, err), f.Close())
		return printEnd(cmd, manifest, path, rebuilt, *asJSON, err)
	}
	return cmd
}

// prepareForBundle also checks that the bundle can take its place, which would otherwise show only at the end.
func prepareForBundle(cmd *cobra.Command, file, out string) (prepared *farm.Prepared, path string, err error) {
	prepared, err = prepare(cmd, file)
	if err != nil {
		return nil, "", err
	}
	path = bundlePath(out, prepared.Name())
	return prepared, path, bundle.CheckDestination(path, prepared.Name())
}

func measure(cmd *cobra.Command, f *farm.Farm, prepared *farm.Prepared, path string) (*bundle.Manifest, error) {
	submission, err := submit(cmd, f, prepared)
	if err != nil {
		return nil, err
	}
	manifest, err := submission.Finish(cmd.Context(), path, showProgress(cmd))
	return manifest, errors.Join(err, addPrograms(cmd, f, manifest, path))
}

// printEnd prints the summary if there is a bundle, which there may be despite an error, and returns the command's error.
func printEnd(cmd *cobra.Command, manifest *bundle.Manifest, path string, rebuilt *rebuilds, asJSON bool, err error) error {
	if manifest == nil {
		return err
	}
	s := summarise(manifest, path)
	s.Rebuilds = rebuilt
	err = cmp.Or(printSummary(cmd.OutOrStdout(), s, asJSON), err)
	if err == nil && manifest.HasFailures() {
		return errSweepFailures
	}
	return err
}
