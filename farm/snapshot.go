package farm

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// The files of a snapshot, besides the sweep's programs and its plan, which are named by their hashes.
const (
	snapshotSweep   = "sweep.pb"
	snapshotProgram = "solverfarm"
)

// Snapshot is a folder from which a prepared sweep can be submitted later, whatever has become of its files. Instances
// and files that are used in place are not copied: their hashes are kept, and a worker refuses those that have changed.
type Snapshot struct {
	Dir string
	// Program is the copy of the executable that serves the built-in solvers, or the original if nothing can be run in Dir.
	Program string
}

// Snapshot saves the sweep and an executable in a folder below parent. Equal snapshots share one folder.
func (p *Prepared) Snapshot(parent, program string) (Snapshot, error) {
	submission := &farmpb.Submission{Sweep: p.loaded.Sweep, Owner: &farmpb.Owner{Folder: p.folder}, Replace: p.Replace}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(submission)
	if err != nil {
		return Snapshot{}, err
	}
	programHash, err := copyAndHash(io.Discard, program)
	if err != nil {
		return Snapshot{}, err
	}
	dir := filepath.Join(parent, jobs.BlobHash(append([]byte(programHash), encoded...))[:16])
	err = os.Chtimes(dir, time.Now(), time.Now())
	if errors.Is(err, os.ErrNotExist) {
		err = p.writeSnapshot(dir, encoded, program, programHash)
	}
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Dir: dir, Program: filepath.Join(dir, snapshotProgram)}
	if _, err := exec.LookPath(snapshot.Program); err != nil {
		snapshot.Program = program
	}
	return snapshot, nil
}

// writeSnapshot fills another folder first, so that dir is either whole or absent.
func (p *Prepared) writeSnapshot(dir string, encodedSweep []byte, program, programHash string) error {
	err := os.MkdirAll(filepath.Dir(dir), 0o700)
	if err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	err = errors.Join(
		os.WriteFile(filepath.Join(partial, snapshotSweep), encodedSweep, 0o600),
		os.WriteFile(filepath.Join(partial, p.loaded.Sweep.PlanHash), p.loaded.PlanBlob, 0o600),
		copyChecked(filepath.Join(partial, snapshotProgram), program, programHash))
	for hash, path := range p.loaded.Blobs() {
		err = errors.Join(err, copyChecked(filepath.Join(partial, hash), path, hash))
	}
	if err != nil {
		return err
	}
	err = os.Rename(partial, dir)
	if errors.Is(err, os.ErrExist) { // Another process has just made the same.
		return nil
	}
	return err
}

func copyChecked(to, from, wantedHash string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	hash, err := copyAndHash(file, from)
	err = errors.Join(err, file.Close())
	if err == nil && hash != wantedHash {
		return usage.Errorf("%s changed while it was being submitted: try again", from)
	}
	return err
}

func copyAndHash(to io.Writer, from string) (string, error) {
	hash := sha256.New()
	_, err := files.CopyTo(io.MultiWriter(to, hash), from)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ReadSnapshot returns the sweep that [Prepared.Snapshot] saved in dir.
func ReadSnapshot(dir string) (*Prepared, error) {
	prepared, err := readSnapshot(dir)
	if err != nil {
		return nil, fmt.Errorf("the copy of the sweep cannot be read, so submit the sweep again: %w", err)
	}
	return prepared, nil
}

func readSnapshot(dir string) (*Prepared, error) {
	encoded, err := os.ReadFile(filepath.Join(dir, snapshotSweep))
	if err != nil {
		return nil, err
	}
	submission := &farmpb.Submission{}
	err = proto.Unmarshal(encoded, submission)
	if err != nil {
		return nil, err
	}
	loaded := &jobs.Loaded{Sweep: submission.Sweep, BlobDir: dir}
	loaded.PlanBlob, err = os.ReadFile(filepath.Join(dir, loaded.Sweep.GetPlanHash()))
	if err != nil {
		return nil, err
	}
	loaded.Plan, err = jobs.DecodePlan(loaded.Sweep, loaded.PlanBlob)
	return &Prepared{Replace: submission.Replace, loaded: loaded, folder: submission.Owner.GetFolder()}, err
}
