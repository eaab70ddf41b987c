package flowtest

import (
	"path/filepath"
	"strings"
	"testing"
)

// MinCostValues names the parameters of the original min-cost generators, which tables of reference
// data list in each program's own order. It returns nil for any other generator.
func MinCostValues(tb testing.TB, generator, parameters string) map[string]float64 {
	tb.Helper()
	order, known := map[string]string{
		"netgen":    "- - n sources sinks m mincost cost supply tsources tsinks dear capacitated mincap cap",
		"gridgen":   "twoway - n width sources sinks degree supply - mincost cost - mincap cap",
		"goto":      "n m cap cost -",
		"gridgraph": "rows cols supply cost cap -",
	}[generator]
	if !known {
		return nil
	}
	values, fields := map[string]float64{}, strings.Fields(parameters)
	for i, name := range strings.Fields(order) {
		if name != "-" {
			values[name] = Number(tb, fields[i])
		}
	}
	return values
}

// MinCostFiles reads the table of expected results in a folder of instances, and adds their "path".
func MinCostFiles(tb testing.TB, folder string) []Row {
	tb.Helper()
	rows := Table(tb, filepath.Join(folder, "expected.csv"))
	for _, row := range rows {
		row["path"] = filepath.Join(folder, row["file"])
	}
	return rows
}
