package load

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// An input is the runs that one path holds.
type input struct {
	*runs.Set
	path string
}

// A nameRule says what becomes of solvers of one name in several inputs.
type nameRule bool

const (
	// poolSolvers makes one of those that are parts of one measurement, and keeps the others apart.
	poolSolvers nameRule = true
	keepApart   nameRule = false
)

// A runJoiner sets the runs of several inputs side by side.
type runJoiner struct {
	joined *runs.Set
	inputs []input
	rule   nameRule

	byName, byHash map[string]int // the instances of earlier inputs
	hosts          runs.Names
	firstInput     []int            // by solver
	ran            []map[int32]bool // by solver, its instances in earlier inputs
}

func joinRuns(inputs []input, rule nameRule) (*runs.Set, error) {
	if len(inputs) == 1 {
		return inputs[0].Set, nil
	}
	if err := checkComparable(inputs); err != nil {
		return nil, err
	}
	first := inputs[0]
	joined := &runs.Set{Measure: first.Measure, Maximize: first.Maximize, Incumbents: map[int][]runs.Incumbent{}}
	j := &runJoiner{joined: joined, inputs: inputs, rule: rule, byName: map[string]int{}, byHash: map[string]int{}}
	total := 0
	for _, in := range inputs {
		total += len(in.Runs)
	}
	joined.Runs = make([]runs.Run, 0, min(total, runs.MaxRuns))
	var names runs.Names
	for number, in := range inputs {
		names.Index(in.Name)
		joined.Clock = cmp.Or(joined.Clock, in.Clock)
		j.addNotes(in)
		j.addRuns(number)
		if err := joined.CheckSize(); err != nil {
			return nil, usage.Errorf("%s: with the inputs before it, %w", in.path, err)
		}
	}
	joined.Name, joined.Hosts = strings.Join(names.List, " + "), j.hosts.List
	j.labelSolvers()
	j.applyOneLimit()
	return joined, nil
}

// checkComparable refuses inputs whose numbers do not mean the same.
func checkComparable(inputs []input) error {
	facts := []struct {
		what string
		of   func(input) string // "" if unknown
	}{
		{"measure", func(in input) string { return string(in.Measure) }},
		{"direction", func(in input) string { return fmt.Sprint("maximize = ", in.Measure == table.Objective && in.Maximize) }},
		{"clock", func(in input) string { return string(in.Clock) }},
		{"timing", timedSpan},
		{"time limit, on which a solution's quality depends", func(in input) string {
			if in.Measure != table.Objective || in.Limit == 0 {
				return ""
			}
			return fmt.Sprint(in.Limit, " s")
		}},
	}
	for _, fact := range facts {
		known := slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return fact.of(in) == "" })
		for _, in := range known {
			if first := known[0]; fact.of(in) != fact.of(first) {
				return usage.Errorf("%s and %s cannot be compared, since they differ in the %s (%s and %s)", first.path, in.path, fact.what, fact.of(first), fact.of(in))
			}
		}
	}
	return nil
}

func timedSpan(in input) string {
	switch timing := in.Solvers[0].Timing; {
	case in.Measure != table.Time || timing == "":
		return ""
	case timing == bundle.TimingProcess:
		return "whole processes"
	}
	return "solves alone"
}

// addNotes says which input a note is about, unless all have it.
func (j *runJoiner) addNotes(in input) {
	for _, note := range in.Notes {
		if slices.ContainsFunc(j.inputs, func(other input) bool { return !slices.Contains(other.Notes, note) }) {
			note = j.label(in) + ": " + note
		}
		if !slices.Contains(j.joined.Notes, note) {
			j.joined.Notes = append(j.joined.Notes, note)
		}
	}
}

// label returns the shortest usual name that tells an input from the others.
func (j *runJoiner) label(in input) string {
	for _, name := range []func(input) string{
		func(in input) string { return in.Date },
		func(in input) string { return strings.TrimSuffix(filepath.Base(in.path), filepath.Ext(in.path)) },
	} {
		clashes := slices.ContainsFunc(j.inputs, func(other input) bool { return other.path != in.path && name(other) == name(in) })
		if name(in) != "" && !clashes {
			return name(in)
		}
	}
	return in.path
}

// placeInstances takes two instances for the same if their hashes are or, where one is unknown, their names.
func (j *runJoiner) placeInstances(in input) []int32 {
	joined := j.joined
	places := make([]int32, len(in.Instances))
	taken := map[int]bool{}
	for i, instance := range in.Instances {
		place, found := j.byName[instance.Name+"\x00"+instance.Task]
		nameIsTaken := found
		if found && instance.Hash != "" && joined.Instances[place].Hash != "" {
			found = instance.Hash == joined.Instances[place].Hash
		}
		if !found {
			place, found = j.byHash[instance.Hash]
		}
		if !found || taken[place] {
			if nameIsTaken {
				instance.Name += " (" + j.label(in) + ")"
			}
			place = len(joined.Instances)
			joined.Instances = append(joined.Instances, instance)
		}
		places[i], taken[place] = int32(place), true
	}
	for _, place := range places {
		instance := joined.Instances[place]
		j.byName[instance.Name+"\x00"+instance.Task] = int(place)
		if instance.Hash != "" {
			j.byHash[instance.Hash] = int(place)
		}
	}
	return places
}

// placeSolver returns a solver's place. It joins an earlier one of its name and version if the two were run on different
// instances, or are of one date, as BenchExec's blocks and their whole file are.
func (j *runJoiner) placeSolver(number int, solver runs.Solver, instances map[int32]bool) int32 {
	for place, earlier := range j.joined.Solvers {
		if j.rule == keepApart || earlier.Name != solver.Name || earlier.Version != solver.Version {
			continue
		}
		date := j.inputs[number].Date
		sameDate := date != "" && date == j.inputs[j.firstInput[place]].Date
		if sameDate || !overlap(j.ran[place], instances) {
			return int32(place)
		}
	}
	j.joined.Solvers = append(j.joined.Solvers, solver)
	j.firstInput = append(j.firstInput, number)
	j.ran = append(j.ran, map[int32]bool{})
	return int32(len(j.ran) - 1)
}

func overlap(a, b map[int32]bool) bool {
	for instance := range b {
		if a[instance] {
			return true
		}
	}
	return false
}

func (j *runJoiner) addRuns(number int) {
	in, joined := j.inputs[number], j.joined
	instances := j.placeInstances(in)
	ran := make([]map[int32]bool, len(in.Solvers))
	for s := range ran {
		ran[s] = map[int32]bool{}
	}
	for _, run := range in.Runs {
		ran[run.Solver][instances[run.Instance]] = true
	}
	solvers := make([]int32, len(in.Solvers))
	for s, solver := range in.Solvers {
		solvers[s] = j.placeSolver(number, solver, ran[s])
	}
	added := make([]int, 0, len(in.Runs))
	for r, run := range in.Runs {
		run.Instance, run.Solver = instances[run.Instance], solvers[run.Solver]
		if j.ran[run.Solver][run.Instance] {
			continue
		}
		if run.Host != runs.NoHost {
			host, _ := j.hosts.Index(in.Hosts[run.Host])
			run.Host = int32(host)
		}
		if run.Origin != runs.NoOrigin {
			run.Origin += int32(len(joined.Origins))
		}
		if incumbents := in.Incumbents[r]; incumbents != nil {
			joined.Incumbents[len(joined.Runs)] = incumbents
		}
		joined.Runs = append(joined.Runs, run)
		added = append(added, r)
	}
	for s, place := range solvers {
		maps.Copy(j.ran[place], ran[s])
	}
	joined.Origins = append(joined.Origins, in.Origins...)
	j.addMetrics(in, added)
}

// addMetrics extends every metric over the runs that were just added.
func (j *runJoiner) addMetrics(in input, added []int) {
	joined := j.joined
	before := len(joined.Runs) - len(added)
	for _, metric := range in.Metrics {
		at := slices.IndexFunc(joined.Metrics, func(other table.Column) bool { return other.Name == metric.Name })
		if at < 0 {
			at = len(joined.Metrics)
			joined.Metrics = append(joined.Metrics, table.Column{Name: metric.Name, Values: table.Blank(before)})
		}
		joined.Metrics[at].Values = append(joined.Metrics[at].Values, table.Pick(metric.Values, added)...)
	}
	for m := range joined.Metrics {
		metric := &joined.Metrics[m]
		metric.Values = append(metric.Values, table.Blank(len(joined.Runs)-len(metric.Values))...)
	}
}

// labelSolvers adds the input to names that several solvers have.
func (j *runJoiner) labelSolvers() {
	counts := map[string]int{}
	for _, solver := range j.joined.Solvers {
		counts[solver.Name]++
	}
	for s := range j.joined.Solvers {
		solver := &j.joined.Solvers[s]
		if counts[solver.Name] > 1 {
			label := " (" + j.label(j.inputs[j.firstInput[s]]) + ")"
			solver.Name += label
			solver.Series += label
		}
	}
}

// applyOneLimit holds all runs to the shortest limit that stopped one. A limit that none reached changed nothing.
func (j *runJoiner) applyOneLimit() {
	longest, reached := 0.0, math.Inf(1)
	for _, in := range j.inputs {
		longest = max(longest, in.Limit)
		if in.Limit > 0 && in.Has(runs.Timeout) {
			reached = min(reached, in.Limit)
		}
	}
	limit := min(longest, reached)
	j.joined.Limit = limit
	if j.joined.Measure == table.Time && slices.ContainsFunc(j.inputs, func(in input) bool { return in.Limit != limit }) {
		stopped := j.joined.HoldTo(limit)
		j.joined.Notef("The inputs do not record the same time limit, so all are held to %g s. That turns %d of the runs into time-outs.", limit, stopped)
	}
}
