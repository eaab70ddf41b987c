package results

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Pages returns the rows of a revision from the given job on, some at a time, and none at the end.
type Pages func(ctx context.Context, from uint32) (*farmpb.Rows, error)

// Write writes a revision's bundle to a folder or a .zip file. Its memory does not grow with the sweep.
func Write(ctx context.Context, path string, revision *farmpb.Revision, pages Pages) (*bundle.Manifest, error) {
	out, err := bundle.Create(path, revision.Sweep.Name)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	spool, err := out.CreateTemp()
	if err != nil {
		return nil, err
	}
	defer spool.Close()

	tally := newTally(revision)
	sheets := newSheets(revision.Sweep, tally.Counters, out.File(bundle.RunsFile), out.File(bundle.InstancesFile), spool)
	if err := addRows(ctx, revision, pages, tally, sheets); err != nil {
		return nil, err
	}
	if err := sheets.writeTable(out.File(bundle.MetadataFile), io.NewSectionReader(spool, 0, 1<<62)); err != nil {
		return nil, err
	}
	if _, err := out.File(bundle.SweepFile).Write(revision.Sweep.Source); err != nil {
		return nil, err
	}
	manifest := tally.finish()
	return manifest, out.Commit(manifest)
}

// mergedRow is an instance with what a revision knows of it.
type mergedRow struct {
	entry *farmpb.Row
	*Row
}

// addRows fetches and merges one page while it writes the page before.
func addRows(ctx context.Context, revision *farmpb.Revision, pages Pages, tally *tally, sheets *sheets) error {
	group, ctx := errgroup.WithContext(ctx)
	merged := make(chan []mergedRow)
	group.Go(func() error {
		defer close(merged)
		for from := 0; ; {
			rows, err := mergePage(ctx, revision, pages, from)
			if err != nil || len(rows) == 0 {
				return err
			}
			select {
			case merged <- rows:
				from += len(rows)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
	group.Go(func() error {
		for rows := range merged {
			for _, row := range rows {
				status := row.status()
				tally.add(row.entry.Instance, row.Row, status)
				sheets.add(row.entry, row.Row, status)
			}
			if err := sheets.flush(); err != nil {
				return err
			}
		}
		return sheets.flush()
	})
	return group.Wait()
}

func mergePage(ctx context.Context, revision *farmpb.Revision, pages Pages, from int) (rows []mergedRow, err error) {
	page, err := pages(ctx, uint32(from))
	if err != nil {
		return nil, err
	}
	for _, entry := range page.Rows {
		records, err := Decode(entry.Records)
		if err != nil {
			return nil, err
		}
		rows = append(rows, mergedRow{entry, Merge(revision, page.CpuModel, records)})
	}
	return rows, nil
}
