package jobs

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// mostNamedFiles keeps the upgrade of a large package from filling the screen.
const mostNamedFiles = 10

func columnNamed(sweep *farmpb.Sweep, name string) *farmpb.Column {
	at := slices.IndexFunc(sweep.GetColumns(), func(c *farmpb.Column) bool { return c.Name == name })
	if at < 0 {
		return nil
	}
	return sweep.Columns[at]
}

// Differences says in words why a column of one revision is not the column of the same name in the next: which file,
// argument, variable or setting has changed. It returns nothing if the version and settings are the same, or if either
// revision lacks the column. It shows no inherited value.
func Differences(before, after *farmpb.Sweep, column string) []string {
	was, is := columnNamed(before, column), columnNamed(after, column)
	if was == nil || is == nil {
		return nil
	}
	before, after = before.Public(), after.Public()
	differences := mapDifferences("the setting", readableSettings(was, before, after), readableSettings(is, after), true)
	if was.Version == is.Version {
		return differences
	}
	old, now := before.TraceOf(farmpb.SolverOwner(column)), after.TraceOf(farmpb.SolverOwner(column))
	switch {
	case now.GetBlind() != "":
		differences = append(differences, fmt.Sprintf("its files cannot be traced (%s), so any of them may have changed", now.Blind))
	case old.GetBlind() != "":
		differences = append(differences, "its files could not be traced before, so any of them may have changed")
	case old == nil && now != nil:
		differences = append(differences, "its results are from a solverfarm whose versions covered neither libraries nor the environment")
		differences = append(differences, fileDifferences(after, filesOf(before, nil), filesOf(after, now), true)...)
	}
	if old != nil && now != nil {
		differences = slices.Concat(differences,
			fileDifferences(after, filesOf(before, old), filesOf(after, now), old.Blind+now.Blind != ""),
			argumentDifferences(old.Arguments, now.Arguments),
			mapDifferences("the variable", old.Environment, now.Environment, true),
			mapDifferences("the inherited variable", old.Inherited, now.Inherited, false),
			commandDifferences(before.CommandOf(was), after.CommandOf(is)))
	}
	if len(differences) == 0 {
		return []string{fmt.Sprintf("its version has changed from %s to %s", was.Version, is.Version)}
	}
	return differences
}

// readableSettings spells the files that a column's settings name relative to the folder of one of the sweeps.
func readableSettings(column *farmpb.Column, sweeps ...*farmpb.Sweep) map[string]string {
	settings := map[string]string{}
	for name, value := range column.Settings {
		for _, sweep := range sweeps {
			value = sweep.FileName(value)
		}
		settings[name] = value
	}
	return settings
}

// filesOf returns hashes by name. Without a trace, it has all the sweep's files.
func filesOf(sweep *farmpb.Sweep, t *farmpb.Trace) map[string]string {
	files := sweep.Files
	if t != nil {
		files = sweep.FilesOf(t)
	}
	hashes := map[string]string{}
	for _, file := range files {
		if file.Hash != "" {
			hashes[sweep.FileName(file.Path)] = file.Hash
		}
	}
	return hashes
}

// fileDifferences names changed files first. If one list is partial, the files that only the other has mean nothing.
func fileDifferences(after *farmpb.Sweep, was, is map[string]string, partial bool) []string {
	var changed, others []string
	seen := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(was)) {
		name := after.FileName(path)
		seen[name] = true
		switch hash, found := is[name]; {
		case !found:
			others = append(others, name+" is no longer used")
		case hash != was[path]:
			changed = append(changed, name+" has changed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(is)) {
		if !seen[name] {
			others = append(others, name+" is now used")
		}
	}
	if !partial {
		changed = append(changed, others...)
	}
	if len(changed) > mostNamedFiles+1 {
		return append(changed[:mostNamedFiles], fmt.Sprintf("%d more files differ", len(changed)-mostNamedFiles))
	}
	return changed
}

func argumentDifferences(was, is []string) []string {
	if len(was) != len(is) {
		return []string{fmt.Sprintf("the command line has changed from %q to %q", strings.Join(was, " "), strings.Join(is, " "))}
	}
	var differences []string
	for i := range was {
		switch {
		case was[i] == is[i]:
		case i == 0:
			differences = append(differences, fmt.Sprintf("the program has changed from %q to %q", was[i], is[i]))
		default:
			differences = append(differences, fmt.Sprintf("argument %d has changed from %q to %q", i, was[i], is[i]))
		}
	}
	return differences
}

func mapDifferences(kind string, was, is map[string]string, showValues bool) []string {
	var differences []string
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, before := was[name]
		now, after := is[name]
		switch {
		case !before:
			differences = append(differences, fmt.Sprintf("%s %s is new", kind, name))
		case !after:
			differences = append(differences, fmt.Sprintf("%s %s is gone", kind, name))
		case old != now && showValues:
			differences = append(differences, fmt.Sprintf("%s %s has changed from %q to %q", kind, name, old, now))
		case old != now:
			differences = append(differences, fmt.Sprintf("%s %s has changed", kind, name))
		}
	}
	return differences
}

func commandDifferences(was, is *farmpb.SolverCommand) []string {
	var differences []string
	if !slices.Equal(was.GetOutputs(), is.GetOutputs()) {
		differences = append(differences, "outputs has changed")
	}
	if was.GetOutputLimit() != is.GetOutputLimit() {
		differences = append(differences, "output_limit has changed")
	}
	return differences
}

// SameSweep reports whether two sweeps would measure the same, whatever their trial runs saw on the way.
func SameSweep(a, b *farmpb.Sweep) bool {
	a, b = proto.CloneOf(a), proto.CloneOf(b)
	for _, sweep := range []*farmpb.Sweep{a, b} {
		sweep.Traces, sweep.Probes, sweep.Harmless = nil, nil, nil
	}
	return proto.Equal(a, b)
}

// AllSolvers stands for every solver in [Options.Harmless].
const AllSolvers = "all"

// declareHarmless lists the columns that the user's names stand for.
func (l *loader) declareHarmless() error {
	known := []string{AllSolvers}
	for _, column := range l.sweep.Columns {
		names := []string{AllSolvers, column.Solver, column.Name}
		known = append(known, names...)
		if slices.ContainsFunc(l.options.Harmless, func(name string) bool { return slices.Contains(names, name) }) {
			l.sweep.Harmless = append(l.sweep.Harmless, column.Name)
		}
	}
	slices.Sort(known)
	for _, name := range l.options.Harmless {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--harmless: %w", usage.Unknown("solver", name, slices.Compact(known)))
		}
	}
	return nil
}

// Harmless returns the changes since the previous revision that next declares harmless. previous may be nil.
// A declaration covers the solver's files, arguments and environment, but not its settings or anything else in its key.
func Harmless(previous *farmpb.Revision, next *farmpb.Sweep) []*farmpb.HarmlessChange {
	var changes []*farmpb.HarmlessChange
	for _, name := range next.Harmless {
		was, is := columnNamed(previous.GetSweep(), name), columnNamed(next, name)
		if was == nil || !differOnlyInVersion(previous.Sweep, next, was, is) {
			continue
		}
		change := &farmpb.HarmlessChange{
			OldKey: was.Key, NewKey: is.Key, Column: name, Revision: previous.Number + 1,
			Changes: Differences(previous.Sweep, next, name), Excused: newlyOutdated(previous.Sweep, next, name),
		}
		for _, outdated := range change.Excused {
			if !slices.Contains(change.Changes, outdated.Change) && len(change.Changes) < mostNamedFiles {
				change.Changes = append(change.Changes, outdated.Change)
			}
		}
		if was.Version != is.Version || len(change.Excused) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

func differOnlyInVersion(before, after *farmpb.Sweep, was, is *farmpb.Column) bool {
	// A ledger of format 1 does not say what a solver was told.
	old := proto.CloneOf(was)
	old.Version, old.Seeded, old.ToldTimeout = is.Version, is.Seeded, is.ToldTimeout
	return columnKey(before, old, nil) == columnKey(after, is, nil) && maps.Equal(readableSettings(was, before, after), readableSettings(is, after))
}
