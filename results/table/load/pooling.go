package load

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// A fact is something that inputs must agree on to be pooled. Those that do not record it are taken on trust.
type fact struct {
	what, remedy string
	of           func(part) string // "" if unknown
}

const (
	analyseApart = "analyse them apart"
	runAgain     = "run the older sweep again, which measures only what has changed"
)

func fromManifest(read func(*bundle.Manifest) string) func(part) string {
	return func(p part) string {
		if p.provenance == nil {
			return ""
		}
		return read(p.provenance.Manifest)
	}
}

// checkPoolable refuses inputs whose numbers do not mean the same.
func (j *joiner) checkPoolable() error {
	facts := []fact{
		{"problem", analyseApart, func(p part) string { return p.Problem }},
		{"measure", analyseApart, func(p part) string { return string(p.Measure) }},
		{"clock", "give both sweeps the same measure", fromManifest(clockColumn)},
		{"direction", analyseApart, direction},
		{"feature set", "give both sweeps the same features, and run them again", func(p part) string { return p.FeatureSet }},
		{"version of the features", runAgain, fromManifest(func(m *bundle.Manifest) string { return m.FeatureVersion })},
		{"timing", "give both sweeps the same timing", fromManifest(timing)},
		{"time limit", "a solution's quality depends on it, so give both sweeps the same timeout", qualityBudget},
	}
	for _, p := range j.parts {
		for _, solver := range p.Solvers {
			facts = append(facts, solverFacts(solver.Name)...)
		}
	}
	if slices.ContainsFunc(j.parts, func(p part) bool { return p.Has(table.Memout) }) {
		facts = append(facts, fact{"memory limit", "some runs reached it, so give both sweeps the same memory_limit",
			fromManifest(func(m *bundle.Manifest) string { return strconv.FormatInt(m.MemoryLimit, 10) })})
	}
	for _, f := range facts {
		if err := j.agree(f); err != nil {
			return err
		}
	}
	return j.checkCPUs()
}

func (j *joiner) agree(f fact) error {
	var first part
	for _, p := range j.parts {
		switch value := f.of(p); {
		case value == "":
		case first.Table == nil:
			first = p
		case value != f.of(first):
			return usage.Errorf("%s and %s cannot be analysed as one, since they differ in the %s (%s and %s): %s",
				first.input, p.input, f.what, f.of(first), value, f.remedy)
		}
	}
	return nil
}

func direction(p part) string {
	if p.Measure == "" {
		return ""
	}
	return "maximize = " + strconv.FormatBool(p.Maximize)
}

func qualityBudget(p part) string {
	if p.Measure != table.Objective || p.TimeLimit == 0 {
		return ""
	}
	return csvfile.FormatNumber(p.TimeLimit) + " s"
}

// timing is the same for all of a sweep's columns.
func timing(m *bundle.Manifest) string {
	switch {
	case measureOf(m) != table.Time || len(m.Solvers) == 0:
		return ""
	case m.Solvers[0].Timing == bundle.TimingProcess:
		return "whole processes"
	}
	return "solves alone"
}

func solverFacts(name string) []fact {
	of := func(read func(bundle.SolverSummary) string) func(part) string {
		return func(p part) string {
			if p.provenance == nil || p.provenance.Solver(name) == nil {
				return ""
			}
			return read(*p.provenance.Solver(name))
		}
	}
	return []fact{
		{"version of " + name, runAgain, of(func(s bundle.SolverSummary) string { return s.Version })},
		{"settings of " + name, "give both sweeps the same settings", of(func(s bundle.SolverSummary) string {
			return settingsText(s.Settings)
		})},
	}
}

func settingsText(settings map[string]string) string {
	var words []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := settings[key]
		if filepath.IsAbs(value) { // A sweep's folder may have moved.
			value = filepath.Base(value)
		}
		words = append(words, key+"="+value)
	}
	return cmp.Or(strings.Join(words, " "), "none")
}

// checkCPUs allows several models only if every sweep does.
func (j *joiner) checkCPUs() error {
	models, strict := map[string]bool{}, false
	for _, p := range j.parts {
		if p.provenance != nil {
			strict = strict || !p.provenance.AllowsAnyCPU()
			for _, model := range p.provenance.Manifest.CPUModels() {
				models[model] = true
			}
		}
	}
	if strict {
		return j.agree(fact{"CPU model", `measure them on one model or, to pool them all the same, set cpu = "any" in both sweeps`,
			fromManifest(func(m *bundle.Manifest) string {
				return strings.Join(slices.Sorted(slices.Values(m.CPUModels())), ", ")
			})})
	}
	j.mixesCPUs = len(models) > 1
	if j.mixesCPUs {
		j.joined.Notef("The inputs come from %d CPU models, so results can be compared only on the same instance.", len(models))
	}
	return nil
}

// applyOneTimeLimit holds all rows to the shortest limit that stopped a run. A limit that none reached changed nothing.
func (j *joiner) applyOneTimeLimit() error {
	t, reached := j.joined, math.Inf(1)
	for _, p := range j.parts {
		t.TimeLimit = max(t.TimeLimit, p.TimeLimit)
		if p.TimeLimit > 0 && p.Has(table.Timeout) {
			reached = min(reached, p.TimeLimit)
		}
	}
	if t.Measure != table.Time {
		return nil
	}
	t.TimeLimit = min(t.TimeLimit, reached)
	if t.TimeLimit == 0 {
		return t.CheckTimes()
	}
	if slices.ContainsFunc(j.parts, func(p part) bool { return p.TimeLimit != t.TimeLimit }) {
		t.Notef("The inputs do not record the same time limit, so all are held to %g s. That turns %d of the results into time-outs.", t.TimeLimit, t.Censor())
	}
	return t.CheckTimes()
}
