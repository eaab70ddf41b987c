package tune

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/explore/tune/space"
)

// The one parameter that matters slows a run by 0.6. Most such runs are capped, and instances differ by far more.
func TestTheTrendTakesCappedRunsAsBounds(t *testing.T) {
	parameters := readSpace(t, "mode {quick, slow} [quick]\nidle [0, 1] [0.5]")
	effectOfMode := func(tellsCapped bool) float64 {
		rng := rand.New(rand.NewPCG(1, 1))
		var examples []example
		for row := range 600 {
			setting, instance := parameters.Random(rng), row%5
			value, bound := 0.6*setting[0]+0.3*rng.NormFloat64(), 0.2+0.5*rng.Float64()
			run := observation{instance, 0.3*float64(instance) + min(value, bound), tellsCapped && value > bound}
			examples = append(examples, example{terms: parameters.Terms(setting), runs: []observation{run}})
		}
		const quick, slow = 2, 3
		effects := fitTrend(examples, parameters.TermOwners(), 0).effects
		return effects[slow] - effects[quick]
	}
	naive, aware := effectOfMode(false), effectOfMode(true)
	if naive > 0.45 || math.Abs(aware-0.6) > 0.1 {
		t.Errorf("the effect is %.2f with bounds as values, and %.2f with bounds as bounds", naive, aware)
	}
}

func TestTermsAreFiniteInAnySetting(t *testing.T) {
	parameters := readSpace(t, `fixed "-f" r (2, 2)
low "-l" i,log (1, 1000)
high "-h" i ("low", 1000) | kind == "a"
kind "-k" o (a, b, c)`)
	rng := rand.New(rand.NewPCG(1, 1))
	for setting, left := parameters.Default, 200; left > 0; setting, left = parameters.Random(rng), left-1 {
		terms := parameters.Terms(setting)
		if len(terms) != len(parameters.TermOwners()) || !(floats.Norm(terms, math.Inf(1)) <= 1) || floats.HasNaN(terms) {
			t.Fatalf("%v has the terms %v", setting, terms)
		}
	}
}

func TestDriftIsInSharesOfEachSettingsOwnRange(t *testing.T) {
	parameters := readSpace(t, "ants '-a' r (1, 1001)\nelite '-e' r (0, \"ants\")\nkind '-k' c (a, b)")
	parameters.Default = space.Setting{501, 250.5, 0}
	if got := parameters.Drift(space.Setting{1, 0.75, 1}); math.Abs(got-0.75) > 1e-9 {
		t.Errorf("half a range and a quarter of another give a drift of %v", got)
	}
}
