package ledger

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results"
)

// shownDifferences keeps a reason on one line when a whole library has changed.
const shownDifferences = 3

var causeReasons = map[results.Cause]string{
	results.OtherBytes:   "the generator or reader now makes a different instance",
	results.OtherCPU:     "the earlier runs are from another CPU model",
	results.MoreTime:     "it was stopped at a lower time-out",
	results.MoreWallTime: "it was stopped at a lower wall limit",
	results.MoreMemory:   "it was stopped at a lower memory limit",
	results.UnprovenCut:  "racing stopped it, but the best solver is no longer far enough ahead",
	results.NoLog:        "its patterns or checks have changed, and its whole log was not kept",
	results.Retried:      "retry asked for it",
}

// reasons puts into words why runs are measured, by comparing a sweep with its previous revision.
type reasons struct {
	before, after *farmpb.Sweep
	// ofColumn is empty for a column whose earlier runs count.
	ofColumn []string
	// files are the previous revision's by name, if its instances were others.
	files map[string]*farmpb.InputFile
}

func (l *Ledger) newReasons(before, after *farmpb.Sweep) *reasons {
	r := &reasons{before: before, after: after, ofColumn: make([]string, len(after.Columns))}
	if before == nil {
		return r
	}
	for position, column := range after.Columns {
		r.ofColumn[position] = columnReason(before, after, column)
	}
	if before.PlanHash == after.PlanHash || len(after.InputFolders) == 0 {
		return r
	}
	plan, err := l.plan(before)
	if err != nil {
		return r // The runs are counted rightly without it.
	}
	r.files = map[string]*farmpb.InputFile{}
	for file := range plan.Files() {
		r.files[file.Name] = file
	}
	return r
}

func columnReason(before, after *farmpb.Sweep, column *farmpb.Column) string {
	position := slices.IndexFunc(before.Columns, func(c *farmpb.Column) bool { return c.Name == column.Name })
	if position < 0 {
		return "the solver is new"
	}
	old := before.Columns[position]
	if old.Key == column.Key {
		return ""
	}
	differences := jobs.Differences(before, after, column.Name)
	note := func(differs bool, text string) {
		if differs {
			differences = append(differences, text)
		}
	}
	note(before.Problem != after.Problem, "the problem has changed")
	note(old.Timing != column.Timing, "the timing has changed")
	note(old.Width() != column.Width(), "the number of cores has changed")
	note(before.Extension != after.Extension, "the extension has changed")
	note(column.Seeded && before.Seed != after.Seed, "the seed has changed")
	told := column.ToldTimeout || after.ByObjective
	note(told && before.TimeoutNanos != after.TimeoutNanos, "the time-out has changed, and the solver's result depends on it")
	note(before.ByObjective != after.ByObjective || told && before.ByWall != after.ByWall, "the measure has changed")
	note(len(differences) == 0, "the solver's version has changed")
	if len(differences) > shownDifferences {
		return fmt.Sprintf("%s; and %d more changes", strings.Join(differences[:shownDifferences], "; "), len(differences)-shownDifferences)
	}
	return strings.Join(differences, "; ")
}

// ofInstance explains an instance that has no runs, if the previous revision had one like it.
func (r *reasons) ofInstance(plan *jobs.Plan, job uint32) string {
	if r.before == nil || len(r.files) == 0 && r.before.Seed == r.after.Seed {
		return ""
	}
	instance := plan.Instance(int(job))
	if instance.Seed != 0 && r.before.Seed != r.after.Seed {
		return "the seed has changed"
	}
	old := r.files[instance.File.GetName()]
	sameBytes := func(a, b *pluginpb.Companion) bool { return bytes.Equal(a.Hash, b.Hash) }
	switch {
	case old == nil:
		return ""
	case !bytes.Equal(old.Hash, instance.File.Hash):
		return "the instance's file has changed"
	case !slices.EqualFunc(old.Companions, instance.File.Companions, sameBytes):
		return "a companion of the instance has changed"
	}
	return ""
}

// ofRun explains a gap in a cell of an instance that has records.
func (r *reasons) ofRun(row *results.Row, position, number int, cause results.Cause) string {
	switch {
	case cause == results.ChangedFile:
		return row.LateChanges[position]
	case cause != results.NeverMeasured:
		return causeReasons[cause]
	case r.ofColumn[position] != "":
		return r.ofColumn[position]
	case r.before != nil && number >= int(r.before.Runs):
		return "the sweep has more runs"
	}
	return jobs.NotMeasuredYet
}
