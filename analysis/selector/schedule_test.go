package selector

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// timed returns a table with a limit of 100 s, from each row's features and times.
func timed(t rapid.TB, rows int, row func(i int) (features, times []float64)) *table.Table {
	input := &table.Table{Name: "timed"}
	for i := range rows {
		features, times := row(i)
		input.Instances = append(input.Instances, fmt.Sprint("row", i, "x"))
		for f, value := range features {
			if i == 0 {
				input.Features = append(input.Features, table.Column{Name: fmt.Sprint("f", f)})
			}
			input.Features[f].Values = append(input.Features[f].Values, value)
		}
		for s, value := range times {
			if i == 0 {
				input.Solvers = append(input.Solvers, table.NewSolver(fmt.Sprint("s", s), make([]float64, rows)))
			}
			input.Solvers[s].Values[i] = value
		}
	}
	if err := input.SetTimeLimit(100); err != nil {
		t.Fatal(err)
	}
	return input
}

// onlyOne returns the times of three solvers, of which only one finishes.
func onlyOne(solver int, seconds float64) []float64 {
	times := []float64{100, 100, 100}
	times[solver] = seconds
	return times
}

func TestASlibsRules(t *testing.T) {
	input := timed(t, 1, func(int) (features, times []float64) { return []float64{1}, []float64{95, 30, 100} })
	input.FeatureCosts = []float64{66}
	input.Steps = []table.Step{
		{Name: "cheap", Costs: []float64{1}},
		{Name: "dear", Requires: []string{"cheap"}, Costs: []float64{5}},
		{Name: "solves", Costs: []float64{60}, Presolved: []bool{true}},
	}
	cheap, dear := []string{"cheap"}, []string{"dear"}
	for name, test := range map[string]struct {
		decision Decision
		want     attempt
	}{
		"only the steps in use cost":  {Decision{Solver: 0, Steps: cheap}, attempt{charge: 95, featureSeconds: 1}},
		"required steps push it over": {Decision{Solver: 0, Steps: dear}, attempt{charge: 1000, stopped: true, pushed: true}},
		"a time-out costs no more":    {Decision{Solver: 2, Steps: dear}, attempt{pick: 2, charge: 1000, stopped: true}},
		"a step solves it":            {Decision{Solver: 2, Steps: []string{"solves"}}, attempt{pick: 2, featureSeconds: 60}},
		"the presolver saves the features": {
			Decision{Steps: dear, Scheduled: true, Presolve: []Run{{2, 4}, {1, 40}}}, attempt{charge: 34}},
		"each run starts afresh": {
			Decision{Steps: dear, Scheduled: true, Presolve: []Run{{1, 20}}, Runs: []Run{{1, 20}, {2, 4}, {1, 50}}}, attempt{charge: 74, featureSeconds: 6}},
		"no schedule outlasts the limit": {
			Decision{Steps: cheap, Scheduled: true, Runs: []Run{{2, 69}, {1, 50}}}, attempt{charge: 1000, stopped: true}},
	} {
		if got := play(newScorer(input, 1), []int{0}, []Decision{test.decision})[0]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestFeaturesThatPushRunsPastTheLimitDoNotPay(t *testing.T) {
	input := timed(t, 100, func(i int) (features, times []float64) {
		return []float64{float64(i)}, map[bool][]float64{true: {60, 90}, false: {90, 60}}[i < 50]
	})
	input.FeatureCosts = slices.Repeat([]float64{45}, 100)
	if s := train(t, input).Score; s.Pushed != 100 || s.NetMean != 1000 || s.Verdict != FeaturesTooCostly {
		t.Errorf("got %+v", s)
	}
}

func TestAScheduleSolvesWhatNoPickCan(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	input := timed(t, 150, func(i int) (features, times []float64) {
		return []float64{rng.Float64()}, onlyOne(i%3, 1+5*rng.Float64())
	})
	s := train(t, input)
	if s.Score.Selector.Average.Stopped > 0 || s.Score.Selector.Good.Value > 0.5 || s.Score.GapClosed.Value < 0.95 {
		t.Errorf("with features that are noise, it scores %+v", s.Score)
	}
}

func TestALongRunGetsTheWholeLimit(t *testing.T) {
	input := timed(t, 150, func(i int) (features, times []float64) {
		return []float64{float64(i%3) + float64(i)/1000}, onlyOne(i%3, 90)
	})
	if s := train(t, input).Score; s.Selector.Average.Stopped > 0 {
		t.Errorf("with features that tell all, it scores %+v", s)
	}
}

// stepped has a cheap step that tells which solver finishes, a dear one that tells nothing, and one outside the defaults.
// The first solver solves two rows of three at once, and the cheap step fails on every tenth.
func stepped(t *testing.T) *table.Table {
	rng := rand.New(rand.NewPCG(2, 1))
	input := timed(t, 300, func(i int) (features, times []float64) {
		winner := 1 + i%2
		features, times = []float64{float64(winner) + rng.Float64()/2, rng.Float64(), rng.Float64()}, onlyOne(winner, 40+30*rng.Float64())
		if i%3 > 0 {
			times[0] = 0.1
		}
		if i%10 == 1 {
			features = table.Blank(3)
		}
		return features, times
	})
	each := func(seconds float64) []float64 { return slices.Repeat([]float64{seconds}, input.Len()) }
	input.FeatureCosts = each(145)
	input.Steps = []table.Step{
		{Name: "cheap", Features: []string{"f0"}, Default: true, Costs: each(10)},
		{Name: "dear", Features: []string{"f1"}, Requires: []string{"cheap"}, Default: true, Costs: each(35)},
		{Name: "extra", Features: []string{"f2"}, Costs: each(100)},
	}
	return input
}

func TestStepsPresolverAndFallbackAreChosen(t *testing.T) {
	input := stepped(t)
	s := train(t, input)
	m := s.Model
	if !slices.Equal(m.Steps, []string{"cheap"}) || len(m.Features) != 1 || len(m.Scheduler.Presolve) != 1 || m.Scheduler.Presolve[0].Solver != 0 {
		t.Errorf("the model pays for %v, and presolves with %v", m.Steps, m.Scheduler.Presolve)
	}
	if s.Score.Instances != 300 || *s.Score.FeatureCost > 4 || s.Score.NetGapClosed.Value < 0.75 {
		t.Errorf("it scores %+v, with features of %g s", s.Score, *s.Score.FeatureCost)
	}
	again := testenv.Sure(Read(bytes.NewReader(file(t, m))))
	input.Instances[0] = "new"
	if want := predict(t, m, input); !reflect.DeepEqual(predict(t, again, input), want) || len(want.Decisions[0].Runs) == 0 {
		t.Error("the model decides otherwise from its file")
	}
	picker := testenv.Sure(again.Picker([]string{"f0"}))
	if got := picker.Schedule(nil, 80); !reflect.DeepEqual(got, m.Scheduler.Fallback(80)) || got[0].Seconds > 80 {
		t.Errorf("without features it runs %v", got)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	input.Instances[0] = s.Table.Instances[0]
	if !reflect.DeepEqual(train(t, input).Model, m) {
		t.Error("one core gives another model")
	}
}

func TestADearStepIsDroppedWithoutTimeOuts(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 1))
	input := timed(t, 100, func(i int) (features, times []float64) {
		return []float64{float64(i), rng.Float64()}, map[bool][]float64{true: {0.01, 0.05}, false: {0.05, 0.01}}[i < 50]
	})
	input.FeatureCosts = slices.Repeat([]float64{1}, 100)
	input.Steps = []table.Step{
		{Name: "free", Features: []string{"f0"}, Default: true},
		{Name: "dear", Features: []string{"f1"}, Default: true, Costs: input.FeatureCosts},
	}
	if s := train(t, input); !slices.Equal(s.Model.Steps, []string{"free"}) || s.Score.NetGapClosed.Value < 0.9 {
		t.Errorf("the model pays for %v, and closes %+v", s.Model.Steps, s.Score.NetGapClosed)
	}
}

func TestAFoldsResultsShapeNoneOfItsDecisions(t *testing.T) {
	input := stepped(t)
	for i := range input.Len() {
		input.Folds = append(input.Folds, i/100)
	}
	before := train(t, input).Decisions[:100]
	for row := range 100 {
		for s, solver := range input.Solvers {
			solver.Values[row], solver.Statuses[row] = float64(3-s), table.Measured
		}
	}
	if after := train(t, input).Decisions[:100]; !before[0].Scheduled || !reflect.DeepEqual(before, after) {
		t.Error("the decisions changed")
	}
}

func TestEveryScheduleFitsTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		solvers := rapid.IntRange(2, 4).Draw(t, "solvers")
		input := timed(t, 12, func(i int) (features, times []float64) {
			features = []float64{rapid.SampledFrom([]float64{float64(i), math.NaN()}).Draw(t, "feature")}
			return features, rapid.SliceOfN(rapid.SampledFrom([]float64{100, 100, 0, 1e-9, 3, 99.9}), solvers, solvers).Draw(t, "times")
		})
		input.FeatureCosts = rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, 50, 100, 1e6}), 12, 12).Draw(t, "costs")
		s, err := Train(t.Context(), input, Options{}, func(string) {})
		if err != nil {
			t.Skip(err)
		}
		for row, d := range s.Decisions {
			left := max(0, 100-Seconds(d.Presolve)-input.FeatureCosts[row])
			if d.Scheduled && (math.Abs(Seconds(d.Runs)-left) > 1e-9 || !validRuns(d.Runs, solvers)) {
				t.Fatalf("%g s are left for %v", left, d.Runs)
			}
		}
		if err := s.Model.check(); err != nil || math.IsNaN(s.Score.NetMean) {
			t.Fatalf("%v, %+v", err, s.Score)
		}
	})
}

// On this scenario no pick closes a third of the gap. The single best and the oracle are those that ASlib publishes.
func TestPremarshalling(t *testing.T) {
	own := train(t, testenv.Sure(load.Table(testenv.Data(t, "isa/aslib/CPMP-2015")))).OwnFolds
	if math.Round(own.HindsightAverage.Mean) != 7003 || math.Round(own.Oracle.Mean) != 228 || own.GapClosed.Value < 0.74 {
		t.Errorf("got %+v", own)
	}
}

// The means of train and of report must be the same numbers.
func TestTheRivalsHaveTheReportsPAR10(t *testing.T) {
	input := stepped(t)
	s, study := train(t, input).Score, compare.NewStudy(runs.OfTable(input))
	single := study.Total("", study.Cells[table.IndexOf(input.SolverNames(), s.SingleBest)])
	oracle := study.Total("", study.VirtualBest())
	if math.Abs(float64(single.PAR10)-s.Baseline.Average.Mean) > 1e-9 || math.Abs(float64(oracle.PAR10)-s.Oracle.Mean) > 1e-9 {
		t.Errorf("report has %v and %v, and train %v and %v", single.PAR10, oracle.PAR10, s.Baseline.Average.Mean, s.Oracle.Mean)
	}
}
