package publish

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

const predictionFormat = 1

// A Prediction is the output of the predict command. The package comment explains its fields.
type Prediction struct {
	Format    int              `json:"format"`
	Picks     []Pick           `json:"picks"`
	Outside   int              `json:"outside"`
	Score     *selector.Score  `json:"score"`
	Findings  []report.Finding `json:"findings"`
	Notes     []string         `json:"notes"`
	Page      report.Page      `json:"-"` // only its text
	schedules []csvfile.Column
}

// A Pick is the solver for one instance.
type Pick struct {
	Instance string   `json:"instance"`
	Solver   string   `json:"solver"`
	Outside  []string `json:"outside,omitempty"` // features beyond the training range
	// A model with a scheduler runs Presolve before the features and Schedule after them. Solver is then what to run
	// if only one solver can be.
	Presolve []Run `json:"presolve,omitempty"`
	Schedule []Run `json:"schedule,omitempty"`
}

// Predict applies a model to a table.
func Predict(m *selector.Model, input *table.Table) (*Prediction, error) {
	predicted, err := m.Predict(input)
	if err != nil {
		return nil, err
	}
	t := new(*input)
	t.Maximize = m.Maximize
	w := newWords(t, slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Unchecked, t.UncheckedSolvers())))))
	p := &Prediction{Format: predictionFormat, Score: predicted.Score, Findings: []report.Finding{}}
	for i, d := range predicted.Decisions {
		p.Picks = append(p.Picks, Pick{t.Instances[i], m.Solvers[d.Solver], predicted.Outside[i], namedRuns(d.Presolve, m.Solvers), namedRuns(d.Runs, m.Solvers)})
	}
	p.schedules = scheduleColumns(predicted.Decisions, m.Solvers)
	outside := table.Where(t.Len(), func(i int) bool { return predicted.Outside[i] != nil })
	p.Outside = len(outside)
	if p.Outside > 0 {
		p.Findings = append(p.Findings, outsideFinding(m, t, outside, predicted.Outside))
	}
	if s := p.Score; s != nil {
		p.Findings = append(p.Findings, report.Finding{Question: winQuestion, Answer: []string{
			w.verdict(*s, parameterSets),
			fmt.Sprintf("The selector is judged on %s with results, out of sample. %s", report.Plural(s.Instances, "instance"), w.pickSentence(*s)),
		}}, w.byHowMuch(*s))
	} else {
		t.Solvers = nil // No mean is given, so how it would be charged is no matter.
	}
	p.Notes = report.Notes(slices.Concat(predicted.Notes, t.Notes), t, w.unchecked)
	p.Page = report.Page{
		Title:    fmt.Sprintf("Picks for %s, by the %s model of %s", t.Title(), m.Kind, m.Name),
		Subtitle: report.Plural(t.Len(), "instance") + ": " + w.tally(m, predicted.Picks) + ". " + t.Direction(), Findings: p.Findings, Notes: shortened(p.Notes),
	}
	return p, nil
}

// tally says how often each solver is picked.
func (w words) tally(m *selector.Model, picks []int) string {
	const mostNamed = 12
	counts := make([]int, len(m.Solvers))
	for _, pick := range picks {
		counts[pick]++
	}
	picked := table.Where(len(counts), func(s int) bool { return counts[s] > 0 })
	slices.SortStableFunc(picked, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	var texts []string
	for _, s := range picked {
		texts = append(texts, fmt.Sprintf("%s for %d", w.solver(m.Solvers[s]), counts[s]))
	}
	return report.List(texts, mostNamed)
}

func outsideFinding(m *selector.Model, t *table.Table, rows []int, outside [][]string) report.Finding {
	const mostRows, mostFeatures = 5, 3
	finding, names := report.Finding{Question: "Outside the training range"}, t.FeatureNames()
	for _, row := range rows[:min(len(rows), mostRows)] {
		var texts []string
		for _, feature := range m.Features {
			if slices.Contains(outside[row], feature.Name) {
				value, side, limit := t.Features[table.IndexOf(names, feature.Name)].Values[row], "above", feature.High
				if value < feature.Low {
					side, limit = "below", feature.Low
				}
				texts = append(texts, fmt.Sprintf("%s is %.9g (%s %.9g)", feature.Name, value, side, limit))
			}
		}
		finding.Answer = append(finding.Answer, fmt.Sprintf("%s: %s.", t.Instances[row], report.List(texts, mostFeatures)))
	}
	if len(rows) > mostRows {
		finding.Answer = append(finding.Answer, fmt.Sprintf("The list leaves out %d more. --outside marks them all.", len(rows)-mostRows))
	}
	return finding
}

// WriteCSV writes the picks, any schedules and, if asked, a column of the features that lie outside the training range.
func (p *Prediction) WriteCSV(w io.Writer, withOutside bool) error {
	var instances, solvers, outside []string
	for _, pick := range p.Picks {
		instances, solvers, outside = append(instances, pick.Instance), append(solvers, pick.Solver), append(outside, strings.Join(pick.Outside, " "))
	}
	columns := append(pickColumns(instances, solvers), p.schedules...)
	if withOutside {
		columns = append(columns, csvfile.TextColumn("outside", outside))
	}
	return csvfile.Write(w, len(p.Picks), columns)
}
