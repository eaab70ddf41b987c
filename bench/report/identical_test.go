package report_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/table/load"
)

// randomFormula is 3-SAT at the threshold, which takes picosat a millisecond or two.
func randomFormula(rng *rand.Rand) []byte {
	const variables, clauses = 90, 383
	text := fmt.Appendf(nil, "p cnf %d %d\n", variables, clauses)
	for range clauses {
		for _, variable := range rng.Perm(variables)[:3] {
			text = fmt.Appendf(text, "%d ", (variable+1)*(1-2*rng.IntN(2)))
		}
		text = append(text, "0\n"...)
	}
	return text
}

// BenchmarkIdenticalSolvers measures one program under ten names, five times each, and compares every two names on each of
// twelve families of 50 instances. Target: at most 5% of these comparisons find a difference.
func BenchmarkIdenticalSolvers(b *testing.B) {
	const copies, families, instances = 10, 12, 50
	binary, picosat := testenv.Binary(b), testenv.Tool(b, "picosat")
	var trials, different float64
	for b.Loop() {
		dir, rng := b.TempDir(), rand.New(rand.NewPCG(1, 1))
		for family := range families {
			folder := filepath.Join(dir, fmt.Sprint("family", family))
			testenv.Must(b, os.Mkdir(folder, 0o700))
			for i := range instances {
				testenv.Must(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".cnf")), randomFormula(rng), 0o600))
			}
		}
		var names, commands []string
		for i := range copies {
			names = append(names, fmt.Sprintf(`"copy%d"`, i))
			commands = append(commands, fmt.Sprintf("[commands.copy%d]\npreset = 'sat'\nrun = [%q, '-n', '{instance}']\n", i, picosat))
		}
		sweep := fmt.Sprintf("problem = 'sat'\nsolvers = [%s]\n[[instances]]\nfiles = '*/*.cnf'\nsource = '{folder}'\n%s", strings.Join(names, ", "), strings.Join(commands, ""))
		file, out := filepath.Join(dir, "copies.toml"), filepath.Join(dir, "bundle")
		testenv.Must(b, os.WriteFile(file, []byte(sweep), 0o600))
		new(cost).run(b, binary, "run", file, "--farm", filepath.Join(dir, "farm"), "--out", out)

		set := testenv.Sure(load.Runs(load.RunOptions{}, out))
		for _, family := range compare.NewStudy(set).Families(set) {
			for first := range copies {
				for second := range first {
					trials++
					if family.Compare(first, second).Verdict != compare.Unclear {
						different++
					}
				}
			}
		}
	}
	b.ReportMetric(trials, "comparisons")
	b.ReportMetric(100*different/trials, "%-called-different")
}
