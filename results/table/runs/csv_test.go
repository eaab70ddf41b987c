package runs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

const clean = `instance,solver,run,status,cpu_seconds,objective,host,nodes,param_n,source
a,x,1,ok,1.5,SATISFIABLE,h,10,8,f
a,x,2,ok,2.5,7,h,,8,f
b,x,1,ok,50,,h,0.5,16,f
b,x,2,timeout,100.25,9,g,3,16,f
`

func read(text string) (*Set, error) {
	return ReadCSV(strings.NewReader(text), "t.csv", Format{Measure: table.Time, Clock: CPU})
}

func dump(set *Set, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%+v", *set)
}

func TestTableOfRuns(t *testing.T) {
	set, err := read(clean)
	if err != nil {
		t.Fatal(err)
	}
	set.HoldTo(100)
	got := fmt.Sprint(set.Cells(), set.Metrics, set.Hosts, set.Instances[1].Parameters, set.Runs[1].Objective, set.Runs[1].Number)
	if want := "[[{ok 2} {timeout 75}]] [{nodes [10 NaN 0.5 3]}] [h g] [{n 16}] 7 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAsSpreadsheetsSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF and BOM":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"tabs":           strings.ReplaceAll(clean, ",", "\t"),
		"decimal commas": strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"title":          "Runs of May,,\n\n" + clean,
		"empty rows":     strings.ReplaceAll(clean, "\n", "\n,,,\n"),
		"letter case":    strings.NewReplacer("cpu_seconds", "CPU Seconds", "solver", "Solver", "timeout", "TIMEOUT").Replace(clean),
	} {
		if got, want := dump(read(text)), dump(read(clean)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestWhichSecondsCount(t *testing.T) {
	for text, want := range map[string]string{
		"instance,solver,status,cpu_seconds,wall_seconds,waited_seconds\na,x,ok,1,9,3": "CPU 4",
		"instance,solver,status,wall_seconds\na,x,ok,9":                                "wall 9",
	} {
		set, err := read(text)
		if err != nil || fmt.Sprint(set.Clock, " ", set.Runs[0].Seconds) != want {
			t.Errorf("got %s, want %s", dump(set, err), want)
		}
	}
}

func TestBadTables(t *testing.T) {
	const header = "instance,solver,status,cpu_seconds\n"
	var solvers strings.Builder
	for s := range table.MaxSolvers + 1 {
		fmt.Fprintf(&solvers, "a,s%d,ok,1\n", s)
	}
	for text, want := range map[string]string{
		"":                                 "t.csv: found no header",
		"instance,solver,time\n":           "t.csv:1: a table of runs needs a column status",
		"instance,solver,status,time\n":    "needs a column cpu_seconds",
		"instance,solver,status,Status\n":  "appears twice",
		"title\n" + header + "a,x,sat,1\n": `t.csv:3: unknown status "sat"`,
		header + "a,x,ok,\n":               "t.csv:2: a run with the status ok needs a time",
		header + "a,x,ok,-1\n":             "needs a time of 0 or more",
		header + "a,x,ok,inf\n":            "needs a time of 0 or more",
		header + "a,x,ok,1 s\n":            `column cpu_seconds: "1 s" is not a number`,
		header + "a,,ok,1\n":               "no instance or no solver",
		header + "a,x,ok\n":                "3 cells where the header has 4",
		header + "a,x,ok,\"1,234\"\n":      "a decimal mark or a thousands separator",
		header + solvers.String():          "t.csv:202: more than the limit of 200 solvers",
	} {
		if _, err := read(text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyMarkedNamesAreRepetitions(t *testing.T) {
	set := &Set{}
	for _, name := range []string{"sat/uf-01", "sat/uf-02", "g_n=8_1", "g_n=8_2", "g_n=16_1", "r_seed1", "r_seed2", "g_n=8"} {
		set.Instances = append(set.Instances, Instance{Name: name})
	}
	set.ReadNames()
	if got := fmt.Sprint(set.Groups(), set.Instances[0].Family); got != "[0 1 2 2 3 4 4 5]sat" {
		t.Errorf("got %s", got)
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add(clean)
	f.Add("Instance;Solver;Status;wall seconds;parameters;group\n'=a;x;cutoff;1,5;n=1 m;g\n")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := read(text)
		if err != nil {
			if !usage.Is(err) {
				t.Fatalf("not the user's to fix: %v", err)
			}
			return
		}
		set.ReadNames()
		for _, column := range set.Shared().Cells() {
			for _, cell := range column {
				if cell.Status == NotRun || cell.Status == OK && !(cell.Value >= 0) {
					t.Fatalf("got the cell %v", cell)
				}
			}
		}
	})
}
