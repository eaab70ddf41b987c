package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/compare/publish"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// shownInFull bounds the rebuilt solvers whose comparisons are printed with their tables.
const shownInFull = 2

// rebuilds is how the solvers that have changed compare with their earlier builds.
type rebuilds struct {
	Revision    uint32            `json:"revision"`
	Interleaved bool              `json:"interleaved"`
	Bundle      string            `json:"bundle,omitempty"` // of the interleaved runs
	Changes     []compare.Changes `json:"changes"`
	// offer says how to rule out drift, or why that cannot be done.
	offer string
}

// compareWithPrevious sets the solvers that this revision has rebuilt against the times of the revision before.
// It returns nil if there are none.
func compareWithPrevious(cmd *cobra.Command, f *farm.Farm, prepared *farm.Prepared, revision uint32, path, sweepFile string) (*rebuilds, error) {
	rebuild := f.LastRebuild(cmd.Context(), prepared, revision, 1)
	if rebuild == nil {
		return nil, nil
	}
	solvers, err := rebuild.Remeasured(cmd.Context(), revision)
	if err != nil || len(solvers) == 0 {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "solverfarm-previous")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	previous := filepath.Join(scratch, fmt.Sprint("revision ", rebuild.Revision))
	if _, err := f.Pull(cmd.Context(), prepared.Name(), rebuild.Revision, previous, nil); err != nil {
		return nil, err
	}
	result := &rebuilds{Revision: rebuild.Revision}
	for _, solver := range solvers {
		err := result.add(previous+":"+solver, path+":"+solver, solver, revision)
		if err != nil && !usage.Is(err) { // The two revisions may share no instance, or measure different things.
			return nil, err
		}
	}
	if result.Changes == nil {
		return nil, nil
	}
	result.offer = fmt.Sprintf("To rule out drift, measure both builds again in the same rounds: solverfarm run %s --interleave", plain.ShellWord(sweepFile))
	if cmd.Flags().Changed("farm") {
		result.offer += " --farm " + plain.ShellWord(farmDir(cmd))
	}
	if _, err := rebuild.Interleaved(cmd.Context()); err != nil {
		result.offer = "The builds cannot be measured in the same rounds, since " + err.Error() + "."
	}
	return result, nil
}

// compareInterleaved measures the solvers that were last rebuilt together with their earlier builds. It writes the
// runs beside the sweep's own bundle.
func compareInterleaved(cmd *cobra.Command, f *farm.Farm, prepared *farm.Prepared, revision uint32, path string) (*rebuilds, error) {
	rebuild := f.LastRebuild(cmd.Context(), prepared, revision, math.MaxUint32)
	if rebuild == nil {
		return nil, usage.Errorf("--interleave needs an earlier build, but no revision of %s that the farm holds has one", prepared.Name())
	}
	both, err := rebuild.Interleaved(cmd.Context())
	if err != nil {
		return nil, err
	}
	result := &rebuilds{Revision: rebuild.Revision, Interleaved: true, Bundle: filepath.Join(filepath.Dir(filepath.Clean(path)), bundlePath("", both.Name()))}
	if err := bundle.CheckDestination(result.Bundle, both.Name()); err != nil {
		return nil, err
	}
	manifest, err := measure(cmd, f, both, result.Bundle)
	if err != nil {
		return nil, err
	}
	for _, solver := range rebuild.Solvers {
		if err := checkRevived(manifest, rebuild.EarlierName(solver)); err != nil {
			return nil, err
		}
		if err := result.add(result.Bundle+":"+rebuild.EarlierName(solver), result.Bundle+":"+solver, solver, revision); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// checkRevived refuses an earlier build that only crashed. That may be the farm's doing, and would pass for a great gain.
func checkRevived(manifest *bundle.Manifest, column string) error {
	for _, solver := range manifest.Solvers {
		if solver.Name == column && solver.Cells["crash"] > 0 && solver.Cells["ok"] == 0 {
			return fmt.Errorf("the earlier build %s crashed and solved nothing, so there is no comparison: runs.csv of the bundle %s says why", column, manifest.Sweep)
		}
	}
	return nil
}

func (r *rebuilds) add(earlier, current, solver string, revision uint32) error {
	pair, err := load.ReadPair(load.RunOptions{}, earlier, current)
	if err != nil {
		return err
	}
	pair.Solvers[0].Name = fmt.Sprintf("%s in revision %d", solver, r.Revision)
	pair.Solvers[1].Name = fmt.Sprintf("%s in revision %d", solver, revision)
	r.Changes = append(r.Changes, compare.ChangesOf(pair.Set, pair.Controls))
	return nil
}

func printRebuilds(w io.Writer, r *rebuilds) error {
	heading := fmt.Sprintf("Against revision %d, which was measured earlier:", r.Revision)
	if r.Interleaved {
		heading = fmt.Sprintf("Against revision %d, with both builds measured in the same rounds (%s):", r.Revision, r.Bundle)
	}
	fmt.Fprintf(w, "\n%s\n", heading)
	for _, changes := range r.Changes {
		changes.Notes = nil // The summary has given the warnings.
		if len(r.Changes) > shownInFull {
			fmt.Fprintf(w, "\nB: %s\n%s\n", changes.B, publish.ChangeVerdict(changes))
			continue
		}
		fmt.Fprintln(w)
		if err := publish.WriteChanges(w, changes); err != nil {
			return err
		}
	}
	if r.offer != "" {
		fmt.Fprintf(w, "\n%s\n", r.offer)
	}
	_, err := fmt.Fprintln(w)
	return err
}
