package selector

import (
	"cmp"
	"errors"
	"hash/fnv"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// A Model picks a solver from an instance's features. It is safe for concurrent use.
type Model struct {
	Name string // of the table that it was trained on
	table.Origin
	Kind       Kind
	Settings   string
	Features   []Feature
	Solvers    []string
	Unchecked  []string // solvers whose answers nothing verified
	SingleBest int      // the solver with the best mean on the training rows
	Scaler     learn.Scaler
	Classifier learn.Classifier

	TimeLimit float64    // of the training runs; 0 if they had none, or no time was measured
	Steps     []string   // the scenario's feature steps that it pays for; nil for other input
	Scheduler *Scheduler // nil if the model runs only its pick

	// Seen holds the sorted fingerprints of the training rows, so that a later score can leave them out.
	Seen []uint64
	// HeldOut holds what cross-validation decided for the training rows, sorted by fingerprint. The model knows their
	// results, so only these decisions can be scored. It is nil if the model left some rows unseen instead.
	HeldOut []HeldOutDecision
}

// A HeldOutDecision was made for a training row by a model that did not learn from it.
type HeldOutDecision struct {
	Fingerprint uint64 // of the row's name and features
	Decision
}

func heldOutDecisions(instances []string, features []table.Column, decisions []Decision) []HeldOutDecision {
	held := make([]HeldOutDecision, len(decisions))
	for row, decision := range decisions {
		held[row] = HeldOutDecision{fingerprint(instances[row], features, row), decision}
	}
	slices.SortStableFunc(held, func(a, b HeldOutDecision) int { return cmp.Compare(a.Fingerprint, b.Fingerprint) })
	return held
}

// A Feature has the range of its training values.
type Feature struct {
	Name      string
	Low, High float64
}

func (m *Model) check() error {
	switch {
	case len(m.Features) == 0 || len(m.Features) > table.MaxFeatures || len(m.Solvers) > table.MaxSolvers:
		return errors.New("the numbers of features and solvers are impossible")
	case m.SingleBest < 0 || m.SingleBest >= len(m.Solvers) || m.Classifier == nil && m.Scheduler == nil:
		return errors.New("the solvers or the classifier are missing")
	case len(m.Scaler) != len(m.Features):
		return errors.New("the scaling does not fit the features")
	case slices.ContainsFunc(m.HeldOut, m.unfit):
		return errors.New("a stored decision does not fit the solvers")
	case m.Scheduler != nil:
		return errors.Join(m.Scaler.Check(), m.Scheduler.check(len(m.Features), len(m.Solvers)))
	}
	return errors.Join(m.Scaler.Check(), m.Classifier.Check(len(m.Features), len(m.Solvers)))
}

func (m *Model) unfit(d HeldOutDecision) bool {
	solvers := len(m.Solvers)
	return d.Solver < 0 || d.Solver >= solvers || !validRuns(d.Presolve, solvers) || !validRuns(d.Runs, solvers)
}

// match returns the place of each of the model's features among names.
func (m *Model) match(names []string) ([]int, error) {
	places := make([]int, len(m.Features))
	var absent []string
	for f, feature := range m.Features {
		places[f] = table.IndexOf(names, feature.Name)
		if places[f] < 0 {
			absent = append(absent, feature.Name)
		}
	}
	if absent != nil {
		return nil, usage.Errorf("the model needs features that are not there: %s", strings.Join(absent, ", "))
	}
	return places, nil
}

// A Picker picks for one instance at a time, in one goroutine.
type Picker struct {
	model         *Model
	places        []int
	score         func(points, scores []float64)
	point, scores []float64
}

// Picker returns a picker for feature values that come in the order of names. Names that the model lacks are ignored.
func (m *Model) Picker(names []string) (*Picker, error) {
	places, err := m.match(names)
	if err != nil {
		return nil, err
	}
	return &Picker{m, places, m.Classifier.Scorer(), make([]float64, len(places)), make([]float64, len(m.Solvers))}, nil
}

// Pick returns an index into the model's solvers. A value that is NaN is taken to be the training rows' median.
func (p *Picker) Pick(values []float64) int {
	for f, place := range p.places {
		p.point[f] = p.model.Scaler[f].Apply(values[place])
	}
	p.score(p.point, p.scores)
	return floats.MaxIdx(p.scores)
}

// Schedule returns the runs that should share the seconds left after the model's presolver and the features. values is
// nil if the features could not be computed. A model without a scheduler gives all of the time to its pick, or else to
// the single best solver.
func (p *Picker) Schedule(values []float64, left float64) []Run {
	m := p.model
	known := values != nil && slices.ContainsFunc(p.places, func(place int) bool { return !math.IsNaN(values[place]) })
	pick := m.SingleBest
	if known {
		pick = p.Pick(values)
	}
	if m.Scheduler == nil {
		return []Run{{pick, left}}
	}
	planner := m.Scheduler.planner()
	var near []learn.Neighbour
	if known {
		near = planner.finder.Near(p.point)
	}
	return planner.plan(near, left)
}

// Outside names the features whose values lie outside the training range. The pick is then a guess.
func (p *Picker) Outside(values []float64) []string {
	var names []string
	for f, place := range p.places {
		if feature := p.model.Features[f]; values[place] < feature.Low || values[place] > feature.High {
			names = append(names, feature.Name)
		}
	}
	return names
}

// fingerprint is stored in model files, so it must not change.
func fingerprint(name string, features []table.Column, row int) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name + table.RowKey(features, row)))
	return hash.Sum64()
}

func valuesOf(columns []table.Column) [][]float64 {
	values := make([][]float64, len(columns))
	for c, column := range columns {
		values[c] = column.Values
	}
	return values
}
