package trace

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Kind says what a program did with a path. A later kind says more than an earlier one.
type Kind int

// The kinds.
const (
	// Absent was looked for, and is not there.
	Absent Kind = iota
	// Present was only looked at or passed through.
	Present
	// Link is a symbolic link in the mirror.
	Link
	// Listed is a folder that was opened.
	Listed
	// Read is a file that was read or run.
	Read
	// Written is a file outside the mirror that the program made or changed: an output or a cache.
	Written
)

// File is a path that a program used.
type File struct {
	// Path is the original's, also for a file that was reached through the mirror.
	Path   string
	Kind   Kind
	Copied bool
	// Target is the text of a Link: relative if it stays in the mirror.
	Target string
}

// Findings is what the tracers of one request have seen.
type Findings struct {
	// Started says that a tracer has run at all.
	Started bool
	// Files is sorted by path.
	Files []File
	// Neighbours are the names in the mirror's home through which files were read from the working folder.
	Neighbours []string
	// Cut is the patience that ran out, if any did, and Compiled says which of the two it was.
	Cut      time.Duration
	Compiled bool
	// Blind says why the program could not be traced, or not all of it.
	Blind string
}

// event is one entry of a tracer's report, which is written at once since the tracer may be killed.
type event struct {
	File      *File
	Neighbour string
	// Before is set for a file that was opened for reading and writing. It was Written if that has changed.
	Before   *stamp
	Cut      time.Duration
	Compiled bool
	Blind    string
}

type stamp struct{ Size, ModifiedNanos int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func (s stamp) holdsFor(path string) bool {
	info, err := os.Stat(path)
	return err == nil && stampOf(info) == s
}

const reportPrefix = "report"

type place struct {
	path   string
	copied bool
}

// Collect merges the reports in a folder that was given to [Wrap]. Its tracers must have ended.
func Collect(folder string) (Findings, error) {
	var found Findings
	events, err := readEvents(folder)
	files := map[place]File{}
	for _, e := range events {
		found.Started = true
		found.Blind = cmp.Or(found.Blind, e.Blind)
		if e.Cut > 0 {
			found.Cut, found.Compiled = e.Cut, e.Compiled
		}
		if e.Neighbour != "" && !slices.Contains(found.Neighbours, e.Neighbour) {
			found.Neighbours = append(found.Neighbours, e.Neighbour)
		}
		if e.File == nil {
			continue
		}
		file := *e.File
		if e.Before != nil && !e.Before.holdsFor(file.Path) {
			file.Kind = Written
		}
		at := place{file.Path, file.Copied}
		if file.Kind >= files[at].Kind {
			files[at] = file
		}
	}
	found.Files = slices.SortedFunc(maps.Values(files), func(a, b File) int {
		if a.Path == b.Path && a.Copied {
			return 1
		}
		return cmp.Or(strings.Compare(a.Path, b.Path), -1)
	})
	slices.Sort(found.Neighbours)
	return found, err
}

func readEvents(folder string) ([]event, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) { // Nothing was wrapped.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var events []event
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), reportPrefix) {
			continue
		}
		report, err := os.Open(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		decoder := gob.NewDecoder(report)
		for {
			var e event
			err := decoder.Decode(&e)
			if err != nil { // A tracer that is killed may leave half an event, for a call that the program never made.
				break
			}
			events = append(events, e)
		}
		report.Close()
	}
	return events, nil
}
