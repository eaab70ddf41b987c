package metadata

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

const clean = "Instances,Source,feature_n,algo_a,algo_b\nx,one,1.5,0.25,\ny,two,,3,1e-05\n"

func parse(t *testing.T, text string) *table.Table {
	t.Helper()
	read, err := Read(strings.NewReader(text), "t.csv")
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestAsSpreadsheetsSaveIt(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":            "\ufeff" + clean,
		"UTF-16":         utf16,
		"tabs":           strings.ReplaceAll(clean, ",", "\t"),
		"decimal commas": strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"quoted commas":  strings.NewReplacer("1.5", `"1,5"`, "0.25", `"0,25"`).Replace(clean),
		"title":          "Instances, as of \"May\",,,\n\n" + clean,
		"separator line": "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"empty rows":     strings.ReplaceAll(clean, "\n", "\n\n,,,,\n"),
		"NA and NaN":     strings.NewReplacer(",\n", ",NA\n", ",,", ",NaN,").Replace(clean),
		"letter case":    strings.NewReplacer("Instances", "INSTANCES", "Source", "source", "algo_", "Algo_").Replace(clean),
		"padding":        strings.ReplaceAll(clean, ",", " , "),
		"empty columns":  strings.ReplaceAll(clean, "\n", ",,\n"),
	} {
		if got, want := tabletest.Dump(parse(t, text)), tabletest.Dump(parse(t, clean)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestBadTables(t *testing.T) {
	const header = "Instances,feature_n,algo_a\n"
	var wide strings.Builder
	for f := range table.MaxFeatures + 1 {
		fmt.Fprintf(&wide, ",feature_%d", f)
	}
	for text, want := range map[string]string{
		"":                                     "t.csv: found no header",
		header:                                 "no rows",
		"title\n" + header + "x,1,2\n\nx,3,4":  `t.csv:5: column Instances: duplicate instance name "x", first on line 3`,
		header + "x,1,2 s":                     `t.csv:2: column algo_a: "2 s" is not a number`,
		header + "x,1":                         "t.csv:2: 2 cells where the header has 3",
		header + "x,1,5,2":                     "t.csv:2: 4 cells",
		header + ",1,2":                        "has no name",
		header + "x,1,1e300":                   "too large",
		header + "\"x,1,2":                     "t.csv:2:",
		header + `x,"1,234",5`:                 "a decimal mark or a thousands separator",
		header + `x,"1,234",0.5`:               "use one decimal mark",
		header + "caf\xe9,1,2":                 "not UTF-8",
		"Instances,algo_a,ALGO_a\n":            "appears twice",
		header + "x,1,2\nTotal,1,2":            "t.csv:3: the last row",
		"Instances" + wide.String() + "\nx,1,": "limit of 1000 features",
	} {
		if _, err := Read(strings.NewReader(text), "t.csv"); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestWordsForStoppedRuns(t *testing.T) {
	read := parse(t, "Instances,algo_a\nv,2\nw,TIMEOUT\nx,Inf\ny,crash\nz,\nzz,7\n")
	if got := read.Solvers[0].Statuses; !slices.Equal(got, []table.Status{table.Measured, table.Timeout, table.Timeout, table.Failed, table.Missing, table.Measured}) {
		t.Errorf("statuses %v", got)
	}
	if got := read.Charges()[0]; !slices.Equal(got, []float64{2, 7, 7, 7, 7, 7}) {
		t.Errorf("with no limit, charges are %v", got)
	}
	if err := read.SetTimeLimit(7); err != nil || !slices.Equal(read.Charges()[0], []float64{2, 70, 70, 70, 70, 70}) {
		t.Errorf("with a limit, charges are %v (%v)", read.Charges()[0], err)
	}
}

func TestNegativeSecondsAreRefused(t *testing.T) {
	err := parse(t, "Instances,algo_a\nx,0\ny,-1\n").SetTimeLimit(7)
	if !usage.Is(err) || !strings.Contains(err.Error(), `negative time -1 on "y"`) {
		t.Errorf("got %v", err)
	}
}

func TestCSVRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := tabletest.Any(t)
		want.Sources, want.ParameterSets = want.Instances, want.Instances
		for i, value := range want.Solvers[0].Values {
			if math.IsNaN(value) {
				want.Solvers[0].Statuses[i] = rapid.SampledFrom([]table.Status{table.Missing, table.Timeout, table.Memout, table.Failed}).Draw(t, "status")
			}
		}
		var text bytes.Buffer
		if err := Write(&text, want); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(text.String(), "\n=") || strings.Contains(text.String(), "\n\"=") {
			t.Fatalf("a name became a formula:\n%s", &text)
		}
		if got, err := Read(&text, "t.csv"); err != nil || tabletest.Dump(got) != tabletest.Dump(want) {
			t.Fatalf("got %+v, %v\nwant %s", got, err, tabletest.Dump(want))
		}
	})
}
