package bundle

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/solverfarm/solverfarm/results/userfile"
)

// summedFiles are listed in SHA256SUMS, in this order.
var summedFiles = []string{IncumbentsFile, InstancesFile, LogsFile, ManifestFile, MetadataFile, RunsFile, SweepFile}

// A Writer writes a bundle beside its place. An earlier bundle of the sweep is replaced only once the new one is
// whole, and other files in its folder stay.
type Writer struct {
	path, staging string
	outputs       map[string]*output
}

// output is a file being written and hashed.
type output struct {
	*bufio.Writer
	file *os.File
	hash hash.Hash
}

func (o *output) close() error { return errors.Join(o.Flush(), o.file.Sync(), o.file.Close()) }

// Create starts a sweep's bundle at path, which is a folder or a .zip file.
func Create(path, sweep string) (*Writer, error) {
	if err := CheckDestination(path, sweep); err != nil {
		return nil, err
	}
	w := &Writer{path: path, staging: filepath.Join(path, stagingPrefix+"bundle"), outputs: map[string]*output{}}
	if userfile.IsZip(path) {
		w.staging = filepath.Join(filepath.Dir(path), stagingPrefix+filepath.Base(path))
	}
	if err := errors.Join(os.RemoveAll(w.staging), os.MkdirAll(w.staging, 0o777)); err != nil {
		return nil, err
	}
	for _, name := range append([]string{ChecksumsFile}, summedFiles...) {
		file, err := os.Create(filepath.Join(w.staging, name))
		if err != nil {
			w.Close()
			return nil, err
		}
		hash := sha256.New()
		w.outputs[name] = &output{bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<18), file, hash}
	}
	return w, nil
}

// File returns one of the bundle's files. Commit writes the manifest and the checksums.
func (w *Writer) File(name string) io.Writer { return w.outputs[name] }

// CreateTemp makes a scratch file on the bundle's disk, which Close removes.
func (w *Writer) CreateTemp() (*os.File, error) { return os.CreateTemp(w.staging, "scratch") }

// Commit completes the bundle and puts it in its place.
func (w *Writer) Commit(manifest *Manifest) error {
	encoder := json.NewEncoder(w.File(ManifestFile))
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(manifest); err != nil {
		return err
	}
	for _, name := range summedFiles {
		if err := w.outputs[name].close(); err != nil {
			return err
		}
		fmt.Fprintf(w.File(ChecksumsFile), "%x  %s\n", w.outputs[name].hash.Sum(nil), name)
	}
	if err := w.outputs[ChecksumsFile].close(); err != nil {
		return err
	}
	if userfile.IsZip(w.path) {
		return zipFiles(w.staging, w.path)
	}
	return moveFiles(w.staging, w.path)
}

// Close removes whatever was not committed.
func (w *Writer) Close() {
	for _, output := range w.outputs {
		_ = output.file.Close()
	}
	_ = os.RemoveAll(w.staging)
}
