package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

const limit = 100

// setOf makes one run of each time. The limit is a time-out, and a negative time is a run that racing stopped there.
func setOf(columns ...[]float64) *runs.Set {
	set := &runs.Set{Measure: table.Time, Limit: limit}
	for i := range columns[0] {
		set.Instances = append(set.Instances, runs.Instance{Name: fmt.Sprint("i", i)})
	}
	for s, column := range columns {
		set.Solvers = append(set.Solvers, runs.Solver{Name: string(rune('A' + s))})
		for i, seconds := range column {
			status := runs.OK
			if seconds >= limit {
				status = runs.Timeout
			} else if seconds < 0 {
				status = runs.Cutoff
			}
			set.Runs = append(set.Runs, runs.NewRun(i, s, status, math.Abs(seconds)))
		}
	}
	return set
}

func scaled(factor float64, times []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(times)), factor, times)
}

func expect[T any](t *testing.T, format string, got T, want string) {
	t.Helper()
	if text := fmt.Sprintf(format, got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// The expected values of the worked examples were computed with NumPy and SciPy.
func TestWorkedScores(t *testing.T) {
	study := NewStudy(setOf([]float64{1, 4, 20, limit, 50, limit}, []float64{2, 2, limit, 80, 10, limit}, []float64{8, 3, 30, 60, limit, limit}))
	scores, best := study.Scores()
	for s, want := range []string{
		"[4.0000 79.1667 345.8333 28.6898 1.0152 1.8333 50.5556]",
		"[4.0000 82.3333 349.0000 28.2593 1.0000 6.8333 51.4722]",
		"[4.0000 83.5000 350.1667 34.6539 1.2263 3.3333 49.1389]",
	} {
		got := scores[s]
		expect(t, "%.4f", []Number{Number(got.Solved), got.PAR2, got.PAR10, got.SGM, got.ScaledSGM, got.Marginal, got.Shapley}, want)
	}
	expect(t, "%.4f", []Number{Number(best.Solved), best.PAR2, best.PAR10, best.SGM}, "[5.0000 48.8333 182.1667 19.1208]")
	expect(t, "%v", profileCounts(study, 1, 1.5, 2, 5, 8), "[[2 2 3 4 4] [2 3 4 4 4] [1 3 3 3 4]]")
	expect(t, "%v", []int{scores[0].Wins, scores[1].Wins, scores[2].Wins, scores[0].Unique}, "[2 2 1 0]")
	expect(t, "%v", Order(scores), "[0 1 2]")
	expect(t, "%.6f", logScore(30, 1800), "0.546237")

	// With every solved time at zero, a gain in PAR2 is a count of instances.
	counts, _ := NewStudy(setOf([]float64{0, 0, 0, limit, 0, limit}, []float64{0, 0, limit, 0, 0, limit}, []float64{0, 0, 0, 0, limit, limit})).Scores()
	for _, score := range counts {
		expect(t, "%.4f", []Number{score.Shapley * 6 / (2 * limit), score.Marginal}, "[1.6667 0.0000]")
	}
}

func profileCounts(study *Study, factors ...float64) (counts [][]int) {
	for _, profile := range study.Profiles() {
		var row []int
		for _, factor := range factors {
			row = append(row, profile.Count(factor))
		}
		counts = append(counts, row)
	}
	return counts
}

func TestWorkedProfilesMoveWithoutTheWinner(t *testing.T) {
	x, y, z := []float64{2, 1, 1, 1, 2}, []float64{1.5, 1.2, 4, 5, 5}, []float64{1, 2, 2, 20, 20}
	expect(t, "%v", profileCounts(NewStudy(setOf(x, y, z)), 1, 2)[1:], "[[0 2] [1 3]]")
	expect(t, "%v", profileCounts(NewStudy(setOf(y, z)), 1, 2), "[[3 5] [2 3]]")
}

func TestWorkedPairedTests(t *testing.T) {
	c := ChangesOf(setOf([]float64{10, 12, 30, 45, 8, 70, 20, 100, 55, 100}, []float64{13, 11, 45, 80, 14, 100, 41, 100, 100, 90}), nil)
	expect(t, "%.8f", []Number{c.SignP, c.WilcoxonP, c.P}, "[0.17968750 0.01953125 0.01562500]")
	expect(t, "%.6f", []Number{c.Ratio, c.Scores[0].SGM, c.Scores[1].SGM}, "[1.388576 34.844149 47.418412]")
	expect(t, "%v", c.Verdict, "slower")
	expect(t, "%v", []string{c.Lost[0].Instance, c.Gained[0].Instance}, "[i6 i1]")
	expect(t, "%v", c.Statuses, "[{i5 ok timeout 70 NaN NaN} {i8 ok timeout 55 NaN NaN} {i9 timeout ok NaN 90 NaN}]")
	expect(t, "%.2f", Holm([]float64{0.01, 0.04, 0.03, 0.005}), "[0.03 0.06 0.06 0.02]")
}

func TestWorkedPrimalIntegral(t *testing.T) {
	set := setOf([]float64{12})
	set.Limit = 20
	set.Incumbents = map[int][]runs.Incumbent{0: {{Seconds: 2, Objective: 150}, {Seconds: 5, Objective: 110}, {Seconds: 12, Objective: 100}}}
	moments, solvers := AnytimeOf(set)
	expect(t, "%.6f", []Number{solvers[0].Integral, solvers[0].MeanGap}, "[3.636364 0.181818]")
	after := func(seconds float64) float64 {
		return solvers[0].Gaps[slices.IndexFunc(moments, func(moment float64) bool { return moment >= seconds })]
	}
	expect(t, "%.4f", []float64{after(1), after(3), after(6), after(13)}, "[1.0000 0.3333 0.0909 0.0000]")

	// A sweep of times need not say that it maximises.
	set.Runs[0].Status = runs.Timeout
	set.Incumbents[0] = []runs.Incumbent{{Seconds: 0, Objective: 50}, {Seconds: 10, Objective: 100}}
	_, solvers = AnytimeOf(set)
	expect(t, "%.6f", solvers[0].Integral, "5.000000")
}

func TestWorkedScaling(t *testing.T) {
	set := setOf([]float64{0.11, 0.29, 0.83, 2.2, 6.5, limit})
	for i := range set.Instances {
		set.Instances[i].Parameters = []runs.Parameter{{Name: "n", Value: 1000 * math.Exp2(float64(i))}}
	}
	fit := NewStudy(set).Scalings(set)[0].Fits[0]
	expect(t, "%.6f", []Number{fit.Exponent, fit.Low, fit.High, 1e6 * fit.Factor, fit.Medians[5]}, "[1.469311 1.420477 1.518145 4.198514 NaN]")
}

func TestScalingHoldsTheOtherParameters(t *testing.T) {
	// Time is a² b, and the sweep has large b only with small a.
	sets := [][2]float64{{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 1}, {2, 2}, {3, 1}}
	var times []float64
	for _, p := range sets {
		times = append(times, p[0]*p[0]*p[1])
	}
	set := setOf(times)
	for i, p := range sets {
		set.Instances[i].Parameters = []runs.Parameter{{Name: "a", Value: p[0]}, {Name: "b", Value: p[1]}}
	}
	scalings := NewStudy(set).Scalings(set)
	expect(t, "%.4f", []Number{scalings[0].Fits[0].Exponent, scalings[1].Fits[0].Exponent}, "[2.0000 1.0000]")
}

func TestARacedRunIsOnlyABound(t *testing.T) {
	leader := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	study := NewStudy(setOf(leader, scaled(-3, leader), scaled(-4, leader), scaled(10, leader)))
	ranking := study.Rank()
	raced := ranking.Solvers[1]
	encoded, err := json.Marshal(raced)
	if err != nil || !strings.Contains(string(encoded), `"par2":null,"par10":null,"sgm":null,"at_least":{"par2":13.5,`) {
		t.Errorf("got %s, %v", encoded, err)
	}
	expect(t, "%v", []Number{ranking.VirtualBest.PAR2, ranking.Solvers[0].Shapley}, "[4.5 NaN]")
	expect(t, "%v", Solved(study.Cells[1]), "{[] 3}")
	for _, test := range []struct {
		a, b int
		want string
	}{{0, 1, "3.00 at_least slower"}, {1, 0, "0.33 at_most faster"}, {1, 2, "NaN either_way unclear"}, {3, 1, "NaN either_way unclear"}} {
		c := study.Compare(test.a, test.b)
		expect(t, "%s", fmt.Sprintf("%.2f %s %s", c.Ratio, c.Bound, c.Verdict), test.want)
	}
}

func TestRepetitionsCountAsOne(t *testing.T) {
	a := slices.Repeat([]float64{1}, 60)
	b := slices.Repeat([]float64{1.5, 1.4, 1.3, 0.8}, 15)
	set := setOf(a, b)
	expect(t, "%v", NewStudy(set).Compare(0, 1).Verdict, "slower")
	for i := range set.Instances {
		set.Instances[i].ParameterSet = fmt.Sprint(i % 4)
	}
	c := NewStudy(set).Compare(0, 1)
	expect(t, "%s", fmt.Sprint(c.Verdict, " ", c.Groups), "unclear 4")
}

func TestOneHugeLossDoesNotHideManySmallOnes(t *testing.T) {
	a := slices.Repeat([]float64{0.01}, 20)
	b := append(slices.Repeat([]float64{0.0105}, 19), limit)
	if c := NewStudy(setOf(a, b)).Compare(0, 1); c.Verdict != Slower || c.Low < 1.049 {
		t.Errorf("got %+v", c)
	}
}

func TestTooFewInstancesGiveNoVerdict(t *testing.T) {
	c := NewStudy(setOf([]float64{1, 0}, []float64{9, 9})).Compare(0, 1)
	if c.Verdict != Unclear || c.Doubt == "" || c.Ratio < 8.99 || c.Low != 0 || c.High.Known() {
		t.Errorf("got %+v", c)
	}
}

func TestAWrongAnswerRulesOutWinning(t *testing.T) {
	times := slices.Repeat([]float64{1, 1.1}, 300)
	set := setOf(times, scaled(50, times))
	expect(t, "%q", NewStudy(set).Rank().Winner, `"A"`)
	set.Runs[0].Status = runs.Wrong
	expect(t, "%q", NewStudy(set).Rank().Winner, `""`)
}

func TestObjectivesFollowTheirDirection(t *testing.T) {
	low := []float64{-10, 20, 30, 40, 50, 60, 70}
	set := setOf(low, low)
	set.Measure = table.Objective
	for r, run := range set.Runs {
		set.Runs[r].Status, set.Runs[r].Objective = runs.OK, low[run.Instance]+float64(run.Solver)
	}
	expect(t, "%v", NewStudy(set).Compare(0, 1).Verdict, "worse")
	set.Maximize = true
	ranking := NewStudy(set).Rank()
	expect(t, "%s", fmt.Sprintf("%s %d %v %v", ranking.Winner, ranking.Solvers[0].Wins, ranking.Solvers[0].Gap, ranking.Solvers[0].PAR2), "B 7 0 NaN")
}

func TestDriftIsNeverCredited(t *testing.T) {
	old := []float64{1, 2, 3, 4, 5, 6, 7, 8}
	earlier := runs.Solver{Sitting: "monday", Version: "1", CPUModels: []string{"Zen"}}
	later := runs.Solver{Sitting: "friday", Version: "2", CPUModels: []string{"Zen"}}
	reused := setOf(old, old)
	reused.Solvers[1].Drift = 0.5
	for name, test := range map[string]struct {
		factor  float64
		change  func(a, b *runs.Solver)
		control *runs.Set
		want    Verdict
	}{
		"interleaved":               {0.97, func(a, b *runs.Solver) { b.Sitting = a.Sitting }, nil, Faster},
		"apart":                     {0.85, nil, nil, Unclear},
		"far beyond drift":          {0.5, nil, nil, Faster},
		"a steady control":          {0.85, nil, setOf(old, scaled(1.01, old)), Faster},
		"a control that gained too": {0.5, nil, setOf(old, scaled(0.52, old)), Unclear},
		"a control that is reused":  {0.5, nil, reused, Unclear},
		"the same program":          {0.5, func(a, b *runs.Solver) { b.Version = a.Version }, nil, Unclear},
		"another CPU":               {0.5, func(_, b *runs.Solver) { b.CPUModels = []string{"Xeon"} }, nil, Unclear},
		"a reused column":           {0.8, func(a, b *runs.Solver) { b.Sitting, a.Drift = a.Sitting, 0.82 }, nil, Unclear},
	} {
		set := setOf(old, scaled(test.factor, old))
		set.Solvers = []runs.Solver{earlier, later}
		if test.change != nil {
			test.change(&set.Solvers[0], &set.Solvers[1])
		}
		var controls []*runs.Set
		if test.control != nil {
			controls = append(controls, test.control)
		}
		if c := ChangesOf(set, controls); c.Verdict != test.want || (c.Doubt != "") != (test.want == Unclear) {
			t.Errorf("%s: got %s (%s)", name, c.Verdict, c.Doubt)
		}
	}
}

func TestSpeedupIsAgainstTheFewestCores(t *testing.T) {
	one := []float64{8, 16, 24}
	set := setOf(scaled(0.4, one), one, scaled(0.5, one), one)
	for s, cores := range []int{4, 1, 2} {
		set.Solvers[s].Series, set.Solvers[s].Cores = "mine", cores
	}
	speedups := NewStudy(set).Speedups()
	expect(t, "%s", fmt.Sprintf("%d %v %.1f %.1f", len(speedups), speedups[0].Cores, speedups[0].Gains[0].Ratio, speedups[0].Gains[1].Ratio), "1 [1 2 4] 2.0 2.5")
}
