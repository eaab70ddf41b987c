package publish

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// awkwardNames look like markup, formulas, paths and commands.
var awkwardNames = []string{
	`</script><img src=x onerror="document.title='run'">`, `=1+1`, `[a]_b & 50% #1 {x}^~$ \input{/etc/passwd}`, "*é ß θ 名 😀 --|`\x1b[31m\n../up",
}

// fullSet has all that a report can show. The first solver is the fastest but in the second family, the second is the
// first on two cores, the last has failures, and the third host is slow.
func fullSet(instances int) *runs.Set {
	rng := rand.New(rand.NewPCG(1, 1))
	set := &runs.Set{
		Name: awkwardNames[0], Measure: table.Time, Clock: runs.Wall, Limit: 60, Hosts: awkwardNames[:3],
		Metrics: []table.Column{{Name: awkwardNames[2]}}, Incumbents: map[int][]runs.Incumbent{},
	}
	for s, name := range awkwardNames {
		set.Solvers = append(set.Solvers, runs.Solver{Name: name, Series: awkwardNames[s/2*2], Cores: 2 - s%2})
	}
	for i := range instances {
		family, size := i%2, math.Exp2(float64(i/2%10))
		set.Instances = append(set.Instances, runs.Instance{
			Name: fmt.Sprint(awkwardNames[i%4], i), Family: awkwardNames[2+family], ParameterSet: fmt.Sprint(i%20, i/120),
			Parameters: []runs.Parameter{{Name: "n_1", Value: size}},
		})
		host := rng.Int32N(3)
		for s, factor := range []float64{1, 1.8, []float64{8, 0.5}[family], 9} {
			run := runs.NewRun(i, s, runs.OK, 0.01*factor*math.Pow(size, 1.2)*math.Exp(0.05*rng.NormFloat64())*[]float64{1, 1, 1.3}[host])
			run.Host, run.Number, run.Objective, run.Memory = host, 1, 100, 1e6*size
			if run.Seconds > set.Limit {
				run.Status, run.Seconds, run.Objective = runs.Timeout, set.Limit, 105
			}
			if s == 3 && i == 7 {
				run.Status, run.Reason = runs.Crash, awkwardNames[0]
			}
			set.Incumbents[len(set.Runs)] = []runs.Incumbent{{Seconds: run.Seconds / 10, Objective: 150}, {Seconds: run.Seconds / 2, Objective: 105}}
			set.Runs = append(set.Runs, run)
			set.Metrics[0].Values = append(set.Metrics[0].Values, size*factor)
		}
	}
	return set
}

func filesIn(dir, pattern string) []string {
	var names []string
	for _, path := range testenv.Sure(filepath.Glob(filepath.Join(dir, pattern))) {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestReportSaysWhatIsSo(t *testing.T) {
	result := Report(fullSet(360), compare.DefaultShift)
	s := result.Summary
	if s.Winner != awkwardNames[0] || len(s.Answer) != 3 || !strings.Contains(s.Answer[1], "is beaten by "+awkwardNames[2]) {
		t.Errorf("the winner is %q, and the answer %q", s.Winner, s.Answer)
	}
	got := fmt.Sprintf("%.1f %.1f %s %t %t", s.Scalings[0].Fits[0].Exponent, s.Speedups[0].Gains[0].Ratio, s.Hosts[0].Name, s.Hosts[0].Slow, s.Hosts[1].Slow)
	if want := "1.2 1.8 " + awkwardNames[2] + " true false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !slices.ContainsFunc(result.Page.Opening.Caveats, func(caveat string) bool { return strings.Contains(caveat, "times as long as its peers") }) {
		t.Error("the slow host is not named beside the ranking")
	}
}

func TestEveryTableCompilesAndEveryFigureFitsAColumn(t *testing.T) {
	dir := reporttest.Written(t, Report(fullSet(90), compare.DefaultShift), report.PDF)
	const stems = "anytime by_family by_instance details hosts metrics metrics_by_family pairs ranking scaling speedup"
	for _, ending := range []string{".csv", ".md", ".tex"} {
		if got := strings.ReplaceAll(strings.Join(filesIn(dir, "*"+ending), " "), ending, ""); got != stems {
			t.Errorf("the %s files are %s", ending, got)
		}
	}
	for _, name := range filesIn(dir, "*.csv") {
		if text := testenv.Sure(os.ReadFile(filepath.Join(dir, name))); regexp.MustCompile(`(?m)(^|,)"?=`).Match(text) {
			t.Errorf("%s has a formula", name)
		}
	}
	figures := filesIn(dir, "*.pdf")
	if len(figures) != 12 {
		t.Errorf("the figures are %q", figures)
	}
	document := `\documentclass{article}\usepackage{booktabs}\usepackage[paperwidth=200cm]{geometry}\usepackage{graphicx}\begin{document}` + "\n"
	for _, name := range filesIn(dir, "*.tex") {
		document += `\input{` + name + "}\\par\n"
	}
	for _, name := range figures {
		box := regexp.MustCompile(`/MediaBox \[0 0 (\S+) `).FindSubmatch(testenv.Sure(os.ReadFile(filepath.Join(dir, name))))
		if string(box[1]) != "237.60" {
			t.Errorf("%s is %s points wide", name, box[1])
		}
	}
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(document+`\includegraphics{cactus.pdf}\end{document}`), 0o600))
	latex := exec.Command(testenv.Tool(t, "pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
	latex.Dir = dir
	if output, err := latex.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	text := testenv.Sure(exec.Command(testenv.Tool(t, "pdftotext"), "-layout", filepath.Join(dir, "paper.pdf"), "-").Output())
	for _, want := range []string{"& 50% #1 {x}", `\input{/etc/passwd}`, "[U+540D]", "</script>", "--|"} {
		if !bytes.Contains(text, []byte(want)) {
			t.Errorf("the paper lacks %q", want)
		}
	}
}

func TestStoppedRunsAreNeverDrawnAsTimes(t *testing.T) {
	set := &runs.Set{Measure: table.Time, Limit: 100, Solvers: []runs.Solver{{Name: "a"}, {Name: "b"}}, Instances: make([]runs.Instance, 4)}
	for i, status := range []runs.Status{runs.OK, runs.Crash, runs.Cutoff, runs.OK} {
		set.Runs = append(set.Runs, runs.NewRun(i, 0, runs.OK, 1), runs.NewRun(i, 1, status, float64(2+i)))
	}
	v := newView(set, compare.DefaultShift)
	curve := v.solvedChart().Lines[1]
	if got := fmt.Sprint(curve.X[1:], curve.Y); got != "[2 4] [0 1 1]" {
		t.Errorf("the curve is %s, and must end where racing stopped a run", got)
	}
	scatter := v.scatterChart(0, 1)
	var heights []float64
	for _, line := range scatter.Lines {
		if line.Loose {
			heights = append(heights, line.Y...)
		}
	}
	if border := scatter.Border.At; !slices.Equal(heights, []float64{2, border, 5, border}) || border <= 5 {
		t.Errorf("the heights are %v, with the border at %g", heights, border)
	}
}

func TestAnyRunsGiveAReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := &runs.Set{Measure: rapid.SampledFrom([]table.Measure{table.Time, table.Objective}).Draw(t, "measure"), Limit: 10}
		for s := range rapid.IntRange(1, 3).Draw(t, "solvers") {
			set.Solvers = append(set.Solvers, runs.Solver{Name: fmt.Sprint(s), Series: "one", Cores: s + 1})
		}
		for i := range rapid.IntRange(1, 7).Draw(t, "instances") {
			set.Instances = append(set.Instances, runs.Instance{Family: fmt.Sprint(i / 4), Parameters: []runs.Parameter{{Name: "n", Value: float64(i + 1)}}})
			for s := range set.Solvers {
				status := rapid.SampledFrom([]runs.Status{runs.OK, runs.OK, runs.Cutoff, runs.Timeout, runs.Wrong}).Draw(t, "status")
				if status == runs.Cutoff && set.Measure == table.Objective {
					status = runs.Unsolved
				}
				run := runs.NewRun(i, s, status, rapid.SampledFrom([]float64{0, 1e-6, 1, 9}).Draw(t, "seconds"))
				run.Objective = run.Seconds - 1
				set.Runs = append(set.Runs, run)
			}
		}
		result := Report(set, 0)
		var written bytes.Buffer
		err := errors.Join(result.Page.WriteText(&written), json.NewEncoder(&written).Encode(result.Summary))
		for _, figure := range result.Figures {
			err = errors.Join(err, report.WriteFigure(&written, figure.Build(), report.SVG))
		}
		if len(set.Solvers) == 2 {
			err = errors.Join(err, WriteChanges(&written, compare.ChangesOf(set, nil)))
		}
		if bad := regexp.MustCompile(`.{0,80}(NaN|Inf|%!).{0,20}`).Find(written.Bytes()); err != nil || bad != nil {
			t.Fatalf("%v, or %s", err, bad)
		}
	})
}
