package farm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/queue"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Findings is what reading all of a ledger has shown.
type Findings struct {
	// Sweeps and Runs count what is intact, and is kept.
	Sweeps uint32   `json:"sweeps"`
	Runs   uint64   `json:"runs"`
	Damage []Damage `json:"damage"`
	// DroppedRevisions and DroppedRuns are left out because of [CompactOptions.Keep].
	DroppedRevisions uint32 `json:"dropped_revisions"`
	DroppedRuns      uint64 `json:"dropped_runs"`
	// Bytes is the file's size, and BytesAfter its size once it has been compacted.
	Bytes      int64 `json:"bytes"`
	BytesAfter int64 `json:"bytes_after,omitempty"`
}

// Damage is something in a ledger that cannot be read.
type Damage struct {
	// Sweep is empty if it is in no one sweep.
	Sweep string `json:"sweep"`
	What  string `json:"what"`
}

func findingsOf(f *farmpb.Findings, err error) (Findings, error) {
	if err != nil {
		return Findings{}, err
	}
	findings := Findings{f.Sweeps, f.Runs, []Damage{}, f.DroppedRevisions, f.DroppedRuns, f.Bytes, f.BytesAfter}
	for _, damage := range f.Damage {
		findings.Damage = append(findings.Damage, Damage{damage.Sweep, damage.What})
	}
	return findings, nil
}

// CompactOptions say what a compaction may lose. The zero value loses nothing.
type CompactOptions struct {
	// Keep, unless it is 0, drops all but that many of each sweep's revisions, and the runs that the others could not
	// reuse under any limits.
	Keep uint32
	// Repair leaves out what is damaged, which is otherwise an error. The old file stays in the farm's folder.
	Repair bool
	// DryRun only reads and checks the ledger.
	DryRun bool
}

// Compact writes the ledger anew, and so gives back the space of what was removed.
func (m *Manager) Compact(ctx context.Context, options CompactOptions) (Findings, error) {
	return findingsOf(m.manager.Compact(ctx, &farmpb.Compaction{Keep: options.Keep, Repair: options.Repair, DryRun: options.DryRun}))
}

// CheckBackup reads and checks all of a file that [Manager.Backup] wrote.
func CheckBackup(ctx context.Context, file string) (Findings, error) {
	return findingsOf(ledger.CheckFile(ctx, file))
}

// Backup copies the ledger to a file, which as ledger.db in an empty folder is a farm. The file appears only once it is
// whole and has been checked. It replaces an earlier backup, but nothing else, and a damaged copy replaces nothing.
func (m *Manager) Backup(ctx context.Context, file string) (Findings, error) {
	exists, err := checkBackupDestination(file)
	if err != nil {
		return Findings{}, err
	}
	partial, err := createPartial(file)
	if err != nil {
		return Findings{}, usage.Mark(err)
	}
	defer os.Remove(partial.Name())
	err = errors.Join(m.manager.Backup(ctx, partial), partial.Sync(), partial.Close())
	if err != nil {
		return Findings{}, err
	}
	findings, err := CheckBackup(ctx, partial.Name())
	if err != nil {
		return Findings{}, err
	}
	if exists && len(findings.Damage) > 0 {
		return Findings{}, fmt.Errorf("%w, so the earlier backup %s was left as it is: run `solverfarm ledger check`", ledger.ErrDamaged, file)
	}
	return findings, os.Rename(partial.Name(), file)
}

// createPartial makes the file that is to become a backup, and deletes any that a killed process has left.
func createPartial(file string) (*os.File, error) {
	dir, prefix := filepath.Dir(file), "."+filepath.Base(file)+".partial-"
	entries, _ := os.ReadDir(dir) // Creating the file gives the better error.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return os.CreateTemp(dir, prefix)
}

func checkBackupDestination(file string) (exists bool, err error) {
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, usage.Mark(err)
	}
	_, noFarm := os.Stat(filepath.Join(filepath.Dir(file), queue.AccessFile))
	if filepath.Base(file) == ledger.File && noFarm == nil {
		return true, usage.Errorf("%s is the ledger of a farm: name another file", file)
	}
	if !info.Mode().IsRegular() || info.Size() > 0 && !ledger.IsLedger(file) {
		return true, usage.Errorf("%s exists and is no earlier backup: name another file", file)
	}
	return true, nil
}
