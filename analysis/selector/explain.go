package selector

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

func (tr *trainer) confusion(rows, picks []int) [][]int {
	counts := make([][]int, len(tr.Charges))
	for s := range counts {
		counts[s] = make([]int, len(counts))
	}
	for i, row := range rows {
		if best := tr.Labels.Best[row]; tr.IsBest(picks[i], row) {
			counts[picks[i]][picks[i]]++
		} else if best != portfolio.None {
			counts[best][picks[i]]++
		}
	}
	return counts
}

// importance spends about the same number of predictions on any table: a sample of a large one, and several shuffles
// of a small one.
func (tr *trainer) importance(m *Model, rows []int) []Importance {
	const predictions, mostShuffles = 200_000, 10
	rows = tr.sample(rows, predictions/len(m.Features), 0)
	shuffles := min(mostShuffles, predictions/len(m.Features)/len(rows))
	x := m.Scaler.Matrix(tr.columns, rows)
	good := func() float64 { return tr.tally(rows, learn.Predict(m.Classifier, x, len(m.Solvers))).goodShare() }
	whole := good()
	ranking := make([]Importance, len(m.Features))
	for f, feature := range m.Features {
		ranking[f].Feature = feature.Name
		values, rng := mat.Col(nil, f, x), random(tr.options.Seed, shuffleStream, f)
		for range shuffles {
			for i, other := range rng.Perm(len(values)) {
				x.Set(i, f, values[other])
			}
			ranking[f].GoodLost += (whole - good()) / float64(shuffles)
		}
		x.SetCol(f, values)
	}
	slices.SortStableFunc(ranking, func(a, b Importance) int { return cmp.Compare(b.GoodLost, a.GoodLost) })
	return ranking
}

// rules scores the rules as they are printed, with their thresholds rounded.
func (tr *trainer) rules(train, test, baseline []int) Rules {
	const depth = 3
	f := tr.fit(learn.Tree{Criterion: learn.Gini, Depth: depth}, train)
	paths := f.classifier.(*learn.Ensemble).Trees[0].Paths(len(tr.Charges))
	var rules []Rule
	picks := make([]int, len(test))
	for _, path := range paths {
		rule, rows := Rule{Solver: tr.Table.Solvers[path.Class].Name, Conditions: []Condition{}}, table.UpTo(len(test))
		for _, step := range path.Steps {
			scale := f.scaler[step.Feature]
			c := Condition{tr.Table.Features[step.Feature].Name, step.Above, tr.shortest(scale.Invert(step.Threshold), step.Feature, train)}
			rule.Conditions = append(rule.Conditions, c)
			rows = slices.DeleteFunc(rows, func(i int) bool {
				value := tr.columns[step.Feature][test[i]]
				if math.IsNaN(value) {
					value = scale.Median
				}
				return value > c.Threshold != c.Above
			})
		}
		for _, i := range rows {
			if picks[i] = path.Class; tr.Labels.Good[path.Class][test[i]] {
				rule.Good++
			}
		}
		rule.Rows = len(rows)
		rules = append(rules, rule)
	}
	return Rules{rules, scoreRows(tr.Scorer, test, picks, baseline)}
}

// shortest rounds a threshold to the fewest digits, from three, that move under a thousandth of the rows across it.
func (tr *trainer) shortest(threshold float64, feature int, rows []int) float64 {
	for digits := 3; digits < 17; digits++ {
		rounded, err := strconv.ParseFloat(strconv.FormatFloat(threshold, 'g', digits, 64), 64)
		moved := portfolio.Flags(len(rows), func(i int) bool {
			value := tr.columns[feature][rows[i]]
			return value > rounded != (value > threshold)
		})
		if err == nil && 1000*portfolio.Count(moved) < len(rows) {
			return rounded
		}
	}
	return threshold
}
