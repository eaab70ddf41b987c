package selector

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/analysis/learn"
)

const (
	// mostSlices bounds the runs of a schedule besides its main one, which gets the time that they leave.
	mostSlices = 6
	// A slice lasts the limit halved from one to sliceLengths times.
	sliceLengths = 10
	// mostNeighbours bounds the training instances that a schedule is fitted to.
	mostNeighbours = 100
	// A sample of priorRows from all training instances joins them with this weight, in case the instance is not what it seems.
	priorRows, priorWeight = 60, 0.1
	// fallbackRows stand for all training instances where an instance has no features.
	fallbackRows = 500
)

// A planner makes schedules, in one goroutine.
type planner struct {
	*Scheduler
	finder     *learn.Finder
	mostSlices int

	// These describe the instance at hand.
	neighbours []learn.Neighbour
	passed     float64 // seconds
	left       float64
	failures   [][sliceLengths][]float64 // by solver, length and neighbour: the chance that such a slice fails
}

func (s *Scheduler) planner() *planner {
	return &planner{Scheduler: s, finder: s.Forest.Finder(), mostSlices: mostSlices, failures: make([][sliceLengths][]float64, len(s.Times[0]))}
}

func (s *Scheduler) sliceSeconds(length int) float64 { return math.Ldexp(s.Limit, -1-length) }

// Fallback returns the schedule for an instance without features, with so many seconds left after the presolver.
func (s *Scheduler) Fallback(left float64) []Run { return s.planner().plan(nil, left) }

// plan returns the runs that follow the presolver and the features, which have left so many seconds. near may be empty.
//
// It starts from the best lone solver, and adds the slice that lowers the expected PAR10 most, for as long as one does
// (Streeter and Golovin 2008 build schedules so). After each, it chooses the main solver anew.
func (p *planner) plan(near []learn.Neighbour, left float64) []Run {
	if left <= 0 {
		return nil
	}
	p.load(near, left)
	var chosen []Run
	main, least := p.bestMain(chosen)
	for range p.mostSlices {
		slice, charge := p.bestSlice(chosen, main)
		if charge >= least {
			break
		}
		chosen = append(chosen, slice)
		main, least = p.bestMain(chosen)
	}
	return p.arrange(chosen, main)
}

func (p *planner) load(near []learn.Neighbour, left float64) {
	p.left, p.passed = left, max(0, p.Limit-left)
	p.neighbours = append(p.neighbours[:0], near...)
	slices.SortFunc(p.neighbours, func(a, b learn.Neighbour) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Row, b.Row))
	})
	p.neighbours = p.neighbours[:min(len(near), mostNeighbours)]
	sample := min(priorRows, len(p.Times))
	if len(near) == 0 {
		sample = min(fallbackRows, len(p.Times))
	}
	for i := range sample {
		p.neighbours = append(p.neighbours, learn.Neighbour{Row: i * len(p.Times) / sample, Weight: priorWeight / float64(sample)})
	}
	for i, neighbour := range p.neighbours {
		// An instance that the presolver solves needs no schedule.
		failure, _ := p.expect(p.Times[neighbour.Row], nil, p.Presolve, 0)
		p.neighbours[i].Weight *= failure
	}
	for solver := range p.failures {
		for length := range sliceLengths {
			seconds, failures := p.sliceSeconds(length), p.failures[solver][length][:0]
			for _, neighbour := range p.neighbours {
				failures = append(failures, 1-p.chance(p.Times[neighbour.Row][solver], seconds))
			}
			p.failures[solver][length] = failures
		}
	}
}

// arrange gives the main solver the time that the slices leave, and puts first the runs that are most likely to succeed
// for the time that they take (Smith 1956).
func (p *planner) arrange(chosen []Run, main int) []Run {
	runs := append(slices.Clone(chosen), Run{main, p.left - Seconds(chosen)})
	if len(runs) == 1 {
		return runs
	}
	rates := make([]float64, len(p.failures)) // by solver
	for _, run := range runs {
		var successes, seconds float64
		for _, neighbour := range p.neighbours {
			took := p.Times[neighbour.Row][run.Solver]
			successes += neighbour.Weight * p.chance(took, run.Seconds)
			seconds += neighbour.Weight * min(took, run.Seconds)
		}
		rates[run.Solver] = successes / max(seconds, math.SmallestNonzeroFloat32)
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(rates[b.Solver], rates[a.Solver]) })
	return runs
}

// charge returns the expected PAR10 of a schedule, up to a factor that all schedules of the instance share.
func (p *planner) charge(chosen []Run, main int) float64 {
	runs, sum := p.arrange(chosen, main), 0.0
	for _, neighbour := range p.neighbours {
		sum += neighbour.Weight * p.expectedCharge(p.Times[neighbour.Row], runs, p.passed)
	}
	return sum
}

// unsolved returns, by neighbour, its weight times the chance that all the runs fail on it.
func (p *planner) unsolved(runs []Run) []float64 {
	weights := make([]float64, len(p.neighbours))
	for i, neighbour := range p.neighbours {
		failure, _ := p.expect(p.Times[neighbour.Row], p.Presolve, runs, 0)
		weights[i] = neighbour.Weight * failure
	}
	return weights
}

func uses(runs []Run, solver int) bool {
	return slices.ContainsFunc(runs, func(run Run) bool { return run.Solver == solver })
}

// bestMain returns the solver that best uses the time that the slices leave, and the whole schedule's charge.
func (p *planner) bestMain(chosen []Run) (main int, charge float64) {
	weights, passed, least := p.unsolved(chosen), p.passed+Seconds(chosen), math.Inf(1)
	for solver := range p.failures {
		if uses(chosen, solver) {
			continue
		}
		last, sum := []Run{{solver, p.left - Seconds(chosen)}}, 0.0
		for i, neighbour := range p.neighbours {
			sum += weights[i] * p.expectedCharge(p.Times[neighbour.Row], last, passed)
		}
		if sum < least {
			main, least = solver, sum
		}
	}
	return main, p.charge(chosen, main)
}

// bestSlice tries, for each length, the further solver that leaves least unsolved. The charge is infinite if none fits.
func (p *planner) bestSlice(chosen []Run, main int) (slice Run, charge float64) {
	const largestShare = 2.0 / 3 // of the main solver's time, which a slice may take
	charge = math.Inf(1)
	mainSeconds := p.left - Seconds(chosen)
	for length := range sliceLengths {
		seconds := p.sliceSeconds(length)
		if seconds > largestShare*mainSeconds {
			continue
		}
		weights := p.unsolved(append(slices.Clone(chosen), Run{main, mainSeconds - seconds}))
		best, least := -1, math.Inf(1)
		for solver, failures := range p.failures {
			left := floats.Dot(weights, failures[length])
			if left < least && solver != main && !uses(chosen, solver) {
				best, least = solver, left
			}
		}
		if best < 0 {
			break
		}
		candidate := Run{best, seconds}
		if c := p.charge(append(slices.Clone(chosen), candidate), main); c < charge {
			slice, charge = candidate, c
		}
	}
	return slice, charge
}
