package tune

import (
	"fmt"
	"math"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// A Summary is summary.json. The package comment explains its fields.
type Summary struct {
	Solver    string            `json:"solver"`
	Best      map[string]string `json:"best"`
	Arguments []string          `json:"arguments"`
	IsDefault bool              `json:"is_default"`
	Proven    bool              `json:"proven"`
	Test      compare.Changes   `json:"test"`

	Budget   float64 `json:"budget_seconds"`
	Spent    float64 `json:"spent_seconds"`
	Settings int     `json:"settings"`
	Runs     int     `json:"runs"`
	Capped   int     `json:"capped_runs"`

	Trajectory []Incumbent `json:"trajectory"`
	Effects    []Effect    `json:"effects"`
	Wrong      []Fault     `json:"wrong"`
	Crashed    []Fault     `json:"crashed"`
	Portfolio  []Setting   `json:"portfolio,omitempty"`

	TrainingInstances []string `json:"training_instances"`
	TestInstances     []string `json:"test_instances"`
	// Sweep is the search's name in the farm.
	Sweep string   `json:"sweep"`
	Notes []string `json:"notes"`
}

// A Setting is a candidate as it is reported.
type Setting struct {
	Name      string            `json:"name"`
	Values    map[string]string `json:"values"`
	Arguments []string          `json:"arguments"`
}

// An Incumbent was the best setting from some point of the budget on.
type Incumbent struct {
	Setting
	Spent float64 `json:"spent_seconds"`
	// Cost is its mean on its training instances, and Ratio its total over the last incumbent's on those that both ran.
	Cost      float64 `json:"cost"`
	Ratio     float64 `json:"ratio_to_best"`
	Instances int     `json:"instances"`
}

// An Effect is a parameter that differs from the default.
type Effect struct {
	Parameter string `json:"parameter"`
	Default   string `json:"default"`
	Best      string `json:"best"`
	// Share is the model's estimate of its part in the gain. It is unknown if too few settings were measured.
	Share compare.Number `json:"share"`
}

// A Fault is a setting's first wrong answer or crash.
type Fault struct {
	Setting
	Instance string `json:"instance"`
	Reason   string `json:"reason"`
}

func (t *Tuning) describe(c *candidate) Setting {
	return Setting{t.label(c), t.space.Values(c.setting), t.space.Arguments(c.setting)}
}

func (t *Tuning) summarise(test compare.Changes) Summary {
	search, best := t.search, t.describe(t.search.incumbent)
	s := Summary{
		Solver: t.solver, Best: best.Values, Arguments: best.Arguments, IsDefault: search.incumbent.number == 0,
		Test: test, Proven: test.Verdict.Gained(), Budget: search.budget, Spent: search.spent, Runs: search.runs,
		Effects: search.effects(), Wrong: []Fault{}, Crashed: []Fault{}, Sweep: t.state.Sweep,
	}
	for _, c := range search.candidates {
		t.tally(&s, c)
	}
	for _, step := range search.history {
		if step.candidate.wrong != nil && step.candidate.number != 0 {
			continue
		}
		own := search.standingOf(step.candidate, step.candidate)
		ratio := math.Exp(search.standingOf(step.candidate, search.incumbent).logRatio())
		s.Trajectory = append(s.Trajectory, Incumbent{t.describe(step.candidate), step.spent, own.own / float64(max(own.instances, 1)), ratio, own.instances})
	}
	var names []string
	for instance := range t.jobs {
		names = append(names, t.instanceName(instance))
	}
	s.TrainingInstances, s.TestInstances = names[:t.training], names[t.training:]
	s.Notes = t.notes(s)
	return s
}

func (t *Tuning) tally(s *Summary, c *candidate) {
	if len(c.runs) > 0 {
		s.Settings++
	}
	if c.wrong != nil {
		s.Wrong = append(s.Wrong, Fault{t.describe(c), t.instanceName(c.wrong.Instance), c.wrong.Reason})
	}
	crashed := false
	for instance := range t.training {
		o := c.runs[instance]
		if o.isCapped() {
			s.Capped++
		}
		if o.is(runs.Crash) && !crashed {
			s.Crashed = append(s.Crashed, Fault{t.describe(c), t.instanceName(instance), o.reason})
			crashed = true
		}
	}
}

func (t *Tuning) notes(s Summary) []string {
	notes := []string{}
	add := func(holds bool, format string, args ...any) {
		if holds {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	search := t.search
	add(t.startedOver, "The farm had no runs of the search that this folder names, so the search started from the beginning.")
	add(search.candidates[0].wrong != nil, "The default itself answered wrongly, so either the solver or the check of its answers is at fault.")
	add(s.Settings < leastExamples && !search.exhausted, "The budget was enough for only %s. Run the same command with a larger --budget to continue the search.", report.Plural(s.Settings, "setting"))
	add(search.exhausted, "The search ran out of new settings to try.")
	add(!t.bySet, "All instances have one parameter set, so the test instances are other repetitions of it.")
	add(t.sweep.Columns[0].Unchecked && search.agree != nil,
		"Answers were only compared between settings, so a wrong one can go unnoticed where no other setting finished. Known answers or a validator would catch it.")
	add(t.sweep.Columns[0].Unchecked && search.agree == nil, "Nothing checked the answers, so a setting may owe its gain to wrong ones.")
	add(s.Test.Scores[1].Solved < s.Test.Scores[0].Solved, "The best setting solved %d of the test instances, and the default %d.", s.Test.Scores[1].Solved, s.Test.Scores[0].Solved)
	return notes
}
