package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// programsFlag is for a command that calls addPrograms.
func programsFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("programs", false, "add the programs, scripts and instance files to the bundle, so that it runs again on another machine")
}

func addPrograms(cmd *cobra.Command, f *farm.Farm, manifest *bundle.Manifest, path string) error {
	wanted, _ := cmd.Flags().GetBool("programs") // A command without the flag adds none.
	if !wanted || manifest == nil {
		return nil
	}
	progressOf(cmd).show("adding the programs to the bundle")
	sweepFile, err := f.AddPrograms(cmd.Context(), manifest, path)
	if err != nil {
		return fmt.Errorf("the bundle has been written, but without its programs: %w", err)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "To measure the bundle's sweep again, run its file %s.\n", sweepFile)
	return nil
}
