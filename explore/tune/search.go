package tune

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/solverfarm/solverfarm/explore/tune/space"
)

const (
	// cohortSize is how many new settings start together, and so share the cost of a submission.
	cohortSize = 6
	// firstHorizon is how many instances the search starts with. It gains one for every runsPerInstance runs.
	firstHorizon    = 6
	runsPerInstance = 8
	// firstMargin is how far a challenger may lie behind after one instance. After n it is this over n.
	firstMargin = 0.4
	// leastCap keeps the clock's grain and a process's start from stopping a run.
	leastCap = 0.02
)

// A batch runs some candidates on some instances.
type batch struct {
	Candidates []int   `json:"candidates"`
	Instances  []int   `json:"instances"`
	Cap        float64 `json:"cap"` // seconds
	// Expected is what it holds of the budget while it runs.
	Expected float64 `json:"expected"`
}

// A step is a change of the incumbent.
type step struct {
	spent     float64
	candidate *candidate
}

// A search decides what to run next. It starts nothing itself, and any number of its batches may be under way.
//
// It races as SMAC does (Hutter, Hoos and Leyton-Brown 2011): a challenger runs on doubling shares of the incumbent's
// instances, and replaces it only by a lower total on all of them. Its runs are capped at what it may still use before
// it is behind (Hutter, Hoos, Leyton-Brown and Stützle 2009). Unlike theirs, a challenger is allowed a margin that
// shrinks with the evidence, and one that was dropped returns if the incumbent's costs turn out worse.
type search struct {
	evidence
	space *space.Space
	rng   *rand.Rand
	// instances is the number of training instances, which are numbered in a random order.
	instances        int
	budget, reserved float64
	incumbent        *candidate
	history          []step
	model            *model
	// exhausted says that no new setting was found, so the rest of the budget goes to those that were close.
	exhausted bool
}

func newSearch(s *space.Space, g goal, instances int, budget float64, seed uint64) *search {
	created := &search{
		evidence: evidence{goal: g, byKey: map[string]*candidate{}, bestValue: map[int]float64{}},
		space:    s, rng: rand.New(rand.NewPCG(seed, 0)), instances: instances, budget: budget,
	}
	created.incumbent = created.add(s.Default)
	created.history = []step{{0, created.incumbent}}
	for _, setting := range s.Initial {
		created.add(setting)
	}
	return created
}

func (s *search) left() float64 { return s.budget - s.spent - s.reserved }

// next returns a batch with at least width instances, as far as there are so many, or nil if there is none for now.
func (s *search) next(width int) *batch {
	if s.left() <= 0 {
		return nil
	}
	b := s.extendIncumbent(width)
	// On fewer instances, luck would crown one challenger after another.
	if b != nil || len(s.incumbent.runs) < min(firstHorizon, s.instances) {
		return b
	}
	cohort := s.leadingCohort()
	if cohort == nil {
		cohort = s.newCohort()
	}
	if cohort == nil {
		return nil
	}
	return s.race(cohort, width)
}

func (s *search) start(b *batch) {
	s.reserved += b.Expected
	for _, number := range b.Candidates {
		s.candidates[number].busy = true
	}
}

func (s *search) finish(b *batch, outcomes []outcome) {
	s.reserved -= b.Expected
	for _, number := range b.Candidates {
		s.candidates[number].busy = false
	}
	s.record(outcomes)
	s.chooseIncumbent()
}

// disqualify puts a candidate out for an answer that it gave outside the search.
func (s *search) disqualify(c *candidate, wrong mistake) {
	c.wrong = &wrong
	if s.byObjective {
		s.findBestValues()
	}
	s.chooseIncumbent()
}

func (s *search) chooseIncumbent() {
	before := s.incumbent
	if before.wrong != nil {
		s.incumbent = s.fallBack()
	}
	for _, c := range s.candidates {
		if c.wrong != nil || len(c.runs) < len(s.incumbent.runs) || len(s.lacking(c)) > 0 {
			continue
		}
		against := s.standing(c)
		// Of equals the default stays, or comes back: a change must gain something.
		if against.own < against.rival || c.number == 0 && against.own == against.rival {
			s.incumbent = c
		}
	}
	if s.incumbent != before {
		s.history = append(s.history, step{s.spent, s.incumbent})
	}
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

func (s *search) standing(c *candidate) standing { return s.standingOf(c, s.incumbent, s.instances) }

// lacking lists the incumbent's instances that a candidate has not finished.
func (s *search) lacking(c *candidate) []int {
	var instances []int
	for instance := range s.instances {
		if s.incumbent.hasFinished(instance) && !c.hasFinished(instance) {
			instances = append(instances, instance)
		}
	}
	return instances
}

// meanCharge is what a run of the incumbent takes from the budget. Before the first, it is the limit.
func (s *search) meanCharge() float64 {
	if len(s.incumbent.runs) == 0 {
		return s.limit
	}
	total := 0.0
	for instance := range s.instances {
		total += s.incumbent.runs[instance].Charge
	}
	return total / float64(len(s.incumbent.runs))
}

// horizon is how many instances the incumbent should have by now. A few are enough to leave bad settings behind,
// and the close ones of later on need many.
func (s *search) horizon(width int) int {
	const leastFullRaces = 8 // that the budget must allow
	wanted := max(firstHorizon, 2*width, s.runs/runsPerInstance)
	if s.exhausted {
		wanted = s.instances
	}
	affordable := max(1, s.budget/leastFullRaces/s.meanCharge())
	if len(s.incumbent.runs) > 0 {
		affordable = max(affordable, firstHorizon)
	}
	return int(min(float64(wanted), float64(s.instances), affordable))
}

func (s *search) extendIncumbent(width int) *batch {
	horizon := s.horizon(width)
	var missing []int
	for instance := range horizon {
		if !s.incumbent.hasFinished(instance) {
			missing = append(missing, instance)
		}
	}
	// A horizon that grew at every step would keep every challenger one instance short.
	tooFew := 4*len(missing) < len(s.incumbent.runs) && firstHorizon <= len(s.incumbent.runs) && horizon < s.instances
	if s.incumbent.busy || len(missing) == 0 || tooFew {
		return nil
	}
	// Its instances at most double, since it may be beaten before the batch ends.
	missing = missing[:min(len(missing), max(firstHorizon, width, len(s.incumbent.runs)))]
	return s.affordable([]*candidate{s.incumbent}, missing, s.limit)
}

// allowance is the total cost up to which a challenger stays in the race, given the incumbent's on so many instances.
func (s *search) allowance(rival float64, instances int) float64 {
	if s.exhausted {
		return rival * (1 + firstMargin)
	}
	return rival * (1 + firstMargin/float64(max(instances, 1)))
}

func (s *search) isInRace(against standing) bool {
	if against.capped {
		return against.own < against.rival
	}
	return against.own <= s.allowance(against.rival, against.instances)
}

// leadingCohort returns the most promising challenger that waits, and those that lack the same instances.
func (s *search) leadingCohort() []*candidate {
	var waiting []*candidate
	leads := map[*candidate]float64{}
	for _, c := range s.candidates {
		if c.busy || c.wrong != nil || c == s.incumbent {
			continue
		}
		against := s.standing(c)
		if s.isInRace(against) && (against.capped || against.instances < len(s.incumbent.runs)) {
			waiting = append(waiting, c)
			leads[c] = against.logRatio()
		}
	}
	slices.SortStableFunc(waiting, func(a, b *candidate) int { return cmp.Compare(leads[a], leads[b]) })
	for i, leader := range waiting {
		lacking := s.lacking(leader)
		if len(lacking) > 0 {
			cohort := slices.DeleteFunc(waiting[i:], func(c *candidate) bool { return !slices.Equal(s.lacking(c), lacking) })
			// The better half goes first. If one of them wins, the others have a harder rival, and mostly drop out unrun.
			return cohort[:min((len(cohort)+1)/2, cohortSize)]
		}
	}
	return nil
}

// newCohort returns nil once the budget could not take a new setting to the end of its race.
func (s *search) newCohort() []*candidate {
	fullRace := s.meanCharge() * float64(len(s.incumbent.runs))
	if s.exhausted || s.left() < min(fullRace, s.budget/20) {
		return nil
	}
	var cohort []*candidate
	for range cohortSize {
		setting := s.propose()
		if setting != nil {
			cohort = append(cohort, s.add(setting))
		}
	}
	s.exhausted = cohort == nil
	if s.exhausted {
		return s.leadingCohort()
	}
	return cohort
}

// race gives a cohort as many new instances as it has run, drawn at random so that no instance decides every race.
func (s *search) race(cohort []*candidate, width int) *batch {
	instances := s.lacking(cohort[0])
	s.rng.Shuffle(len(instances), func(i, j int) { instances[i], instances[j] = instances[j], instances[i] })
	count := max(width, len(cohort[0].runs))
	if 2*len(instances) > 3*count { // A small rest is not worth a batch of its own.
		instances = instances[:count]
	}
	return s.affordable(cohort, instances, s.capFor(cohort, instances))
}

func (s *search) capFor(cohort []*candidate, instances []int) float64 {
	if !s.caps || s.incumbent.wrong != nil {
		return s.limit
	}
	// The allowance is for all of the batch's instances, so each run is also held to a multiple of the slowest.
	const slowestFactor = 3
	var total, slowest float64
	for _, instance := range instances {
		cost := s.cost(s.incumbent.runs[instance])
		total, slowest = total+cost, max(slowest, cost)
	}
	seconds := 0.0
	for _, c := range cohort {
		against := s.standing(c)
		remaining := s.allowance(against.rival+total, against.instances+len(instances)) - against.own
		seconds = max(seconds, min(remaining, slowestFactor*slowest))
		for _, instance := range instances {
			seconds = max(seconds, 2*c.runs[instance].Seconds) // A run that was capped gets further this time.
		}
	}
	return min(s.limit, math.Ceil(1000*max(seconds, leastCap))/1000)
}

// affordable cuts a batch down to what is left of the budget, but keeps one run.
func (s *search) affordable(cohort []*candidate, instances []int, seconds float64) *batch {
	if len(instances) == 0 {
		return nil
	}
	each := min(seconds, 1.5*s.meanCharge())
	most := int(min(max(1, s.left()/each), math.MaxInt32))
	cohort = cohort[:min(len(cohort), most)]
	b := &batch{Instances: instances[:min(len(instances), most/len(cohort))], Cap: seconds}
	for _, c := range cohort {
		b.Candidates = append(b.Candidates, c.number)
	}
	b.Expected = each * float64(len(b.Candidates)*len(b.Instances))
	return b
}
