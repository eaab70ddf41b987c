package learn_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/learn/learntest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
)

func TestAsAccurateAsScikitLearn(t *testing.T) {
	split, theirs := learntest.Pilot(t), map[string]float64{}
	for _, row := range testenv.Rows(t, testenv.Data(t, "mincost/selection/sklearn.csv")) {
		if row["preprocessing"] != "raw" {
			theirs[row["classifier"]] = row.Number("test_accuracy")
		}
	}
	labels := split.Test.Labels
	if first := table.Where(len(labels), func(row int) bool { return labels[row] == 0 }); len(labels) != 622 ||
		math.Abs(float64(len(first))/622-theirs["single_best_NS"]) > 1e-4 {
		t.Fatalf("NS wins %d of %d test rows, which is not the authors' split", len(first), len(labels))
	}
	theirNames := map[string]string{"tree": "decision_tree", "forest": "random_forest", "boosting": "hist_gradient_boosting"}
	for _, entry := range learntest.Table4() {
		t.Run(entry.Name, func(t *testing.T) {
			want, ok := theirs[cmp.Or(theirNames[entry.Name], entry.Name)]
			if !ok {
				t.Fatal("sklearn.csv has no such row")
			}
			for seed := range uint64(3) {
				_, got := split.Run(entry.Learner, seed)
				t.Logf("seed %d: %.2f%% beside %.2f%%", seed, 100*got, 100*want)
				if got < want-0.02 {
					t.Error("that is over 2 points less")
				}
			}
		})
	}
}
