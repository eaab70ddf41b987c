package aslib

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
	"github.com/solverfarm/solverfarm/results/userfile"
)

func TestPublishedScenario(t *testing.T) {
	mip, err := Read(userfile.Dir(testenv.Data(t, "isa/aslib/MIP-2016")))
	if err != nil {
		t.Fatal(err)
	}
	timeouts := 0
	for _, solver := range mip.Solvers {
		timeouts += len(table.Where(mip.Len(), func(i int) bool { return solver.Statuses[i] == table.Timeout }))
	}
	got := []int{mip.Len(), len(mip.Solvers), len(mip.Features), timeouts, slices.Max(mip.Folds) + 1, int(mip.TimeLimit), int(mip.FeatureCosts[0])}
	if want := []int{218, 5, 143, 218, 10, 7200, 20}; !slices.Equal(got, want) || mip.Measure != table.Time {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScenarioRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := tabletest.Any(t)
		want.Measure, want.TimeLimit, want.FeatureSet, want.Solvers[0].Unchecked = table.Time, 60, "published", true
		for i := range want.Len() {
			want.Folds, want.FeatureCosts = append(want.Folds, i%3), append(want.FeatureCosts, float64(i)/8)
			for _, solver := range want.Solvers {
				if math.IsNaN(solver.Values[i]) {
					solver.Statuses[i] = rapid.SampledFrom([]table.Status{table.Timeout, table.Memout, table.Failed}).Draw(t, "status")
				}
			}
		}
		files := map[string]string{}
		err := Write(want, want.Folds, func(name string, write func(io.Writer) error) error {
			var text bytes.Buffer
			err := write(&text)
			files[name] = text.String()
			return err
		})
		if err != nil || strings.Contains(files[RunsFile], ",?,") {
			t.Fatalf("%v, or a performance is missing:\n%s", err, files[RunsFile])
		}
		got, err := Read(tabletest.Folder(files))
		if err != nil || tabletest.Dump(got) != tabletest.Dump(want) {
			t.Fatalf("got %+v, %v\nwant %s", got, err, tabletest.Dump(want))
		}
	})
}

func handMadeScenario() map[string]string {
	const keys = "% by hand\r\n@relation r\r\n@attribute instance_id string\r\n@attribute repetition numeric\r\n"
	return map[string]string{
		descriptionFile: "performance_measures: runtime\nmaximize: no\nperformance_type: [runtime]\nalgorithm_cutoff_time: '5000'\n",
		featuresFile:    keys + "@attribute 'a b' numeric\n@data\nx,1,1\nx,2,3\n'y, z',1,?\n",
		RunsFile: keys + "@attribute algorithm string\n@attribute runstatus {ok,timeout}\n@attribute runtime numeric\n@data\n" +
			"x,1,s,ok,1\nx,2,s,ok,2\n\"y, z\",1,s,timeout,5001.01\n'y, z',2,s,ok,4000\n",
	}
}

func TestHandMadeScenario(t *testing.T) {
	got, err := Read(tabletest.Folder(handMadeScenario()))
	if err != nil {
		t.Fatal(err)
	}
	if f := got.Features[0]; f.Name != "a b" || f.Values[0] != 2 || !math.IsNaN(f.Values[1]) || !slices.Equal(got.Charges()[0], []float64{1.5, 50000}) {
		t.Errorf("got %s", tabletest.Dump(got))
	}
}

func TestBadScenarios(t *testing.T) {
	for _, test := range []struct{ file, old, changed, want string }{
		{RunsFile, "x,2,s,ok,2", "x,2,s,ok", "algorithm_runs.arff:10: 4 values for 5 attributes"},
		{RunsFile, "x,2,s,ok,2", "w,2,s,ok,2", `"w" is not in feature_values.arff`},
		{RunsFile, "x,2,s,ok,2", "x,2,s,fine,2", "unknown run status"},
		{RunsFile, "runtime", "seconds", "no attribute runtime"},
		{featuresFile, "x,2,3", "'x,2,3", "a quote is not closed"},
		{featuresFile, "@data", "", "no @DATA"},
		{descriptionFile, "maximize: no", "", "needs performance_measures, maximize"},
	} {
		files := handMadeScenario()
		files[test.file] = strings.Replace(files[test.file], test.old, test.changed, 1)
		if _, err := Read(tabletest.Folder(files)); !usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
