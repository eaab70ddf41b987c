package results

import (
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

// Source is a revision's results in a farm.
type Source struct {
	Revision *farmpb.Revision
	// Page returns the rows from the given job on, some at a time, and none at the end.
	Page func(ctx context.Context, from uint32) (*farmpb.Rows, error)
	// Logs calls visit with each of the logs in order. One that was not kept is empty.
	Logs func(ctx context.Context, ids [][]byte, visit func(id, log []byte) error) error
}

// Write writes a revision's bundle to a folder or a .zip file. It holds one page of rows and one log at a time.
func Write(ctx context.Context, path string, source Source) (*bundle.Manifest, error) {
	sweep := source.Revision.Sweep
	out, err := bundle.Create(path, sweep.Name)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	spool, err := out.CreateTemp()
	if err != nil {
		return nil, err
	}
	defer spool.Close()

	w := &writer{source: source, rules: NewRules(source.Revision), logs: bundle.NewLogWriter(out.File(bundle.LogsFile))}
	w.tally = newTally(w.rules)
	w.sheets = newSheets(sweep, w.tally.Counters, out, spool)
	if err := w.addRows(ctx); err != nil {
		return nil, err
	}
	if err := w.logs.Close(); err != nil {
		return nil, err
	}
	if err := w.sheets.writeTable(out.File(bundle.MetadataFile), io.NewSectionReader(spool, 0, 1<<62)); err != nil {
		return nil, err
	}
	if _, err := out.File(bundle.SweepFile).Write(sweep.Source); err != nil {
		return nil, err
	}
	manifest := w.tally.finish()
	return manifest, out.Commit(manifest)
}

type writer struct {
	source Source
	rules  *Rules
	tally  *tally
	sheets *sheets
	logs   *bundle.LogWriter
}

// sourcedRow is a row with the table's Source.
type sourcedRow struct {
	*Row
	source string
}

// rowsAtOnce bounds the rows that are decoded together, since they take many times the memory of their records.
const rowsAtOnce = 128

// addRows reads some rows while it writes those before.
func (w *writer) addRows(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	read := make(chan []sourcedRow, 4)
	group.Go(func() error {
		defer close(read)
		return w.readPages(ctx, read)
	})
	group.Go(func() error {
		for rows := range read {
			for _, row := range rows {
				w.sheets.add(row.Row, row.source)
			}
			if err := w.sheets.flush(); err != nil {
				return err
			}
			if err := w.addLogs(ctx, rows); err != nil {
				return err
			}
		}
		return w.sheets.flush()
	})
	return group.Wait()
}

// readPages counts every row into the manifest, and passes it on.
func (w *writer) readPages(ctx context.Context, read chan<- []sourcedRow) error {
	for from := 0; ; {
		page, err := w.source.Page(ctx, uint32(from))
		if err != nil || len(page.Rows) == 0 {
			return err
		}
		for entries := range slices.Chunk(page.Rows, rowsAtOnce) {
			rows, err := w.readRows(entries, page.CpuModel)
			if err != nil {
				return err
			}
			select {
			case read <- rows:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		from += len(page.Rows)
	}
}

func (w *writer) readRows(entries []*farmpb.Row, cpuModel string) ([]sourcedRow, error) {
	rows := make([]sourcedRow, len(entries))
	for i, entry := range entries {
		records, err := Decode(entry.Records)
		if err != nil {
			return nil, err
		}
		rows[i] = sourcedRow{w.rules.Row(entry.Instance, cpuModel, records), entry.Source}
		w.tally.add(rows[i].Row)
	}
	return rows, nil
}

func (w *writer) addLogs(ctx context.Context, rows []sourcedRow) error {
	sweep := w.source.Revision.Sweep
	var ids [][]byte
	var names []bundle.RunName
	for _, row := range rows {
		for position, number := range row.shownRuns() {
			id := row.Cells[position][number].Result.LogId
			if len(id) > 0 {
				ids = append(ids, id)
				names = append(names, bundle.RunName{Instance: sweep.InstanceName(row.Instance), Solver: sweep.Columns[position].Name, Run: number + 1})
			}
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return w.source.Logs(ctx, ids, func(_, log []byte) error {
		name := names[0]
		names = names[1:]
		if len(log) == 0 {
			return nil
		}
		return w.logs.Add(name, log)
	})
}
