package tune

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/explore/tune/space"
)

const (
	// leastExamples is how many settings are measured before a model is fitted.
	leastExamples = 6
	modelTrees    = 16
	// forestShare of the forest's forecast counts. Most of what it learns from is the luck of single runs.
	forestShare = 0.5
	// modelShare of the budget may go into fitting, which matters with hundreds of parameters.
	modelShare = 0.02
)

// A model predicts the logarithm of a setting's cost. Solvers' parameters mostly act one by one (Hutter, Hoos and
// Leyton-Brown 2014), which a sum of effects learns from far fewer runs than trees do. A forest learns what the sum leaves.
type model struct {
	space *space.Space
	trend *trend
	// interactions writes the forest's forecast for some terms.
	interactions func(terms, forecast []float64)
	// leader has the lowest estimate.
	leader *candidate
	// The next fit is due when the search has passed both of these.
	dueRuns  int
	dueSpent float64
}

func (s *search) updateModel() {
	if s.model == nil || s.runs > s.model.dueRuns && s.spent > s.model.dueSpent {
		s.model = s.fit(s.incumbent)
	}
}

// fit sets each measured candidate's estimate, and tells no costs apart that are far above the reference's.
// It returns nil while too few candidates are measured.
func (s *search) fit(reference *candidate) *model {
	measured := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return len(c.runs) == 0 })
	if len(measured) < leastExamples {
		return nil
	}
	examples := s.examplesOf(measured)
	t := fitTrend(examples, s.space.TermOwners(), max(0, slices.Index(measured, reference)))
	m := &model{space: s.space, trend: t, leader: s.incumbent, dueRuns: s.runs + s.runs/20, dueSpent: s.spent + t.seconds()/modelShare}
	leftOver := mat.NewDense(len(examples), 1, nil)
	for row, c := range measured {
		c.estimate = examples[row].estimate
		leftOver.Set(row, 0, examples[row].mean-floats.Dot(t.effects, examples[row].terms))
	}
	for _, c := range measured {
		if c.wrong == nil && c.estimate < m.leader.estimate {
			m.leader = c
		}
	}
	m.interactions = learn.RegressionForest{Trees: modelTrees}.Fit(t.terms, leftOver, nil, s.rng).Means(leftOver).Scorer()
	return m
}

func (s *search) examplesOf(measured []*candidate) []example {
	scale := s.logarithm(measured)
	examples := make([]example, len(measured))
	for row, c := range measured {
		examples[row].terms = s.space.Terms(c.setting)
		for _, instance := range c.instances {
			o := c.runs[instance]
			value := scale(s.cost(o))
			if c.wrong != nil {
				value = math.Inf(1)
			}
			examples[row].runs = append(examples[row].runs, observation{instance, value, o.isCapped()})
		}
	}
	return examples
}

// logarithm returns the scale on which effects add up. Each instance has a gap of 0, which must not outweigh the others.
func (s *search) logarithm(measured []*candidate) func(cost float64) float64 {
	const least = 1e-9
	if !s.byObjective {
		return func(seconds float64) float64 { return math.Log(seconds + 1e-6) }
	}
	var gaps []float64
	for _, c := range measured {
		for _, o := range c.runs {
			gaps = append(gaps, s.cost(o))
		}
	}
	slices.Sort(gaps)
	floor := max(gaps[len(gaps)/4]/2, gaps[len(gaps)/2]/100, least)
	return func(gap float64) float64 { return math.Log(gap+floor) / 2 }
}

func (m *model) predict(setting space.Setting) float64 { return m.forecast(m.trend.effects, setting) }

// guess returns a forecast with effects that are drawn from what the runs leave possible (Thompson 1933).
func (m *model) guess(rng *rand.Rand) func(space.Setting) float64 {
	effects := m.trend.draw(rng)
	return func(setting space.Setting) float64 { return m.forecast(effects, setting) }
}

func (m *model) forecast(effects []float64, setting space.Setting) float64 {
	var interaction [1]float64
	terms := m.space.Terms(setting)
	m.interactions(terms, interaction[:])
	return floats.Dot(effects, terms) + forestShare*interaction[0]
}
