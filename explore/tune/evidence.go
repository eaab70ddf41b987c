package tune

import (
	"fmt"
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
	// caps is false if a lower limit would change what the solver does.
	caps bool
	// agree is nil if answers are not compared.
	agree func(a, b string) bool
}

// A candidate is a setting with its runs.
type candidate struct {
	number  int // 0 is the default
	setting space.Setting
	runs    map[int]outcome // by instance
	busy    bool
	// wrong is set once it has answered wrongly.
	wrong *mistake
}

type mistake struct {
	Instance int    `json:"instance"`
	Reason   string `json:"reason"`
}

// An outcome is what the search needs to know of a run.
type outcome struct {
	Candidate int     `json:"candidate"`
	Instance  int     `json:"instance"`
	Status    string  `json:"status"`
	Seconds   float64 `json:"seconds"`
	// Charge is what it took from the budget.
	Charge    float64 `json:"charge"`
	Answer    string  `json:"answer,omitempty"`
	Confirmed bool    `json:"confirmed,omitempty"`
	Reason    string  `json:"reason,omitempty"`
}

func (o outcome) is(status runs.Status) bool { return o.Status == status.String() }

// isCapped says that the run was stopped before the limit, so that its seconds are only a lower bound.
func (o outcome) isCapped() bool { return o.is(runs.Cutoff) }

// evidence is all that the search has measured.
type evidence struct {
	goal
	candidates []*candidate
	byKey      map[string]*candidate
	// bestValue is, by instance, the best objective of a setting that is not out.
	bestValue map[int]float64
	spent     float64
	runs      int
}

// add returns the candidate of a setting, which it makes if there is none.
func (e *evidence) add(setting space.Setting) *candidate {
	key := setting.Key()
	if e.byKey[key] == nil {
		e.byKey[key] = &candidate{number: len(e.candidates), setting: setting, runs: map[int]outcome{}}
		e.candidates = append(e.candidates, e.byKey[key])
	}
	return e.byKey[key]
}

func (e *evidence) record(outcomes []outcome) {
	var instances []int
	for _, o := range outcomes {
		c := e.candidates[o.Candidate]
		c.runs[o.Instance] = o
		e.spent += o.Charge
		e.runs++
		if o.is(runs.Wrong) && c.wrong == nil {
			c.wrong = &mistake{o.Instance, o.Reason}
		}
		instances = append(instances, o.Instance)
	}
	slices.Sort(instances)
	for _, instance := range slices.Compact(instances) {
		answers := e.answersOn(instance)
		for number, reason := range e.refuted(answers) {
			if e.candidates[number].wrong == nil {
				e.candidates[number].wrong = &mistake{instance, reason}
			}
		}
	}
	if e.byObjective {
		e.findBestValues()
	}
}

// answersOn leaves out the settings that are out, but for their confirmed answers.
func (e *evidence) answersOn(instance int) []outcome {
	var answers []outcome
	for _, c := range e.candidates {
		o := c.runs[instance]
		if o.is(runs.OK) && (c.wrong == nil || o.Confirmed) {
			answers = append(answers, o)
		}
	}
	return answers
}

// refuted says, by candidate, why its answer on an instance is wrong. The farm cannot decide between two settings of one
// solver. Here a confirmed answer outranks the others, then comes the default's, and then that of most settings.
// If nothing decides, all are out.
func (g goal) refuted(answers []outcome) map[int]string {
	if g.agree == nil || !slices.ContainsFunc(answers, func(o outcome) bool { return !g.agree(o.Answer, answers[0].Answer) }) {
		return nil
	}
	truth, authority := g.mostTrusted(answers)
	reasons := map[int]string{}
	for _, o := range answers {
		switch {
		case authority == "":
			reasons[o.Candidate] = fmt.Sprintf("answered %s, but the settings' answers differ and none has a majority", o.Answer)
		case !g.agree(o.Answer, truth):
			reasons[o.Candidate] = fmt.Sprintf("answered %s, but %s %s", o.Answer, authority, truth)
		}
	}
	return reasons
}

func (g goal) mostTrusted(answers []outcome) (answer, authority string) {
	voters, words := answers, "most settings answered"
	confirmed := slices.DeleteFunc(slices.Clone(answers), func(o outcome) bool { return !o.Confirmed })
	if len(confirmed) > 0 {
		voters, words = confirmed, "the confirmed answer is"
	}
	for _, o := range voters {
		if o.Candidate == 0 {
			return o.Answer, "the default answered"
		}
	}
	for _, o := range voters {
		votes := 0
		for _, other := range voters {
			if g.agree(o.Answer, other.Answer) {
				votes++
			}
		}
		if 2*votes > len(voters) {
			return o.Answer, words
		}
	}
	return "", ""
}

func (e *evidence) findBestValues() {
	clear(e.bestValue)
	for _, c := range e.candidates {
		for instance, o := range c.runs {
			value := objectiveOf(o)
			best, known := e.bestValue[instance]
			if c.wrong == nil && !math.IsNaN(value) && (!known || value > best == e.maximize) {
				e.bestValue[instance] = value
			}
		}
	}
}

func objectiveOf(o outcome) float64 {
	value, err := strconv.ParseFloat(o.Answer, 64)
	if err != nil || !o.is(runs.OK) {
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
		return compare.PrimalGap(objectiveOf(o), e.bestValue[o.Instance])
	case o.is(runs.OK) || o.isCapped():
		return o.Seconds
	}
	return penalty * e.limit
}

// A standing sets a candidate against a rival, on the instances that both have run.
type standing struct {
	instances  int
	own, rival float64 // total costs
	capped     bool
}

func (e *evidence) standingOf(c, rival *candidate, instances int) standing {
	var s standing
	for instance := range instances { // In order, so that sums do not depend on a map's.
		own, ran := c.runs[instance]
		if !ran {
			continue
		}
		other, rivalRan := rival.runs[instance]
		if rivalRan {
			s.instances++
			s.own += e.cost(own)
			s.rival += e.cost(other)
			s.capped = s.capped || own.isCapped()
		}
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

func (c *candidate) name() string {
	if c.number == 0 {
		return "default"
	}
	return "s" + strconv.Itoa(c.number)
}
