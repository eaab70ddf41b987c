package selector

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func predict(t *testing.T, m *Model, input *table.Table) *Prediction {
	t.Helper()
	p, err := m.Predict(input)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFurtherRepetitionsOfTrainingRowsAreNotScored(t *testing.T) {
	all := tabletest.Study(200, 3, 2, 1)
	s := train(t, all.Rows(table.Where(all.Len(), func(row int) bool { return row%5 == 0 })), Tree)
	if got := predict(t, s.Model, all).Score.Instances; got != 5*len(s.Test) {
		t.Errorf("%d instances are scored, of %d parameter sets that did not train the model", got, len(s.Test))
	}
}

func TestAnInstanceWithoutFeaturesGetsTheSingleBest(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 1)
	for _, feature := range input.Features {
		feature.Values[7], feature.Values[90] = math.NaN(), math.NaN()
	}
	s := train(t, input, Tree)
	p := predict(t, s.Model, input)
	if s.Score.Instances != 200 || p.Picks[7] != s.Model.SingleBest || p.Score.Selector != s.Contenders[0].Test.Selector || !strings.Contains(strings.Join(p.Notes, ""), "no features at all for 2 instances") {
		t.Errorf("got %+v", p)
	}
	if _, err := s.Model.Predict(input.Rows([]int{7, 90})); !usage.Is(err) {
		t.Errorf("a table without any value gives %v", err)
	}
}

func TestASingleBestByBoundsIsNoBaselineOnceMeasured(t *testing.T) {
	input := tabletest.Study(400, 3, 2, 1)
	slow := table.NewSolver("slow", table.Blank(input.Len()))
	slow.Bounds = table.Blank(input.Len())
	for row := range input.Len() {
		slow.Statuses[row], slow.Bounds[row] = table.Cutoff, 1.25*min(input.Solvers[0].Values[row], input.Solvers[1].Values[row])
	}
	input.Measure, input.Solvers = table.Time, append(input.Solvers, slow)
	s := train(t, input, Tree)
	if score := predict(t, s.Model, input).Score; score.SingleBest != "slow" || score.Baseline.Raced != len(s.Test) {
		t.Fatalf("with its bounds, the score is %+v", score)
	}
	for _, row := range s.Test {
		slow.Values[row], slow.Statuses[row] = 1000, table.Measured
	}
	p := predict(t, s.Model, input)
	if p.Score.SingleBest == "slow" || p.Score.Baseline.Average.Mean > 10 {
		t.Errorf("with its times, the score is %+v", p.Score)
	}
	// Without the training rows, nothing tells how it became the single best.
	notes := predict(t, s.Model, input.Rows(s.Test)).Notes
	if !slices.ContainsFunc(notes, func(note string) bool {
		return strings.Contains(note, p.Score.SingleBest+" has a better mean than slow")
	}) {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAScoreOnUndeclaredTimeOutsSaysSo(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 1)
	s := train(t, input, Tree)
	copy(input.Solvers[0].Values, []float64{600, 600, 600})
	if notes := predict(t, s.Model, input).Notes; !strings.Contains(strings.Join(notes, ""), "give --timeout") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestTrainingRowsGetTheirHeldOutPicks(t *testing.T) {
	input := tabletest.Study(200, 3, 3, 1)
	s := train(t, input.Rows(table.Where(input.Len(), func(row int) bool { return row%5 > 0 })))
	p := predict(t, s.Model, input)
	if len(s.Train) != 160 || !slices.Equal(table.Pick(p.Picks, p.Unseen), Picks(s.Decisions)) || !reflect.DeepEqual(*p.Score, s.Score) {
		t.Errorf("%d rows trained the model, and %d are scored: %+v, want %+v", len(s.Train), len(p.Unseen), p.Score, s.Score)
	}
}

func TestAnotherExtractorIsRefused(t *testing.T) {
	input := tabletest.Study(100, 3, 2, 1)
	input.FeatureSet, input.FeatureVersion = "mine", "first"
	m, err := Read(bytes.NewReader(file(t, train(t, input).Model)))
	if err != nil {
		t.Fatal(err)
	}
	predict(t, m, input)
	input.FeatureVersion = "second"
	if _, err := m.Predict(input); !usage.Is(err) || !strings.Contains(err.Error(), "extractor of the features has changed") {
		t.Errorf("got %v", err)
	}
}
