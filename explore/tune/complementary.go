package tune

import "math"

const (
	portfolioSize = 4
	// clearShare is how much of the others' cost a setting may have on an instance, to count as better there. Twins of a
	// chosen setting would otherwise be chosen for their luck.
	clearShare = 0.7
	// leastWins is on how many instances a member must be better.
	leastWins = 2
	// portfolioShare of the budget goes to trying members out, in its second half.
	portfolioShare = 0.15
)

// complementary returns the settings of a portfolio.
func (s *search) complementary() []*candidate {
	return s.chooseMembers(func(_ *candidate, wins int) bool { return wins >= leastWins })
}

// tryMember runs a possible member on one more of the incumbent's instances. Most settings have had only one run,
// which cannot tell a specialist from a lucky one.
func (s *search) tryMember() (run, bool) {
	if !s.seeksPortfolio || s.tryingMembers > portfolioShare*(2*s.spent-s.budget) {
		return run{}, false
	}
	const patience = 6 // runs, within which a specialist wins again
	for _, c := range s.chooseMembers(func(c *candidate, wins int) bool { return wins >= leastWins || len(c.runs) < patience }) {
		for _, instance := range s.lacking(c) {
			if _, ran := c.runs[instance]; ran {
				continue
			}
			s.tryingMembers += s.incumbent.runs[instance].charge
			return s.capped(c, instance, s.cost(s.incumbent.runs[instance])), true
		}
	}
	return run{}, false
}

// chooseMembers starts with the incumbent, and adds the setting that most lowers the cost of the best pick on each
// instance, as Hydra does (Xu, Hoos and Leyton-Brown 2010). Unlike Hydra it chooses among the settings of one search, and
// counts an instance that a setting has not finished as no gain.
func (s *search) chooseMembers(qualifies func(c *candidate, wins int) bool) []*candidate {
	chosen := []*candidate{s.incumbent}
	for len(chosen) < portfolioSize {
		var best *candidate
		most := 0.0
		for _, c := range s.candidates {
			gain, wins := s.gainOver(chosen, c)
			if c.wrong == nil && gain > most && qualifies(c, wins) {
				best, most = c, gain
			}
		}
		if best == nil {
			break
		}
		chosen = append(chosen, best)
	}
	return chosen
}

func (s *search) gainOver(chosen []*candidate, c *candidate) (gain float64, wins int) {
	for _, instance := range c.instances {
		if !c.hasFinished(instance) || !s.incumbent.hasFinished(instance) {
			continue
		}
		own, others := s.cost(c.runs[instance]), math.Inf(1)
		for _, member := range chosen {
			if member.hasFinished(instance) {
				others = min(others, s.cost(member.runs[instance]))
			}
		}
		if own < clearShare*others {
			gain += others - own
			wins++
		}
	}
	return gain, wins
}
