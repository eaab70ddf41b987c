package publish

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/solid"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// A sheet is a CSV file in the toolkit's layout, whose first column names the rows.
type sheet struct {
	name    string
	rows    []string
	columns []csvfile.Column
}

func (s sheet) write(w io.Writer) error {
	return csvfile.Write(w, len(s.rows), append([]csvfile.Column{csvfile.TextColumn("Row", s.rows)}, s.columns...))
}

func (v view) byInstance(name string, columns ...csvfile.Column) sheet {
	return sheet{name, v.Table.Instances, columns}
}

// eachColumn makes a column of each name and its values.
func eachColumn[T any](names []string, values [][]T, column func(string, []T) csvfile.Column) []csvfile.Column {
	columns := make([]csvfile.Column, len(names))
	for c, name := range names {
		columns[c] = column(name, values[c])
	}
	return columns
}

// axisColumns spell out NaN, which separates rings.
func axisColumns(axes [][]float64) []csvfile.Column {
	columns := make([]csvfile.Column, len(axes))
	for axis, values := range axes {
		cell := func(i int) string { return strconv.FormatFloat(values[i], 'g', -1, 64) }
		columns[axis] = csvfile.Column{Header: fmt.Sprint("z_", axis+1), Cell: cell}
	}
	return columns
}

// instanceSheets have a row for each instance.
func (v view) instanceSheets() []sheet {
	var rawFeatures, processed, rawResults []csvfile.Column
	for f, feature := range v.Features {
		rawFeatures = append(rawFeatures, csvfile.NumberColumn(feature.Name, feature.Values))
		processed = append(processed, csvfile.NumberColumn(feature.Name, v.Processed[f]))
	}
	sheets := []sheet{
		v.byInstance("coordinates", axisColumns(v.Axes())...),
		v.byInstance("feature_raw", rawFeatures...),
		v.byInstance("feature_process", processed...),
		v.byInstance("algorithm_svm", eachColumn(v.Space.Solvers, v.Predicted.Good, csvfile.FlagColumn)...),
		v.byInstance("portfolio_svm", csvfile.NumberColumn("Best_Algorithm", wholeNumbers(v.Predicted.Pick, 1))),
	}
	if v.Labels == nil {
		return sheets
	}
	for _, solver := range v.Table.Solvers {
		rawResults = append(rawResults, csvfile.NumberColumn(solver.Name, solver.Values))
	}
	return append(sheets,
		v.byInstance("algorithm_raw", rawResults...),
		v.byInstance("algorithm_bin", eachColumn(v.Table.SolverNames(), v.Labels.Good, csvfile.FlagColumn)...),
		v.byInstance("good_algos", csvfile.NumberColumn("NumGoodAlgos", wholeNumbers(v.Labels.GoodCount, 0))),
		v.byInstance("beta_easy", csvfile.FlagColumn("IsBetaEasy", v.Labels.Easy)),
		v.byInstance("portfolio", csvfile.NumberColumn("Best_Algorithm", wholeNumbers(v.Labels.Best, 1))),
	)
}

// analysisSheets list the instances that were kept, as the toolkit does. The sheets that compare solvers count all.
func analysisSheets(v view, a *isa.Analysis) []sheet {
	space, kept := a.Space, v.part(a.Kept)
	sheets := append(kept.instanceSheets(),
		kept.byInstance("algorithm_process", eachColumn(space.Solvers, a.Performance, csvfile.NumberColumn)...),
		kept.byInstance("algorithm_svm_held_out", eachColumn(space.Solvers, kept.HeldOut.Good, csvfile.FlagColumn)...),
		kept.byInstance("portfolio_svm_held_out", csvfile.NumberColumn("Best_Algorithm", wholeNumbers(kept.HeldOut.Pick, 1))),
		v.part(a.Measured).svmSheet(a.Candidates[0].Selector), v.footprintSheet(), matrixSheet("projection_matrix", space),
		regionSheet("bounds", plane.Region{append(slices.Clone(space.Boundary), space.Boundary[0])}),
		regionSheet("bounds_prunned", plane.Region{append(slices.Clone(space.PrunedBoundary), space.PrunedBoundary[0])}), // the toolkit's spelling
	)
	for _, other := range a.Candidates[1:] {
		sheets = append(sheets, matrixSheet("projection_matrix_"+string(other.Space.Method), other.Space))
	}
	for _, s := range v.modelled() {
		good, best := "footprint_"+s.stem+"_good", "footprint_"+s.stem+"_best"
		if space.Bodies == nil {
			sheets = append(sheets, regionSheet(good, space.Footprints.Good[s.model]), regionSheet(best, space.Footprints.Best[s.model]))
		} else {
			sheets = append(sheets, surfaceSheet(good, v.surfaces.Good[s.model]), surfaceSheet(best, v.surfaces.Best[s.model]))
		}
	}
	return slices.DeleteFunc(sheets, func(s sheet) bool { return len(s.rows) == 0 })
}

func matrixSheet(name string, space *isa.Space) sheet {
	matrix := sheet{name: name, rows: []string{"Z_{1}", "Z_{2}", "Z_{3}"}[:space.Dims()]}
	for f, coefficients := range space.Coefficients() {
		rounded := make([]float64, len(coefficients))
		for axis, coefficient := range coefficients {
			rounded[axis] = round(coefficient, 4)
		}
		matrix.columns = append(matrix.columns, csvfile.NumberColumn(space.Features[f].Name, rounded))
	}
	return matrix
}

func regionSheet(name string, region plane.Region) sheet {
	rings := make([][][]float64, len(region))
	for i, ring := range region {
		for _, p := range ring {
			rings[i] = append(rings[i], p[:])
		}
	}
	return ringSheet(name, 2, rings)
}

func surfaceSheet(name string, faces []solid.Face) sheet {
	rings := make([][][]float64, len(faces))
	for i, face := range faces {
		rings[i] = [][]float64{face[0][:], face[1][:], face[2][:]}
	}
	return ringSheet(name, 3, rings)
}

// ringSheet lists the corners of polygons, with a row of NaN between two.
func ringSheet(name string, dims int, rings [][][]float64) sheet {
	s, axes := sheet{name: name}, make([][]float64, dims)
	add := func(corner []float64) {
		s.rows = append(s.rows, fmt.Sprint("bnd_pnt_", len(s.rows)+1))
		for axis, value := range corner {
			axes[axis] = append(axes[axis], value)
		}
	}
	for i, ring := range rings {
		if i > 0 {
			add(table.Blank(dims))
		}
		for _, corner := range ring {
			add(corner)
		}
	}
	s.columns = axisColumns(axes)
	return s
}

func (v view) placementSheet() sheet {
	return v.byInstance("placement",
		csvfile.TextColumn("Solver", table.Pick(v.Space.Solvers, v.Predicted.Final)), csvfile.FlagColumn("OutsideRange", v.Outside))
}

func round(x float64, decimals int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', decimals, 64), 64)
	return rounded + 0 // no negative zero
}

// roundMeasure keeps the toolkit's three decimals, or four digits where those would lose a short time.
func roundMeasure(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return round(x, max(3, 3-int(math.Floor(math.Log10(math.Abs(x))))))
}

func orNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}

// byRow makes a sheet from rows of numbers. A short row ends in empty cells.
func byRow(name string, header, rows []string, numbers [][]float64) sheet {
	s := sheet{name: name, rows: rows}
	for c, title := range header {
		values := table.Blank(len(rows))
		for r, row := range numbers {
			if c < len(row) {
				values[r] = row[c]
			}
		}
		s.columns = append(s.columns, csvfile.NumberColumn(title, values))
	}
	return s
}

// svmSheet takes the score of choosing by place, which may be nil.
func (v view) svmSheet(selector *isa.SelectorScore) sheet {
	header := []string{
		"Avg_Perf_all_instances", "Std_Perf_all_instances", "Probability_of_good", "Avg_Perf_selected_instances", "Std_Perf_selected_instances",
		"CV_model_accuracy", "CV_model_precision", "CV_model_recall", "BoxConstraint", "KernelScale",
	}
	// Without stopped runs, the columns are exactly the toolkit's.
	if v.hasStopped() {
		header = append(header, "Stopped_share_of_cells", "Stopped_share_of_mean")
	}
	var rows []string
	var numbers [][]float64
	add := func(name string, all portfolio.Average, good float64, selected portfolio.Average, rates [3]*float64, c, scale float64) {
		if selected.Instances == 0 {
			selected.Mean, selected.Deviation = math.NaN(), math.NaN()
		}
		rows, numbers = append(rows, name), append(numbers, []float64{
			roundMeasure(all.Mean), roundMeasure(all.Deviation), round(good, 3), roundMeasure(selected.Mean), roundMeasure(selected.Deviation),
			round(100*orNaN(rates[0]), 1), round(100*orNaN(rates[1]), 1), round(100*orNaN(rates[2]), 1), roundMeasure(c), roundMeasure(scale),
			roundMeasure(all.Stopped), roundMeasure(all.StoppedWeight),
		})
	}
	none := math.NaN()
	for _, s := range v.measured() {
		c, scale, score := none, none, v.score(s)
		if s.model != portfolio.None && v.Space.Selector.Kind == isa.SVM {
			svm := v.Space.Selector.Classifiers[s.model].SVM
			c, scale = svm.C, 1/math.Sqrt(svm.Kernel.Gamma)
		}
		add(s.name, score.All, score.Good.Value, score.Selected, [3]*float64{score.Accuracy, score.Precision, score.Recall}, c, scale)
	}
	add("Oracle", v.Scores.Oracle, v.Scores.Solvable, portfolio.Average{}, [3]*float64{}, none, none)
	if s := selector; s != nil {
		add("Selector", s.All, s.Good.Value, s.Selected, [3]*float64{nil, s.Precision, s.Recall}, none, none)
	}
	return byRow("svm_table", header, rows, numbers)
}

func (v view) footprintSheet() sheet {
	var numbers [][]float64
	for _, score := range v.Scores.Solvers {
		var row []float64
		for _, c := range []isa.Coverage{score.GoodFootprint, score.BestFootprint} {
			row = append(row, round(c.RelativeArea, 3), round(c.RelativeDensity, 3), round(c.Purity, 3))
		}
		numbers = append(numbers, row)
	}
	header := []string{"Area_Good_Normalized", "Density_Good_Normalized", "Purity_Good", "Area_Best_Normalized", "Density_Best_Normalized", "Purity_Best"}
	return byRow("footprint_performance", header, v.Table.SolverNames(), numbers)
}
