package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// trials measure a share of 5% to within 0.3%, and one of 85% to within 0.5%.
const trials = 20_000

// An experiment is two solvers that are run five times on each instance, with 10% noise. Instances take from 0.1 s to
// 170 s, so about one in fourteen times out. As in the farm, a solver that timed out is not run again.
type experiment struct {
	sets, repetitions int
	factor            float64 // B's true time over A's
	setEffect         float64 // the spread of a parameter set's leaning towards either solver
	clock             float64 // the resolution of the times
	hangs             float64 // the share of runs that time out whatever the instance
}

func (e experiment) run(rng *rand.Rand) *runs.Set {
	set := &runs.Set{Measure: table.Time, Limit: limit, Solvers: []runs.Solver{{Name: "A"}, {Name: "B"}}}
	for parameterSet := range e.sets {
		base := 0.1 * math.Pow(1700, rng.Float64())
		truth := []float64{base, base * e.factor * math.Exp(e.setEffect*rng.NormFloat64())}
		for range max(e.repetitions, 1) {
			instance := len(set.Instances)
			set.Instances = append(set.Instances, runs.Instance{ParameterSet: fmt.Sprint(parameterSet)})
			for solver := range truth {
				for range 5 {
					seconds := truth[solver] * math.Exp(0.1*rng.NormFloat64())
					if e.clock > 0 {
						seconds = e.clock * math.Round(seconds/e.clock)
					}
					if seconds >= limit || rng.Float64() < e.hangs {
						set.Runs = append(set.Runs, runs.NewRun(instance, solver, runs.Timeout, limit))
						break
					}
					set.Runs = append(set.Runs, runs.NewRun(instance, solver, runs.OK, seconds))
				}
			}
		}
	}
	return set
}

// share returns the share of seeded trials whose comparison passes the test.
func (e experiment) share(test func(Comparison) bool) float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	passed := 0
	for range trials {
		if test(NewStudy(e.run(rng)).Compare(0, 1)) {
			passed++
		}
	}
	return float64(passed) / float64(trials)
}

func TestIdenticalSolversAreSeldomCalledDifferent(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates 100,000 experiments")
	}
	for name, e := range map[string]experiment{
		"50 instances":       {sets: 50, factor: 1},
		"8 instances":        {sets: 8, factor: 1},
		"repetitions":        {sets: 30, repetitions: 3, factor: 1, setEffect: 0.2},
		"a coarse clock":     {sets: 50, factor: 1, clock: 1},
		"runs that may hang": {sets: 50, factor: 1, hangs: 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			share := e.share(func(c Comparison) bool { return c.Verdict != Unclear })
			t.Logf("called different in %.2f%% of the trials", 100*share)
			if share > 0.05 {
				t.Error("that is over 5%")
			}
		})
	}
}

func TestThreePercentIsFound(t *testing.T) {
	share := experiment{sets: 50, factor: 1.03}.share(func(c Comparison) bool { return c.Verdict == Slower })
	t.Logf("found in %.2f%% of the trials", 100*share)
	if share < 0.85 {
		t.Error("that is under 85%")
	}
}

// exactTail tries every combination of signs.
func exactTail(differences []float64) float64 {
	sums, observed := []float64{0}, 0.0
	for _, d := range differences {
		sums = withBothSigns(sums, d)
		observed += d
	}
	return float64(floats.Count(func(sum float64) bool { return sum >= observed-1e-9 }, sums)) / float64(len(sums))
}

func TestApproximateTailIsNearTheExactOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for trial := range 200 {
		differences := make([]float64, 17)
		for i := range differences {
			differences[i] = (rng.NormFloat64() + 0.6) * math.Exp(float64(trial%3)*rng.NormFloat64())
		}
		got, want := newSignFlip(differences).tail(0), exactTail(differences)
		if got < 0.9*want || got > 1.25*want+0.01 {
			t.Errorf("got %g, want %g for %.2f", got, want, differences)
		}
	}
}

func anyTimes(t *rapid.T, n int) []float64 {
	seconds := rapid.OneOf(rapid.Float64Range(0.001, 99), rapid.SampledFrom([]float64{0, 1, 2, limit}))
	return rapid.SliceOfN(seconds, n, n).Draw(t, "times")
}

func near(a, b Number) bool { return a == b || math.Abs(float64(a-b)) <= 1e-6*math.Abs(float64(a)) }

func TestVerdictIntervalAndDirectionAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 60).Draw(t, "instances")
		study := NewStudy(setOf(anyTimes(t, n), anyTimes(t, n)))
		c, back := study.Compare(0, 1), study.Compare(1, 0).Reversed()
		if c.Verdict == Slower && c.Low < 1 || c.Verdict == Faster && c.High > 1 || c.Verdict == Unclear && (c.Low > 1 || c.High < 1) {
			t.Fatalf("the verdict contradicts the interval: %+v", c)
		}
		if !(c.Low <= c.Ratio*(1+1e-9) && c.Ratio <= c.High*(1+1e-9)) || c.Verdict != back.Verdict || !near(c.Ratio, back.Ratio) || !near(c.P, back.P) {
			t.Fatalf("got %+v, and the other way round %+v", c, back)
		}
	})
}

func TestRacingNeverStrengthensAVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(6, 12).Draw(t, "instances")
		a, b := anyTimes(t, n), anyTimes(t, n)
		a[0] = 0.0001 // so that racing does not change the resolution
		raced := slices.Clone(b)
		for i := range raced {
			if bound := 3 * a[i]; bound > 0 && bound < b[i] {
				raced[i] = -bound
			}
		}
		whole, cut := NewStudy(setOf(a, b)).Compare(0, 1), NewStudy(setOf(a, raced)).Compare(0, 1)
		if cut.Low > whole.Low*(1+1e-4) || cut.High < whole.High*(1-1e-4) {
			t.Fatalf("%+v is narrower than %+v", cut, whole)
		}
	})
}

func TestShapleyValuesAddUpToTheVirtualBestsGain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 20).Draw(t, "instances")
		scores, best := NewStudy(setOf(anyTimes(t, n), anyTimes(t, n), anyTimes(t, n))).Scores()
		if sum := scores[0].Shapley + scores[1].Shapley + scores[2].Shapley; !near(sum, 2*limit-best.PAR2) {
			t.Fatalf("got %g, want %g", sum, 2*limit-best.PAR2)
		}
	})
}

func TestOnlyASlowHostIsCalledSlow(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	set := experiment{sets: 40, repetitions: 6, factor: 2}.run(rng)
	set.Hosts = []string{"a", "b", "gets hard work", "slow"}
	hostOf := make([]int32, len(set.Instances))
	for i := range hostOf {
		hostOf[i] = rng.Int32N(4)
	}
	for r, run := range set.Runs {
		isFirst := r == 0 || set.Runs[r-1].Instance != run.Instance
		if isFirst && hostOf[run.Instance] == 2 && run.Seconds < 3 {
			hostOf[run.Instance] = 0
		}
		set.Runs[r].Host = hostOf[run.Instance]
	}
	slow := func() (names []string) {
		for _, host := range Hosts(set) {
			if host.Slow {
				names = append(names, fmt.Sprintf("%s %.1f", host.Name, host.Ratio))
			}
		}
		return names
	}
	expect(t, "%v", slow(), "[]")
	for r, run := range set.Runs {
		if run.Host == 3 {
			set.Runs[r].Seconds *= 1.2
		}
	}
	expect(t, "%v", slow(), "[slow 1.2]")
}
