package tune

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/explore/tune/space"
)

const (
	// leastExamples is how many settings are measured before a model is fitted, and mostExamples how many it learns from.
	leastExamples = 10
	mostExamples  = 400
	modelTrees    = 16
	// poolSize is how many settings the model chooses each proposal from.
	poolSize = 60
	// unguidedShare of the proposals do not ask the model, which could otherwise never learn that it is mistaken.
	unguidedShare = 0.1
	eliteCount    = 5
	// firstDoubt is about how far luck moves the logarithm of a ratio that rests on one run.
	firstDoubt = 0.4
	// worstLogRatio keeps crashes and time-outs from hiding the differences between good settings.
	worstLogRatio = 2
	// mostDraws is how often a new and allowed setting is looked for before the space counts as exhausted.
	mostDraws = 2000
)

// A model predicts the logarithm of a setting's cost over the incumbent's.
type model struct {
	predict func(point []float64) learn.Forecast
	// elites are the best settings, best first.
	elites []*candidate
	// runs and incumbent are the search's when the model was fitted.
	runs      int
	incumbent *candidate
}

// An example is a measured setting, as the model sees it.
type example struct {
	*candidate
	logRatio, doubt float64
	capped          bool
}

// examples returns the best settings first. One with few runs counts as worse than it looks.
func (s *search) examples() []example {
	var examples []example
	for _, c := range s.candidates {
		against := c.against
		switch {
		case c.wrong != nil:
			examples = append(examples, example{candidate: c, logRatio: worstLogRatio})
		case against.instances > 0:
			doubt := firstDoubt / math.Sqrt(float64(against.instances))
			examples = append(examples, example{c, s.squash(against.logRatio()), doubt, against.capped})
		}
	}
	slices.SortStableFunc(examples, func(a, b example) int { return cmp.Compare(a.logRatio+a.doubt, b.logRatio+b.doubt) })
	return examples
}

// squash bounds a ratio of times. Gaps differ by many powers of ten, so their order is kept instead.
func (s *search) squash(logRatio float64) float64 {
	if s.byObjective {
		return worstLogRatio * math.Tanh(logRatio/10)
	}
	return min(max(logRatio, -worstLogRatio), worstLogRatio)
}

// fit returns nil while too few settings are measured.
func (s *search) fit() *model {
	examples := s.examples()
	if len(examples) < leastExamples {
		return nil
	}
	m := &model{runs: s.runs, incumbent: s.incumbent}
	for _, e := range examples[:eliteCount] {
		m.elites = append(m.elites, e.candidate)
	}
	if len(examples) > mostExamples { // The best stay, with a sample of the others.
		others := examples[mostExamples/2:]
		s.rng.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
		examples = examples[:mostExamples]
	}
	var points, logRatios []float64
	var capped []bool
	for _, e := range examples {
		points = append(points, s.space.Point(e.setting)...)
		logRatios, capped = append(logRatios, e.logRatio), append(capped, e.capped)
	}
	x := mat.NewDense(len(examples), len(points)/len(examples), points)
	m.predict = learn.RegressionForest{Trees: modelTrees}.FitCensored(x, logRatios, capped, worstLogRatio, s.rng).Predictor()
	return m
}

// propose returns a setting that has not been tried, or nil if it finds none. Of a pool of settings, mostly near the
// best ones, it takes that with the lowest optimistic forecast. Each proposal has its own pool, so that those which
// are under way together differ.
func (s *search) propose() space.Setting {
	if s.model == nil || s.model.incumbent != s.incumbent || 10*s.runs > 11*s.model.runs {
		s.model = s.fit()
	}
	best := s.draw()
	if best == nil || s.model == nil || s.rng.Float64() < unguidedShare {
		return best
	}
	optimism := s.rng.ExpFloat64()
	score := func(setting space.Setting) float64 {
		forecast := s.model.predict(s.space.Point(setting))
		return forecast.Mean - optimism*math.Sqrt(forecast.MeanVariance)
	}
	lowest := score(best)
	for range poolSize {
		setting := s.tryDraw(false)
		if setting == nil {
			continue
		}
		predicted := score(setting)
		if predicted < lowest {
			best, lowest = setting, predicted
		}
	}
	return best
}

func (s *search) draw() space.Setting {
	for attempt := range mostDraws {
		setting := s.tryDraw(attempt > mostDraws/10)
		if setting != nil {
			return setting
		}
	}
	return nil
}

// tryDraw returns nil if it has drawn a setting that is forbidden or known.
func (s *search) tryDraw(anywhere bool) space.Setting {
	randomShare := 0.2
	if s.model == nil {
		randomShare = 0.6
	}
	var setting space.Setting
	if anywhere || s.rng.Float64() < randomShare {
		setting = s.space.Random(s.rng)
	} else {
		setting = s.space.Complete(s.nearElite(), s.rng)
	}
	if setting == nil || s.byKey[setting.Key()] != nil {
		return nil
	}
	return setting
}

// nearElite varies some parameters of the incumbent, which may first take half of its values from another good setting.
func (s *search) nearElite() space.Setting {
	setting := slices.Clone(s.incumbent.setting)
	if s.model != nil && s.rng.IntN(2) == 0 {
		other := s.model.elites[s.rng.IntN(len(s.model.elites))]
		for i := range setting {
			if s.rng.IntN(2) == 0 {
				setting[i] = other.setting[i]
			}
		}
	}
	changes := 1 + int(0.8*s.rng.ExpFloat64()*math.Sqrt(float64(len(setting))))
	for range changes {
		setting = s.space.Vary(setting, s.rng.IntN(len(setting)), s.rng)
	}
	return setting
}
