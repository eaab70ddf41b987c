// Package selector_test measures the solver selector. Run it with -bench . -benchtime 1x on an idle machine.
package selector_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

func read(b *testing.B, name string) *table.Table {
	t, err := load.Table(testenv.Data(b, name))
	testenv.Must(b, err)
	return t
}

// BenchmarkQuality scores the default model and scikit-learn's on the same ten grouped shuffles of five folds.
// Target: ahead of all four in both the share of good picks and the gap closed. It takes no timings.
func BenchmarkQuality(b *testing.B) {
	for _, name := range []string{"M0", "M2"} {
		t := read(b, "isa/Metadata_"+name+".csv")
		j := portfolio.NewScorer(t, portfolio.Label(t, selector.Goodness()), func() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) })
		b.Run(name+"/solverfarm", func(b *testing.B) {
			shuffles(b, j, func(folds learn.Folds) []int {
				picks, err := selector.CrossValidate(b.Context(), t, folds, 1)
				testenv.Must(b, err)
				return picks
			})
		})
		for _, model := range []string{"forest-classify", "forest-regress", "boosting-classify", "boosting-regress"} {
			b.Run(name+"/sklearn-"+model, func(b *testing.B) {
				shuffles(b, j, func(folds learn.Folds) []int { return peerPicks(b, j, model, folds) })
			})
		}
	}
}

func shuffles(b *testing.B, j *portfolio.Scorer, crossValidate func(learn.Folds) []int) {
	for b.Loop() {
		var good, gap []float64
		for seed := range uint64(10) {
			picks := crossValidate(learn.GroupedFolds(j.Groups, nil, 5, rand.New(rand.NewPCG(seed, 0))))
			closed, _ := j.GapClosed(j.ChargesOf(portfolio.Picks(picks)), portfolio.Always(j.SingleBest()))
			gap = append(gap, closed.Value)
			good = append(good, j.Share(portfolio.Flags(len(picks), func(i int) bool { return j.Labels.Good[picks[i]][i] })).Value)
		}
		b.ReportMetric(100*stat.Mean(good, nil), "good-%")
		b.ReportMetric(stat.Mean(gap, nil), "gap")
		b.ReportMetric(slices.Min(gap), "least-gap")
		b.ReportMetric(slices.Max(gap), "most-gap")
	}
}

func peerPicks(b *testing.B, j *portfolio.Scorer, model string, folds learn.Folds) []int {
	peer.NeedSklearn(b)
	task := struct {
		Model    string      `json:"model"`
		Features [][]float64 `json:"features"`
		Times    [][]float64 `json:"times"`
		Best     []int       `json:"best"`
		Folds    []int       `json:"folds"`
	}{Model: model, Times: j.Charges, Best: j.Labels.Best, Folds: folds}
	for _, feature := range j.Table.Features {
		task.Features = append(task.Features, feature.Values)
	}
	return peer.Python[[]int](b, "peer.py", nil, task)
}

// bestPublished is the highest share of the gap that a published selector closes on each scenario.
var bestPublished = []struct {
	scenario string
	closed   float64
}{
	{"ASP-POTASSCO", 0.80}, {"CPMP-2015", 0.74}, {"CSP-2010", 0.83}, {"MAXSAT12-PMS", 0.90},
	{"QBF-2011", 0.95}, {"SAT11-HAND", 0.75}, {"SAT12-INDU", 0.56},
}

// BenchmarkASlib reports the gap closed by ASlib's rules and folds, as the mean of three seeds. It takes no timings.
// Targets: 0.81 on average over the seven scenarios, and none more than 0.05 below its best published figure.
func BenchmarkASlib(b *testing.B) {
	var all []float64
	for _, published := range bestPublished {
		b.Run(published.scenario, func(b *testing.B) {
			all = append(all, gapClosed(b, published.scenario))
			b.ReportMetric(published.closed, "best-published")
		})
	}
	b.Logf("the mean of %d scenarios is %.3f", len(all), stat.Mean(all, nil))
	// No choice in the scheduler's design was made with this one in view.
	b.Run("MIP-2016", func(b *testing.B) { gapClosed(b, "MIP-2016") })
}

func gapClosed(b *testing.B, scenario string) float64 {
	t := read(b, "isa/aslib/"+scenario)
	var closed, par10 []float64
	for seed := range uint64(3) {
		s, err := selector.Train(b.Context(), t, selector.Options{Seed: 1 + seed}, func(string) {})
		testenv.Must(b, err)
		own := s.OwnFolds
		closed = append(closed, cmp.Or(own.NetGapClosed, own.GapClosed).Value)
		par10 = append(par10, own.NetMean)
	}
	b.ReportMetric(stat.Mean(closed, nil), "gap")
	b.ReportMetric(slices.Min(closed), "least-gap")
	b.ReportMetric(slices.Max(closed), "most-gap")
	b.ReportMetric(stat.Mean(par10, nil), "PAR10")
	return stat.Mean(closed, nil)
}
