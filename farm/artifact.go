package farm

import (
	"context"
	"path/filepath"

	"github.com/solverfarm/solverfarm/jobs/artifact"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// AddPrograms adds a sweep's programs, scripts and instance files to the bundle that has just been written at path,
// so that it runs again on another machine. It returns the name of the sweep file within the bundle.
// The farm keeps the programs of a sweep's latest revision only, and gives them to no viewer.
func (f *Farm) AddPrograms(ctx context.Context, manifest *bundle.Manifest, path string) (string, error) {
	state, err := f.reader.Revision(ctx, manifest.Sweep, uint32(manifest.Revision))
	if err != nil {
		return "", err
	}
	var contents artifact.Contents
	err = bundle.AddPrograms(path, func(folder string) error {
		contents, err = artifact.Write(ctx, folder, state.Revision.Sweep, f.reader.Download)
		return err
	})
	return filepath.Join(bundle.ProgramsFolder, contents.Sweep), err
}
