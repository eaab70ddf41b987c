package jobs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// earlierRoot goes before the paths of an earlier build's files, so that a worker's copy can hold both builds.
const earlierRoot = "/.earlier"

// ChangedColumns names the columns whose solver has another version than in an earlier revision.
func ChangedColumns(earlier, now *farmpb.Sweep) []string {
	var changed []string
	for _, column := range now.Columns {
		was := columnNamed(earlier, column.Name)
		if was != nil && was.Version != column.Version {
			changed = append(changed, column.Name)
		}
	}
	return changed
}

// EarlierName is what an interleaved sweep calls the build that a column had in an earlier revision.
func EarlierName(column string, revision uint32) string {
	return fmt.Sprintf("%s@%d", column, revision)
}

// Interleave returns a sweep of its own that measures the changed columns in both builds, on this sweep's instances.
// Only a farm that holds the earlier revision can run it.
func (l *Loaded) Interleave(earlier *farmpb.Revision) (*Loaded, error) {
	const suffix, longestName = "-interleaved", 64
	both := proto.CloneOf(l.Sweep)
	both.Name = both.Name[:min(len(both.Name), longestName-len(suffix))] + suffix
	both.Columns, both.Harmless = nil, nil
	both.Features, both.FeatureKey = nil, 0
	both.Cutoff = 0 // A raced run would leave the ratio unknown.

	firstEarlierFile := uint32(len(both.Files))
	for _, file := range earlier.Sweep.Files {
		moved := proto.CloneOf(file)
		if file.Installed { // The current build's entry stands for it. This one only keeps the positions.
			moved = &farmpb.File{Path: "/", Folder: true}
		}
		moved.Path = earlierRoot + moved.Path
		both.Files = append(both.Files, moved)
	}
	for _, name := range ChangedColumns(earlier.Sweep, l.Sweep) {
		was, is := proto.CloneOf(columnNamed(earlier.Sweep, name)), proto.CloneOf(columnNamed(l.Sweep, name))
		installed, err := installedFilesOf(earlier.Sweep, l.Sweep, was, is)
		if err != nil {
			return nil, usage.Errorf("the farm cannot run %s as it was in revision %d: %w", name, earlier.Number, err)
		}
		both.Files = append(both.Files, installed...)
		addEarlierColumn(both, earlier, was, is, firstEarlierFile)
	}
	return &Loaded{Sweep: both, Plan: l.Plan, PlanBlob: l.PlanBlob, BlobDir: l.BlobDir}, nil
}

// installedFilesOf returns the files that an earlier build uses in place. It fails if anything that the build needs
// is gone, since the farm keeps only the files that it copies.
func installedFilesOf(earlier, now *farmpb.Sweep, was, is *farmpb.Column) ([]*farmpb.File, error) {
	traced := earlier.TraceOf(farmpb.SolverOwner(was.Name))
	switch {
	case traced == nil || traced.Blind != "":
		return nil, errors.New("it was built in, or its files were not traced")
	case (earlier.CommandOf(was) == nil) != (now.CommandOf(is) == nil) || was.Timing != is.Timing || was.Width() != is.Width():
		return nil, errors.New("it was timed in another way")
	}
	for name := range traced.Inherited {
		value, inherited := now.Inherited[name]
		if !inherited || !bytes.Equal(value, earlier.Inherited[name]) {
			return nil, fmt.Errorf("the inherited variable %s has changed", name)
		}
	}
	installed := slices.DeleteFunc(earlier.FilesOf(traced), func(file *farmpb.File) bool { return !file.Installed })
	for _, file := range installed {
		hash, err := trace.HashFile(file.Path)
		if err != nil || hex.EncodeToString(hash) != file.Hash {
			return nil, fmt.Errorf("it uses %s in place, and that has changed", earlier.Secrets().InText(earlier.FileName(file.Path)))
		}
	}
	return installed, nil
}

// addEarlierColumn adds both builds under keys of this pair alone, so that no run from another day is reused.
func addEarlierColumn(both *farmpb.Sweep, earlier *farmpb.Revision, was, is *farmpb.Column, firstFile uint32) {
	moved := NewCopy(earlier.Sweep, inCopy(earlierRoot), "")
	provider := moved.Provider(earlier.Sweep.Providers[was.Provider])
	for _, program := range programsOf(provider) {
		program.Secrets = nil
		for i := range program.Files {
			program.Files[i] += firstFile
		}
	}
	for name, value := range was.Settings {
		was.Settings[name] = moved.Argument(value)
	}
	was.Name = EarlierName(was.Name, earlier.Number)
	if commands := provider.GetCommands(); commands != nil {
		at := slices.IndexFunc(commands.Solvers, func(c *farmpb.SolverCommand) bool { return c.Name == was.RunName() })
		command := proto.CloneOf(commands.Solvers[at])
		command.Name = was.Name
		was.Command, was.Provider, was.Validated = was.Name, is.Provider, is.Validated
		current := both.Providers[is.Provider].GetCommands()
		current.Solvers = append(current.Solvers, command)
	} else {
		was.Provider = uint32(len(both.Providers))
		both.Providers = append(both.Providers, provider)
	}
	pair := digest{}.whole(int64(was.Key), int64(is.Key))
	was.Key, is.Key = pair.text("earlier").number(), pair.text("current").number()
	both.Columns = append(both.Columns, was, is)
}

// isEarlier reports whether a file is an earlier build's, which the farm holds already.
func isEarlier(file *farmpb.File) bool { return strings.HasPrefix(file.Path, earlierRoot+"/") }
