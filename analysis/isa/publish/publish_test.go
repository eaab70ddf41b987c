package publish

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func analyse(t *testing.T, input *table.Table, o isa.Options) *isa.Analysis {
	return testenv.Sure(isa.Run(t.Context(), input, o, func(string) {}))
}

func records(path string) [][]string {
	return testenv.Sure(csv.NewReader(strings.NewReader(string(testenv.Sure(os.ReadFile(path))))).ReadAll())
}

func TestToolkitFiles(t *testing.T) {
	source := testenv.Data(t, "isa/golden/pipeline")
	a := analyse(t, testenv.Sure(load.Table(source)), testenv.Sure(isa.ReadOptions(filepath.Join(source, "options.json"), isa.DefaultOptions())))
	dir := reporttest.Written(t, Analysis(a))
	// These come before the projection, whose orientation in the toolkit is an accident.
	sameValues := []string{"algorithm_bin", "algorithm_process", "algorithm_raw", "beta_easy", "feature_process", "feature_raw", "good_algos"}
	for _, entry := range testenv.Sure(os.ReadDir(filepath.Join(source, "expected"))) {
		name := strings.TrimSuffix(entry.Name(), ".csv")
		if _, err := os.Stat(filepath.Join(dir, entry.Name())); err != nil && strings.HasSuffix(name, "_best") {
			continue // which solver's classifier is the most precise is a matter of chance
		}
		want, got := records(filepath.Join(source, "expected", entry.Name())), records(filepath.Join(dir, entry.Name()))
		if !slices.Equal(got[0], want[0]) || got[1][0] != want[1][0] || want[1][0] != "bnd_pnt_1" && len(got) != len(want) {
			t.Fatalf("%s starts with %v and has %d rows, want %v and %d", name, got[:2], len(got), want[:2], len(want))
		}
		for i := 1; i < len(want) && slices.Contains(sameValues, name); i++ {
			for c := 1; c < len(want[i]); c++ {
				if math.Abs(testenv.Sure(strconv.ParseFloat(got[i][c], 64))-testenv.Sure(strconv.ParseFloat(want[i][c], 64))) > 1e-9 {
					t.Fatalf("%s has the row %v, want %v", name, got[i], want[i])
				}
			}
		}
	}
}

func TestFootprintFilesHoldTheReportedArea(t *testing.T) {
	o := isa.PaperOptions()
	o.Thin, o.PredictedFootprints = false, false
	a := analyse(t, tabletest.Study(400, 3, 3, 1), o)
	dir, rings := reporttest.Written(t, Analysis(a)), 0
	for _, score := range a.Scores.Solvers {
		region := plane.Region{nil}
		for _, record := range records(filepath.Join(dir, "footprint_"+score.Name+"_good.csv"))[1:] {
			if p := (plane.Point{testenv.Sure(strconv.ParseFloat(record[1], 64)), testenv.Sure(strconv.ParseFloat(record[2], 64))}); math.IsNaN(p[0]) {
				region = append(region, nil)
			} else {
				region[len(region)-1] = append(region[len(region)-1], p)
			}
		}
		rings += len(region)
		if region.Area() != score.GoodFootprint.Area {
			t.Errorf("%s: the file holds an area of %g, and the summary says %g", score.Name, region.Area(), score.GoodFootprint.Area)
		}
	}
	if rings <= len(a.Scores.Solvers) {
		t.Error("no footprint has several rings, so this test proves little")
	}
}

const markup = `</script><img src=x onerror="document.title='run'">`

// awkward has names that look like markup, formulas and paths, a solver that is never good, time-outs and zeros.
func awkward() *table.Table {
	t := tabletest.Study(80, 3, 3, 2)
	t.Name, t.Features[0].Name = "<i>study", "=1+1"
	t.Solvers[0].Name, t.Solvers[1].Name, t.Solvers[2].Name, t.Solvers[1].Unchecked = "../../up", markup, "portfolio", true
	for i := range t.Instances {
		t.Instances[i], t.Solvers[2].Values[i] = "="+markup+t.Instances[i], 1000
	}
	t.Sources[0], t.Solvers[0].Values[0] = markup, 0
	if err := t.SetTimeLimit(1000); err != nil {
		panic(err)
	}
	return t
}

func TestAwkwardNamesStayText(t *testing.T) {
	r := Analysis(analyse(t, awkward(), isa.DefaultOptions()))
	dir := reporttest.Written(t, r, report.SVG)
	for _, entry := range testenv.Sure(os.ReadDir(dir)) {
		text := string(testenv.Sure(os.ReadFile(filepath.Join(dir, entry.Name()))))
		switch filepath.Ext(entry.Name()) {
		case ".html", ".svg":
			if strings.Contains(text, "<img src=x") || strings.Contains(text, "<i>") || strings.Contains(text, ">NaN") {
				t.Errorf("%s holds a name as markup, or NaN", entry.Name())
			}
		case ".csv":
			if slices.ContainsFunc(slices.Concat(records(filepath.Join(dir, entry.Name()))...), func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
				t.Errorf("%s holds a formula", entry.Name())
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "binary_svm_.._.._up.svg")); err != nil {
		t.Error(err)
	}
	var text strings.Builder
	if err := r.Page.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{markup + " (unchecked)", "portfolio is never good", "PAR10"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("the findings lack %q:\n%s", want, &text)
		}
	}
}

func TestFindingsClaimNoMoreThanTheDataShow(t *testing.T) {
	input, tosses := tabletest.Study(200, 3, 2, 3), rand.New(rand.NewPCG(3, 0)).Perm(200)
	for i := range input.Len() {
		input.Solvers[0].Values[i], input.Solvers[1].Values[i] = float64(1+tosses[i]%2), float64(2-tosses[i]%2)
	}
	o := isa.DefaultOptions()
	o.Thin = false
	var verdicts []string
	for _, finding := range Analysis(analyse(t, input, o)).Summary.Findings {
		verdicts = append(verdicts, strings.FieldsFunc(finding.Answer[0], func(r rune) bool { return r == ':' })[0])
	}
	if want := []string{"No solver clearly leads", "The lead may be chance.", "Hardly"}; !slices.Equal(verdicts, want) {
		t.Errorf("of a coin toss, it says %q", verdicts)
	}
}

func TestRepetitionsDoNotMakeALeadClear(t *testing.T) {
	input := tabletest.Study(120, 3, 2, 4)
	for i := range input.Len() {
		input.Solvers[0].Values[i], input.Solvers[1].Values[i] = float64(1+i), float64(2+2*i)
	}
	o := isa.DefaultOptions()
	o.Thin = false
	for sets, want := range map[int]string{4: "The lead may be chance.", 40: "The lead is clear, for instances like these."} {
		input.ParameterSets = nil
		for i := range input.Len() {
			input.ParameterSets = append(input.ParameterSets, strconv.Itoa(i%sets))
		}
		summary := Analysis(analyse(t, input, o)).Summary
		warned := strings.Contains(strings.Join(summary.Notes, " "), "parameter sets")
		if got := summary.Findings[1].Answer[0]; got != want || warned != (sets == 4) {
			t.Errorf("of %d parameter sets, it says %q and notes %q", sets, got, summary.Notes)
		}
	}
	input.ParameterSets = make([]string, input.Len())
	if _, err := isa.Run(t.Context(), input, o, func(string) {}); err == nil || !strings.Contains(err.Error(), "one parameter set") {
		t.Errorf("one parameter set gives %v", err)
	}
}

func TestProjectionOwnsUpToItsTrainingRows(t *testing.T) {
	space := analyse(t, tabletest.Study(100, 3, 2, 5), isa.DefaultOptions()).Space
	for seed, seen := range map[uint64]bool{5: true, 6: false} {
		findings := Projection(testenv.Sure(space.Project(tabletest.Study(100, 3, 2, seed)))).Summary.Findings
		if verdict := findings[len(findings)-1].Answer[0]; strings.Contains(verdict, "not out of sample") != seen {
			t.Errorf("seen before: %t, yet it says %q", seen, verdict)
		}
	}
}

func TestProjectionScoresNoInstanceWithoutResults(t *testing.T) {
	space := analyse(t, tabletest.Study(100, 3, 2, 5), isa.DefaultOptions()).Space
	partly := tabletest.Study(100, 3, 2, 6)
	for _, solver := range partly.Solvers {
		for row := 0; row < partly.Len(); row += 2 {
			solver.Values[row], solver.Statuses[row] = math.NaN(), table.Missing
		}
	}
	solversOf := func(input *table.Table) report.Section {
		return Projection(testenv.Sure(space.Project(input))).Page.Sections[0]
	}
	got, want := solversOf(partly), solversOf(partly.Rows(table.Where(partly.Len(), partly.HasResult)))
	if len(want.Tables) != 2 || !reflect.DeepEqual(got.Tables, want.Tables) {
		t.Errorf("the tables are\n%v, want those of the measured instances alone, with one by source:\n%v", got.Tables, want.Tables)
	}
	if !reflect.DeepEqual(got.Figures, want.Figures) {
		t.Error("the profile differs from that of the measured instances alone")
	}
}

// Thinning leaves one of the crowd that the first solver wins, and all of the few instances that the second wins.
func TestThinningChangesNoRanking(t *testing.T) {
	input := tabletest.Study(200, 3, 2, 7)
	input.ParameterSets = input.Instances
	for i := range input.Len() {
		input.Solvers[0].Values[i], input.Solvers[1].Values[i] = 2, 1
		if i >= 50 {
			input.Solvers[0].Values[i] = 0.5
			for _, feature := range input.Features {
				feature.Values[i] = 100 + 1e-3*float64(i)
			}
		}
	}
	o := isa.DefaultOptions()
	o.Theta = new(0.01)
	a := analyse(t, input, o)
	summary := Analysis(a).Summary
	if summary.Thinned.Leader != "s1" || summary.Leader != "s0" || summary.Unthinned.SingleBest != "s0" {
		t.Errorf("the leaders are %s after thinning, and %s on all instances", summary.Thinned.Leader, summary.Leader)
	}
	if got := summary.Findings[0].Answer[0]; !strings.HasPrefix(got, "s0 is good most often, on 75.0%") || !strings.Contains(got, "Less is better") {
		t.Errorf("it says %q", got)
	}
	if page := Analysis(a).Page; page.Opening.Explorer == nil || len(page.Lead) > 3 || !strings.HasPrefix(page.Lead[0], "s0 is good most often") {
		t.Errorf("the page opens with %q", page.Lead)
	}
	if got := newView(a.View).profile().Lines[0].Y[0]; got != 75 {
		t.Errorf("the profile of s0 starts at %g%%", got)
	}
}

func TestTheProfileFollowsTheDirection(t *testing.T) {
	for name, test := range map[string]struct {
		winner, loser float64
		maximize      bool
	}{"more is better": {9, 4, true}, "negative values": {-9, -4, false}, "less is better": {4, 9, false}} {
		input := tabletest.Study(50, 3, 2, 8)
		input.Maximize = test.maximize
		for i := range input.Len() {
			input.Solvers[0].Values[i], input.Solvers[1].Values[i] = test.loser, test.winner
		}
		lines := newView(analyse(t, input, isa.DefaultOptions()).View).profile().Lines
		if lines[0].Y[0] != 0 || lines[1].Y[0] != 100 {
			t.Errorf("%s: the loser starts at %g%%, and the winner at %g%%", name, lines[0].Y[0], lines[1].Y[0])
		}
	}
}

func TestInstancesWithoutFeaturesCountInTheRanking(t *testing.T) {
	input := tabletest.Study(100, 3, 2, 9)
	for i := range input.Len() {
		input.Solvers[0].Values[i], input.Solvers[1].Values[i] = 1, 2
		if i < 60 {
			input.Solvers[0].Values[i] = 4
			for _, feature := range input.Features {
				feature.Values[i] = math.NaN()
			}
		}
	}
	for _, dims := range []int{2, 3} {
		o := isa.DefaultOptions()
		o.Dims = dims
		r := Analysis(analyse(t, input, o))
		reporttest.Written(t, r, report.SVG)
		if s := r.Summary; s.Instances != 100 || s.Leader != "s1" || s.SingleBest != "s1" || s.Unthinned.Selector.Good.Value != 1 || s.Space.Instances > 40 {
			t.Errorf("got %+v", s.Scores)
		}
	}
}
