package publish

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
)

// Wins counts instances by their best solver. A tie goes to the solver with most outright wins.
type Wins struct {
	Instances int            `json:"instances"`
	Best      map[string]int `json:"best"`
	Unsolved  int            `json:"unsolved"` // no solver has a result
}

// SourceWins are the wins on one source.
type SourceWins struct {
	Name string `json:"name"`
	Wins
}

func (w *Wins) add(other Wins) {
	if w.Best == nil {
		w.Best = map[string]int{}
	}
	w.Instances, w.Unsolved = w.Instances+other.Instances, w.Unsolved+other.Unsolved
	for solver, n := range other.Best {
		w.Best[solver] += n
	}
}

// countWins returns the sources largest first.
func countWins(t *table.Table, labels *portfolio.Labels) (all Wins, sources []SourceWins) {
	bySource := map[string]*Wins{}
	for row, best := range labels.Best {
		source := ""
		if t.Sources != nil {
			source = t.Sources[row]
		}
		if bySource[source] == nil {
			bySource[source] = &Wins{Best: map[string]int{}}
		}
		w := bySource[source]
		w.Instances++
		if best == portfolio.None {
			w.Unsolved++
		} else {
			w.Best[t.Solvers[best].Name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(bySource)) {
		all.add(*bySource[name])
		sources = append(sources, SourceWins{name, *bySource[name]})
	}
	slices.SortStableFunc(sources, func(a, b SourceWins) int { return cmp.Compare(b.Instances, a.Instances) })
	return all, sources
}

// leading splits items into the first few and the rest. The rest is never a single item, which could as well be shown.
func leading[T any](items []T, most int) (first, rest []T) {
	if len(items) <= most {
		return items, nil
	}
	return items[:most-1], items[most-1:]
}

// largestSources returns the largest sources under their labels, the others as one, and then all together.
func (v view) largestSources() []SourceWins {
	const most = 20
	var shown []SourceWins
	if first, rest := leading(v.sources, most); len(first) > 1 {
		for _, source := range first {
			shown = append(shown, SourceWins{sourceLabel(source.Name), source.Wins})
		}
		others := SourceWins{Name: fmt.Sprintf("%d other sources", len(rest))}
		for _, source := range rest {
			others.add(source.Wins)
		}
		if rest != nil {
			shown = append(shown, others)
		}
	}
	return append(shown, SourceWins{"all", v.wins})
}

// A winner is a solver, several of them, or none.
type winner struct {
	label  string
	colour report.Colour
	count  func(Wins) int
}

// winners share out all instances: the solvers that win most, the others as one, and the instances that none solved.
func (v view) winners(most int) []winner {
	names := v.Table.SolverNames()
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(v.wins.Best[b], v.wins.Best[a]) })
	first, rest := leading(names, most)
	var winners []winner
	styles := report.SolverStyles(names)
	for _, name := range first {
		winners = append(winners, winner{v.solver(name), styles[name].Colour, func(w Wins) int { return w.Best[name] }})
	}
	if rest != nil {
		winners = append(winners, winner{fmt.Sprintf("%d other solvers", len(rest)), report.Ink, func(w Wins) (n int) {
			for _, name := range rest {
				n += w.Best[name]
			}
			return n
		}})
	}
	if v.wins.Unsolved > 0 {
		winners = append(winners, winner{"none has a result", report.Grey, func(w Wins) int { return w.Unsolved }})
	}
	return winners
}

func (w winner) share(of Wins) float64 { return float64(w.count(of)) / float64(of.Instances) }

// winTable is Table 2 of Herrmann et al. (2022).
func (v view) winTable() report.Table {
	const mostSolvers = 30
	sources := v.largestSources()
	t := report.Table{Caption: "Instances on which each solver is the " + v.best(), Header: []string{"Solver"}}
	total := []report.Cell{{Text: "total", Strong: true}}
	for _, source := range sources {
		t.Header, total = append(t.Header, source.Name), append(total, report.Cell{Text: fmt.Sprint(source.Instances), Strong: true})
	}
	for _, w := range v.winners(mostSolvers) {
		row := report.Cells(w.label)
		for _, source := range sources {
			row = append(row, countCell(w.count(source.Wins), source.Instances))
		}
		t.Rows = append(t.Rows, row)
	}
	t.Rows = append(t.Rows, total)
	return t
}

func countCell(n, of int) report.Cell {
	if n == 0 {
		return report.Cell{Text: "–"}
	}
	return report.Cell{Text: fmt.Sprint(n), Bar: float64(n) / float64(of)}
}

// winFigure is the paper's Figure 1.
func (v view) winFigure() figure {
	const mostSolvers = 16
	bars := report.Bars{Title: fmt.Sprintf("The %s solver, on all %d instances", v.best(), v.wins.Instances), XLabel: "instances (%)", High: 100}
	for _, w := range v.winners(mostSolvers) {
		bars.Bars = append(bars.Bars, report.Bar{
			Name: w.label, Label: report.Percent(w.share(v.wins)), Parts: []report.Part{{Value: 100 * w.share(v.wins), Colour: w.colour}},
		})
	}
	return figure{"best_solver", bars}
}

// sourceFigure is the paper's Figure 2.
func (v view) sourceFigure() figure {
	const colours = 7
	bars := report.Bars{Title: fmt.Sprintf("The %s solver, by source", v.best()), XLabel: "instances (%)", High: 100}
	winners := slices.DeleteFunc(v.winners(colours), func(w winner) bool { return w.count(v.wins) == 0 })
	for _, w := range winners {
		bars.Legend = append(bars.Legend, report.Category{Name: w.label, Style: report.Style{Colour: w.colour}})
	}
	for _, source := range v.largestSources() {
		bar := report.Bar{Name: source.Name, Label: fmt.Sprint("n = ", source.Instances)}
		for _, w := range winners {
			if share := 100 * w.share(source.Wins); share > 0 {
				bar.Parts = append(bar.Parts, report.Part{Value: share, Colour: w.colour, Label: fmt.Sprintf("%.0f", share)})
			}
		}
		bars.Bars = append(bars.Bars, bar)
	}
	return figure{"best_solver_by_source", bars}
}

func (v view) winSection() section {
	text := "These are all instances. A selector can gain only where the winner changes."
	if ties := portfolio.Count(v.Labels.Tied); ties > 0 {
		text += fmt.Sprintf(" Solvers tie on %d of them, and a tie goes to the one with most outright wins.", ties)
	}
	s := section{report.Section{Title: "Who is " + v.best(), Text: []string{text}, Tables: []report.Table{v.winTable()}}, []figure{v.winFigure()}}
	if len(v.sources) > 1 {
		s.figures = append(s.figures, v.sourceFigure())
	}
	return s
}
