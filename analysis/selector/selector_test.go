package selector

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func train(t *testing.T, input *table.Table, kinds ...Kind) *Study {
	t.Helper()
	study, err := Train(t.Context(), input, Options{Kinds: kinds, Seed: 1}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return study
}

func file(t *testing.T, m *Model) []byte {
	t.Helper()
	var written bytes.Buffer
	if err := m.Write(&written); err != nil {
		t.Fatal(err)
	}
	return written.Bytes()
}

func TestGridsHaveThePapersSizes(t *testing.T) {
	// The paper's program has 15 for the SVM, without the linear kernel of its text.
	for kind, want := range map[Kind]int{KNN: 12, SVM: 20, Tree: 32, Forest: 64, MLP: 36, AdaBoost: 30} {
		distinct := map[string]bool{}
		for _, learner := range kind.grid() {
			distinct[learner.String()] = true
		}
		if len(distinct) != want {
			t.Errorf("%s has %d settings, want %d", kind, len(distinct), want)
		}
	}
}

func TestEveryKindLearnsAndSurvivesItsFile(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 1)
	for _, kind := range Kinds() {
		if testing.Short() && kind == MLP {
			continue // Its search takes a minute under the race detector.
		}
		s := train(t, input, kind)
		if score := s.Contenders[0].Test; score.Selector.Accuracy.Value < 0.8 || score.GapClosed.Value < 0.8 {
			t.Errorf("%s scores %+v", kind, score)
		}
		m, err := Read(bytes.NewReader(file(t, s.Model)))
		if err != nil {
			t.Fatal(err)
		}
		p, err := m.Predict(input)
		if err != nil || !reflect.DeepEqual(*p.Score, s.Contenders[0].Test) {
			t.Errorf("%s from its file picks or scores otherwise: %v", kind, err)
		}
	}
}

func TestTheTestRowsShapeNothing(t *testing.T) {
	input := tabletest.Study(400, 4, 3, 1)
	first := train(t, input, Runtime, Tree)
	groups := input.Groups()
	if tested := table.Pick(groups, first.Test); len(first.Test) != 80 || slices.ContainsFunc(first.Train, func(row int) bool { return slices.Contains(tested, groups[row]) }) {
		t.Fatalf("the %d test rows share a parameter set with the training rows", len(first.Test))
	}
	// The winners stay, since the split spreads them evenly.
	for _, row := range first.Test {
		for _, feature := range input.Features {
			feature.Values[row] *= 1e6
		}
		for s, solver := range input.Solvers {
			solver.Values[row] *= 1e-9
			if s != first.Labels.Best[row] {
				solver.Values[row] *= 1e15
			}
		}
	}
	if second := train(t, input, Runtime, Tree); !bytes.Equal(file(t, first.Model), file(t, second.Model)) {
		t.Error("other values in the test rows give another model")
	}
}

func TestAHugeGroupIsNotTheTest(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 1)
	input.ParameterSets = slices.Concat(make([]string, 140), input.Instances[140:])
	if s := train(t, input, Tree); len(s.Test) > input.Len()/5 {
		t.Errorf("%d of %d rows are set aside", len(s.Test), input.Len())
	}
}

func TestTheNumberOfCoresChangesNothing(t *testing.T) {
	input := tabletest.Study(300, 4, 3, 1)
	first := train(t, input, Runtime, Tree)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if second := train(t, input, Runtime, Tree); !reflect.DeepEqual(first.Contenders, second.Contenders) || !reflect.DeepEqual(first.Model, second.Model) {
		t.Error("one core gives another study")
	}
}

func TestHalvingComesCloseToTheWholeGrid(t *testing.T) {
	input := tabletest.Study(3000, 4, 3, 2)
	whole, err := Train(t.Context(), input, Options{Kinds: []Kind{Tree}, Exhaustive: true, Seed: 1}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	if lost := whole.Contenders[0].ValidationAccuracy - train(t, input, Tree).Contenders[0].ValidationAccuracy; lost < 0 || lost > 0.02 {
		t.Errorf("halving loses %g of accuracy", lost)
	}
}

func TestVerdicts(t *testing.T) {
	noise := tabletest.Study(400, 3, 2, 2).Features
	for name, test := range map[string]struct {
		change func(*table.Table)
		want   Verdict
	}{
		"telling features": {func(*table.Table) {}, Beats},
		"costly features": {func(in *table.Table) {
			in.Measure, in.FeatureCosts = table.Time, slices.Repeat([]float64{10}, in.Len())
		}, FeaturesTooCostly},
		"one solver always wins": {func(in *table.Table) {
			for row := range in.Len() {
				in.Solvers[0].Values[row] = 2 * in.Solvers[1].Values[row]
			}
		}, DoesNotBeat},
		"more is better": {func(in *table.Table) { in.Measure, in.Maximize = table.Objective, true }, Beats},
		"racing stopped every loser": {func(in *table.Table) {
			in.Features, in.Measure = []table.Column{noise[0], noise[1], {Name: "other", Values: in.Features[0].Values}}, table.Time
			race(in)
		}, Unproven},
	} {
		input := tabletest.Study(400, 3, 2, 1)
		test.change(input)
		if score := train(t, input, Runtime).Contenders[0].Test; score.Verdict != test.want {
			t.Errorf("%s: the verdict is %s on %+v", name, score.Verdict, score)
		}
	}
}

// race turns the slower of two solvers into a bound.
func race(t *table.Table) {
	t.Solvers[0].Bounds, t.Solvers[1].Bounds = table.Blank(t.Len()), table.Blank(t.Len())
	for row := range t.Len() {
		winner, loser := t.Solvers[0], t.Solvers[1]
		if loser.Values[row] < winner.Values[row] {
			winner, loser = loser, winner
		}
		loser.Values[row], loser.Statuses[row], loser.Bounds[row] = math.NaN(), table.Cutoff, 1.25*winner.Values[row]
	}
}

func picking(solvers ...int) []Decision {
	decisions := make([]Decision, len(solvers))
	for i, solver := range solvers {
		decisions[i].Solver = solver
	}
	return decisions
}

func TestScoresAreWhatTheyAreDefinedAs(t *testing.T) {
	nan := math.NaN()
	input := &table.Table{
		Instances: []string{"a", "b", "c", "d"}, Features: []table.Column{{Name: "f", Values: []float64{1, 2, 3, 4}}},
		Solvers: []table.Solver{table.NewSolver("x", []float64{1, 8, 4, 2}), table.NewSolver("y", []float64{1, 2, 4.1, nan})},
		Measure: table.Time, TimeLimit: 10, FeatureCosts: []float64{1, 1, 0, 0},
	}
	j, rows := newScorer(input, 1), table.UpTo(4)
	s := scoreRows(j, rows, picking(1, 1, 1, 0), []int{0, 0, 0, 0})
	got := []float64{s.Selector.Accuracy.Value, s.Selector.Good.Value, s.Baseline.Good.Value, s.Oracle.Mean, s.GapClosed.Value, s.NetGapClosed.Value}
	if want := []float64{0.75, 1, 0.75, 2.25, 5.9 / 6, 3.9 / 6}; !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if s.Verdict != Unproven || s.Selector.Good.Low > 0.4 {
		t.Errorf("four instances give the verdict %s, and the share %v", s.Verdict, s.Selector.Good)
	}
	s = scoreRows(j, rows, picking(0, 0, 0, 1), []int{0, 0, 0, 0})
	if s.Selector.Average.Mean != 113.0/4 || s.Selector.Average.Stopped != 0.25 {
		t.Errorf("a pick without a result averages %+v", s.Selector.Average)
	}
}

func TestExplanationsFindTheCause(t *testing.T) {
	s := train(t, tabletest.Study(600, 3, 2, 1), Runtime)
	if s.Importance[0].Feature != "f1" || s.Importance[0].GoodLost < 0.2 || s.Importance[1].GoodLost > 0.1 {
		t.Errorf("the importances are %v", s.Importance)
	}
	covered := 0
	for _, rule := range s.Rules.Rules {
		covered += rule.Rows
	}
	if covered != s.Table.Len()/5 || s.Rules.Rules[0].Conditions[0].Feature != "f1" || s.Rules.Test.Selector.Good.Value < 0.85 {
		t.Errorf("the rules are %+v", s.Rules)
	}
	if right := float64(s.Confusion[0][0]+s.Confusion[1][1]) / float64(s.Table.Len()); right != s.Score.Selector.Accuracy.Value {
		t.Errorf("the confusion matrix %v disagrees with the accuracy", s.Confusion)
	}
}

func TestAFamilyIsHeldOutWhole(t *testing.T) {
	// In one family the solvers trade places, which only its own rows could teach.
	input := tabletest.Study(400, 3, 2, 1)
	for _, row := range table.Where(input.Len(), func(row int) bool { return input.Sources[row] == "family0" }) {
		input.Solvers[0].Values[row], input.Solvers[1].Values[row] = input.Solvers[1].Values[row], input.Solvers[0].Values[row]
		input.Features[0].Values[row] *= 1e6
	}
	families := train(t, input, Runtime).Families
	if first := families.Each[0]; first.Name != "family0" || first.Selector.Good.Value > 0.2 || families.Pooled.Instances != 400 {
		t.Errorf("the unseen family scores %+v", first)
	}
}

func TestAFamilyIsNotLearnedFromItsRepetitionsElsewhere(t *testing.T) {
	input := tabletest.Study(400, 3, 2, 1)
	for _, row := range table.Where(input.Len(), func(row int) bool { return input.Sources[row] == "family0" }) {
		input.Solvers[0].Values[row], input.Solvers[1].Values[row] = input.Solvers[1].Values[row], input.Solvers[0].Values[row]
		input.Features[0].Values[row] *= 1e6
		if row%5 > 1 {
			input.Sources[row] = "again"
		}
	}
	each := train(t, input, Runtime).Families.Each
	if last := each[len(each)-1]; last.Name != "family0" || last.Selector.Good.Value > 0.2 {
		t.Errorf("the unseen family scores %+v", last)
	}
	for row := range input.Sources {
		input.Sources[row] = []string{"monday", "tuesday"}[row%2]
	}
	if families := train(t, input, Tree).Families; families != nil {
		t.Errorf("two runs of one grid count as families: %+v", families.Pooled)
	}
}

func TestFeaturesMatchByName(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 1)
	s := train(t, input, Tree)
	other := input.Rows(s.Test)
	want := predict(t, s.Model, other).Picks
	slices.Reverse(other.Features)
	other.Solvers, other.Features[0].Name = nil, "F2"
	other.Features[2].Values[0], other.Features[2].Values[1] = 1e12, math.NaN()
	p, err := s.Model.Predict(other)
	if err != nil || !slices.Equal(p.Picks[2:], want[2:]) || !slices.Contains(p.Outside[0], "f0") || p.Score != nil {
		t.Fatalf("got %+v, %v", p, err)
	}
	picker, err := s.Model.Picker(other.FeatureNames())
	for row := range other.Len() {
		if err != nil || picker.Pick([]float64{other.Features[0].Values[row], other.Features[1].Values[row], other.Features[2].Values[row]}) != p.Picks[row] {
			t.Fatalf("row %d alone is picked otherwise: %v", row, err)
		}
	}
	other.Features = other.Features[1:]
	if _, err := s.Model.Predict(other); !usage.Is(err) || !strings.Contains(err.Error(), "f2") {
		t.Errorf("a missing feature gives %v", err)
	}
}

func TestAnyDamageToAFileIsRefused(t *testing.T) {
	whole := file(t, train(t, tabletest.Study(50, 3, 2, 1), Tree).Model)
	for i := range whole {
		changed := slices.Clone(whole)
		changed[i] ^= 1
		for _, damaged := range [][]byte{changed, whole[:i]} {
			if _, err := Read(bytes.NewReader(damaged)); err == nil {
				t.Fatalf("a file that is damaged at byte %d was read", i)
			}
		}
	}
}

// The stored models are of every type of classifier. They must open, and pick the same, in every later release.
func TestFormat1StillOpens(t *testing.T) {
	input, err := load.Table("testdata/format1/table.csv")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"ensemble", "neighbours", "machines", "members"} {
		path := "testdata/format1/" + kind
		m, err := Load(path + ".model")
		if err != nil {
			t.Fatal(err)
		}
		want, err := os.ReadFile(path + ".picks")
		if err != nil {
			t.Fatal(err)
		}
		p, err := m.Predict(input)
		if err != nil || !slices.Equal(table.Pick(m.Solvers, p.Picks), strings.Fields(string(want))) || p.Score.Instances != input.Len()/5 {
			t.Errorf("%s picks or scores otherwise: %+v, %v", kind, p, err)
		}
	}
}

func TestUnusableTablesAreRefused(t *testing.T) {
	for want, input := range map[string]*table.Table{
		"nothing to choose": tabletest.Study(100, 3, 1, 1),
		"needs 10 sets":     tabletest.Study(45, 3, 2, 1),
	} {
		if _, err := Train(t.Context(), input, Options{}, func(string) {}); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Train(ctx, tabletest.Study(100, 3, 2, 1), Options{}, func(string) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
