package fill

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/bundle"
)

func TestGridCountsCellsWithinTheBoundary(t *testing.T) {
	g := NewGrid(plane.Ring{{0, -10}, {10, 0}, {0, 10}, {-10, 0}}, 1000)
	if n := len(g.cells); n < 950 || n > 1050 {
		t.Errorf("%d cells", n)
	}
	got := g.Cover([]plane.Point{{1, 1}, {1, 1}, {1, 1}, {-5, 2}, {9, 9}, {-50, 0}})
	if want := (Coverage{Occupied: 2, Thin: 1, Share: 2 / float64(len(g.cells))}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// familyOf has a generator g with the parameters a and b. Sets for which lost holds are infeasible.
func familyOf(sets [][2]float64, lost func(a, b float64) bool, declared *pluginpb.Parameter) *family {
	origin := &bundle.Provenance{}
	for _, set := range sets {
		recipe := bundle.Recipe{Generator: "g", Parameters: fmt.Sprintf("a=%v b=%v", set[0], set[1]), Status: "optimal"}
		if lost != nil && lost(set[0], set[1]) {
			recipe.Status = "infeasible"
		}
		origin.Recipes = append(origin.Recipes, recipe)
	}
	f := familiesOf([]explore.Origin{{Provenance: origin}})[0]
	f.generator, f.most = &pluginpb.Generator{Parameters: []*pluginpb.Parameter{declared, declared}}, int64(declared.Max)
	f.findAxes(4)
	return f
}

func TestRangesWidenWithinWhatIsDeclared(t *testing.T) {
	sets := [][2]float64{{10, 7}, {100, 7}}
	f := familyOf(sets, nil, &pluginpb.Parameter{Integer: true, Min: 1, Max: 300})
	if want := []axis{{0, 3, 300, true}}; !slices.Equal(f.axes, want) {
		t.Errorf("a declared range gives %v, want %v", f.axes, want)
	}
	if got := f.values([]float64{0.5}); !slices.Equal(got, []float64{30, 7}) {
		t.Errorf("the middle is %v", got)
	}
	if f = familyOf(sets, nil, &pluginpb.Parameter{}); !slices.Equal(f.axes, []axis{{0, 10, 100, true}}) {
		t.Errorf("a command gives %v", f.axes)
	}
}

func TestValuesStayInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.OneOf(rapid.SampledFrom([]float64{0, 1, 2, 1e15, -3}), rapid.Float64Range(1e-6, 1e6))
		f := familyOf([][2]float64{{number.Draw(t, "a"), 0}, {number.Draw(t, "a"), 1}}, nil, &pluginpb.Parameter{})
		values := f.values(rapid.SliceOfN(rapid.Float64Range(-2, 3), 2, 2).Draw(t, "unit"))
		for _, a := range f.axes {
			if v := values[a.position]; !(v >= a.low && v <= a.high) || a.whole && v != math.Trunc(v) || v == 0 && math.Signbit(v) {
				t.Fatalf("%v on %+v", v, a)
			}
		}
	})
}

func TestWithoutEstimatesNothingOutgrowsTheBundles(t *testing.T) {
	f := familyOf([][2]float64{{100, 1}, {1, 100}, {20, 20}}, nil, &pluginpb.Parameter{})
	if !f.dominated([]float64{15, 20}) || f.dominated([]float64{50, 50}) {
		t.Error("wrong bound")
	}
}

func TestInfeasibleParametersAreAvoided(t *testing.T) {
	var sets [][2]float64
	for i := range 100 {
		sets = append(sets, [2]float64{math.Exp2(float64(i / 10)), math.Exp2(float64(i % 10))})
	}
	f := familyOf(sets, func(a, b float64) bool { return a > b }, &pluginpb.Parameter{Integer: true, Min: 1, Max: 1e6})
	for values, want := range map[[2]float64]bool{{300, 5}: true, {2000, 600}: true, {25, 20}: true, {3, 100}: false, {50, 2000}: false} {
		if f.likelyLost(values[:]) != want {
			t.Errorf("%v: want %t", values, want)
		}
	}
}

func TestWidestGapsComeFirstAndThinCellsLast(t *testing.T) {
	g := NewGrid(plane.Ring{{0, 0}, {10, 0}, {10, 10}, {0, 10}}, 100)
	s := &search{Options: Options{Count: 5}, grid: g, candidates: make([][]*candidate, len(g.inside))}
	s.before = g.count([]plane.Point{{0.5, 0.5}, {0.5, 0.5}, {0.5, 0.5}, {1.5, 0.5}})
	for _, x := range []float64{0.5, 1.5, 2.5, 5.9, 5.5, 9.5} {
		p := plane.Point{x, 0.5}
		s.candidates[g.cellOf(p)] = append(s.candidates[g.cellOf(p)], &candidate{point: p})
	}
	var got []float64
	for _, c := range s.choose() {
		got = append(got, c.point[0])
	}
	if want := []float64{9.5, 5.5, 2.5, 1.5, 5.9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
