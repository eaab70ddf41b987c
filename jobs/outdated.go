package jobs

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// WithOutdated returns the sweep with a note of those lists of late files that no longer hold on this machine.
// The lists are packed, and come from the sweep's earlier records.
func (l *Loaded) WithOutdated(lists [][]byte) (*Loaded, error) {
	check := lateCheck{sweep: l.Sweep, states: map[trace.File]string{}}
	var outdated []*farmpb.Outdated
	for _, packed := range lists {
		list, err := farmpb.UnpackLateFiles(packed)
		if err != nil {
			return nil, err
		}
		changes := check.update(list)
		if len(changes) == 0 {
			continue
		}
		change := changes[0]
		if len(changes) > 1 {
			change += fmt.Sprintf(", and %d more files differ", len(changes)-1)
		}
		outdated = append(outdated, &farmpb.Outdated{Was: farmpb.LateFilesID(packed), Now: farmpb.LateFilesID(list.Pack()), Solver: list.Solver, Change: change})
	}
	if len(outdated) == 0 {
		return l, nil
	}
	slices.SortFunc(outdated, func(a, b *farmpb.Outdated) int { return cmp.Compare(a.Was, b.Was) })
	checked := *l
	checked.Sweep = proto.CloneOf(l.Sweep)
	checked.Sweep.Outdated = slices.CompactFunc(outdated, func(a, b *farmpb.Outdated) bool { return a.Was == b.Was })
	return &checked, nil
}

// lateCheck reads each late file once.
type lateCheck struct {
	sweep  *farmpb.Sweep
	states map[trace.File]string
}

// update gives a list today's states, and says in words which of them are new.
func (c lateCheck) update(list *farmpb.LateFiles) (changes []string) {
	if len(list.Digest) > 0 {
		return c.updateFolded(list)
	}
	for _, file := range list.Files {
		state := c.stateOf(file)
		switch {
		case state == file.State:
		case state == trace.AbsentState:
			changes = append(changes, file.Path+" is gone")
		case file.State == trace.AbsentState:
			changes = append(changes, file.Path+" now exists")
		default:
			changes = append(changes, file.Path+" has changed")
		}
		file.State = state
	}
	return changes
}

// updateFolded is update for a list that has one digest for all its states.
func (c lateCheck) updateFolded(list *farmpb.LateFiles) (changes []string) {
	if len(list.Files) == 0 {
		list.Digest = []byte(rand.Text()) // Each submission must count as a further change.
		return []string{"it uses too many files to tell whether they have changed"}
	}
	was := list.Digest
	for _, file := range list.Files {
		file.State = c.stateOf(file)
	}
	list.Fold()
	if bytes.Equal(was, list.Digest) {
		return nil
	}
	return []string{fmt.Sprintf("one of the %d files from %s on has changed", len(list.Files), list.Files[0].Path)}
}

func (c lateCheck) stateOf(late *pluginpb.LateFile) string {
	file := trace.File{Path: c.sweep.LatePath(late.Path), Kind: trace.Present}
	switch {
	case late.Read:
		file.Kind = trace.Read
	case late.Listed:
		file.Kind = trace.Listed
	}
	if c.states[file] == "" {
		c.states[file] = trace.StateOf(file.Path, file.Kind)
	}
	return c.states[file]
}

// newlyOutdated returns the changes to a column's late files between two revisions.
func newlyOutdated(before, after *farmpb.Sweep, column string) (changed []*farmpb.Outdated) {
	earlier := map[uint64]uint64{}
	for _, outdated := range before.Outdated {
		earlier[outdated.Was] = outdated.Now
	}
	for _, outdated := range after.Outdated {
		if outdated.Solver == column && earlier[outdated.Was] != outdated.Now {
			changed = append(changed, outdated)
		}
	}
	return changed
}
