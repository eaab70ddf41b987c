package offline

import (
	"context"
	"errors"
	"io"

	"github.com/solverfarm/solverfarm/coordinator/ledger"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// manager is a [client.Manager] on the ledger itself, which it opens for each call.
type manager struct{ dir string }

func (manager) Close() {}

// use runs one operation on the ledger, which is opened only for reading in a dry run.
func use[Result any](m manager, dryRun bool, operation func(*ledger.Ledger) (Result, error)) (result Result, err error) {
	open := ledger.Open
	if dryRun {
		open = ledger.OpenReadOnly
	}
	store, err := open(m.dir)
	if err != nil {
		return result, err
	}
	result, err = operation(store)
	return result, errors.Join(err, store.Close())
}

func (m manager) Cancel(_ context.Context, name string) error {
	_, err := use(m, false, func(store *ledger.Ledger) (*farmpb.SweepStatus, error) { return store.Cancel(name) })
	return err
}

// Retry leaves the measuring to the next coordinator.
func (m manager) Retry(_ context.Context, name string, retry *farmpb.Retry) (*farmpb.Receipt, error) {
	return use(m, false, func(store *ledger.Ledger) (*farmpb.Receipt, error) {
		sweep, err := store.ToRetry(name, retry)
		if err != nil {
			return nil, err
		}
		survey, err := store.SurveyStored(sweep, retry)
		if err == nil {
			err = store.SettleOwner(survey, &farmpb.Submission{})
		}
		if err != nil {
			return nil, err
		}
		return survey.Receipt, store.Adopt(survey)
	})
}

func (m manager) Remove(_ context.Context, removal *farmpb.Removal) (*farmpb.Contents, error) {
	return use(m, removal.DryRun, func(store *ledger.Ledger) (*farmpb.Contents, error) { return store.Remove(removal) })
}

func (m manager) Compact(ctx context.Context, compaction *farmpb.Compaction) (*farmpb.Findings, error) {
	return ledger.CompactFolder(ctx, m.dir, compaction)
}

func (m manager) Backup(_ context.Context, w io.Writer) error { return ledger.BackupFolder(m.dir, w) }
