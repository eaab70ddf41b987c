package tune

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/explore/tune/space"
)

// A step is a change of the incumbent.
type step struct {
	spent     float64
	candidate *candidate
}

// A search decides what to run next, and which setting leads. It starts nothing itself, and any number of its runs may be
// under way.
//
// It races as SMAC does (Hutter, Hoos and Leyton-Brown 2011): a challenger runs on more and more of the incumbent's
// instances, and replaces it only by a lower total on all of them. Its runs are capped at what it may still use before
// it is behind (Hutter, Hoos, Leyton-Brown and Stützle 2009). Unlike theirs, a challenger is allowed a margin that
// shrinks with the evidence, one that was dropped returns if the incumbent's costs turn out worse, and only those that
// look promising get a second run.
type search struct {
	evidence
	space *space.Space
	rng   *rand.Rand
	// instances is the number of training instances, which are numbered in a random order. Races use the first horizon.
	instances, horizon int
	// reserved is what the runs under way are expected to take of the budget.
	budget, reserved float64
	underWay         int
	incumbent        *candidate
	// finished lists the instances on which the incumbent's cost is known, and meanCharge is what such a run takes from
	// the budget. Before the first, that is the limit.
	finished   []int
	meanCharge float64
	// racing holds the challengers that have not dropped out.
	racing []*candidate
	// favourite is the one that goes first until its race ends, so that leads in the model which change do not scatter the runs.
	favourite *candidate
	history   []step
	model     *model
	// exhausted says that no new setting was found, so the rest of the budget goes to those that were close.
	exhausted bool
	// screened is what each setting's first run has taken of the budget, and raced what challengers' further runs have.
	screened, raced float64
	// auditions is nil unless a portfolio is wanted.
	auditions *auditions
}

func newSearch(s *space.Space, g goal, instances int, budget float64, seed uint64) *search {
	created := &search{evidence: newEvidence(g), space: s, rng: rand.New(rand.NewPCG(seed, 0)), instances: instances, budget: budget}
	created.incumbent = created.add(s.Default)
	created.history = []step{{0, created.incumbent}}
	for _, setting := range s.Initial {
		created.add(setting)
	}
	created.reviewAll()
	return created
}

// finish learns from a run, which may be one of an earlier search.
func (s *search) finish(o outcome) {
	c := o.candidate
	if expected, asked := c.underWay[o.instance]; asked {
		s.reserved -= expected
		s.underWay--
		delete(c.underWay, o.instance)
	}
	s.horizon = max(s.horizon, o.instance+1)
	s.account(o)
	s.record(o)
	if s.outdated || c == s.incumbent {
		s.reviewAll()
	} else {
		s.review(c)
	}
	s.chooseIncumbent()
}

// account books a run under what it was for.
func (s *search) account(o outcome) {
	switch {
	case s.auditions != nil && s.auditions.account(o, s.spent > s.budget/2, s.budget):
	case len(o.candidate.runs) == 0:
		s.screened += o.charge
	case o.candidate != s.incumbent:
		s.raced += o.charge
	}
}

// disqualify puts a candidate out for an answer that it gave outside the search.
func (s *search) disqualify(c *candidate, wrong mistake) {
	s.exclude(c, wrong)
	s.reviewAll()
	s.chooseIncumbent()
}

// review decides whether a candidate stays in the race, or returns to it.
func (s *search) review(c *candidate) {
	c.against = s.standingOf(c, s.incumbent)
	s.racing = slices.DeleteFunc(s.racing, func(other *candidate) bool { return other == c })
	if s.isInRace(c) {
		s.racing = append(s.racing, c)
	}
}

func (s *search) reviewAll() {
	s.outdated, s.finished, s.racing = false, nil, nil
	total := 0.0
	for _, instance := range s.incumbent.instances {
		if s.incumbent.hasFinished(instance) {
			s.finished = append(s.finished, instance)
			total += s.incumbent.runs[instance].charge
		}
	}
	s.meanCharge = s.limit
	if len(s.finished) > 0 {
		s.meanCharge = total / float64(len(s.finished))
	}
	for _, c := range s.candidates {
		c.against = s.standingOf(c, s.incumbent)
		if s.isInRace(c) {
			s.racing = append(s.racing, c)
		}
	}
}

// allowance is the total cost up to which a challenger stays in the race, given the incumbent's on so many instances.
func (s *search) allowance(rival float64, instances int) float64 {
	if s.exhausted {
		return rival * (1 + wideMargin)
	}
	return rival * (1 + firstMargin/math.Sqrt(float64(max(instances, 1))))
}

func (s *search) isInRace(c *candidate) bool {
	against := c.against
	switch {
	case c.wrong != nil || c == s.incumbent:
		return false
	case s.incumbent.wrong != nil: // Any honest setting would beat it.
		return true
	case against.capped:
		return against.own < against.rival
	}
	return against.own <= s.allowance(against.rival, against.instances)
}

func (s *search) chooseIncumbent() {
	for {
		winner := s.winner()
		if winner == s.incumbent {
			return
		}
		s.incumbent = winner
		s.history = append(s.history, step{s.spent, winner})
		s.reviewAll()
	}
}

// winner returns the challenger with the lowest total on all of the incumbent's instances, or else the incumbent.
func (s *search) winner() *candidate {
	if s.incumbent.wrong != nil {
		return s.fallBack()
	}
	best := s.incumbent
	if len(s.finished) < min(firstHorizon, s.instances) { // On fewer, luck would crown one challenger after another.
		return best
	}
	for _, c := range s.racing {
		if c.against.instances == len(s.finished) && !c.against.capped && !s.isInDispute(c) && isBetter(c, best) {
			best = c
		}
	}
	return best
}

// isBetter compares two candidates that have finished the incumbent's instances. Of equals the default stays, or comes
// back, since a change must gain something.
func isBetter(c, other *candidate) bool {
	const rounding = 1e-9 // of sums that were taken in different orders
	if c.number == 0 {
		return c.against.own <= other.against.own*(1+rounding)
	}
	return c.against.own < other.against.own*(1-2*rounding)
}

// fallBack returns the latest incumbent that is not out, or else any such candidate without capped runs, or else the default.
func (s *search) fallBack() *candidate {
	for _, earlier := range slices.Backward(s.history) {
		if earlier.candidate.wrong == nil {
			return earlier.candidate
		}
	}
	for _, c := range s.candidates {
		if c.wrong == nil && len(c.runs) > 0 && !slices.ContainsFunc(slices.Collect(maps.Values(c.runs)), outcome.isCapped) {
			return c
		}
	}
	return s.candidates[0]
}
