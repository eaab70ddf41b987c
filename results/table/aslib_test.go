package table

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func memoryFolder(files map[string]string) folder {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return folder{fsys, "dir"}
}

func TestPublishedScenario(t *testing.T) {
	mip, err := Read(testenv.Data(t, "isa/aslib/MIP-2016"))
	if err != nil {
		t.Fatal(err)
	}
	timeouts := 0
	for _, solver := range mip.Solvers {
		timeouts += len(Where(mip.Len(), func(i int) bool { return solver.Outcomes[i] == Timeout }))
	}
	got := []int{mip.Len(), len(mip.Solvers), len(mip.Features), timeouts, slices.Max(mip.Folds) + 1, int(mip.TimeLimit), int(mip.FeatureCosts[0])}
	if want := []int{218, 5, 143, 218, 10, 7200, 20}; !slices.Equal(got, want) || mip.Measure != Time {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScenarioRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anyTable(t)
		want.Measure, want.TimeLimit, want.FeatureSet, want.Solvers[0].Unchecked = Time, 60, "published", true
		for i := range want.Len() {
			want.Folds, want.FeatureCosts = append(want.Folds, i%3), append(want.FeatureCosts, float64(i)/8)
			for _, solver := range want.Solvers {
				if math.IsNaN(solver.Values[i]) {
					solver.Outcomes[i] = rapid.SampledFrom([]Outcome{Timeout, Memout, Failed}).Draw(t, "outcome")
				}
			}
		}
		files := map[string]string{}
		err := want.WriteScenario(want.Folds, func(name string, write func(io.Writer) error) error {
			var text bytes.Buffer
			err := write(&text)
			files[name] = text.String()
			return err
		})
		if err != nil || strings.Contains(files[scenarioRunsFile], ",?,") {
			t.Fatalf("%v, or a performance is missing:\n%s", err, files[scenarioRunsFile])
		}
		got, err := memoryFolder(files).read()
		if err != nil || dump(got) != dump(want) {
			t.Fatalf("got %+v, %v\nwant %s", got, err, dump(want))
		}
	})
}

func handMadeScenario() map[string]string {
	const keys = "% by hand\r\n@relation r\r\n@attribute instance_id string\r\n@attribute repetition numeric\r\n"
	return map[string]string{
		scenarioDescriptionFile: "performance_measures: runtime\nmaximize: no\nperformance_type: [runtime]\nalgorithm_cutoff_time: '5000'\n",
		scenarioFeaturesFile:    keys + "@attribute 'a b' numeric\n@data\nx,1,1\nx,2,3\n'y, z',1,?\n",
		scenarioRunsFile: keys + "@attribute algorithm string\n@attribute runstatus {ok,timeout}\n@attribute runtime numeric\n@data\n" +
			"x,1,s,ok,1\nx,2,s,ok,2\n\"y, z\",1,s,timeout,5001.01\n'y, z',2,s,ok,4000\n",
	}
}

func TestHandMadeScenario(t *testing.T) {
	got, err := memoryFolder(handMadeScenario()).read()
	if err != nil {
		t.Fatal(err)
	}
	if f := got.Features[0]; f.Name != "a b" || f.Values[0] != 2 || !math.IsNaN(f.Values[1]) || !slices.Equal(got.Charges()[0], []float64{1.5, 50000}) {
		t.Errorf("got %s", dump(got))
	}
}

func TestBadScenarios(t *testing.T) {
	for _, test := range []struct{ file, old, changed, want string }{
		{scenarioRunsFile, "x,2,s,ok,2", "x,2,s,ok", "algorithm_runs.arff:10: 4 values for 5 attributes"},
		{scenarioRunsFile, "x,2,s,ok,2", "w,2,s,ok,2", `"w" is not in feature_values.arff`},
		{scenarioRunsFile, "x,2,s,ok,2", "x,2,s,fine,2", "unknown run status"},
		{scenarioRunsFile, "runtime", "seconds", "no attribute runtime"},
		{scenarioFeaturesFile, "x,2,3", "'x,2,3", "a quote is not closed"},
		{scenarioFeaturesFile, "@data", "", "no @DATA"},
		{scenarioDescriptionFile, "maximize: no", "", "needs performance_measures, maximize"},
	} {
		files := handMadeScenario()
		files[test.file] = strings.Replace(files[test.file], test.old, test.changed, 1)
		if _, err := memoryFolder(files).read(); !usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}
