package tune

import "math"

const (
	portfolioSize = 4
	// clearShare is how much of the others' cost a setting may have on an instance, to count as better there. Twins of a
	// chosen setting would otherwise be chosen for their luck.
	clearShare = 0.7
	// leastWins is on how many instances a member must be better.
	leastWins = 2
	// In the second half of the budget, each other run earns auditionShare of its time for auditions, up to mostCredit of the budget.
	auditionShare, mostCredit = 0.4, 0.05
)

// auditions are the runs that try out possible members of a portfolio.
type auditions struct {
	credit float64 // seconds
	// underWay has what each has taken of the credit so far.
	underWay map[run]float64
}

func newAuditions() *auditions { return &auditions{underWay: map[run]float64{}} }

// account reports whether a run was an audition.
func (a *auditions) account(o outcome, earns bool, budget float64) bool {
	key := run{candidate: o.candidate, instance: o.instance}
	taken, isAudition := a.underWay[key]
	delete(a.underWay, key)
	if isAudition {
		a.credit += taken - o.charge
	} else if earns {
		a.credit = min(a.credit+auditionShare*o.charge, mostCredit*budget)
	}
	return isAudition
}

// complementary returns the settings of a portfolio.
func (s *search) complementary() []*candidate {
	return s.chooseMembers(func(_ *candidate, wins int) bool { return wins >= leastWins })
}

// audition runs a possible member on one more of the incumbent's instances. Most settings have had only one run,
// which cannot tell a specialist from a lucky one.
func (s *search) audition() (run, bool) {
	a := s.auditions
	if a == nil || a.credit <= 0 {
		return run{}, false
	}
	const patience = 6 // runs, within which a specialist wins again
	for _, c := range s.chooseMembers(func(c *candidate, wins int) bool { return wins >= leastWins || len(c.runs) < patience }) {
		for _, instance := range s.lacking(c) {
			if _, ran := c.runs[instance]; ran {
				continue
			}
			expected := s.incumbent.runs[instance].charge
			a.credit -= expected
			a.underWay[run{candidate: c, instance: instance}] = expected
			return s.capped(c, instance, s.cost(s.incumbent.runs[instance])), true
		}
	}
	a.credit = -s.budget / 1000 // Choosing reads all runs, so it waits before it looks again.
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
