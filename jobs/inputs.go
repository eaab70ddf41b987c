package jobs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

const (
	inspectBatch    = 256
	maxInputFolders = 16
)

func (l *loader) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

func (l *loader) relative(path string) string {
	name, _ := filepath.Rel(l.dir, path) // Both are absolute.
	return name
}

// glob returns the absolute paths of the files that one or several patterns match.
func (l *loader) glob(patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches, err := l.match(pattern)
		if err != nil {
			return nil, fmt.Errorf("the pattern %q: %w", pattern, err)
		}
		paths = append(paths, matches...)
	}
	return paths, nil
}

func (l *loader) match(pattern string) ([]string, error) {
	info, err := os.Stat(l.absolute(pattern))
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("it is a folder: write %q for the files in it", filepath.Join(pattern, "*"))
	}
	if err == nil {
		return []string{l.absolute(pattern)}, nil
	}
	base, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	base = l.absolute(base)
	matches, err := doublestar.Glob(os.DirFS(base), rest, doublestar.WithFilesOnly(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("it matches no file in %s", base)
	}
	slices.Sort(matches)
	for i, match := range matches {
		matches[i] = filepath.Join(base, match)
		if !utf8.ValidString(matches[i]) {
			return nil, fmt.Errorf("the name %q is not UTF-8: rename it", matches[i])
		}
	}
	return matches, nil
}

func (e *expansion) fromFiles(ctx context.Context, key string, table sweep.Instances, block *farmpb.Block) error {
	paths, err := e.glob(table.Files)
	if err != nil {
		return e.wrap(key+".files", err)
	}
	if len(paths) == 0 {
		return e.errorf(key+".files", "files is an empty list")
	}
	paths, companions, err := e.findCompanions(key, table, paths)
	if err != nil {
		return err
	}
	hashes, err := hashInputs(ctx, paths, companions)
	if err != nil {
		return e.wrap(key+".files", err)
	}
	entries, err := e.inspect(ctx, paths)
	if err != nil {
		return e.wrap(key+".files", err)
	}
	for _, entry := range entries {
		file := &farmpb.InputFile{
			Name: e.relative(entry.Path), Path: entry.Path, Member: entry.Member, Hash: hashes[entry.Path],
			Companions: companions[entry.Path], Source: sourceOf(table, entry.Path),
		}
		if entry.Member != "" {
			file.Name += "/" + entry.Member
		}
		isNew, err := e.addFile(file)
		if err != nil {
			return e.wrap(key+".files", err)
		}
		if isNew {
			block.Files = append(block.Files, file)
			block.Memory = append(block.Memory, entry.Memory)
		}
	}
	folder := filepath.Dir(paths[0])
	if len(e.sweep.InputFolders) < maxInputFolders && !slices.Contains(e.sweep.InputFolders, folder) {
		e.sweep.InputFolders = append(e.sweep.InputFolders, folder)
	}
	return nil
}

// addFile reports whether no earlier table or pattern holds the file.
func (e *expansion) addFile(file *farmpb.InputFile) (isNew bool, err error) {
	var paths digest
	for _, companion := range file.Companions {
		paths = paths.text(companion.Placeholder, companion.Path)
	}
	if earlier, seen := e.companions[file.Name]; seen && earlier != paths.key() {
		return false, fmt.Errorf("an earlier table gives %q other companions, and two instances cannot have one name: "+
			"list the file that differs under files, and this one under with", file.Name)
	}
	e.companions[file.Name] = paths.key()
	repeated, err := e.add(digest{}.text("file", file.Name), 1)
	return repeated == 0, err
}

// hashInputs returns the hashes of instances' files by path, and fills in those of their companions.
func hashInputs(ctx context.Context, paths []string, companions map[string][]*pluginpb.Companion) (map[string][]byte, error) {
	all := slices.Clone(paths)
	for _, path := range paths {
		for _, companion := range companions[path] {
			all = append(all, companion.Path)
		}
	}
	slices.Sort(all)
	hashes, err := hashFiles(ctx, slices.Compact(all))
	for _, path := range paths {
		for _, companion := range companions[path] {
			companion.Hash = hashes[companion.Path]
		}
	}
	return hashes, err
}

func hashFiles(ctx context.Context, paths []string) (map[string][]byte, error) {
	hashes := make([][]byte, len(paths))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, path := range paths {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			hashes[i], err = trace.HashFile(path)
			return err
		})
	}
	err := group.Wait()
	byPath := make(map[string][]byte, len(paths))
	for i, path := range paths {
		byPath[path] = hashes[i]
	}
	return byPath, err
}

func (e *expansion) inspect(ctx context.Context, paths []string) ([]*pluginpb.FileEntry, error) {
	var entries []*pluginpb.FileEntry
	planner := e.providers[0].planner
	if planner == nil {
		for _, path := range paths {
			entries = append(entries, &pluginpb.FileEntry{Path: path})
		}
		return entries, nil
	}
	for batch := range slices.Chunk(paths, inspectBatch) {
		response, err := planner.Inspect(ctx, &pluginpb.InspectRequest{Problem: e.sweep.Problem, Paths: batch})
		if err != nil {
			return nil, err
		}
		entries = append(entries, response.Entries...)
	}
	return entries, nil
}
