package tune

import (
	"fmt"
	"maps"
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

// simulate runs a search to its end, with several batches under way that finish in a random order.
func simulate(s *search, run func(c *candidate, instance int) outcome) {
	rng := rand.New(rand.NewPCG(1, 2))
	var underWay []*batch
	for {
		for len(underWay) < 4 {
			b := s.next(1)
			if b == nil {
				break
			}
			s.start(b)
			underWay = append(underWay, b)
		}
		if len(underWay) == 0 {
			return
		}
		at := rng.IntN(len(underWay))
		b := underWay[at]
		underWay = slices.Delete(underWay, at, at+1)
		var outcomes []outcome
		for _, number := range b.Candidates {
			for _, instance := range b.Instances {
				o := run(s.candidates[number], instance)
				if o.Seconds > b.Cap {
					o = outcome{Status: runs.Cutoff.String(), Seconds: b.Cap}
				}
				if o.isCapped() && b.Cap == s.limit {
					o.Status = runs.Timeout.String()
				}
				o.Candidate, o.Instance, o.Charge = number, instance, o.Seconds
				outcomes = append(outcomes, o)
			}
		}
		s.finish(b, outcomes)
	}
}

func noisySolver(seed uint64) func(*candidate, int) outcome {
	return func(c *candidate, instance int) outcome {
		hardness := rand.New(rand.NewPCG(7, uint64(instance))).NormFloat64()
		luck := rand.New(rand.NewPCG(seed, uint64(c.number<<16+instance))).NormFloat64()
		return outcome{Status: "ok", Answer: "42", Seconds: 0.05 * slowdown(c.setting) * math.Exp(0.7*hardness+0.3*luck)}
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
				return outcome{Status: "ok", Answer: "0", Seconds: 0.001}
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

func TestObjectivesAreOptimisedInTheirDirection(t *testing.T) {
	parameters := readSpace(t, simulatedSpace)
	for _, sign := range []float64{1, -1} {
		s := newSearch(parameters, goal{limit: 1, byObjective: true, maximize: sign < 0}, simulatedInstances, 600, 1)
		simulate(s, func(c *candidate, instance int) outcome {
			value := float64(instance+1) * (100 + sign*slowdown(c.setting))
			return outcome{Status: "ok", Seconds: 1, Answer: fmt.Sprint(value)}
		})
		if found := slowdown(s.incumbent.setting); found > 1.5 {
			t.Errorf("with the sign %v the winner has %.2f", sign, found)
		}
	}
}

func TestWhoseAnswerStands(t *testing.T) {
	answer := func(candidate int, text string, confirmed bool) outcome {
		return outcome{Candidate: candidate, Answer: text, Confirmed: confirmed}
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
		out := slices.Sorted(maps.Keys(timeGoal().refuted(test.answers)))
		if !slices.Equal(out, test.out) {
			t.Errorf("%s: %v are out, want %v", name, out, test.out)
		}
	}
}
