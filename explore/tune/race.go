package tune

import (
	"math"

	"github.com/solverfarm/solverfarm/results/table/runs"
)

const (
	// firstHorizon is how many instances the search starts with. It gains one for every runsPerInstance runs.
	firstHorizon    = 6
	runsPerInstance = 20
	// firstMargin is how far a challenger may lie behind after one instance. It shrinks with the root of their number.
	firstMargin = 0.15
	// wideMargin holds on any number of instances, once there is no new setting to spend the budget on.
	wideMargin = 0.4
	// leastCap keeps the clock's grain and a process's start from stopping a run.
	leastCap = 0.02
	// checkingShare of what is spent may go to runs of the default that only check the incumbent's answers.
	checkingShare = 0.05
	// overrunShare of the budget may be added to end a race that is nearly won.
	overrunShare = 0.03
)

// A run is what the search wants measured.
type run struct {
	candidate *candidate
	instance  int
	cap       float64 // seconds
}

func (s *search) left() float64 { return s.budget - s.spent - s.reserved }

// next returns a run, which counts as under way from then on. It finds none while it has to wait for results, and once
// the budget is spent.
func (s *search) next() (run, bool) {
	s.updateModel()
	r, found := s.exposeWrong() // No budget is a reason to leave a wrong answer standing.
	for _, choose := range []func() (run, bool){s.extendIncumbent, s.checkIncumbent, s.audition, s.settle, s.advance, s.challenge, s.hurry} {
		if !found && s.left() > 0 {
			r, found = choose()
		}
	}
	if !found && s.left() <= 0 && s.left() > -overrunShare*s.budget {
		r, found = s.runLeader(s.hasNearlyWon)
	}
	if !found {
		return run{}, false
	}
	expected := min(r.cap, s.meanCharge)
	r.candidate.underWay[r.instance] = expected
	s.reserved += expected
	s.underWay++
	return r, true
}

// exposeWrong has the default settle disputes, and runs the incumbent where others were wrong.
func (s *search) exposeWrong() (run, bool) {
	for instance := range s.disputed {
		if s.candidates[0].lacks(instance) {
			return run{s.candidates[0], instance, s.limit}, true
		}
	}
	for _, instance := range s.traps {
		if s.incumbent.lacks(instance) {
			return run{s.incumbent, instance, s.limit}, true
		}
	}
	return run{}, false
}

// widenHorizon gives the races more instances as the search goes on. A few are enough to leave bad settings behind,
// and the close ones of later on need many.
func (s *search) widenHorizon() {
	const leastFullRaces = 8 // that the budget must allow
	wanted := s.runs / runsPerInstance
	if s.exhausted {
		wanted = s.instances
	}
	affordable := s.budget / leastFullRaces / s.meanCharge
	wanted = min(s.instances, max(firstHorizon, int(min(float64(wanted), affordable))))
	// A horizon that grew at every step would keep every challenger one instance short.
	if 4*wanted >= 5*s.horizon || wanted == s.instances || s.horizon < firstHorizon {
		s.horizon = wanted
	}
}

func (s *search) extendIncumbent() (run, bool) {
	if s.horizon < firstHorizon || s.exhausted || !s.isClosing() {
		s.widenHorizon()
	}
	for instance := range s.horizon {
		if s.incumbent.lacks(instance) {
			return run{s.incumbent, instance, s.limit}, true
		}
	}
	return run{}, false
}

// checkIncumbent runs the default where nothing has confirmed the incumbent's answer. Its challengers are no check: they
// inherit its faults, or are capped by its time. The quickest of its runs is the most likely to be wrong.
func (s *search) checkIncumbent() (run, bool) {
	initial := s.candidates[0]
	if s.agree == nil || initial.wrong != nil || len(initial.underWay) > 0 {
		return run{}, false
	}
	used := 0.0
	for _, o := range initial.runs {
		if o.instance >= firstHorizon {
			used += o.charge
		}
	}
	if used > checkingShare*s.spent {
		return run{}, false
	}
	quickest := outcome{seconds: math.Inf(1)}
	for _, instance := range s.finished {
		o := s.incumbent.runs[instance]
		if o.is(runs.OK) && !o.confirmed && initial.lacks(instance) && o.seconds < quickest.seconds {
			quickest = o
		}
	}
	return run{initial, quickest.instance, s.limit}, quickest.candidate != nil
}
