package publish

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

func numberCell(value compare.Number) report.Cell { return report.NumberCell(float64(value)) }

func textCell(text string) report.Cell { return report.Cell{Text: text} }

// bounded marks a cell as a bound, in CSV too, so that no script takes it for a value.
func bounded(cell report.Cell, bound compare.Bound) report.Cell {
	if sign := boundSigns[bound]; sign != "" {
		cell.Text = sign + cell.Text
		cell.Exact = map[compare.Bound]string{compare.AtLeast: ">=", compare.AtMost: "<="}[bound] + cell.Exact
	}
	return cell
}

func ratioCell(ratio compare.Number) report.Cell {
	cell := numberCell(ratio)
	cell.Text = ratioText(ratio)
	return cell
}

func ratioCells(c compare.Comparison) []report.Cell {
	return []report.Cell{bounded(ratioCell(c.Ratio), c.Bound), ratioCell(c.Low), ratioCell(c.High)}
}

func pCell(p compare.Number) report.Cell {
	return report.Cell{Text: pText(p), Exact: csvfile.FormatNumber(float64(p))}
}

func memoryCell(bytes compare.Number) report.Cell { return numberCell(bytes / humanize.MiByte) }

// totalHeader heads totalCells.
func totalHeader(measure table.Measure) []string {
	if measure == table.Objective {
		return []string{"solved"}
	}
	return []string{"solved", "PAR2 (s)", "PAR10 (s)", "SGM (s)"}
}

func totalCells(measure table.Measure, total compare.Total) []report.Cell {
	cells := []report.Cell{report.CountCell(total.Solved)}
	if measure == table.Time {
		times := total.Least()
		cells = append(cells, numberCell(times.PAR2), numberCell(times.PAR10), numberCell(times.SGM))
	}
	if total.AtLeast != nil {
		for c, cell := range cells {
			cells[c] = bounded(cell, compare.AtLeast)
		}
	}
	return cells
}

func gapCell(gap compare.Number) report.Cell { return numberCell(100 * gap) }

// solverLabel marks a solver whose answers nothing verified.
func solverLabel(study *compare.Study, name string) string {
	var unchecked []string
	for _, solver := range study.Solvers {
		if solver.Unchecked {
			unchecked = append(unchecked, solver.Name)
		}
	}
	return report.SolverLabel(name, unchecked)
}

// ShortRanking is the scores that fit in a terminal's summary.
func ShortRanking(study *compare.Study, scores []compare.Score) report.Table {
	t := report.Table{Header: append([]string{"solver"}, totalHeader(study.Measure)...)}
	if study.Measure == table.Objective {
		t.Header = append(t.Header, "mean gap (%)")
	}
	t.Header = append(t.Header, "unsolved")
	for _, score := range scores {
		row := append(report.Cells(solverLabel(study, score.Name)), totalCells(study.Measure, score.Total)...)
		if study.Measure == table.Objective {
			row = append(row, gapCell(score.Gap))
		}
		t.Rows = append(t.Rows, append(row, textCell(unsolvedText(score))))
	}
	return t
}

func (v *view) scoreHeader() []string {
	if v.isTime() {
		return append(totalHeader(v.Measure), "wins", "uniquely solved", "Shapley (s)")
	}
	return append(totalHeader(v.Measure), "wins", "uniquely solved", "mean gap (%)")
}

// scoreRows has a row for each solver, and one for the virtual best.
func (v *view) scoreRows(scores []compare.Score, virtualBest compare.Total) [][]report.Cell {
	var rows [][]report.Cell
	for _, score := range scores {
		last := numberCell(score.Shapley)
		if !v.isTime() {
			last = gapCell(score.Gap)
		}
		rows = append(rows, slices.Concat(report.Cells(solverLabel(v.study, score.Name)), totalCells(v.Measure, score.Total),
			[]report.Cell{report.CountCell(score.Wins), report.CountCell(score.Unique), last}))
	}
	if len(scores) == 1 {
		return rows
	}
	none := report.NumberCell(math.NaN())
	return append(rows, slices.Concat(report.Cells(virtualBest.Name), totalCells(v.Measure, virtualBest), []report.Cell{none, none, none}))
}

func (v *view) rankingTable() report.Table {
	t := report.Table{Caption: "Ranking by the mean gap", Stem: "ranking", Header: append([]string{"solver"}, v.scoreHeader()...)}
	if v.isTime() {
		t.Caption = fmt.Sprintf("Ranking by PAR2; the SGM is shifted by %g s", v.Shift)
	}
	t.Rows = v.scoreRows(v.Solvers, v.VirtualBest)
	t.Rows[0][0].Strong = v.Winner != ""
	return t
}

func (v *view) detailsTable() report.Table {
	t := report.Table{Caption: "Further scores", Stem: "details", Header: []string{"solver", "unsolved", "peak memory (MiB)"}, Worded: true}
	if v.isTime() {
		t.Header = append(t.Header, "scaled SGM", "marginal PAR2 (s)", "log score")
	}
	for s, score := range v.Solvers {
		row := []report.Cell{textCell(score.Name), textCell(unsolvedText(score)), memoryCell(v.Usage[s].PeakMemory)}
		if v.isTime() {
			row = append(row, ratioCell(score.ScaledSGM), numberCell(score.Marginal), numberCell(score.LogScore))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (v *view) metricHeader() []string {
	header := []string{"metric", "instances"}
	for _, score := range v.Solvers {
		header = append(header, score.Name)
	}
	return header
}

func (v *view) metricRows(usages []compare.Usage) [][]report.Cell {
	var rows [][]report.Cell
	for _, metric := range v.set.Metrics {
		row := report.Cells(metric.Name, "")
		for _, usage := range usages {
			mean, reported := usage.Metrics[metric.Name]
			if !reported {
				row = append(row, report.NumberCell(math.NaN()))
				continue
			}
			row[1] = report.CountCell(mean.Instances)
			row = append(row, numberCell(mean.Mean))
		}
		if row[1].Text != "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func (v *view) pairsTable() report.Table {
	t := report.Table{
		Caption: "Every pair", Stem: "pairs", Worded: true, Folded: len(v.Pairs) > 28,
		Header: []string{"solver", "against", "speed-up", "95% low", "95% high", "p", "p (Holm)", "verdict"},
	}
	if !v.isTime() {
		t.Header[2] = "gain"
	}
	for _, pair := range v.Pairs {
		verdict := report.Cell{Text: string(pair.Verdict), Strong: pair.Verdict != compare.Unclear}
		t.Rows = append(t.Rows, slices.Concat(report.Cells(pair.B, pair.A), ratioCells(pair.Reversed()), []report.Cell{pCell(pair.P), pCell(pair.HolmP), verdict}))
	}
	return t
}

// familyTables returns the scores and the metrics of each family.
func (v *view) familyTables() (scores, metrics report.Table) {
	scores = report.Table{
		Caption: "Scores by family", Stem: "by_family", Worded: true,
		Header: slices.Concat([]string{"family", "solver", "instances"}, v.scoreHeader(), []string{"peak memory (MiB)"}),
	}
	metrics = report.Table{
		Caption: "Metrics by family", Stem: "metrics_by_family", Worded: true, Folded: true, Header: append([]string{"family"}, v.metricHeader()...),
	}
	for _, family := range v.Families {
		name := report.Cells(report.SourceLabel(family.Name))
		for s, row := range v.scoreRows(family.Solvers, family.VirtualBest) {
			memory := report.NumberCell(math.NaN())
			if s < len(family.Usage) {
				memory = memoryCell(family.Usage[s].PeakMemory)
			}
			scores.Rows = append(scores.Rows, slices.Concat(name, row[:1], []report.Cell{report.CountCell(family.Instances)}, row[1:], []report.Cell{memory}))
		}
		for _, row := range v.metricRows(family.Usage) {
			metrics.Rows = append(metrics.Rows, slices.Concat(name, row))
		}
	}
	scores.Folded = len(scores.Rows) > 40
	return scores, metrics
}

// instancesTable is only for files. The page has the browser in its place.
func (v *view) instancesTable() report.Table {
	t := report.Table{Caption: "Every instance", Stem: "by_instance", Header: []string{"instance", "family"}, Worded: true}
	for _, score := range v.Solvers {
		t.Header = append(t.Header, score.Name)
	}
	t.Stream = func(yield func([]report.Cell) bool) {
		var row []report.Cell
		for i, instance := range v.set.Instances {
			row = append(row[:0], textCell(instance.Name), textCell(instance.Family))
			for _, solver := range v.Order {
				row = append(row, v.resultCell(v.study.Cells[solver][i]))
			}
			if !yield(row) {
				return
			}
		}
	}
	return t
}

func (v *view) resultCell(cell runs.Cell) report.Cell {
	if cell.Status != runs.OK {
		return textCell(cell.Status.String())
	}
	result := report.NumberCell(cell.Value)
	if !v.isTime() {
		result.Text = objectiveText(cell.Value)
	}
	return result
}

// objectiveText keeps many digits, since objectives often differ only in the last.
func objectiveText(value float64) string { return fmt.Sprintf("%.10g", value) }
