package nearest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

// Whole coordinates make every distance exact, and few values make many ties.
func TestSearchEqualsAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n := rapid.SampledFrom([]int{1, 2, 31, 32, 33, 500, 1024, 1025, 3000}).Draw(t, "points")
		dims, values := rapid.IntRange(1, 21).Draw(t, "dims"), rapid.IntRange(1, 200).Draw(t, "values")
		k, queries := min(n, rapid.IntRange(1, 1100).Draw(t, "k")), rapid.IntRange(1, 70).Draw(t, "queries")
		x := mat.NewDense(n+queries, dims, nil)
		x.Apply(func(int, int, float64) float64 { return float64(rng.IntN(values) - values/2) }, x)
		rows := rng.Perm(n)
		index := New(x, rows)
		if err := index.Check(dims); err != nil {
			t.Fatal(err)
		}
		reported := 0
		index.Searcher(k).Search(x.RawMatrix().Data[n*dims:], func(query int, found []Neighbour) {
			squared := make([]float64, n)
			for row := range n {
				for axis, q := range x.RawRowView(n + query) {
					squared[row] += (x.At(row, axis) - q) * (x.At(row, axis) - q)
				}
			}
			var got []float64
			for _, neighbour := range slices.Compact(slices.Sorted(slices.Values(found))) {
				got = append(got, squared[rows[neighbour.Point()]])
				if got[len(got)-1] != float64(neighbour.Squared()) {
					t.Fatalf("point %d is not at %g", neighbour.Point(), neighbour.Squared())
				}
			}
			slices.Sort(squared)
			if !slices.Equal(got, squared[:k]) {
				t.Fatalf("found %v, want %v", got, squared[:k])
			}
			reported++
		})
		if reported != queries {
			t.Fatalf("%d of %d queries were answered", reported, queries)
		}
	})
}
