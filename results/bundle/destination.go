package bundle

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// stagingPrefix starts the name of the folder in which a bundle is written before it takes its place.
const stagingPrefix = ".solverfarm-partial-"

// CheckDestination refuses a path that holds anything but that sweep's bundle.
func CheckDestination(path, sweep string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	bundle := os.DirFS(path)
	if userfile.IsZip(path) {
		archive, err := zip.OpenReader(path)
		if err != nil {
			return usage.Errorf("%s exists and is not a bundle: choose another --out", path)
		}
		defer archive.Close()
		if slices.ContainsFunc(archive.File, func(f *zip.File) bool {
			return f.Name != ChecksumsFile && !isProgram(f.Name) && !slices.Contains(summedFiles, f.Name)
		}) {
			return usage.Errorf("%s holds files that do not belong to a bundle: choose another --out", path)
		}
		bundle = archive
	} else if entries, err := os.ReadDir(path); err == nil && !slices.ContainsFunc(entries, isUsers) {
		return nil
	}
	var manifest Manifest
	if data, err := fs.ReadFile(bundle, ManifestFile); err != nil || json.Unmarshal(data, &manifest) != nil || manifest.Format == 0 {
		return usage.Errorf("%s exists and is not a bundle: choose another --out", path)
	}
	if manifest.Sweep != sweep {
		return usage.Errorf("%s is the bundle of the sweep %q, not of %q: choose another --out", path, manifest.Sweep, sweep)
	}
	return nil
}

func isUsers(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), stagingPrefix) }

func moveFiles(staging, dir string) error {
	removePrograms(dir)
	// The manifest goes first, so that an interrupted move still leaves this sweep's folder.
	// The checksums go last, and show until then that the files do not belong together.
	for _, name := range []string{ManifestFile, SweepFile, InstancesFile, MetadataFile, RunsFile, IncumbentsFile, LogsFile, ChecksumsFile} {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

func zipFiles(staging, path string) error {
	file, err := os.Create(filepath.Join(staging, "zip"))
	if err != nil {
		return err
	}
	if err := errors.Join(writeZip(file, staging), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func writeZip(w io.Writer, dir string) error {
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 3) })
	for _, name := range append([]string{ChecksumsFile}, summedFiles...) {
		if err := addToZip(archive, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return archive.Close()
}

func addToZip(archive *zip.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header := &zip.FileHeader{Name: filepath.Base(path), Method: zip.Deflate, Modified: time.Now()}
	if header.Name == LogsFile { // Logs are compressed already, and can then be read without unpacking the rest.
		header.Method = zip.Store
	}
	header.SetMode(0o644)
	entry, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	return err
}
