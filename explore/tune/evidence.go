package tune

import (
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// penalty is how many time limits a run without an answer costs.
const penalty = 10

// A goal says what the search minimises, and how it judges answers.
type goal struct {
	limit                 float64 // seconds
	byObjective, maximize bool
	// caps is false if a run cannot be stopped early without changing what it shows.
	caps bool
	// agree is nil if answers are not compared.
	agree func(a, b string) bool
}

// A candidate is a setting with its runs.
type candidate struct {
	number  int // 0 is the default
	setting space.Setting
	runs    map[int]outcome // by instance
	// instances lists the keys of runs, so that sums do not depend on a map's order.
	instances []int
	// underWay has, by instance, what each run that was asked for holds of the budget.
	underWay map[int]float64
	// against is its standing against the incumbent.
	against standing
	// estimate is the logarithm of its cost by the model, and infinite until a model has seen it.
	estimate float64
	// wrong is set once it has answered wrongly.
	wrong *mistake
}

type mistake struct {
	Instance int    `json:"instance"`
	Reason   string `json:"reason"`
}

// An outcome is what the search needs to know of a run.
type outcome struct {
	candidate *candidate
	instance  int
	status    string
	seconds   float64
	// charge is what it took from the budget.
	charge    float64
	answer    string
	confirmed bool
	reason    string
}

func (o outcome) is(status runs.Status) bool { return o.status == status.String() }

// isCapped says that the run was stopped before the limit, so that its seconds are only a lower bound.
func (o outcome) isCapped() bool { return o.is(runs.Cutoff) }

// evidence is all that the search has measured.
type evidence struct {
	goal
	candidates []*candidate
	byKey      map[string]*candidate
	// answers has, by instance, the runs that gave one.
	answers map[int][]outcome
	// disputed has the instances whose answers differ, and on which the default is to decide.
	disputed map[int]bool
	// traps lists the instances on which some setting has answered wrongly. Its relatives are likely to do so too.
	traps []int
	// bestValue is, by instance, the best objective of a setting that is not out.
	bestValue map[int]float64
	spent     float64
	runs      int
	// outdated says that costs or exclusions have changed for other settings than the one that ran last.
	outdated bool
}

func newEvidence(g goal) evidence {
	return evidence{goal: g, byKey: map[string]*candidate{}, answers: map[int][]outcome{}, disputed: map[int]bool{}, bestValue: map[int]float64{}}
}

// add returns the candidate of a setting, which it makes if there is none.
func (e *evidence) add(setting space.Setting) *candidate {
	key := setting.Key()
	if e.byKey[key] == nil {
		e.byKey[key] = &candidate{number: len(e.candidates), setting: setting, runs: map[int]outcome{}, underWay: map[int]float64{}, estimate: math.Inf(1)}
		e.candidates = append(e.candidates, e.byKey[key])
	}
	return e.byKey[key]
}

func (e *evidence) record(o outcome) {
	c := o.candidate
	if _, ran := c.runs[o.instance]; !ran {
		c.instances = append(c.instances, o.instance)
	}
	c.runs[o.instance] = o
	e.spent += o.charge
	e.runs++
	if o.is(runs.Wrong) {
		e.exclude(c, mistake{o.instance, o.reason})
	}
	e.checkAnswer(o)
	e.noteValue(o)
}

func (e *evidence) exclude(c *candidate, wrong mistake) {
	if c.wrong != nil {
		return
	}
	c.wrong, e.outdated = &wrong, true
	if _, inSearch := c.runs[wrong.Instance]; inSearch && !slices.Contains(e.traps, wrong.Instance) {
		e.traps = append(e.traps, wrong.Instance)
	}
	if !e.byObjective {
		return
	}
	clear(e.bestValue)
	for _, other := range e.candidates {
		for _, o := range other.runs {
			e.noteValue(o)
		}
	}
}

func (e *evidence) noteValue(o outcome) {
	if !e.byObjective || o.candidate.wrong != nil {
		return
	}
	value := objectiveOf(o)
	best, known := e.bestValue[o.instance]
	if !math.IsNaN(value) && (!known || value != best && value > best == e.maximize) {
		e.bestValue[o.instance], e.outdated = value, true
	}
}

func objectiveOf(o outcome) float64 {
	value, err := strconv.ParseFloat(o.answer, 64)
	if err != nil || math.IsInf(value, 0) || !o.is(runs.OK) {
		return math.NaN()
	}
	return value
}

// cost is a run's penalised time, or its primal gap to the best objective known. For a capped run it is a lower bound.
func (e *evidence) cost(o outcome) float64 {
	// A run without a solution must cost more than any with one, whose gap is at most 1.
	const noSolution = 2
	switch {
	case e.byObjective && math.IsNaN(objectiveOf(o)):
		return noSolution
	case e.byObjective:
		return compare.PrimalGap(objectiveOf(o), e.bestValue[o.instance])
	case o.is(runs.OK) || o.isCapped():
		return o.seconds
	}
	return penalty * e.limit
}

// A standing sets a candidate against a rival, on the instances that it has run and the rival has finished.
type standing struct {
	instances  int
	own, rival float64 // total costs
	capped     bool
}

func (e *evidence) standingOf(c, rival *candidate) standing {
	var s standing
	for _, instance := range c.instances {
		if !rival.hasFinished(instance) {
			continue
		}
		s.instances++
		s.own += e.cost(c.runs[instance])
		s.rival += e.cost(rival.runs[instance])
		s.capped = s.capped || c.runs[instance].isCapped()
	}
	return s
}

// logRatio is kept finite for costs of 0.
func (s standing) logRatio() float64 {
	least := 1e-6 * float64(max(s.instances, 1))
	return math.Log((s.own + least) / (s.rival + least))
}

// hasFinished reports whether its cost on an instance is known exactly.
func (c *candidate) hasFinished(instance int) bool {
	o, ran := c.runs[instance]
	return ran && !o.isCapped()
}

// lacks reports whether it has neither finished an instance nor is running on it.
func (c *candidate) lacks(instance int) bool {
	_, running := c.underWay[instance]
	return !running && !c.hasFinished(instance)
}

func (c *candidate) name() string {
	if c.number == 0 {
		return "default"
	}
	return "s" + strconv.Itoa(c.number)
}
