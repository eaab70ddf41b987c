package kdtree

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// Small whole coordinates give many ties, and points exactly on the radius.
func TestAgainstExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, dims := rapid.IntRange(1, 300).Draw(t, "n"), rapid.IntRange(1, 5).Draw(t, "dims")
		coordinate := rapid.Map(rapid.IntRange(-4, 4), func(i int) float64 { return float64(i) })
		points := mat.NewDense(n, dims, rapid.SliceOfN(coordinate, n*dims, n*dims).Draw(t, "points"))
		query, k := rapid.SliceOfN(coordinate, dims, dims).Draw(t, "query"), rapid.IntRange(1, 8).Draw(t, "k")
		accept := func(row int) bool { return row%3 != 0 }
		var rows []int
		var want []float64
		for row := range n {
			squared := 0.0
			for axis, x := range points.RawRowView(row) {
				squared += (x - query[axis]) * (x - query[axis])
			}
			rows = append(rows, row)
			if accept(row) {
				want = append(want, squared)
			}
		}
		slices.Sort(want)
		distances := func(found []Neighbour) (squared []float64) {
			for _, near := range found {
				squared = append(squared, near.Squared)
			}
			return squared
		}
		searcher := New(points, rows).Searcher()
		if got := distances(searcher.Nearest(query, k, accept)); !slices.Equal(got, want[:min(k, len(want))]) {
			t.Fatalf("nearest: %v, of %v", got, want)
		}
		want = slices.DeleteFunc(want, func(squared float64) bool { return squared > float64(k*k) })
		if got := slices.Sorted(slices.Values(distances(searcher.Within(query, float64(k), accept)))); !slices.Equal(got, want) {
			t.Fatalf("within: %v, want %v", got, want)
		}
		if got := searcher.Any(query, float64(k), accept); got != (len(want) > 0) {
			t.Fatalf("any: %t, of %v", got, want)
		}
	})
}
