package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/farm"
)

// These keep a status on about one screen, unless --all is given.
const (
	shownSweeps  = 15
	shownWorkers = 10
	shownNames   = 8
)

func printSweeps(w io.Writer, status farm.Status, all bool) {
	shown, hidden := status.Sweeps, map[string]int{}
	if !all && len(shown) > shownSweeps {
		slices.SortFunc(shown, byInterest)
		for _, s := range shown[shownSweeps:] {
			hidden[s.State]++
		}
		shown = shown[:shownSweeps]
	}
	fmt.Fprintln(w, "sweep\trevision\tstate\tjobs\tdone\tfailed\trunning\tpending\ttime left\towner")
	for _, s := range shown {
		fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\n",
			s.Name, s.Revision, s.State, s.Jobs, s.Done, s.Failed, s.Running, s.Pending, formatLeft(s.SecondsLeft), cmp.Or(s.Owner, "-"))
	}
	if len(hidden) > 0 {
		fmt.Fprintf(w, "and %d more (%s): see --all, --owner and --state\n", len(status.Sweeps)-len(shown), listCounts(hidden))
	}
	fmt.Fprintln(w)
	for _, problem := range status.Problems {
		fmt.Fprintln(w, "Problem:", problem)
	}
	if len(shown) == 1 {
		printSweepInDetail(w, shown[0])
	} else {
		printNotes(w, shown, all)
	}
}

// byInterest puts the sweeps that may need somebody first, and then the latest.
func byInterest(a, b farm.SweepStatus) int {
	return cmp.Or(cmp.Compare(urgency(b.State), urgency(a.State)), b.Submitted.Compare(a.Submitted), cmp.Compare(a.Name, b.Name))
}

func urgency(state string) int { return slices.Index([]string{"waiting", "running", "damaged"}, state) }

func formatLeft(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return (time.Duration(seconds) * time.Second).String()
}

func printSweepInDetail(w io.Writer, s farm.SweepStatus) {
	if s.Owner != "" {
		fmt.Fprintf(w, "%s: revision %d was submitted on %s by %s in %s\n", s.Name, s.Revision,
			s.Submitted.Local().Format(time.DateTime), s.Owner, s.Folder)
	}
	if s.Damage != "" {
		fmt.Fprintf(w, "%s: %s\n", s.Name, s.Damage)
		return
	}
	for _, group := range s.Waiting {
		fmt.Fprintf(w, "%s: %s waiting: %s\n", s.Name, count(group.Jobs, "job"), group.Reason)
	}
	if s.Flawed > 0 {
		fmt.Fprintf(w, "%s: %s with runs that crashed or were wrong\n", s.Name, count(s.Flawed, "job"))
	}
	for _, failure := range s.Failures {
		printFailure(w, failure)
	}
}

// printNotes says each thing once, for all the sweeps of which it is true.
func printNotes(w io.Writer, sweeps []farm.SweepStatus, all bool) {
	names, jobs := map[string][]string{}, map[string]uint32{}
	var failing []string
	for _, s := range sweeps {
		if s.Damage != "" {
			fmt.Fprintf(w, "%s: %s\n", s.Name, s.Damage)
			continue
		}
		for _, group := range s.Waiting {
			names[group.Reason] = append(names[group.Reason], s.Name)
			jobs[group.Reason] += group.Jobs
		}
		if len(s.Failures) > 0 {
			failing = append(failing, s.Name)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(w, "%s: %s waiting: %s\n", listNames(names[reason], all), count(jobs[reason], "job"), reason)
	}
	if len(failing) > 0 {
		fmt.Fprintf(w, "%s: `solverfarm status NAME` lists the failures\n", listNames(failing, all))
	}
}

func listNames(names []string, all bool) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if all || len(names) <= shownNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shownNames], ", "), len(names)-shownNames)
}

func printWorkers(w io.Writer, status farm.Status, all bool) {
	fmt.Fprintf(w, "%s with %s\n", count(status.WorkerCount, "worker"), count(status.Slots, "slot"))
	shown := status.Workers
	if !all {
		shown = shown[:min(len(shown), shownWorkers)]
	}
	for _, worker := range shown {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\t%s", worker.ID, count(worker.Slots, "slot"),
			count(worker.Running, "job"), humanize.IBytes(uint64(worker.Memory)), worker.CPUModel)
		if worker.SecondsLeft > 0 {
			fmt.Fprintf(w, "\t%s left", formatLeft(worker.SecondsLeft))
		}
		fmt.Fprintln(w)
	}
	printRefusals(w, status.Workers, all)
}

// printRefusals names the workers that cannot run a sweep, with each reason once.
func printRefusals(w io.Writer, workers []farm.WorkerStatus, all bool) {
	ids, sweeps := map[string][]string{}, map[string][]string{}
	for _, worker := range workers {
		for _, refusal := range worker.Refusals {
			sweep, reason, _ := strings.Cut(refusal, ": ")
			ids[reason], sweeps[reason] = append(ids[reason], worker.ID), append(sweeps[reason], sweep)
		}
	}
	reasons := slices.Sorted(maps.Keys(ids))
	for i, reason := range reasons {
		if i == shownWorkers && !all {
			fmt.Fprintf(w, "and %s why workers cannot run a sweep: see --all\n", count(len(reasons)-i, "more reason"))
			return
		}
		fmt.Fprintf(w, "%s cannot run %s: %s\n", listNames(ids[reason], all), listNames(sweeps[reason], all), reason)
	}
}
