package isa

import (
	"strconv"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// The stored space must open, place and pick the same in every later release.
func TestFormat1StillOpens(t *testing.T) {
	const dir = "testdata/format1/"
	space := testenv.Sure(LoadSpace(dir))
	v := testenv.Sure(space.Project(testenv.Sure(load.Table(dir + "table.csv"))))
	picks := testenv.Rows(t, dir+"placement.csv")
	for i, row := range testenv.Rows(t, dir+"coordinates.csv") {
		want := []float64{testenv.Sure(strconv.ParseFloat(row["z_1"], 64)), testenv.Sure(strconv.ParseFloat(row["z_2"], 64))}
		allNear(t, row["Row"], v.Points[i][:], want, 1e-9)
		if got := space.Solvers[v.Predicted.Final[i]]; got != picks[i]["Solver"] {
			t.Errorf("%s gets %s, and got %s", row["Row"], got, picks[i]["Solver"])
		}
	}
}
