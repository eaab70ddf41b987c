package results

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Pages returns the rows of a revision from the given job on, some at a time, and none at the end.
type Pages func(ctx context.Context, from uint32) (*farmpb.Rows, error)

// summedFiles are listed in SHA256SUMS, in this order.
var summedFiles = []string{InstancesFile, ManifestFile, MetadataFile, RunsFile, SweepFile}

// output is a file being written and hashed.
type output struct {
	*bufio.Writer
	file *os.File
	hash hash.Hash
}

func (o *output) close() error { return errors.Join(o.Flush(), o.file.Sync(), o.file.Close()) }

// writeFiles writes a bundle into an empty folder. Its memory does not grow with the sweep.
func writeFiles(ctx context.Context, dir string, revision *farmpb.Revision, pages Pages) (*Manifest, error) {
	outputs := map[string]*output{}
	for _, name := range append([]string{ChecksumsFile}, summedFiles...) {
		file, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		defer file.Close()
		hash := sha256.New()
		outputs[name] = &output{bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<18), file, hash}
	}
	spool, err := os.CreateTemp(dir, "spool")
	if err != nil {
		return nil, err
	}
	defer spool.Close()

	tally := newTally(revision)
	sheets := newSheets(revision.Sweep, tally.Counters, outputs[RunsFile], outputs[InstancesFile], spool)
	if err := addRows(ctx, revision, pages, tally, sheets); err != nil {
		return nil, err
	}
	if err := sheets.writeTable(outputs[MetadataFile], io.NewSectionReader(spool, 0, 1<<62)); err != nil {
		return nil, err
	}
	manifest := tally.finish()
	encoder := json.NewEncoder(outputs[ManifestFile])
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(manifest); err != nil {
		return nil, err
	}
	_, _ = outputs[SweepFile].Write(revision.Sweep.Source) // A buffered writer's errors surface in close.
	for _, name := range summedFiles {
		if err := outputs[name].close(); err != nil {
			return nil, err
		}
		fmt.Fprintf(outputs[ChecksumsFile], "%x  %s\n", outputs[name].hash.Sum(nil), name)
	}
	return manifest, outputs[ChecksumsFile].close()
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
