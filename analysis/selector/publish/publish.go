package publish

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/solverfarm/solverfarm/analysis/portfolio"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/table"
)

// TestFile lists every instance, with the pick that cross-validation made and the measured best.
const TestFile = "test.csv"

const summaryFormat = 1

// Summary is summary.json. The package comment explains its fields.
type Summary struct {
	Format     int              `json:"format"`
	Name       string           `json:"name"`
	Measure    table.Measure    `json:"measure"`
	Maximize   bool             `json:"maximize"`
	FeatureSet string           `json:"feature_set"`
	Options    selector.Options `json:"options"`
	Instances  int              `json:"instances"`
	Training   int              `json:"training"`
	Features   []string         `json:"features"`
	Solvers    []string         `json:"solvers"`
	Unchecked  []string         `json:"unchecked"`
	Answer     []string         `json:"answer"`
	Findings   []report.Finding `json:"findings"`
	Notes      []string         `json:"notes"`
	Folds      int              `json:"folds"`
	// Model is the chosen contender, with the score of the cross-validation on all instances as its test.
	Model      selector.Contender    `json:"model"`
	Steps      []string              `json:"steps"`
	Schedule   *Schedule             `json:"schedule"`
	Contenders []selector.Contender  `json:"contenders"`
	Rules      selector.Rules        `json:"rules"`
	Families   *selector.Families    `json:"families"`
	OwnFolds   *selector.OwnFolds    `json:"own_folds"`
	Importance []selector.Importance `json:"importance"`
	Confusion  [][]int               `json:"confusion"`
	Wins       Wins                  `json:"wins"`
	Sources    []SourceWins          `json:"sources"`
}

// A Result is ready to be written.
type Result = report.Result[Summary]

// A view adds to a study the words and counts that its outputs share.
type view struct {
	*selector.Study
	words
	wins    Wins
	sources []SourceWins // largest first
}

func (v view) chosen() selector.Contender { return v.Contenders[v.Chosen] }

// Study prepares the output of the train command.
func Study(s *selector.Study) *Result {
	t := s.Table
	v := view{Study: s, words: newWords(t, t.UncheckedSolvers())}
	v.wins, v.sources = countWins(t, s.Labels)
	r := &Result{Files: []report.File{{Name: selector.ModelFile, Write: s.Model.Write}, {Name: TestFile, Write: v.writeTest}}}
	r.Page = report.Page{
		Title: "Solver selector for " + t.Title(),
		Subtitle: fmt.Sprintf("%s, %s, %s. The model is of the kind %s. %s Good means %s.",
			report.Plural(t.Len(), "instance"), report.Plural(len(t.Solvers), "solver"),
			report.Plural(len(s.Model.Features), "feature"), s.Model.Kind, t.Direction(), selector.Goodness().Describe(t.Maximize)),
		Findings: []report.Finding{v.whetherItWins(), v.byHowMuch(s.Score), v.whetherItHolds()},
	}
	notes := v.notes()
	r.Page.Notes = shortened(notes)
	place := func(s section) report.Section {
		for _, f := range s.figures {
			s.Figures = append(s.Figures, f.Bars)
			r.Figures = append(r.Figures, report.FigureFile{Stem: f.stem, Build: func() report.Figure { return f.Bars }})
		}
		return s.Section
	}
	r.Page.Opening, r.Page.Lead = new(place(v.opening())), v.lead()
	for _, s := range slices.Concat(v.scheduleSections(), []section{v.gapSection(), v.modelSection()}, v.familySections(),
		[]section{v.winSection(), v.confusionSection(), v.importanceSection(), v.ruleSection()}) {
		r.Page.Sections = append(r.Page.Sections, place(s))
	}
	r.Summary = Summary{
		Format: summaryFormat, Name: t.Title(), Measure: t.Measure, Maximize: t.Maximize, FeatureSet: t.FeatureSet, Options: s.Options,
		Instances: t.Len(), Training: len(s.Train), Features: t.FeatureNames(), Solvers: t.SolverNames(), Unchecked: v.unchecked,
		Answer: r.Page.Lead, Findings: r.Page.Findings, Notes: notes, Folds: s.Folds, Model: v.chosen(), Steps: s.Model.Steps, Schedule: scheduleOf(s.Model), Contenders: s.Contenders, Rules: s.Rules, Families: s.Families,
		OwnFolds: s.OwnFolds, Importance: s.Importance, Confusion: s.Confusion, Wins: v.wins, Sources: v.sources,
	}
	r.Summary.Model.Test = s.Score
	return r
}

// A section has figures that are both on the page and in files.
type section struct {
	report.Section
	figures []figure
}

type figure struct {
	stem string
	report.Bars
}

func (v view) notes() []string {
	const fewRows = 100
	notes := report.Notes(v.Table.Notes, v.Table, v.unchecked)
	if v.Table.Len() < fewRows {
		notes = append(notes, fmt.Sprintf("With only %s, the scores and their intervals are rough. Another --seed shows how much they vary.",
			report.Plural(v.Table.Len(), "instance")))
	}
	if first, second, ok := spelledAlike(v.sources); ok {
		notes = append(notes, fmt.Sprintf("The sources %q and %q count as two families. If they are one, spell them alike, so that the whole family is held out together.", first, second))
	}
	return notes
}

// spelledAlike finds two sources that differ only in letter case, a closing mark or the encoding of a letter.
func spelledAlike(sources []SourceWins) (first, second string, ok bool) {
	seen := map[string]string{}
	for _, source := range sources {
		key := strings.TrimRight(strings.ToLower(norm.NFKC.String(source.Name)), " .,;")
		if first, ok := seen[key]; ok {
			return first, source.Name, true
		}
		seen[key] = source.Name
	}
	return "", "", false
}

// shortened keeps a note that lists hundreds of names from burying the findings.
func shortened(notes []string) []string {
	const longest = 600
	short := make([]string, len(notes))
	for i, note := range notes {
		short[i] = report.Shorten(note, longest)
		if short[i] != note {
			short[i] += " (--json gives all of it.)"
		}
	}
	return short
}

// writeTest names the pick as the best if it ties with it, so that the two columns agree on the accuracy's share of the rows.
func (v view) writeTest(w io.Writer) error {
	sc, names, picks := portfolio.Scorer{Table: v.Table, Labels: v.Labels}, v.Table.SolverNames(), selector.Picks(v.Decisions)
	best := make([]string, len(picks))
	for row, pick := range picks {
		if sc.IsBest(pick, row) {
			best[row] = names[pick]
		} else if s := v.Labels.Best[row]; s != portfolio.None {
			best[row] = names[s]
		}
	}
	columns := append(pickColumns(v.Table.Instances, table.Pick(names, picks)), csvfile.TextColumn("best", best))
	return csvfile.Write(w, len(picks), append(columns, scheduleColumns(v.Decisions, names)...))
}

func pickColumns(instances, solvers []string) []csvfile.Column {
	return []csvfile.Column{csvfile.TextColumn("Instances", instances), csvfile.TextColumn("solver", solvers)}
}
