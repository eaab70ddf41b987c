package tune

import (
	"math"
	"slices"
)

const (
	// blindShare of the budget may be under way before any run has ended by which others could be capped.
	blindShare = 0.1
	// Single runs of new settings teach the model most. So challengers' further runs get only racingShare as much,
	// until finalShare of the budget is left.
	racingShare, finalShare = 0.25, 0.2
	// firstDoubt is how far luck may well move the logarithm of a ratio that rests on one run.
	firstDoubt = 0.7
	// modelDoubt is how far a challenger's estimate may lie above the incumbent's.
	modelDoubt = 0.05
)

// advance runs the most promising challenger. Each may have as many runs under way as it has come through.
// One race at a time goes on whatever it costs, since a challenger gains nothing until it has finished.
func (s *search) advance() (run, bool) {
	mayRace := s.isClosing() || s.raced <= racingShare*s.screened
	return s.runLeader(func(c *candidate) bool {
		isDue := len(c.runs) == 0 || s.exhausted || (mayRace || c == s.favourite) && s.outlook(c) < modelDoubt
		return isDue && len(c.underWay) < max(1, len(c.runs))
	})
}

// isClosing reports whether what is left must go to races that can still end.
func (s *search) isClosing() bool {
	return s.left() <= max(finalShare*s.budget, s.meanCharge*float64(s.horizon), s.reserved)
}

// settle lifts the bound of advance for those that look better than the incumbent. With many slots the budget would end before their races.
func (s *search) settle() (run, bool) {
	if !s.isClosing() {
		return run{}, false
	}
	return s.runLeader(func(c *candidate) bool { return len(c.runs) > 0 && s.outlook(c) < 0 })
}

// hasNearlyWon holds for a challenger that was given all its runs before the incumbent's last ones ended.
// It waits until no other setting runs, so that the overrun goes to one race.
func (s *search) hasNearlyWon(c *candidate) bool {
	leads := c.against.own < c.against.rival && !c.against.capped
	return len(c.underWay) == s.underWay && leads && 4*len(s.lacking(c)) <= len(s.finished)
}

// outlook is the logarithm of a challenger's cost over the incumbent's, by the model or else by a clear lead in its
// own runs. The model averages logarithms, and so makes too little of a gain on a few hard instances.
func (s *search) outlook(c *candidate) float64 {
	outlook := math.Inf(1)
	if c.against.instances > 0 && !c.against.capped {
		outlook = c.against.logRatio() + firstDoubt/math.Sqrt(float64(c.against.instances))
	}
	if !math.IsInf(c.estimate, 1) && !math.IsInf(s.incumbent.estimate, 1) {
		outlook = min(outlook, c.estimate-s.incumbent.estimate)
	}
	return outlook
}

// hurry lifts that bound for all when no new setting is started any more, so that the last races end together.
func (s *search) hurry() (run, bool) {
	return s.runLeader(func(c *candidate) bool { return len(c.runs) > 0 })
}

func (s *search) runLeader(mayRun func(*candidate) bool) (run, bool) {
	var leader *candidate
	lowest := math.Inf(1)
	for _, c := range s.racing {
		lacksSome := c.against.capped || c.against.instances+len(c.underWay) < len(s.finished)
		if !lacksSome || !mayRun(c) {
			continue
		}
		outlook := s.outlook(c)
		if c == s.favourite {
			outlook = math.Inf(-1)
		}
		if (leader == nil || outlook < lowest) && len(s.lacking(c)) > 0 {
			leader, lowest = c, outlook
		}
	}
	if leader == nil {
		return run{}, false
	}
	if len(leader.runs) > 0 && !s.hasFavourite() {
		s.favourite = leader
	}
	return s.runOf(leader), true
}

func (s *search) hasFavourite() bool {
	c := s.favourite
	return c != nil && s.isInRace(c) && s.outlook(c) < modelDoubt && len(s.lacking(c)) > 0
}

// challenge starts a new setting, unless the budget could not take it to the end of its race.
func (s *search) challenge() (run, bool) {
	fullRace := s.meanCharge * float64(len(s.finished))
	isBlind := len(s.finished) == 0
	if s.exhausted || s.left() < min(fullRace, s.budget/20) || isBlind && s.reserved > blindShare*s.budget {
		return run{}, false
	}
	setting := s.propose()
	if setting == nil {
		s.exhausted = true
		s.reviewAll()
		r, found := s.extendIncumbent()
		if found {
			return r, true
		}
		return s.advance()
	}
	c := s.add(setting)
	s.review(c)
	if isBlind {
		return run{c, s.rng.IntN(s.horizon), s.limit}, true
	}
	return s.runOf(c), true
}

// lacking lists the incumbent's instances on which a candidate is still to run.
func (s *search) lacking(c *candidate) []int {
	var instances []int
	for _, instance := range s.finished {
		if c.lacks(instance) {
			instances = append(instances, instance)
		}
	}
	return instances
}

// runOf draws the instance at random, so that none decides every race. A setting that has come through its first runs
// goes to the traps.
func (s *search) runOf(c *candidate) run {
	lacking := s.lacking(c)
	traps := slices.DeleteFunc(slices.Clone(s.traps), func(trap int) bool { return !slices.Contains(lacking, trap) })
	if len(c.runs) > 1 && len(traps) > 0 {
		lacking = traps
	}
	instance := lacking[s.rng.IntN(len(lacking))]
	seconds := s.allowance(c.against.rival+s.cost(s.incumbent.runs[instance]), c.against.instances+1) - c.against.own
	return s.capped(c, instance, max(seconds, 2*c.runs[instance].seconds)) // A run that was capped gets further this time.
}

// capped returns a run that stops after about so many seconds, where runs may be stopped.
func (s *search) capped(c *candidate, instance int, seconds float64) run {
	if !s.caps || s.incumbent.wrong != nil {
		return run{c, instance, s.limit}
	}
	return run{c, instance, min(s.limit, math.Ceil(1000*max(seconds, leastCap))/1000)}
}
