package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// opensWithProfile holds where the curves of solved instances would be cut short by racing, or do not apply.
func (v *view) opensWithProfile() bool { return !v.isTime() || v.raced() }

func (v *view) opening(solved, profile report.Figure) *report.Section {
	picture := solved
	if v.opensWithProfile() {
		picture = profile
	}
	return &report.Section{Figures: []report.Figure{picture}, Tables: []report.Table{v.rankingTable()}, Caveats: v.rankingCaveats()}
}

func (v *view) pairsSection(profile report.Figure) *report.Section {
	if len(v.Pairs) == 0 {
		return nil
	}
	section := &report.Section{Title: "Pairs", Tables: []report.Table{v.pairsTable()}}
	if !v.opensWithProfile() {
		section.Figures = append(section.Figures, profile)
	}
	if len(v.Solvers) > 2 {
		section.Caveats = append(section.Caveats, "A performance profile shows which solver is best. It does not rank the others, since their curves change when a solver is left out.")
	}
	section.Figures = append(section.Figures, v.addScatters())
	meaning := "A speed-up is the geometric mean of the other solver's time divided by this one's. An unsolved run counts as the time limit."
	if !v.isTime() {
		meaning = "A gain is the geometric mean of (1 + the other solver's gap) / (1 + this solver's gap)."
	}
	section.Caveats = append(section.Caveats, meaning+" The verdict is corrected for the number of pairs, and the interval is not.")
	if groups := v.Pairs[0].Groups; groups < v.Instances {
		section.Caveats = append(section.Caveats, fmt.Sprintf("Repetitions of one parameter set count as one, so each test rests on %s.", report.Plural(groups, "value")))
	}
	var doubts []string
	doubted := map[string][]string{}
	for _, pair := range v.Pairs {
		if pair.Doubt != "" && doubted[pair.Doubt] == nil {
			doubts = append(doubts, pair.Doubt)
		}
		doubted[pair.Doubt] = append(doubted[pair.Doubt], pair.B+" against "+pair.A)
	}
	for _, doubt := range doubts[:min(len(doubts), 5)] {
		section.Caveats = append(section.Caveats, report.List(doubted[doubt], 2)+": "+lowerFirst(doubt))
	}
	return section
}

func (v *view) scoresSection() *report.Section {
	section := &report.Section{Title: "Failures, memory and metrics", Tables: []report.Table{v.detailsTable()}}
	if rows := v.metricRows(v.Usage); rows != nil {
		section.Tables = append(section.Tables, report.Table{Caption: "Metrics", Stem: "metrics", Header: v.metricHeader(), Rows: rows})
		section.Caveats = []string{"A metric is a mean over the instances that were solved by all solvers that report it."}
	}
	return section
}

func (v *view) familiesSection() *report.Section {
	if len(v.Families) == 0 {
		return nil
	}
	scores, metrics := v.familyTables()
	section := &report.Section{Title: "Families", Tables: []report.Table{scores}}
	if metrics.Rows != nil {
		section.Tables = append(section.Tables, metrics)
	}
	return section
}

// mostScalingCharts keeps a sweep of many generators from burying the page. The table has every fit.
const mostScalingCharts = 12

func (v *view) scalingSection() *report.Section {
	fits := report.Table{
		Caption: "Time as factor × parameter^exponent", Stem: "scaling", Worded: true,
		Header: []string{"family and parameter", "solver", "exponent", "95% low", "95% high", "factor (s)", "values fitted", "values", "other parameters"},
	}
	var drawn []compare.Scaling
	for _, scaling := range v.Scalings {
		others := "vary with it"
		if scaling.Isolated {
			others = "held"
		}
		for _, fit := range table.Pick(scaling.Fits, v.Order) {
			fits.Rows = append(fits.Rows, []report.Cell{
				textCell(scalingName(scaling)), textCell(fit.Name), numberCell(fit.Exponent), numberCell(fit.Low), numberCell(fit.High),
				numberCell(fit.Factor), report.CountCell(fit.Points), report.CountCell(len(scaling.Sizes)), textCell(others),
			})
		}
		if slices.ContainsFunc(scaling.Fits, func(fit compare.Fit) bool { return fit.Points > 0 }) {
			drawn = append(drawn, scaling)
		}
	}
	if drawn == nil {
		return nil
	}
	fits.Folded = len(fits.Rows) > 20
	section := &report.Section{Title: "Scaling", Tables: []report.Table{fits}, Caveats: []string{
		"Each point is a median over instances. The other parameters are held fixed where the sweep allows that. If they vary with this one, the exponent includes their effect.",
		"A median that depends on unfinished runs is unknown. It is neither drawn nor fitted, so an exponent holds only for the values fitted.",
	}}
	names := make([]string, len(drawn))
	for i, scaling := range drawn {
		names[i] = strings.ReplaceAll(scalingName(scaling), ": ", "_")
	}
	for i, stem := range report.FileStems(names)[:min(len(drawn), mostScalingFiles)] {
		figure := v.addFigure("scaling_"+stem, v.scalingChart(drawn[i]))
		if i < mostScalingCharts {
			section.Figures = append(section.Figures, figure)
		}
	}
	if len(drawn) > mostScalingCharts {
		section.Caveats = append(section.Caveats, fmt.Sprintf("These are the first %d of %d figures. The first %d are in the report's folder.",
			mostScalingCharts, len(drawn), min(len(drawn), mostScalingFiles)))
	}
	return section
}

const mostScalingFiles = 100

func scalingName(scaling compare.Scaling) string {
	names := slices.Compact([]string{scaling.Family, scaling.Generator})
	subject := strings.TrimSpace(strings.Join(names, " "))
	return cmp.Or(subject, "all") + ": " + scaling.Parameter
}

func (v *view) anytimeSection() *report.Section {
	if v.Anytime == nil {
		return nil
	}
	integrals := report.Table{Caption: "Primal integral", Stem: "anytime", Header: []string{"solver", "primal integral (s)", "mean gap (%)"}}
	slices.SortStableFunc(v.Anytime, func(a, b compare.Anytime) int { return cmp.Compare(a.Integral, b.Integral) })
	for _, solver := range v.Anytime {
		integrals.Rows = append(integrals.Rows, []report.Cell{textCell(solver.Name), numberCell(solver.Integral), gapCell(solver.MeanGap)})
	}
	section := &report.Section{
		Title: "Solutions over time", Figures: []report.Figure{v.addFigure("anytime", v.anytimeChart())}, Tables: []report.Table{integrals},
		Caveats: []string{"The gap is the distance from the best objective that any run reached, and 100% before the first solution. A better solution would change it."},
	}
	if len(v.Anytime) < len(v.Solvers) {
		section.Caveats = append(section.Caveats, "Solvers that print no intermediate solutions, or that racing stopped, are not shown.")
	}
	return section
}

func (v *view) coresSection() *report.Section {
	if v.Speedups == nil {
		return nil
	}
	speedups := report.Table{Caption: "Speed-up over the fewest cores", Stem: "speedup", Header: []string{"solver", "cores", "against", "speed-up", "95% low", "95% high", "efficiency"}}
	for _, speedup := range v.Speedups {
		for i, gain := range speedup.Gains {
			cores, fewest := speedup.Cores[i+1], speedup.Cores[0]
			efficiency := bounded(numberCell(gain.Ratio*compare.Number(fewest)/compare.Number(cores)), gain.Bound)
			speedups.Rows = append(speedups.Rows, slices.Concat(
				[]report.Cell{textCell(speedup.Name), report.CountCell(cores), report.CountCell(fewest)}, ratioCells(gain), []report.Cell{efficiency}))
		}
	}
	section := &report.Section{Title: "Cores", Figures: []report.Figure{v.addFigure("speedup", v.speedupChart())}, Tables: []report.Table{speedups}}
	if !v.set.AllSolved() {
		section.Caveats = append(section.Caveats, "An unsolved run counts as the time limit, which brings a speed-up closer to 1.")
	}
	if v.Clock != runs.Wall {
		section.Caveats = append(section.Caveats, "These are CPU times, which add up over the cores. Only a sweep with measure = \"wall\" shows the time saved.")
	}
	return section
}

func (v *view) hostsSection() *report.Section {
	if v.Hosts == nil {
		return nil
	}
	hosts := report.Table{Caption: "Each host's time relative to the other hosts", Stem: "hosts", Header: []string{"host", "runs", "instances matched", "ratio", "95% low", "95% high", "verdict"}}
	var slow []string
	for _, host := range v.Hosts {
		verdict := report.Cell{Text: "not slower"}
		switch {
		case host.Slow:
			verdict = report.Cell{Text: "slower", Strong: true}
			slow = append(slow, host.Name)
		case !(host.High < 1.1):
			verdict.Text = "unclear"
		}
		hosts.Rows = append(hosts.Rows, []report.Cell{
			textCell(host.Name), report.CountCell(host.Runs), report.CountCell(host.Matched), ratioCell(host.Ratio), ratioCell(host.Low), ratioCell(host.High), verdict,
		})
	}
	hosts.Folded = slow == nil
	text := "No host is proven slower than its peers."
	if slow != nil {
		text = "Slower than its peers: " + report.List(slow, 8) + "."
	}
	return &report.Section{Title: "Hosts", Text: []string{text}, Tables: []report.Table{hosts}, Caveats: []string{
		"Hosts are compared only on equal work: the same solver on the same instance, or on a repetition of the same parameter set.",
	}}
}

func (v *view) instancesSection() *report.Section {
	return &report.Section{Title: "Instances", Widget: v.browser}
}
