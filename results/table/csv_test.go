package table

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
)

const clean = "Instances,Source,feature_n,algo_a,algo_b\nx,one,1.5,0.25,\ny,two,,3,1e-05\n"

// dump shows all that a table holds, with NaN equal to itself.
func dump(t *Table) string { return fmt.Sprintf("%+v", *t) }

func parse(t *testing.T, text string) *Table {
	t.Helper()
	table, err := ReadCSV(strings.NewReader(text), "t.csv")
	if err != nil {
		t.Fatal(err)
	}
	return table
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
		if got, want := dump(parse(t, text)), dump(parse(t, clean)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestBadTables(t *testing.T) {
	const header = "Instances,feature_n,algo_a\n"
	var wide strings.Builder
	for f := range MaxFeatures + 1 {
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
		if _, err := ReadCSV(strings.NewReader(text), "t.csv"); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestWordsForStoppedRuns(t *testing.T) {
	table := parse(t, "Instances,algo_a\nv,2\nw,TIMEOUT\nx,Inf\ny,crash\nz,\nzz,7\n")
	if got := table.Solvers[0].Outcomes; !slices.Equal(got, []Outcome{Measured, Timeout, Timeout, Failed, Missing, Measured}) {
		t.Errorf("outcomes %v", got)
	}
	if got := table.Charges()[0]; !slices.Equal(got, []float64{2, 7, 7, 7, 7, 7}) {
		t.Errorf("with no limit, charges are %v", got)
	}
	if err := table.SetTimeLimit(7); err != nil || !slices.Equal(table.Charges()[0], []float64{2, 70, 70, 70, 70, 70}) {
		t.Errorf("with a limit, charges are %v (%v)", table.Charges()[0], err)
	}
}

func TestNegativeSecondsAreRefused(t *testing.T) {
	err := parse(t, "Instances,algo_a\nx,0\ny,-1\n").SetTimeLimit(7)
	if !usage.Is(err) || !strings.Contains(err.Error(), `negative time -1 on "y"`) {
		t.Errorf("got %v", err)
	}
}

// anyTable has names that look like formulas, markup, paths and syntax.
func anyTable(t *rapid.T) *Table {
	name := rapid.StringMatching(`[-=+@a-c<"%{?][a-c,;/\\'" .%é0-9]{0,6}[a-c']`)
	names := func(label string, least, most int) []string {
		return rapid.SliceOfNDistinct(name, least, most, rapid.ID).Draw(t, label)
	}
	table := &Table{Name: "t.csv", Instances: names("instances", 1, 8)}
	number := rapid.OneOf(rapid.Float64Range(-1e30, -1e-300), rapid.Float64Range(0, 1e30), rapid.Just(math.NaN()))
	for _, feature := range names("features", 1, 3) {
		table.Features = append(table.Features, Column{feature, rapid.SliceOfN(number, table.Len(), table.Len()).Draw(t, "values")})
	}
	for _, solver := range names("solvers", 1, 3) {
		table.Solvers = append(table.Solvers, NewSolver(solver, rapid.SliceOfN(number, table.Len(), table.Len()).Draw(t, "values")))
	}
	return table
}

func TestCSVRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyTable(t)
		want.Sources, want.ParameterSets = want.Instances, want.Instances
		for i, value := range want.Solvers[0].Values {
			if math.IsNaN(value) {
				want.Solvers[0].Outcomes[i] = rapid.SampledFrom([]Outcome{Missing, Timeout, Memout, Failed}).Draw(t, "outcome")
			}
		}
		var text bytes.Buffer
		if err := want.WriteCSV(&text); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(text.String(), "\n=") || strings.Contains(text.String(), "\n\"=") {
			t.Fatalf("a name became a formula:\n%s", &text)
		}
		if got, err := ReadCSV(&text, "t.csv"); err != nil || dump(got) != dump(want) {
			t.Fatalf("got %+v, %v\nwant %s", got, err, dump(want))
		}
	})
}

func TestManyMarkedRepetitionsStayTogether(t *testing.T) {
	var names []string
	for i := range 240 {
		names = append(names, fmt.Sprintf("graph%d_seed=%d", i%3, i))
	}
	if sets := slices.Compact(slices.Sorted(slices.Values(guessParameterSets(names)))); len(sets) != 3 {
		t.Errorf("%d parameter sets", len(sets))
	}
}

func TestGroups(t *testing.T) {
	table := &Table{Instances: []string{"a_1(x)", "a_2(y)", "b-seed=7.cnf", "b-seed=8.cnf", "c", "twin", "n_1", "n_2", "n_3", "n_4"}}
	table.Features = []Column{{"f", []float64{1, 2, 3, 4, 5, 5, 6, 7, 8, 9}}}
	if got := table.Groups(); !slices.Equal(got, []int{0, 0, 1, 1, 2, 2, 3, 4, 5, 6}) {
		t.Errorf("groups %v", got)
	}
}
