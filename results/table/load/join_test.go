package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

// bundleOf writes a bundle of the solvers a and b. A row is "name hash feature a b", where a result may be "status:seconds".
// Edits are pairs of old and new text.
func bundleOf(t *testing.T, rows []string, edits ...string) string {
	files := map[string]string{
		"manifest.json": `{"format": 1, "sweep": "s", "problem": "maxflow", "measure": "time", "maximize": false, "feature_set": "paper",
			"feature_version": "f1", "timeout_seconds": 10, "memory_limit": 0, "hosts": [{"cpu_model": "Zen"}], "counters": ["pushes"],
			"solvers": [{"name": "a", "version": "a1", "timing": "solve"}, {"name": "b", "version": "b1", "settings": {"k": "1"}}]}`,
		"sweep.toml":    "cpu = 'Zen'\n",
		"metadata.csv":  "Instances,Source,feature_n,algo_a,algo_b\n",
		"instances.csv": "instance,source,parameters,status,hash,feature_seconds,repetition\n",
		"runs.csv":      "instance,solver,status,cpu_seconds,pushes\n",
	}
	for _, row := range rows {
		cells := strings.Fields(row)
		files["instances.csv"] += fmt.Sprintf("%s,g,n=1,optimal,%s,1,1\n", cells[0], cells[1])
		for s, solver := range []string{"a", "b"} {
			status, seconds, stopped := strings.Cut(cells[3+s], ":")
			if stopped {
				cells[3+s] = ""
			} else {
				status, seconds = "ok", status
			}
			files["runs.csv"] += fmt.Sprintf("%s,%s,%s,%s,%[4]s\n", cells[0], solver, status, seconds)
		}
		files["metadata.csv"] += cells[0] + ",g," + strings.Join(cells[2:], ",") + "\n"
	}
	for name, text := range files {
		files[name] = strings.NewReplacer(edits...).Replace(text)
	}
	return saved(t, files)
}

func csvFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func joined(t *testing.T, inputs ...string) *table.Table {
	t.Helper()
	read, err := Table(inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func expect[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func TestInstancesAreKnownByTheirContent(t *testing.T) {
	got := joined(t,
		bundleOf(t, []string{"x_1 h1 1 1 2", "y_1 h2 2 3 cutoff:5", "twin_1 h2 2 3 cutoff:6"}),
		bundleOf(t, []string{"moved_1 h1 1 8 8", "y_1 h2 2 9 7", "x_1 h3 1 4 4", "z_1 h4 5 6 6"}))
	expect(t, "instances", got.Instances, "[x_1 y_1 twin_1 x_1@2 z_1]")
	expect(t, "charges", got.Charges(), "[[1 3 3 4 6] [2 7 6 4 6]]")
	expect(t, "raced", table.Where(got.Len(), func(i int) bool { return got.Solvers[1].Statuses[i] == table.Cutoff }), "[2]")
	expect(t, "counters", got.Solvers[0].Counters, "[{pushes [1 3 3 4 6]}]")
	expect(t, "groups", got.Groups(), "[0 1 1 0 2]")
	expect(t, "costs", got.FeatureCosts, "[1 1 1 1 1]")
}

func TestABoundGivesWayToHowTheRunEnds(t *testing.T) {
	got := joined(t,
		bundleOf(t, []string{"x_1 h1 1 1 cutoff:2", "y_1 h2 2 1 cutoff:2", "z_1 h3 3 1 cutoff:2"}),
		bundleOf(t, []string{"x_1 h1 1 1 timeout:10", "y_1 h2 2 1 crash:3", "z_1 h3 3 1 cutoff:3"}))
	expect(t, "charges", got.Charges()[1], "[100 100 2]")
}

func TestUnfairPoolsAreRefused(t *testing.T) {
	first := bundleOf(t, []string{"x_1 h1 1 1 memout:2"})
	for want, edits := range map[string][]string{
		"problem (maxflow and mincost)":     {"maxflow", "mincost"},
		"measure (time and objective)":      {`"time"`, `"objective"`},
		"direction":                         {"false", "true"},
		"feature set (paper and published)": {"paper", "published"},
		"version of the features":           {"f1", "f2"},
		"version of b (b1 and b2)":          {"b1", "b2"},
		"settings of b (k=1 and k=2)":       {`"k": "1"`, `"k": "2"`},
		"timing":                            {`"solve"`, `"process"`},
		"memory limit":                      {`"memory_limit": 0`, `"memory_limit": 99`},
		"CPU model (Zen and Xeon)":          {"'Zen'", "'any'", "Zen", "Xeon"},
	} {
		if _, err := Table(first, bundleOf(t, []string{"y_1 h2 2 1 2"}, edits...)); !usage.Is(err) || !strings.Contains(err.Error(), "differ in the "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	quality := func(limit string) string {
		return bundleOf(t, []string{"x_1 h1 1 1 2"}, `"time"`, `"objective"`, ": 10", ": "+limit)
	}
	if _, err := Table(quality("1"), quality("2")); !usage.Is(err) || !strings.Contains(err.Error(), "time limit (1 s and 2 s)") {
		t.Errorf("two budgets give %v", err)
	}
}

func TestAnyCPUPoolsWholeRows(t *testing.T) {
	got := joined(t, bundleOf(t, []string{"x_1 h1 1 1 cutoff:2"}, "'Zen'", "'any'"),
		bundleOf(t, []string{"x_1 h1 1 0.1 0.3", "y_1 h2 2 3 4"}, "'Zen'", "'Any'", "Zen", "Xeon"))
	expect(t, "charges", got.Charges(), "[[1 3] [2 4]]")
	expect(t, "note", got.Notes[0], "The inputs come from 2 CPU models, so results can be compared only on the same instance.")
}

func TestOneTimeLimit(t *testing.T) {
	patient := bundleOf(t, []string{"y_1 h2 2 20 cutoff:60", "z_1 h3 3 1 cutoff:3"}, ": 10", ": 100")
	expect(t, "a limit that was reached", joined(t, patient, bundleOf(t, []string{"x_1 h1 1 1 timeout:10"})).Charges(), "[[100 1 1] [100 3 100]]")
	expect(t, "one that was not", joined(t, patient, bundleOf(t, []string{"x_1 h1 1 1 crash:1"})).Charges(), "[[20 1 1] [60 3 1000]]")
}

func TestColumnsMatchByName(t *testing.T) {
	first := csvFile(t, "Instances,feature_n,feature_m,algo_a,algo_b\nx,1,2,3,4\n")
	got := joined(t, first, csvFile(t, "Instances,algo_B,algo_c,feature_M,feature_n,algo_a\nx,8,0,6,5,7\n"))
	expect(t, "features", got.Features, "[{n [1 5]} {m [2 6]}]")
	expect(t, "charges", got.Charges(), "[[3 7] [4 8]]")
	expect(t, "note", got.Notes[len(got.Notes)-1], "Solvers left out, since they were not run on every input's instances: c.")
	expect(t, "further solvers", joined(t, first, csvFile(t, "Instances,feature_n,feature_m,algo_c\nx,1,2,5\n")).Charges(), "[[3] [4] [5]]")

	raced := bundleOf(t, []string{"x_1 h1 1 1 cutoff:2"})
	for want, inputs := range map[string][]string{
		"lacks the column feature_m":      {first, csvFile(t, "Instances,feature_n,algo_a\ny,1,1\n")},
		"no solver was run on all":        {first, csvFile(t, "Instances,feature_n,feature_m,algo_c\ny,1,1,1\n")},
		"against which others were raced": {raced, csvFile(t, "Instances,feature_n,algo_b\ny,1,1\n")},
		"negative time":                   {raced, csvFile(t, "Instances,feature_n,algo_a,algo_b\ny,1,1,-1\n")},
	} {
		if _, err := Table(inputs...); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOverlappingPiecesJoinToTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := tabletest.Any(t)
		rows := table.Where(want.Len(), func(int) bool { return true })
		end := rapid.IntRange(1, want.Len()).Draw(t, "end")
		got, err := join([]part{{Table: want.Rows(rows[:end])}, {Table: want.Rows(rows[rapid.IntRange(0, end).Draw(t, "start"):])}})
		if err != nil || !slices.Equal(got.Instances, want.Instances) || fmt.Sprint(got.Features, got.Solvers) != fmt.Sprint(want.Features, want.Solvers) {
			t.Fatalf("got %+v, %v\nwant %s", got, err, tabletest.Dump(want))
		}
	})
}
