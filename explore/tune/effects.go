package tune

import (
	"cmp"
	"math"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/explore/tune/space"
)

// effects asks the model what each changed parameter gains, in place of measuring that (Biedenkapp and others 2017).
// They follow one path from the default to the best. Here the gain is a mean over random mixtures of the two, so that
// no order of the parameters is favoured.
func (s *search) effects() []Effect {
	const mixtures = 64
	effects := []Effect{}
	best, model := s.incumbent.setting, s.fit(s.candidates[0])
	gains := make([]float64, len(best))
	for round := 0; round < mixtures && model != nil; round++ {
		origin := s.likeDefault(model)
		if origin != nil {
			s.addGains(gains, model, origin)
		}
	}
	total := 0.0
	for i, p := range s.space.Parameters {
		from, given := s.space.Text(s.space.Default, i)
		to, active := s.space.Text(best, i)
		if active && (!given || from != to) {
			effects = append(effects, Effect{p.Name, from, to, compare.Number(max(gains[i], 0))})
			total += max(gains[i], 0)
		}
	}
	for i := range effects {
		effects[i].Share /= compare.Number(total)
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(b.Share, a.Share) })
	return effects
}

// addGains changes a setting into the best, one parameter at a time in a random order. A parameter that switches others
// on or off takes them along, and gets the credit.
func (s *search) addGains(gains []float64, m *model, setting space.Setting) {
	best, before := s.incumbent.setting, m.predict(setting)
	for i, value := range setting {
		if math.IsNaN(value) {
			setting[i] = best[i]
		}
	}
	for _, i := range s.rng.Perm(len(best)) {
		if math.IsNaN(best[i]) {
			continue
		}
		setting[i] = best[i]
		mixture := s.space.Complete(setting, s.rng)
		if mixture != nil {
			after := m.predict(mixture)
			gains[i] += before - after
			before = after
		}
	}
}

// likeDefault gives a value to each parameter that the default leaves to the solver. Of some random choices, it takes
// the one whose forecast is nearest to the default's cost. Otherwise a value would get credit for being no worse than
// one that the solver would never use. It returns nil if all choices were forbidden.
func (s *search) likeDefault(m *model) (nearest space.Setting) {
	const choices = 16
	cost, least := s.candidates[0].estimate, math.Inf(1)
	for range choices {
		setting := s.space.Complete(s.space.Default, s.rng)
		if setting == nil {
			continue
		}
		distance := math.Abs(m.predict(setting) - cost)
		if distance < least {
			nearest, least = setting, distance
		}
	}
	return nearest
}
