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

func (tr *trainer) confusion(picks []int) [][]int {
	counts := make([][]int, len(tr.Charges))
	for s := range counts {
		counts[s] = make([]int, len(counts))
	}
	for row, pick := range picks {
		if best := tr.Labels.Best[row]; tr.IsBest(pick, row) {
			counts[pick][pick]++
		} else if best != portfolio.None {
			counts[best][pick]++
		}
	}
	return counts
}

// An importance adds up, over the models of all folds, the good picks that shuffling a feature loses.
type importance struct {
	*trainer
	predictions int // that one fold may spend
	folds       int // that have been added
	rows        float64
	lost        map[string]float64 // by feature
}

// newImportance spends about the same number of predictions on any table: a sample of a large one, and several shuffles
// of a small one.
func (tr *trainer) newImportance(folds int) *importance {
	const predictions = 100_000
	return &importance{trainer: tr, predictions: predictions / folds, lost: map[string]float64{}}
}

// add takes a model, and rows that did not train it.
func (im *importance) add(m *Model, rows []int) {
	const mostShuffles, leastRows = 3, 20
	rows = im.sample(rows, max(leastRows, im.predictions/len(m.Features)), 0)
	shuffles := min(mostShuffles, max(1, im.predictions/len(m.Features)/len(rows)))
	x := m.Scaler.Matrix(im.columnsOf(m), rows)
	good := func() int { return im.tally(rows, learn.Predict(m.Classifier, x, len(m.Solvers))).good }
	whole := good()
	for f, feature := range m.Features {
		values, rng := mat.Col(nil, f, x), random(im.options.Seed, shuffleStream, f)
		for range shuffles {
			for i, other := range rng.Perm(len(values)) {
				x.Set(i, f, values[other])
			}
			im.lost[feature.Name] += float64(whole-good()) / float64(shuffles)
		}
		x.SetCol(f, values)
	}
	im.folds++
	im.rows += float64(len(rows))
}

func (im *importance) ranking() []Importance {
	var ranking []Importance
	for _, name := range im.Table.FeatureNames() {
		ranking = append(ranking, Importance{name, im.lost[name] / im.rows})
	}
	slices.SortStableFunc(ranking, func(a, b Importance) int { return cmp.Compare(b.GoodLost, a.GoodLost) })
	return ranking
}

// rules scores the rules as they are printed, with their thresholds rounded.
func (tr *trainer) rules(train, test []int) Rules {
	const depth = 3
	m := tr.fit(finalist{kind: Tree, learner: learn.Tree{Criterion: learn.Gini, Depth: depth}}, train)
	paths := m.Classifier.(*learn.Ensemble).Trees[0].Paths(len(tr.Charges))
	var rules []Rule
	picks := make([]int, len(test))
	for _, path := range paths {
		rule, rows := Rule{Solver: tr.Table.Solvers[path.Class].Name, Conditions: []Condition{}}, table.UpTo(len(test))
		for _, step := range path.Steps {
			scale := m.Scaler[step.Feature]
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
			picks[i] = path.Class
			if tr.Labels.Good[path.Class][test[i]] {
				rule.Good++
			}
		}
		rule.Rows = len(rows)
		rules = append(rules, rule)
	}
	return Rules{rules, scoreRows(tr.Scorer, test, tr.decisionsOf(picks), slices.Repeat([]int{m.SingleBest}, len(test)))}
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
