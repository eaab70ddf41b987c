// Package isa_test measures Instance Space Analysis. Run it with -bench . -benchtime 1x on an idle machine.
package isa_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"gonum.org/v1/gonum/mat"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/isa/publish"
	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/load"
	"github.com/solverfarm/solverfarm/results/table/metadata"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
	"github.com/solverfarm/solverfarm/tests/browser"
)

func save(b *testing.B, t *table.Table) string {
	path := filepath.Join(b.TempDir(), "table.csv")
	testenv.Must(b, metadata.Save(t, path))
	return path
}

// BenchmarkM2 runs all of isa on the paper's final table. Target: under 25 CPU seconds.
func BenchmarkM2(b *testing.B) {
	binary, input := testenv.Binary(b), testenv.Data(b, "isa/Metadata_M2.csv")
	for _, flags := range []string{"--paper --sift=false", "--dims=2", "--dims=3"} {
		b.Run(flags, func(b *testing.B) {
			testenv.Measure(b, binary, append([]string{"isa", input, "--thin=false", "--out", b.TempDir()}, strings.Fields(flags)...)...)
		})
	}
}

// BenchmarkChoice reports how often choosing by place picks a good solver out of sample, as the mean of three seeds.
// Targets: 83% on M0 in two dimensions, and never below the solver that is good most often. It takes no timings.
func BenchmarkChoice(b *testing.B) {
	const seeds = 3
	for _, name := range []string{"M0", "M2"} {
		t, err := load.Table(testenv.Data(b, "isa/Metadata_"+name+".csv"))
		testenv.Must(b, err)
		for _, dims := range []int{2, 3} {
			b.Run(fmt.Sprintf("%s/dims=%d", name, dims), func(b *testing.B) {
				percents := map[string]float64{}
				for seed := range uint64(seeds) {
					options := isa.DefaultOptions()
					options.Seed, options.Dims = 1+seed, dims
					a, err := isa.Run(b.Context(), t, options, func(string) {})
					testenv.Must(b, err)
					for _, c := range a.Candidates {
						percents[string(c.Space.Method)] += 100 * c.Selector.Good.Value / seeds
					}
					percents["leader"] = 100 * a.Scores.Solvers[a.Labels.MostOftenGood()].Good.Value
				}
				for choice, percent := range percents {
					b.ReportMetric(percent, choice+"-%")
				}
			})
		}
	}
}

// BenchmarkLarge runs all of isa on 14 features and 6 solvers. Target at 100,000 rows: under 3 minutes and 2 GB.
func BenchmarkLarge(b *testing.B) {
	binary := testenv.Binary(b)
	for _, rows := range []int{200, 10_000, 100_000} {
		for _, thin := range []string{"--thin=true", "--thin=false"} {
			b.Run(fmt.Sprintf("rows=%d/%s", rows, thin[2:]), func(b *testing.B) {
				testenv.Measure(b, binary, "isa", save(b, tabletest.Study(rows, 14, 6, 1)), thin, "--out", b.TempDir())
			})
		}
	}
}

// BenchmarkThin runs the command over the whole grid of θ on 25,000 rows of 14 features. Target: under 2 s.
func BenchmarkThin(b *testing.B) {
	const rows = 25_000
	binary, rng := testenv.Binary(b), rand.New(rand.NewPCG(1, 0))
	b.Run("study", func(b *testing.B) { testenv.Measure(b, binary, "thin", save(b, tabletest.Study(rows, 14, 4, 2))) })
	b.Run("M0-jittered", func(b *testing.B) {
		m0, err := load.Table(testenv.Data(b, "isa/Metadata_M0.csv"))
		testenv.Must(b, err)
		picks := make([]int, rows)
		for i := range picks {
			picks[i] = i % m0.Len()
		}
		t := m0.Rows(picks)
		for i := range picks {
			t.Instances[i] = fmt.Sprint("row", i)
			for _, feature := range t.Features {
				feature.Values[i] *= math.Exp(0.05 * rng.NormFloat64())
			}
		}
		testenv.Measure(b, binary, "thin", save(b, t))
	})
	// The worst case for a search tree: no structure at all.
	b.Run("independent", func(b *testing.B) {
		t := tabletest.Study(rows, 14, 4, 2)
		for _, feature := range t.Features {
			for i := range feature.Values {
				feature.Values[i] = rng.NormFloat64()
			}
		}
		testenv.Measure(b, binary, "thin", save(b, t))
	})
}

// BenchmarkSVMSearch cross-validates 30 candidates in M2's plane beside scikit-learn, each on one core.
// Target: at least 5 times faster. Each solver is searched alone, so kernels are not shared between solvers as in isa.
func BenchmarkSVMSearch(b *testing.B) {
	peer.NeedSklearn(b)
	m2, err := load.Table(testenv.Data(b, "isa/Metadata_M2.csv"))
	testenv.Must(b, err)
	options := isa.PaperOptions()
	options.Thin, options.Sift, options.FixedSVM = false, false, slices.Repeat([][2]float64{{1, 1}}, len(m2.Solvers))
	a, err := isa.Run(b.Context(), m2, options, func(string) {})
	testenv.Must(b, err)
	rng := rand.New(rand.NewPCG(2, 0))
	search := svmSearch{Folds: learn.GroupedFolds(m2.Groups(), a.Labels.Best, 5, rng), Candidates: learn.GaussianCandidates(30, -10, 4, rng)}
	scale := a.Space.Selector
	for _, p := range a.Points {
		search.Points = append(search.Points, []float64{(p[0] - scale.Mean[0]) / scale.Deviation[0], (p[1] - scale.Mean[1]) / scale.Deviation[1]})
	}
	for s, solver := range m2.Solvers {
		b.Run(solver.Name, func(b *testing.B) {
			search.Good = a.Labels.Good[s : s+1]
			for b.Loop() {
				search.compare(b)
			}
		})
	}
}

type svmSearch struct {
	Points     [][]float64         `json:"points"`
	Good       [][]bool            `json:"good"`
	Folds      learn.Folds         `json:"folds"`
	Candidates []learn.SVMSettings `json:"candidates"`
}

func (s svmSearch) compare(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	start := time.Now()
	scores := learn.SearchSVM(mat.NewDense(len(s.Points), 2, slices.Concat(s.Points...)), []learn.Task{{Positive: s.Good[0], Balanced: true}}, s.Folds, s.Candidates)
	ours := time.Since(start).Seconds()

	type answer struct {
		Seconds    float64
		Accuracies []float64
	}
	theirs := peer.Python[answer](b, "svm_search.py", append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"), s)
	var differences []float64
	for c, score := range scores[0] {
		differences = append(differences, 100*math.Abs(score.Accuracy()-theirs.Accuracies[c]))
	}
	slices.Sort(differences)
	b.ReportMetric(ours, "ours-s")
	b.ReportMetric(theirs.Seconds, "sklearn-s")
	b.ReportMetric(theirs.Seconds/ours, "times-faster")
	b.ReportMetric(differences[len(differences)/2], "median-accuracy-gap-%")
	b.ReportMetric(slices.Max(differences), "largest-accuracy-gap-%")
}

// BenchmarkExplorer times the report's script in Chromium with 100,000 points: to draw a frame while zooming, to find
// the point under the pointer, and to change the colouring. A frame at 60 Hz has 16.7 ms.
func BenchmarkExplorer(b *testing.B) {
	options := isa.DefaultOptions()
	small, err := isa.Run(b.Context(), tabletest.Study(1000, 14, 6, 1), options, func(string) {})
	testenv.Must(b, err)
	view, err := small.Space.Project(tabletest.Study(100_000, 14, 6, 1))
	testenv.Must(b, err)
	file, err := os.Create(filepath.Join(b.TempDir(), "report.html"))
	testenv.Must(b, err)
	testenv.Must(b, errors.Join(publish.Projection(view).Page.WriteHTML(file), file.Close()))
	tab := browser.Open(b)
	tab.Do(chromedp.Navigate("about:blank"))
	for b.Loop() {
		start := time.Now()
		tab.Do(chromedp.Navigate("file://" + file.Name()))
		b.ReportMetric(time.Since(start).Seconds(), "open-s")
		for metric, step := range map[string]string{
			"frame-ms":    `canvas.dispatchEvent(new WheelEvent('wheel', {deltaY: i % 2 ? 5 : -5, ctrlKey: true}))`,
			"hover-ms":    `canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: box.x + 300 + i, clientY: box.y + 300}))`,
			"recolour-ms": `menu.value = i; menu.dispatchEvent(new Event('change'))`,
		} {
			median, err := strconv.ParseFloat(tab.Evaluate(`
				const canvas = document.getElementById('plane'), box = canvas.getBoundingClientRect(), menu = document.getElementById('layer');
				const frames = [], times = [];
				await new Promise(requestAnimationFrame);
				const request = window.requestAnimationFrame;
				window.requestAnimationFrame = draw => frames.push(draw);
				for (let i = 0; i < 21; i++) {
					const start = performance.now();
					`+step+`;
					frames.pop()?.();
					times.push(performance.now() - start);
				}
				window.requestAnimationFrame = request;
				return times.sort((a, b) => a - b)[10]`), 64)
			testenv.Must(b, err)
			b.ReportMetric(median, metric)
		}
	}
}
