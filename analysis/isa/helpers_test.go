package isa

import (
	"encoding/csv"
	"math"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
)

func readRecords(t *testing.T, name string) [][]string {
	t.Helper()
	file, err := os.Open(testenv.Data(t, "isa/"+name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// readColumns reads a CSV file by column, without its header if it has one. Text becomes NaN.
func readColumns(t *testing.T, name string) [][]float64 {
	t.Helper()
	records := readRecords(t, name)
	if _, err := strconv.ParseFloat(records[0][len(records[0])-1], 64); err != nil {
		records = records[1:]
	}
	columns := make([][]float64, len(records[0]))
	for _, record := range records {
		for c, cell := range record {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				value = math.NaN()
			}
			columns[c] = append(columns[c], value)
		}
	}
	return columns
}

func golden(t *testing.T, name string) [][]float64 {
	t.Helper()
	return readColumns(t, "golden/"+name+".csv")
}

func published(t *testing.T, name string) *table.Table {
	t.Helper()
	return testenv.Sure(load.Table(testenv.Data(t, "isa/Metadata_"+name+".csv")))
}

func tableOf(features, solvers [][]float64) *table.Table {
	t := &table.Table{Name: "test"}
	for i := range solvers[0] {
		t.Instances = append(t.Instances, "i"+strconv.Itoa(i))
	}
	for f, values := range features {
		t.Features = append(t.Features, table.Column{Name: "f" + strconv.Itoa(f), Values: values})
	}
	for s, values := range solvers {
		t.Solvers = append(t.Solvers, table.NewSolver("s"+strconv.Itoa(s), values))
	}
	return t
}

func flags(columns [][]float64) [][]bool {
	all := make([][]bool, len(columns))
	for c, column := range columns {
		all[c] = portfolio.Flags(len(column), func(i int) bool { return column[i] == 1 })
	}
	return all
}

// pilotPlane is the paper's PILOT.
func pilotPlane(x, y [][]float64, analytic bool) (Projection, error) {
	a, err := pilot(x, y, pilotSettings{dims: 2, weight: 1, analytic: analytic})
	if err != nil {
		return nil, err
	}
	return pointsOf([][]float64{mat.Col(nil, 0, a), mat.Col(nil, 1, a)}), nil
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.10g, want %.10g ± %g", what, got, want, tolerance)
	}
}

func allNear(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance) {
			t.Errorf("%s[%d] = %.12g, want %.12g ± %g", what, i, got[i], want[i], tolerance)
			return
		}
	}
}

// affineResidual is how far the points are from the reference after the best linear map, relative to its size.
func affineResidual(points, reference []plane.Point) float64 {
	var residual, size float64
	for _, axis := range coordinates(reference) {
		residual += regress(coordinates(points), axis).squaredError
		for _, z := range axis {
			size += z * z
		}
	}
	return math.Sqrt(residual / size)
}

func quietly(string) {}
