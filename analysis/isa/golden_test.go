package isa

// These tests compare each stage with values that the MATLAB toolkit computed.

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
)

var goldenGoodness = portfolio.Goodness{Absolute: true, Epsilon: 0.2, EasyShare: 0.55}

func TestGoldenPrelim(t *testing.T) {
	input := tableOf(golden(t, "prelim/in_X"), golden(t, "prelim/in_Y"))
	scalers := fitScalers(input.Features, 5, true)
	clipped, processed := scale(fitScalers(input.Features, 5, false), input.Features), scale(scalers, input.Features)
	parameters := golden(t, "prelim/out_feature_params")
	for f, want := range golden(t, "prelim/out_X") {
		allNear(t, "clipped", clipped[f], golden(t, "prelim/out_X_clipped")[f], 1e-12)
		allNear(t, "X", processed[f], want, 1e-10)
		near(t, "median", scalers[f].Median, parameters[0][f], 1e-12)
		near(t, "minimum", scalers[f].Low, parameters[4][f], 1e-12)
		near(t, "lambda", scalers[f].BoxCox.Lambda, parameters[5][f], 1e-10)
	}
	labels, y := portfolio.Label(input, goldenGoodness), performance(input, true)
	for s, want := range golden(t, "prelim/out_Y") {
		allNear(t, "Y", y[s], want, 1e-10)
		allNear(t, "good", portfolio.Indicator(labels.Good[s]), golden(t, "prelim/out_Ybin")[s], 0)
	}
	allNear(t, "best value", labels.BestValue, golden(t, "prelim/out_Ybest")[0], 0)
	allNear(t, "easy", portfolio.Indicator(labels.Easy), golden(t, "prelim/out_beta")[0], 0)
	goodCounts := golden(t, "prelim/out_numGoodAlgos")[0]
	for i, best := range golden(t, "prelim/out_P")[0] {
		near(t, "good count", float64(labels.GoodCount[i]), goodCounts[i], 0)
		near(t, "value of the best", input.Solvers[labels.Best[i]].Values[i], input.Solvers[int(best)-1].Values[i], 0)
	}
	near(t, "ties", float64(portfolio.Count(labels.Tied)), 24, 0)
}

func TestGoldenSifted(t *testing.T) {
	x, y := golden(t, "sifted/in_X"), golden(t, "sifted/in_Y")
	rho, p := golden(t, "sifted/out_rho"), golden(t, "sifted/out_p")
	for s := range y {
		for f := range x {
			gotRho, gotP := correlation(x[f], y[s])
			near(t, "rho", gotRho, rho[s][f], 1e-10)
			near(t, "p", gotP, p[s][f], 1e-10)
		}
	}
	if got, want := correlatedFeatures(x, y, correlationMatrix(x), 0.1, 0.05), golden(t, "sifted/out_selected")[0]; !slices.Equal(got, table.UpTo(len(want))) {
		t.Errorf("selected %v, want all %d", got, len(want))
	}
}

func TestGoldenPilot(t *testing.T) {
	x, y := golden(t, "pilot/in_X"), golden(t, "pilot/in_Y")
	w := matrixOf(slices.Concat(x, y))
	var gram mat.SymDense
	gram.SymOuterK(1, w.T())
	a, v, err := reducedRank(&gram, len(x), pilotSettings{dims: 2, analytic: true})
	if err != nil {
		t.Fatal(err)
	}
	z := project(x, a)
	for axis, want := range golden(t, "pilot/analytic_Z") {
		signed := func(values []float64) []float64 {
			return floats.ScaleTo(make([]float64, len(values)), math.Copysign(1, want[0]*z[axis][0]), values)
		}
		allNear(t, "analytic Z", signed(z[axis]), want, 1e-8)
		allNear(t, "analytic A", signed(mat.Col(nil, axis, a)), matrixOf(golden(t, "pilot/analytic_A")).RawRowView(axis), 1e-8)
		wantV := slices.Concat(golden(t, "pilot/analytic_B")[axis], matrixOf(golden(t, "pilot/analytic_C")).RawRowView(axis))
		allNear(t, "analytic B and C", signed(mat.Col(nil, axis, v)), wantV, 1e-8)
	}
	var residual mat.Dense
	residual.Mul(matrixOf(z), v.T())
	residual.Sub(&residual, w)
	near(t, "analytic error", math.Pow(residual.Norm(2), 2), golden(t, "pilot/analytic_error")[0][0], 1e-8)

	points := testenv.Sure(pilotPlane(x, y, false)).Apply(x)
	j, rSquared := reconstruction(coordinates(points), slices.Concat(x, y))
	near(t, "J", j, 0.4069407, 1e-6)
	near(t, "affine residual", affineResidual(points, pointsOf(golden(t, "pilot/numeric_Z"))), 0, 1e-3)
	allNear(t, "R²", rSquared, golden(t, "pilot/numeric_R2")[0], 1e-3)
}

func TestGoldenCloister(t *testing.T) {
	var a Projection
	for _, column := range golden(t, "cloister/in_A") {
		a = append(a, plane.Point(column))
	}
	full, pruned := cloister(golden(t, "cloister/in_X"), a, 0.05, 0.7)
	for name, ring := range map[string]plane.Ring{"all": full, "pruned": pruned} {
		want := pointsOf(golden(t, "cloister/out_hull_"+name))[1:]
		if len(ring) != len(want) || ring.Area() <= 0 {
			t.Errorf("%s: %d vertices and area %g, want %d counter-clockwise", name, len(ring), ring.Area(), len(want))
		}
		for _, vertex := range want {
			_, distance := portfolio.Lowest(len(ring), func(i int) float64 { return ring[i].Distance(vertex) })
			near(t, name+" vertex", distance, 0, 1e-9)
		}
	}
}

func TestGoldenFilter(t *testing.T) {
	x, y := golden(t, "filter/in_X"), golden(t, "filter/in_Y")
	filter := func(redundancy Redundancy, y [][]float64) (*cloud, Thinning) {
		th := thinner{tableOf(x, x).Features, x, redundancy, flags(golden(t, "filter/in_Ybin")), y}
		c := th.over(table.UpTo(len(x)))
		return c, c.thin(0.1)
	}
	uniformities := golden(t, "filter/out_uniformity")[1]
	for i, test := range []struct {
		name       string
		redundancy Redundancy
		y          [][]float64
	}{{"ftr", Close, nil}, {"ftr_ap", SamePerformance, y}} {
		c, got := filter(test.redundancy, test.y)
		want := golden(t, "filter/out_"+test.name)
		for column, role := range []Role{Removed, Dissimilar, ViSA} {
			allNear(t, test.name+" "+role.String(), portfolio.Indicator(portfolio.Flags(len(got.Roles), func(i int) bool { return got.Roles[i] == role })), want[column], 0)
		}
		near(t, "uniformity", c.uniformity(got.Kept()), uniformities[i], 1e-10)
	}
	// The toolkit's files for these two embody its flawed test of equal labels.
	_, labels := filter(SameLabels, nil)
	_, both := filter(SameBoth, y)
	near(t, "removed by labels", float64(len(labels.Roles)-labels.Critical), 8, 0)
	near(t, "removed by both", float64(len(both.Roles)-both.Critical), 3, 0)
}

func TestGoldenSelector(t *testing.T) {
	y := golden(t, "selector/in_Yraw")
	input := tableOf(y, y)
	input.ParameterSets = input.Instances
	labels, predicted := portfolio.Label(input, goldenGoodness), flags(golden(t, "selector/in_Yhat"))
	selector := Selector{Fallback: labels.MostOftenGood()}
	for s, want := range golden(t, "selector/out_precision")[0] {
		precision := learn.Compare(predicted[s], labels.Good[s]).Precision()
		near(t, "precision", precision, want, 1e-12)
		selector.Classifiers = append(selector.Classifiers, Classifier{Precision: precision})
	}
	got := selector.mostPrecise(predicted)
	final := golden(t, "selector/out_selection1")[0]
	for i, want := range golden(t, "selector/out_selection0")[0] {
		near(t, "selection0", float64(got.Pick[i]+1), want, 0)
		near(t, "selection1", float64(got.Final[i]+1), final[i], 0)
	}

	space := &Space{Solvers: input.SolverNames(), Footprints: Footprints[plane.Region]{Good: make([]plane.Region, len(y)), Best: make([]plane.Region, len(y))}}
	scores := score(space, input, table.UpTo(len(y)), y[:2], labels, got, DefaultOptions())
	want := matrixOf(golden(t, "pipeline/expected/svm_table")[1:])
	for s, r := range scores.Solvers {
		allNear(t, r.Name, []float64{r.All.Mean, r.All.Deviation, r.Good.Value, r.Selected.Mean, r.Selected.Deviation}, want.RawRowView(s)[:5], 5e-4)
		allNear(t, r.Name, []float64{100 * *r.Accuracy, 100 * *r.Precision, 100 * *r.Recall}, want.RawRowView(s)[5:8], 0.05)
	}
	r := scores.Selector
	allNear(t, "oracle", []float64{scores.Oracle.Mean, scores.Oracle.Deviation}, want.RawRowView(len(y))[:2], 5e-4)
	allNear(t, "selector", []float64{r.All.Mean, r.All.Deviation, r.Good.Value, r.Selected.Mean, r.Selected.Deviation}, want.RawRowView(len(y) + 1)[:5], 5e-4)
	near(t, "selector's precision", 100**r.Precision, want.At(len(y)+1, 6), 0.05)
}

// The toolkit's sliver removal, which is not built, accounts for the larger space and for QDA's larger footprint.
func TestGoldenTrace(t *testing.T) {
	points, areas := pointsOf(golden(t, "trace/in_Z")), golden(t, "trace/out_footprints")[2]
	near(t, "space", outline(points).Outline().Area(), 21.17, 0.01)
	const qda = 2
	for s, good := range flags(golden(t, "trace/in_good")) {
		ratio := outline(table.Pick(points, table.Where(len(good), func(i int) bool { return good[i] }))).Outline().Area() / areas[2+s]
		if s == qda {
			ratio /= 1.17
		}
		near(t, "area over the toolkit's", ratio, 1, 0.02)
	}
}
