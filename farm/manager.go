package farm

import (
	"context"
	"slices"

	"github.com/solverfarm/solverfarm/coordinator/client"
	"github.com/solverfarm/solverfarm/coordinator/offline"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// Manager looks after a farm's sweeps and its ledger, whether or not its coordinator is running.
type Manager struct {
	manager client.Manager
}

// Manage reaches a farm. path is as for [Connect], and has to be the folder if no coordinator is running.
func Manage(ctx context.Context, path string) (*Manager, error) {
	if isFolder(path) {
		manager, err := offline.Manage(ctx, path)
		if err != nil {
			return nil, err
		}
		return &Manager{manager}, nil
	}
	f, err := Connect(ctx, path)
	if err != nil {
		return nil, err
	}
	return &Manager{f.client}, nil
}

// Close disconnects.
func (m *Manager) Close() { m.manager.Close() }

// Cancel stops measuring a sweep. Its results stay, and submitting it again resumes it.
func (m *Manager) Cancel(ctx context.Context, name string) error { return m.manager.Cancel(ctx, name) }

// RetryOptions choose the runs to measure again. The zero value chooses the failures.
type RetryOptions struct {
	// Solver narrows the choice to one solver or column.
	Solver string
	// Host chooses that host's runs: all of them, unless there are Statuses.
	Host string
	// Statuses are some of [RunStatuses].
	Statuses []string
}

// RunStatuses lists the statuses that a run can have.
func RunStatuses() (words []string) {
	for status := range pluginpb.Status(len(pluginpb.Status_name)) {
		words = append(words, status.Word())
	}
	return words
}

// Retry makes a revision that measures some of a sweep's runs again. If no coordinator is running, the next one does
// the measuring. The outline has only the counts of jobs.
func (m *Manager) Retry(ctx context.Context, name string, options RetryOptions) (Outline, error) {
	retry, words := &farmpb.Retry{Solver: options.Solver, Host: options.Host}, options.Statuses
	if options.Host != "" && len(words) == 0 {
		words = RunStatuses()
	}
	for _, word := range words {
		status := slices.Index(RunStatuses(), word)
		if status < 0 {
			return Outline{}, usage.Unknown("status", word, RunStatuses())
		}
		retry.Statuses = append(retry.Statuses, pluginpb.Status(status))
	}
	receipt, err := m.manager.Retry(ctx, name, retry)
	if err != nil {
		return Outline{}, err
	}
	return jobs.OutlineOf(receipt), nil
}

// Contents is what a farm holds of one sweep.
type Contents struct {
	Sweep     SweepStatus `json:"sweep"`
	Revisions uint32      `json:"revisions"`
	Runs      uint64      `json:"runs"`
	Logs      uint64      `json:"logs"`

	revisionID uint64
}

// Contents says what removing a sweep would lose.
func (m *Manager) Contents(ctx context.Context, name string) (Contents, error) {
	c, err := m.manager.Remove(ctx, &farmpb.Removal{Name: name, DryRun: true})
	if err != nil {
		return Contents{}, err
	}
	return Contents{client.SweepOf(c.Status), c.Revisions, c.Runs, c.Logs, c.Status.RevisionId}, nil
}

// Remove deletes a sweep for good, unless it has gained a revision since its contents were read.
func (m *Manager) Remove(ctx context.Context, contents Contents) error {
	_, err := m.manager.Remove(ctx, &farmpb.Removal{Name: contents.Sweep.Name, RevisionId: contents.revisionID})
	return err
}
