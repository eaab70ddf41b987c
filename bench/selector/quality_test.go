// Package selector_test measures the solver selector. Run it with -bench . -benchtime 1x on an idle machine.
package selector_test

import (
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
			closed, _ := j.GapClosed(portfolio.Picks(picks), portfolio.Always(j.SingleBest()), nil)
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

// BenchmarkMIP reports PAR10 on ASlib's MIP-2016 by its own folds, as the mean of five seeds. The single best has 3008.
func BenchmarkMIP(b *testing.B) {
	t := read(b, "isa/aslib/MIP-2016")
	j := portfolio.NewScorer(t, portfolio.Label(t, selector.Goodness()), nil)
	for b.Loop() {
		var means []float64
		for seed := range uint64(5) {
			picks, err := selector.CrossValidate(b.Context(), t, t.Folds, 1+seed)
			testenv.Must(b, err)
			means = append(means, j.Average(portfolio.Picks(picks)).Mean)
		}
		b.ReportMetric(stat.Mean(means, nil), "PAR10")
		b.ReportMetric(slices.Min(means), "least-PAR10")
		b.ReportMetric(slices.Max(means), "most-PAR10")
		b.ReportMetric(j.Average(portfolio.Always(j.SingleBest())).Mean, "single-best")
		b.ReportMetric(j.Average(j.Oracle).Mean, "oracle")
	}
}
