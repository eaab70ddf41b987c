// Package report_test measures the report and its verdicts.
package report_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/bench/internal/peer"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/browser"
)

const limit = 100

// A shape is the size of a table of runs.
type shape struct{ instances, solvers, runs int }

func (s shape) String() string { return fmt.Sprintf("%dx%dx%d", s.instances, s.solvers, s.runs) }

// write makes runs in twenty families, of which about one in eight times out.
func (s shape) write(b *testing.B) (path string) {
	path = filepath.Join(b.TempDir(), "runs.csv")
	file := testenv.Sure(os.Create(path))
	out, rng := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	fmt.Fprintln(out, "instance,source,solver,run,status,cpu_seconds,peak_memory_bytes,nodes")
	for i := range s.instances {
		hardness := 2.5 * rng.NormFloat64()
		for solver := range s.solvers {
			typical := math.Exp(1 + hardness + float64(solver)/float64(s.solvers) + 0.7*rng.NormFloat64())
			for run := range s.runs {
				status, seconds := "ok", typical*math.Exp(0.1*rng.NormFloat64())
				if seconds >= limit {
					status, seconds = "timeout", limit
				}
				fmt.Fprintf(out, "family%d/problem%d.cnf,family%[1]d,solver%[3]d,%d,%s,%.6f,%d,%d\n",
					i%20, i, solver, run+1, status, seconds, 4096*(1000+rng.IntN(100_000)), int(1000*seconds))
			}
		}
	}
	testenv.Must(b, errors.Join(out.Flush(), file.Close()))
	return path
}

// A cost is the median over some runs of a command.
type cost struct{ wall, cpu, megabytes []float64 }

func (c *cost) run(b *testing.B, program string, args ...string) (stdout []byte) {
	cmd := exec.CommandContext(b.Context(), program, args...)
	start := time.Now()
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		b.Log(string(exit.Stderr))
	}
	testenv.Must(b, err)
	c.wall = append(c.wall, time.Since(start).Seconds())
	c.cpu = append(c.cpu, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	c.megabytes = append(c.megabytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	return stdout
}

func (c *cost) report(b *testing.B, who string) {
	b.ReportMetric(testenv.Median(c.wall), who+"-wall-s")
	b.ReportMetric(testenv.Median(c.cpu), who+"-cpu-s")
	b.ReportMetric(testenv.Median(c.megabytes), who+"-MB")
}

// BenchmarkReport takes turns with pandas and matplotlib, which make the same tables and figures but no page.
// Targets: a million runs in under 10 s and 1 GB, and twice as fast.
func BenchmarkReport(b *testing.B) {
	python := peer.PythonWith(b, "pandas", "matplotlib", "scipy")
	binary := testenv.Binary(b)
	for _, s := range []shape{{200, 5, 1}, {100_000, 10, 1}, {50_000, 4, 5}, {5000, 40, 5}} {
		b.Run(s.String(), func(b *testing.B) {
			input, ours, theirs := s.write(b), b.TempDir(), b.TempDir()
			var own, pandas cost
			for b.Loop() {
				summary := own.run(b, binary, "report", input, "--timeout", fmt.Sprint(limit), "--out", ours, "--json")
				checkAgreement(b, summary, pandas.run(b, python, "peer.py", input, fmt.Sprint(limit), theirs))
			}
			if own, other := outputs(ours), outputs(theirs); !slices.Equal(own, other) {
				b.Fatalf("the two made different files:\n%v\n%v", own, other)
			}
			own.report(b, "ours")
			pandas.report(b, "pandas")
			b.ReportMetric(testenv.Median(pandas.wall)/testenv.Median(own.wall), "times-as-fast")
		})
	}
}

// outputs lists the tables and the figures in a folder.
func outputs(dir string) (names []string) {
	for _, entry := range testenv.Sure(os.ReadDir(dir)) {
		if slices.Contains([]string{".csv", ".md", ".tex", ".pdf"}, filepath.Ext(entry.Name())) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func checkAgreement(b *testing.B, summary, answer []byte) {
	var ours struct {
		Solvers []struct{ PAR2, Shapley float64 }
		Pairs   []struct{ Ratio float64 }
	}
	var theirs struct{ PAR2, Shapley, Speedup float64 }
	testenv.Must(b, errors.Join(json.Unmarshal(summary, &ours), json.Unmarshal(answer, &theirs)))
	for _, ratio := range []float64{ours.Solvers[0].PAR2 / theirs.PAR2, ours.Solvers[0].Shapley / theirs.Shapley, ours.Pairs[0].Ratio * theirs.Speedup} {
		if math.Abs(ratio-1) > 1e-9 {
			b.Fatalf("we have %+v and %+v, and pandas has %+v", ours.Solvers[0], ours.Pairs[0], theirs)
		}
	}
}

// BenchmarkPage opens a report on 100,000 instances and ten solvers in Chromium, and uses it.
func BenchmarkPage(b *testing.B) {
	dir := b.TempDir()
	new(cost).run(b, testenv.Binary(b), "report", shape{100_000, 10, 1}.write(b), "--timeout", fmt.Sprint(limit), "--out", dir, "--figures", "none")
	page := filepath.Join(dir, "report.html")
	tab := browser.Open(b)
	const helpers = `
		const $ = id => document.getElementById('browser-' + id), frame = () => new Promise(requestAnimationFrame), start = performance.now();
		const until = async found => { while (!found()) await frame(); await frame(); await frame(); };`
	for b.Loop() {
		tab.Do(chromedp.Navigate("file://" + page))
		for _, step := range []struct{ unit, script string }{
			{"open-ms", `await until(() => $('count').textContent); return performance.now()`},
			{"filter-ms", `$('search').value = 'family1'; $('search').dispatchEvent(new Event('input')); await until(() => true); return performance.now() - start`},
			{"sort-ms", `$('table').querySelectorAll('button')[3].click(); await until(() => true); return performance.now() - start`},
			{"first-runs-ms", `$('table').querySelector('.instance').click(); await until(() => $('table').querySelector('.runs table')); return performance.now() - start`},
		} {
			b.ReportMetric(testenv.Sure(strconv.ParseFloat(tab.Evaluate(helpers+step.script), 64)), step.unit)
		}
	}
	b.ReportMetric(float64(testenv.Sure(os.Stat(page)).Size())/1e6, "page-MB")
}
