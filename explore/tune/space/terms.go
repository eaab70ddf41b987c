package space

import "math"

// waves is the number of cosines that describe a number's effect over its range.
const waves = 3

// NoOwner is the owner of the first term, which is 1 in every setting.
const NoOwner = -1

// termCount is one for being left out, and then one for each unordered choice or for each cosine.
func (p *Parameter) termCount() int {
	if p.Kind == Categorical {
		return 1 + len(p.Choices)
	}
	return 1 + waves
}

// TermOwners returns the parameter of each of the [Space.Terms].
func (s *Space) TermOwners() []int {
	owners := []int{NoOwner}
	for i := range s.Parameters {
		for range s.Parameters[i].termCount() {
			owners = append(owners, i)
		}
	}
	return owners
}

// Terms returns a setting as the input of a regression. Shorter waves are lower, since most effects are smooth.
func (s *Space) Terms(setting Setting) []float64 {
	const height = 0.7 // which gives a number about the weight of a choice
	terms := append(make([]float64, 0, 1+(1+waves)*len(setting)), 1)
	for i, value := range setting {
		p, first := &s.Parameters[i], len(terms)
		terms = append(terms, make([]float64, p.termCount())...)
		switch own := terms[first:]; {
		case math.IsNaN(value):
			own[0] = 1
		case p.Kind == Categorical:
			own[1+int(value)] = 1
		default:
			share := p.share(setting, value)
			for wave := 1; wave <= waves; wave++ {
				own[wave] = height * math.Cos(math.Pi*float64(wave)*share) / float64(wave)
			}
		}
	}
	return terms
}

// Drift adds up how far a setting's numbers lie from the default's, in shares of their ranges. Those that either leaves out do not count.
func (s *Space) Drift(setting Setting) (total float64) {
	for i, value := range setting {
		p, usual := &s.Parameters[i], s.Default[i]
		if p.Kind != Categorical && !math.IsNaN(value) && !math.IsNaN(usual) && value != usual {
			total += math.Abs(p.share(setting, value) - p.share(s.Default, usual))
		}
	}
	return total
}

// share returns how far a value lies through its range, or 0 if that is a point or depends on a parameter that is left out.
func (p *Parameter) share(setting Setting, value float64) float64 {
	from, to := p.scaledRange(p.bounds(setting))
	if !(from < to) || math.IsInf(to-from, 0) {
		return 0
	}
	return (p.scale(value) - from) / (to - from)
}
