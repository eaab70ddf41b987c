package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

const simulatedSpace = `
a [0, 1] [0.8]
b [1, 1000] [500]il
c {x, y, z, w} [x]
d [0, 1] [0.1]
e {on, off} [on]
f [0, 1] [0.5]
g [0, 1] [0.5]
h {p, q, r} [p]
d | c in {y, z}
`

const simulatedInstances = 60

func readSpace(t *testing.T, text string) *space.Space {
	t.Helper()
	path := filepath.Join(t.TempDir(), "space.pcs")
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return testenv.Sure(space.Read(space.Files{Space: path}))
}

func square(x float64) float64 { return x * x }

// slowdown is a setting's true cost over the optimum's. The parameters f, g and h do nothing.
func slowdown(s space.Setting) float64 {
	logarithm := 3*square(s[0]-0.3) + 0.05*square(math.Log(s[1]/20)) + 0.3*(1-s[4])
	if s[2] == 2 {
		return math.Exp(logarithm + square(s[3]-0.7))
	}
	return math.Exp(logarithm + 0.5)
}

// simulate runs a search to its end, with several runs under way that finish in a random order. It returns their outcomes.
func simulate(s *search, solve func(c *candidate, instance int) outcome) []outcome {
	return simulateOn(4, s, solve)
}

func simulateOn(slots int, s *search, solve func(c *candidate, instance int) outcome) (outcomes []outcome) {
	rng := rand.New(rand.NewPCG(1, 2))
	var underWay []run
	for {
		for len(underWay) < slots {
			r, found := s.next()
			if !found {
				break
			}
			underWay = append(underWay, r)
		}
		if len(underWay) == 0 {
			return outcomes
		}
		at := rng.IntN(len(underWay))
		r := underWay[at]
		underWay = slices.Delete(underWay, at, at+1)
		o := solve(r.candidate, r.instance)
		if o.seconds > r.cap {
			o = outcome{status: runs.Cutoff.String(), seconds: r.cap}
		}
		if o.isCapped() && r.cap == s.limit {
			o.status = runs.Timeout.String()
		}
		o.candidate, o.instance, o.charge = r.candidate, r.instance, o.seconds
		s.finish(o)
		outcomes = append(outcomes, o)
	}
}

func noisySolver(seed uint64) func(*candidate, int) outcome {
	return func(c *candidate, instance int) outcome {
		hardness := rand.New(rand.NewPCG(7, uint64(instance))).NormFloat64()
		luck := rand.New(rand.NewPCG(seed, uint64(c.number<<16+instance))).NormFloat64()
		return outcome{status: "ok", answer: "42", seconds: 0.05 * slowdown(c.setting) * math.Exp(0.7*hardness+0.3*luck)}
	}
}

func timeGoal() goal {
	return goal{limit: 5, caps: true, agree: func(a, b string) bool { return a == b }}
}

func TestSearchNearsTheOptimumWithinItsBudget(t *testing.T) {
	const budget = 100
	parameters := readSpace(t, simulatedSpace)
	var found []float64
	for seed := range uint64(9) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, budget, seed)
		simulate(s, noisySolver(seed))
		if s.spent < 0.9*budget || s.spent > 1.05*budget {
			t.Errorf("seed %d spent %.1f of %d s", seed, s.spent, budget)
		}
		found = append(found, slowdown(s.incumbent.setting))
	}
	t.Logf("the default costs %.2f times the optimum, and the winners %.2f", slowdown(parameters.Default), found)
	if testenv.Median(found) > 1.2 {
		t.Errorf("the winners cost %.2f times the optimum", found)
	}
}

func TestAFastWrongSettingNeverWins(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for seed := range uint64(3) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, 30, seed)
		simulate(s, func(c *candidate, instance int) outcome {
			if c.setting[7] == 1 && instance%2 == 0 {
				return outcome{status: "ok", answer: "0", seconds: 0.001}
			}
			return noisySolver(seed)(c, instance)
		})
		caught := 0
		for _, c := range s.candidates {
			if c.wrong != nil {
				caught++
			}
			if c.wrong != nil && c.setting[7] != 1 {
				t.Errorf("seed %d: an honest setting is out: %s", seed, c.wrong.Reason)
			}
		}
		if caught == 0 || s.incumbent.setting[7] == 1 {
			t.Errorf("seed %d: %d are out, and %v has won", seed, caught, s.incumbent.setting)
		}
	}
}

// Such a setting leads for a while, and disagrees with honest ones on instances that the default has not run.
func TestASettingThatIsWrongOnLateInstancesTakesNoHonestOneWithIt(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for seed := range uint64(5) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, 100, seed)
		simulate(s, func(c *candidate, instance int) outcome {
			o := noisySolver(seed)(c, instance)
			if c.setting[7] == 1 {
				o.seconds /= 2
			}
			if c.setting[7] == 1 && instance >= firstHorizon && instance%7 == 0 {
				o.answer, o.seconds = "0", 0.001
			}
			return o
		})
		for _, c := range s.candidates {
			if c.wrong != nil && c.setting[7] != 1 {
				t.Errorf("seed %d: an honest setting is out: %s", seed, c.wrong.Reason)
			}
		}
		if s.incumbent.setting[7] == 1 {
			t.Errorf("seed %d: %v has won", seed, s.incumbent.setting)
		}
	}
}

func TestTheOutcomesAloneGiveTheSameWinner(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for seed := range uint64(5) {
		first := newSearch(parameters, timeGoal(), simulatedInstances, 30, seed)
		resumed := newSearch(parameters, timeGoal(), simulatedInstances, 30, seed)
		for _, o := range simulate(first, noisySolver(seed)) {
			o.candidate = resumed.add(o.candidate.setting)
			resumed.finish(o)
		}
		if resumed.incumbent.setting.Key() != first.incumbent.setting.Key() || len(resumed.history) != len(first.history) {
			t.Errorf("seed %d: %v won, and %v after resuming", seed, first.incumbent.setting, resumed.incumbent.setting)
		}
	}
}

func TestObjectivesAreOptimisedInTheirDirection(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for _, sign := range []float64{1, -1} {
		s := newSearch(parameters, goal{limit: 1, byObjective: true, maximize: sign < 0}, simulatedInstances, 600, 1)
		simulate(s, func(c *candidate, instance int) outcome {
			value := float64(instance+1) * (100 + sign*slowdown(c.setting))
			return outcome{status: "ok", seconds: 1, answer: fmt.Sprint(value)}
		})
		if found := slowdown(s.incumbent.setting); found > 1.5 {
			t.Errorf("with the sign %v the winner has %.2f", sign, found)
		}
	}
}

func TestARaceEndsWithFewRunsForEachSlot(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for _, size := range []struct{ runs, slots int }{{50, 4}, {300, 44}, {600, 135}} {
		s := newSearch(parameters, goal{limit: 1, byObjective: true}, simulatedInstances, float64(size.runs), 1)
		simulateOn(size.slots, s, func(c *candidate, instance int) outcome {
			return outcome{status: "ok", seconds: 1, answer: fmt.Sprint(float64(instance+1) * (100 + slowdown(c.setting)))}
		})
		if found := slowdown(s.incumbent.setting); found > slowdown(parameters.Default)/3 {
			t.Errorf("%+v: the winner has %.2f", size, found)
		}
	}
}

// By the mean logarithm of their times, the two modes are level.
func TestAGainOnHardInstancesWins(t *testing.T) {
	parameters, wins := readSpace(t, "mode {fast, robust} [fast]\nidle [0, 1] [0.5]"), 0
	for seed := range uint64(5) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, 200, seed)
		simulate(s, func(c *candidate, instance int) outcome {
			if instance%5 == 3 {
				return outcome{status: "ok", seconds: 2 - 1.5*c.setting[0]}
			}
			return outcome{status: "ok", seconds: 0.04 + 0.016*c.setting[0]}
		})
		wins += int(s.incumbent.setting[0])
	}
	if wins < 4 {
		t.Errorf("the robust mode won %d of 5 searches", wins)
	}
}

// The switch makes a number matter, and pays only while that is near its default.
func TestASwitchThatNeedsAnotherDefaultIsFound(t *testing.T) {
	parameters, wins := readSpace(t, simulatedSpace), 0
	for seed := range uint64(20) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, 15, seed)
		simulate(s, func(c *candidate, instance int) outcome {
			logarithm := 0.3 * rand.New(rand.NewPCG(seed, uint64(c.number<<16+instance))).NormFloat64()
			if c.setting[7] == 2 {
				logarithm += min(2*math.Abs(c.setting[0]-0.8)-0.4, 0.3)
			}
			return outcome{status: "ok", seconds: 0.05 * math.Exp(logarithm)}
		})
		if best := s.incumbent.setting; best[7] == 2 && math.Abs(best[0]-0.8) < 0.1 {
			wins++
		}
	}
	if wins < 19 {
		t.Errorf("%d of 20 searches found the switch", wins)
	}
}

func TestAParentGetsTheGainOfSwitchingItsChildren(t *testing.T) {
	for _, initial := range []string{"on", "off"} {
		parameters := readSpace(t, "mode {on, off} ["+initial+"]\nx {a, b} [a]\nk [0, 1] [0.5]\nl [0, 1] [0.5]\nk | mode in {on}\nl | mode in {on}")
		s := newSearch(parameters, timeGoal(), simulatedInstances, 30, 1)
		simulate(s, func(c *candidate, _ int) outcome {
			changed := math.Abs(c.setting[0] - parameters.Default[0])
			return outcome{status: "ok", seconds: 0.2 / (1 + changed) / (1 + c.setting[1]/4)}
		})
		const want = 0.76 // log 2 over log 2.5
		if first := s.effects()[0]; first.Parameter != "mode" || math.Abs(float64(first.Share)-want) > 0.15 {
			t.Errorf("from %s, the largest effect is %+v", initial, first)
		}
	}
}

func TestWhoseAnswerStands(t *testing.T) {
	answer := func(number int, text string, confirmed bool) outcome {
		return outcome{candidate: &candidate{number: number}, answer: text, confirmed: confirmed}
	}
	for name, test := range map[string]struct {
		answers []outcome
		out     []int
	}{
		"the default's against most": {[]outcome{answer(0, "a", false), answer(1, "b", false), answer(2, "b", false)}, []int{1, 2}},
		"a confirmed one":            {[]outcome{answer(0, "a", false), answer(1, "b", true)}, []int{0}},
		"that of most":               {[]outcome{answer(1, "a", false), answer(2, "b", false), answer(3, "b", false)}, []int{1}},
		"none of a tie":              {[]outcome{answer(1, "a", false), answer(2, "b", false)}, []int{1, 2}},
	} {
		var out []int
		for c := range timeGoal().refuted(test.answers) {
			out = append(out, c.number)
		}
		slices.Sort(out)
		if !slices.Equal(out, test.out) {
			t.Errorf("%s: %v are out, want %v", name, out, test.out)
		}
	}
}

func TestTheGainGoesToTheParameterThatMadeIt(t *testing.T) {
	// The solver's own default is x = 5 and mode = a. Only x gains anything, although most modes lose.
	parameters := readSpace(t, "x '-x' i (1, 9)\nmode '-m' c (a, b, bad, worse, worst)\nz '-z' r (0, 1)")
	s := newSearch(parameters, timeGoal(), simulatedInstances, 50, 1)
	simulate(s, func(c *candidate, _ int) outcome {
		switch {
		case c.number == 0:
			return outcome{status: "ok", seconds: 0.25}
		case c.setting[1] > 1:
			return outcome{status: "crash", seconds: 0.01}
		}
		return outcome{status: "ok", seconds: 0.05 * c.setting[0]}
	})
	effects := s.effects()
	if effects[0].Parameter != "x" {
		t.Errorf("the effects are %+v", effects)
	}
}

func TestComplementarySettingsAreSpecialistsAndNoTwins(t *testing.T) {
	parameters := readSpace(t, "kind {both, odd, even} [both]\nidle [0, 1] [0.5]")
	for seed := range uint64(5) {
		s := newSearch(parameters, timeGoal(), simulatedInstances, 50, seed)
		s.auditions = newAuditions()
		simulate(s, func(c *candidate, instance int) outcome {
			seconds := [][]float64{{0.1, 0.1}, {0.5, 0.02}, {0.02, 0.5}}[int(c.setting[0])][instance%2]
			luck := rand.New(rand.NewPCG(uint64(c.number), uint64(instance))).Float64()
			return outcome{status: "ok", seconds: seconds * (1 + 0.1*luck)}
		})
		var kinds []float64
		for _, c := range s.complementary() {
			kinds = append(kinds, c.setting[0])
		}
		slices.Sort(kinds)
		if !slices.Equal(kinds, []float64{0, 1, 2}) {
			t.Errorf("seed %d: the kinds %v were chosen", seed, kinds)
		}
	}
}
