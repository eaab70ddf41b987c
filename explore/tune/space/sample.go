package space

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// Random draws a setting, evenly on each parameter's scale. It returns nil if it has drawn a forbidden one.
func (s *Space) Random(rng *rand.Rand) Setting { return s.Complete(s.emptySetting(), rng) }

// Complete returns a copy of a setting that obeys the conditions: it leaves out the inactive parameters, and draws those
// that are missing or out of their range. It returns nil if the result is forbidden.
func (s *Space) Complete(partial Setting, rng *rand.Rand) Setting {
	setting := s.fill(partial, rng)
	if setting == nil || s.forbiddenBy(setting) != nil {
		return nil
	}
	return setting
}

// fill returns nil if a range that depends on other parameters is empty.
func (s *Space) fill(partial Setting, rng *rand.Rand) Setting {
	setting := slices.Clone(partial)
	for _, i := range s.order {
		p := &s.Parameters[i]
		if !p.isActive(setting) {
			setting[i] = math.NaN()
			continue
		}
		low, high := p.bounds(setting)
		if !(low <= high) || p.Log && low <= 0 {
			return nil
		}
		if !(low <= setting[i] && setting[i] <= high) {
			setting[i] = s.valueAt(p, rng.Float64(), low, high)
		}
	}
	return setting
}

// Vary returns a setting in which one parameter has moved, and which may need [Space.Complete].
func (s *Space) Vary(setting Setting, parameter int, rng *rand.Rand) Setting {
	varied, p := slices.Clone(setting), &s.Parameters[parameter]
	low, high := p.bounds(setting)
	if math.IsNaN(setting[parameter]) || !(low < high) {
		return varied
	}
	if p.Kind == Categorical {
		varied[parameter] = float64((int(setting[parameter]) + 1 + rng.IntN(len(p.Choices)-1)) % len(p.Choices))
		return varied
	}
	share := p.share(setting, setting[parameter])
	// Steps of several sizes serve both the first rough search and the last refinement.
	steps := []float64{0.05, 0.2, 0.5}
	share += rng.NormFloat64() * steps[rng.IntN(len(steps))]
	varied[parameter] = s.valueAt(p, share, low, high)
	return varied
}

// forbiddenBy returns the first rule that forbids a setting, or nil.
func (s *Space) forbiddenBy(setting Setting) *expression {
	for i := range s.forbidden {
		if s.forbidden[i].holds(setting) {
			return &s.forbidden[i]
		}
	}
	return nil
}

func (p *Parameter) isActive(setting Setting) bool {
	return !slices.ContainsFunc(p.conditions, func(condition expression) bool { return !condition.holds(setting) })
}

func (p *Parameter) bounds(setting Setting) (low, high float64) {
	if !p.isNumeric() {
		return 0, float64(len(p.Choices) - 1)
	}
	low, high = p.low.evaluate(setting).number, p.high.evaluate(setting).number
	if p.Kind == Integer {
		return math.Ceil(low), math.Floor(high)
	}
	return low, high
}

func (p *Parameter) scale(value float64) float64 {
	if p.Log {
		return math.Log(value)
	}
	return value
}

// scaledRange widens a range of whole numbers, so that rounding gives its ends their full share.
func (p *Parameter) scaledRange(low, high float64) (from, to float64) {
	if p.Kind == Real {
		return p.scale(low), p.scale(high)
	}
	return p.scale(low - 0.5), p.scale(high + 0.5)
}

// valueAt returns the value that lies a share of the way through a range.
func (s *Space) valueAt(p *Parameter, share, low, high float64) float64 {
	from, to := p.scaledRange(low, high)
	value := from + min(max(share, 0), 1)*(to-from)
	size := high - low
	if p.Log {
		value = math.Exp(value)
		size = min(size, value)
	}
	decimals := 0
	if p.Kind == Real && size > 0 {
		decimals = s.digits
		if decimals == 0 {
			decimals = max(0, 3-int(math.Floor(math.Log10(size))))
		}
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'f', decimals, 64), 64) // It reads what it wrote.
	return min(max(value, low), high) + 0
}
