package benchexec

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

func statusCounts(set *runs.Set) map[runs.Status]int {
	counts := map[runs.Status]int{}
	for _, run := range set.Runs {
		counts[run.Status]++
	}
	return counts
}

func TestPublishedResults(t *testing.T) {
	for name, want := range map[string]string{
		"integration-predicateAnalysis.2015-10-20_1355.results.xml.bz2": "CPAchecker 60 map[ok:338 timeout:112 unsolved:17 crash:7 wrong:8]",
		"integration-predicateAnalysis.2015-10-22_1113.results.xml.bz2": "CPAchecker 60 map[ok:315 timeout:137 unsolved:17 crash:7 wrong:8]",
		"benchmark.test.2020-06-10_09-17-06.results.xml.bz2":            "DummyTool 0 map[ok:2 wrong:4]",
		"mathsat.2015-05-27_1004.results.xml":                           "MathSAT 10 map[ok:2 unsolved:1 crash:1]",
	} {
		file := testenv.Sure(os.Open(testenv.Data(t, "benchexec/"+name)))
		set, err := Read(file, name)
		file.Close()
		testenv.Must(t, err)
		if got := fmt.Sprint(set.Solvers[0].Name, " ", set.Limit, " ", statusCounts(set)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

const small = `<?xml version="1.0"?>
<result tool="T" name="fast.Loops" block="Loops" timelimit="900s">
<columns><column title="status"/><column title="nodes"/></columns>
<run name="a" properties="p"><column title="status" value="done"/><column title="category" value="missing"/>
  <column title="cputime" value="2.5s"/><column title="memory" value="1000B"/><column title="nodes" value="12"/></run>
<run name="a" properties="q"><column title="status" value="TIMEOUT (true)"/><column title="category" value="correct"/></run>
<run name="b"><column title="status" value="OUT OF MEMORY"/><column title="category" value="error"/></run>
<sourcefile name="c"><column title="status" value="SEGMENTATION FAULT"/><column title="category" value="missing"/></sourcefile>
<run name="never finished"/>
<column title="cputime" value="99s"/>
</result>
`

func TestSmallResults(t *testing.T) {
	set, err := Read(strings.NewReader(small), "t.xml")
	testenv.Must(t, err)
	got := fmt.Sprint(set.Solvers[0].Name, set.Cells(), set.Runs[0].Memory, set.Metrics, len(set.Notes))
	if want := "T fast[[{ok 2.5} {timeout 900} {memout NaN} {crash NaN}]] 1000 [{nodes [12 NaN NaN NaN]}] 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadResults(t *testing.T) {
	for _, test := range []struct{ name, old, changed, want string }{
		{"t.xml", "2.5s", "quick", `t.xml:5: the run a: cputime: "quick" is not`},
		{"t.xml", "</result>", "", "t.xml:12: unexpected EOF"},
		{"t.xml", "<result ", "<benchmark ", "t.xml:2: not a result file"},
		{"t.xml", "900s", "15 min", "t.xml:2: timelimit"},
		{"t.xml.gz", "", "", "t.xml.gz: gzip: invalid header"},
		{"t.xml.bz2", "", "", "bzip2"},
	} {
		_, err := Read(strings.NewReader(strings.Replace(small, test.old, test.changed, 1)), test.name)
		if !usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(small)
	f.Fuzz(func(t *testing.T, text string) {
		set, err := Read(strings.NewReader(text), "t.xml")
		if err != nil {
			if !usage.Is(err) {
				t.Fatalf("not the user's to fix: %v", err)
			}
			return
		}
		for _, metric := range set.Metrics {
			if len(metric.Values) != len(set.Runs) {
				t.Fatalf("%d values of a metric for %d runs", len(metric.Values), len(set.Runs))
			}
		}
		for _, cell := range set.Cells()[0] {
			if cell.Status == runs.OK && !(cell.Value >= 0) {
				t.Fatalf("got the cell %v", cell)
			}
		}
	})
}
