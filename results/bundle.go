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

func addRows(ctx context.Context, revision *farmpb.Revision, pages Pages, tally *tally, sheets *sheets) error {
	for {
		page, err := pages(ctx, uint32(tally.Jobs))
		if err = errors.Join(err, sheets.flush()); err != nil || len(page.Rows) == 0 {
			return err
		}
		for _, entry := range page.Rows {
			records, err := Decode(entry.Records)
			if err != nil {
				return err
			}
			row := Merge(revision, page.CpuModel, records)
			status := row.status()
			tally.add(entry.Instance, row, status)
			sheets.add(entry, row, status)
		}
	}
}
