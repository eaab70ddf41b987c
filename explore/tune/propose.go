package tune

import (
	"math"

	"github.com/solverfarm/solverfarm/explore/tune/space"
)

const (
	// unguidedShare of the proposals do not ask the model, which could otherwise never learn that it is mistaken.
	// A portfolio needs more of them, since its specialists are not good on average.
	unguidedShare, unguidedForPortfolio = 0.05, 0.3
	// mostDraws is how often a new and allowed setting is looked for before the space counts as exhausted.
	mostDraws = 2000
)

// propose returns a setting that has not been tried, or nil if it finds none.
func (s *search) propose() space.Setting {
	unguided := unguidedShare
	if s.auditions != nil {
		unguided = unguidedForPortfolio
	}
	if s.model != nil && s.rng.Float64() >= unguided {
		setting := s.climb()
		if setting != nil {
			return setting
		}
	}
	return s.draw()
}

// climb improves the model's leader one parameter at a time, and returns the best new setting on its way, if any.
// Each climb has its own guess at the effects, so that proposals which are under way together differ.
func (s *search) climb() (best space.Setting) {
	forecast, place := s.anchored(s.model.guess(s.rng)), s.model.leader.setting
	place = s.space.Complete(place, s.rng) // The default may leave values to the solver.
	if place == nil {
		return nil
	}
	here, lowest := forecast(place), math.Inf(1)
	for range s.climbSteps() {
		next := s.space.Complete(s.space.Vary(place, s.rng.IntN(len(place)), s.rng), s.rng)
		if next == nil {
			continue
		}
		predicted := forecast(next)
		if predicted < here {
			place, here = next, predicted
		}
		if predicted < lowest && s.isNew(next) {
			best, lowest = next, predicted
		}
	}
	return best
}

// anchored adds a cost for moving numbers from their defaults, which the solver's authors have often tuned. Otherwise
// one that does nothing at present drifts off, and hides the gain of a switch that would make it matter.
// The cost fades as the model's doubt does, so that a long search ends at the best value.
func (s *search) anchored(forecast func(space.Setting) float64) func(space.Setting) float64 {
	const firstCost, assumedRuns = 0.3, 100 // for crossing a whole range, in the logarithm
	cost := firstCost / math.Sqrt(1+float64(s.runs)/assumedRuns)
	return func(setting space.Setting) float64 { return forecast(setting) + cost*s.space.Drift(setting) }
}

// climbSteps is fewer where a whole climb would take more than the model's share of a run's time.
func (s *search) climbSteps() int {
	const stepsPerParameter, fewest, secondsPerParameter = 6, 40, 1e-7
	parameters := float64(len(s.space.Parameters))
	affordable := modelShare * s.meanCharge / (parameters * secondsPerParameter)
	return int(min(stepsPerParameter*parameters, max(affordable, fewest)))
}

func (s *search) isNew(setting space.Setting) bool {
	return setting != nil && s.byKey[setting.Key()] == nil
}

// draw tries settings near the incumbent and anywhere, and later only anywhere.
func (s *search) draw() space.Setting {
	const nearShare = 0.4
	for attempt := range mostDraws {
		setting := s.space.Random(s.rng)
		if attempt < mostDraws/10 && s.rng.Float64() < nearShare {
			setting = s.space.Complete(s.nearIncumbent(), s.rng)
		}
		if s.isNew(setting) {
			return setting
		}
	}
	return nil
}

func (s *search) nearIncumbent() space.Setting {
	setting := s.incumbent.setting
	changes := 1 + int(0.8*s.rng.ExpFloat64()*math.Sqrt(float64(len(setting))))
	for range changes {
		setting = s.space.Vary(setting, s.rng.IntN(len(setting)), s.rng)
	}
	return setting
}
