package isa

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/results/table"
)

func student(freedom float64) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: freedom} }

// twoSidedP takes the lower tail directly, since p reaches 1e-40.
func twoSidedP(t, freedom float64) float64 {
	switch {
	case math.IsInf(t, 0):
		return 0
	case math.IsNaN(t) || !(freedom > 0):
		return 1
	}
	return 2 * student(freedom).CDF(-math.Abs(t))
}

func correlationP(r float64, n int) float64 {
	return twoSidedP(r*math.Sqrt(float64(n-2)/max(0, 1-r*r)), float64(n-2))
}

// correlation is Pearson's, over the rows where y is present. It is 0 where undefined.
func correlation(x, y []float64) (r, p float64) {
	if floats.HasNaN(y) {
		rows := presentRows(y)
		x, y = table.Pick(x, rows), table.Pick(y, rows)
	}
	r = stat.Correlation(x, y, nil)
	if len(y) < 3 || math.IsNaN(r) {
		return 0, 1
	}
	return r, correlationP(r, len(y))
}

// correlationMatrix holds 0 for a constant column.
func correlationMatrix(columns [][]float64) *mat.SymDense {
	var m mat.SymDense
	stat.CorrelationMatrix(&m, matrixOf(columns), nil)
	for i, r := range m.RawSymmetric().Data {
		if math.IsNaN(r) {
			m.RawSymmetric().Data[i] = 0
		}
	}
	return &m
}

// A linearFit is a least-squares fit through the origin.
type linearFit struct {
	coefficients     []float64
	rank             int
	observed, fitted []float64
	squaredError     float64
}

// regress fits y, where it is present, to the columns of x.
func regress(x [][]float64, y []float64) linearFit {
	rows := presentRows(y)
	x = rowsOf(x, rows)
	fit := linearFit{coefficients: make([]float64, len(x)), observed: table.Pick(y, rows), fitted: make([]float64, len(rows))}
	if len(rows) == 0 {
		return fit
	}
	design := matrixOf(x)
	var xx mat.SymDense
	var xy mat.Dense
	xx.SymOuterK(1, design.T())
	xy.Mul(design.T(), matrixOf([][]float64{fit.observed}))
	if coefficients, rank := leastSquares(&xx, &xy); rank > 0 {
		fit.coefficients, fit.rank = mat.Col(nil, 0, coefficients), rank
	}
	for c, column := range x {
		floats.AddScaled(fit.fitted, fit.coefficients[c], column)
	}
	fit.squaredError = math.Pow(floats.Distance(fit.observed, fit.fitted, 2), 2)
	return fit
}

// A Regression explains one solver's measured values, after a Box-Cox transform and z-scoring of both sides.
type Regression struct {
	Solver       string    `json:"solver"`
	Terms        []string  `json:"terms"`
	Coefficients []float64 `json:"coefficients"`
	AdjustedR2   float64   `json:"adjusted_r2"`
	Instances    int       `json:"instances"`
}

// regressions fits each solver that has enough measured rows to the terms given for it (Tables 5 and 6 of the paper).
func regressions(t *table.Table, termsOf func(table.Solver) []table.Column) []Regression {
	all := []Regression{}
	for _, solver := range t.Solvers {
		terms := slices.DeleteFunc(slices.Clone(termsOf(solver)), table.Column.Constant)
		incomplete := incompleteRows(append([]table.Column{solver.Column}, terms...))
		rows := table.Where(t.Len(), func(i int) bool { return !incomplete[i] })
		if len(terms) == 0 || len(rows) < len(terms)+3 {
			continue
		}
		r := Regression{Solver: solver.Name, Instances: len(rows)}
		for i := range terms {
			terms[i].Values, r.Terms = table.Pick(terms[i].Values, rows), append(r.Terms, terms[i].Name)
		}
		y := normalisePerformance([][]float64{table.Pick(solver.Values, rows)})[0]
		if variance := stat.Variance(y, nil); variance > 0 {
			fit := regress(scale(fitScalers(terms, unclipped, true), terms), y)
			r.Coefficients, r.AdjustedR2 = fit.coefficients, 1-fit.squaredError/float64(len(rows)-fit.rank-1)/variance
			all = append(all, r)
		}
	}
	return all
}

// A FeatureTest compares a raw feature where a solver is good with the same feature where it is not.
// The tests take instances as independent.
type FeatureTest struct {
	Feature string `json:"feature"`
	Solver  string `json:"solver"`
	// The paper's Table 4: a t-test with pooled variance, and a 95% interval for the mean where the solver is good.
	PooledP  float64 `json:"p_pooled"`
	MeanLow  float64 `json:"mean_low"`
	MeanHigh float64 `json:"mean_high"`
	// Features are heavy-tailed and the tests many, so the rank test, with Holm's correction, is the one to trust.
	WelchP float64 `json:"p_welch"`
	RankP  float64 `json:"p_rank_holm"`
	// Larger is the chance that the feature is larger on a good row than on another.
	Larger        float64    `json:"larger"`
	GoodQuartiles [3]float64 `json:"good_quartiles"`
	BadQuartiles  [3]float64 `json:"bad_quartiles"`
}

// testFeatures leaves out a solver with fewer than two rows on either side.
func testFeatures(t *table.Table, features []table.Column, labels *portfolio.Labels) []FeatureTest {
	tests := []FeatureTest{}
	for _, feature := range features {
		order := presentRows(feature.Values)
		slices.SortFunc(order, func(i, j int) int { return cmp.Compare(feature.Values[i], feature.Values[j]) })
		for s, solver := range t.Solvers {
			var good, bad []float64
			for _, row := range order {
				if labels.Good[s][row] {
					good = append(good, feature.Values[row])
				} else {
					bad = append(bad, feature.Values[row])
				}
			}
			if len(good) >= 2 && len(bad) >= 2 {
				test := compareSamples(good, bad)
				test.Feature, test.Solver = feature.Name, solver.Name
				tests = append(tests, test)
			}
		}
	}
	uncorrected := make([]float64, len(tests))
	for i, test := range tests {
		uncorrected[i] = test.RankP
	}
	for i, corrected := range compare.Holm(uncorrected) {
		tests[i].RankP = corrected
	}
	return tests
}

// compareSamples takes sorted samples.
func compareSamples(good, bad []float64) FeatureTest {
	n1, n2 := float64(len(good)), float64(len(bad))
	mean1, variance1 := stat.MeanVariance(good, nil)
	mean2, variance2 := stat.MeanVariance(bad, nil)
	pooled := ((n1-1)*variance1 + (n2-1)*variance2) / (n1 + n2 - 2)
	error1, error2 := variance1/n1, variance2/n2
	weight := error1 / (error1 + error2)
	margin := student(n1-1).Quantile(0.975) * math.Sqrt(error1)
	quartiles := func(v []float64) [3]float64 {
		return [3]float64{quantile(v, 0.25), quantile(v, 0.5), quantile(v, 0.75)}
	}
	test := FeatureTest{
		PooledP: twoSidedP((mean1-mean2)/math.Sqrt(pooled*(1/n1+1/n2)), n1+n2-2),
		WelchP:  twoSidedP((mean1-mean2)/math.Sqrt(error1+error2), 1/(weight*weight/(n1-1)+(1-weight)*(1-weight)/(n2-1))),
		MeanLow: mean1 - margin, MeanHigh: mean1 + margin, GoodQuartiles: quartiles(good), BadQuartiles: quartiles(bad),
	}
	test.Larger, test.RankP = rankTest(good, bad)
	return test
}

// rankTest is the test of Mann and Whitney (1947) on sorted samples, by the normal approximation with ties.
func rankTest(a, b []float64) (larger, p float64) {
	pairs, n := float64(len(a))*float64(len(b)), float64(len(a)+len(b))
	var wins, ties float64
	for i, j := 0, 0; i < len(a) || j < len(b); {
		value := slices.Min(slices.Concat(a[i:min(i+1, len(a))], b[j:min(j+1, len(b))]))
		fromA, fromB := i, j
		for i < len(a) && a[i] == value {
			i++
		}
		for j < len(b) && b[j] == value {
			j++
		}
		tied := float64(i - fromA + j - fromB)
		wins, ties = wins+float64(i-fromA)*float64(fromB+j)/2, ties+tied*tied*tied-tied
	}
	variance := pairs / 12 * (n + 1 - ties/(n*(n-1)))
	if variance <= 0 {
		return 0.5, 1
	}
	return wins / pairs, 2 * distuv.UnitNormal.CDF(-math.Abs(wins-pairs/2)/math.Sqrt(variance))
}
