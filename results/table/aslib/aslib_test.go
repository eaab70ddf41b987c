package aslib

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"reflect"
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

func written(t *table.Table) (map[string]string, error) {
	files := map[string]string{}
	return files, Write(t, t.Folds, func(name string, write func(io.Writer) error) error {
		var text bytes.Buffer
		err := write(&text)
		files[name] = text.String()
		return err
	})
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
		files, err := written(want)
		if err != nil || strings.Contains(files[RunsFile], ",?,") {
			t.Fatalf("%v, or a performance is missing:\n%s", err, files[RunsFile])
		}
		got, err := Read(tabletest.Folder(files))
		if err == nil {
			got.Steps = nil // The table had none.
		}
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
	files := handMadeScenario()
	files[featuresFile] = strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(files[featuresFile])
	got, err := Read(tabletest.Folder(files))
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
		{featuresFile, "numeric\n@data", "{low, high}\n@data", `feature_values.arff:7: a b: "1" is not one of the values`},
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

func TestEveryPublishedScenarioOpens(t *testing.T) {
	for name, instances := range map[string]int{"ASP-POTASSCO": 1294, "CPMP-2015": 527, "CSP-2010": 2024, "MAXSAT12-PMS": 876, "QBF-2011": 1368, "SAT11-HAND": 296} {
		got, err := Read(userfile.Dir(testenv.Data(t, "isa/aslib/"+name)))
		if err != nil || got.Len() != instances || got.Notes != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPublishedSteps(t *testing.T) {
	indu := testenv.Sure(Read(userfile.Dir(testenv.Data(t, "isa/aslib/SAT12-INDU"))))
	var defaults []string
	features, presolved := 0, map[int]bool{}
	for _, step := range indu.Steps {
		if step.Default {
			defaults = append(defaults, step.Name)
		}
		features += len(step.Features)
		for _, row := range table.Where(len(step.Presolved), func(row int) bool { return step.Presolved[row] }) {
			presolved[row] = true
		}
	}
	if !slices.Equal(defaults, []string{"Basic", "CG", "KLB", "Pre"}) || features != 115 || len(presolved) != 43 {
		t.Errorf("the default steps are %v, all provide %d features, and %d instances are presolved", defaults, features, len(presolved))
	}
	if got := indu.WithRequired([]int{indu.StepIndex("CG")}); len(got) != 2 || indu.Steps[got[1]].Name != "Pre" {
		t.Errorf("CG needs the steps %v", got)
	}
}

func steppedScenario() map[string]string {
	const keys = "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n"
	files := handMadeScenario()
	files[descriptionFile] += "default_steps: [dear]\nfeature_steps:\n  cheap: {provides: [size]}\n  dear: {provides: kind, requires: [cheap]}\n"
	files[featuresFile] = keys + "@attribute kind{ 'a, b', c }\n@attribute size {1,2}\n@data\nx,1,'a, b',2\n'y, z',1,?,1\n"
	files[statusFile] = keys + "@attribute dear {ok,presolved}\n@attribute cheap {ok}\n@data\nx,1,ok,ok\n'y, z',1,presolved,ok\n"
	files[costsFile] = keys + "@attribute cheap numeric\n@attribute dear numeric\n@data\nx,1,1,10\n'y, z',1,2,?\n"
	return files
}

func TestStepsAndCategories(t *testing.T) {
	got := testenv.Sure(Read(tabletest.Folder(steppedScenario())))
	want := []table.Step{
		{Name: "cheap", Features: []string{"size"}, Costs: []float64{1, 2}},
		{Name: "dear", Features: []string{"kind=a, b", "kind=c"}, Requires: []string{"cheap"}, Default: true, Costs: []float64{10, 0}, Presolved: []bool{false, true}},
	}
	if values := fmt.Sprint(got.Features); values != "[{kind=a, b [1 NaN]} {kind=c [0 NaN]} {size [2 1]}]" || !reflect.DeepEqual(got.Steps, want) {
		t.Errorf("got %s and %+v", values, got.Steps)
	}
	got.Folds = []int{0, 1}
	if again := testenv.Sure(Read(tabletest.Folder(testenv.Sure(written(got))))); !reflect.DeepEqual(again.Steps, want) {
		t.Errorf("after an export, the steps are %+v", again.Steps)
	}
}

func TestAMissingFeatureVoidsNoOther(t *testing.T) {
	input := tabletest.Study(3, 3, 2, 1)
	input.Folds, input.FeatureCosts = []int{0, 1, 2}, []float64{1, 2, 3}
	input.Features[1].Values[0] = math.NaN()
	for _, feature := range input.Features {
		feature.Values[2] = math.NaN()
	}
	files := testenv.Sure(written(input))
	for file, end := range map[string]string{statusFile: "_1,1,ok,other\nfamily0_set0_2,1,ok,ok\nfamily0_set0_3,1,other,other\n", costsFile: "_3,1,3,0\n"} {
		if !strings.HasSuffix(files[file], end) {
			t.Errorf("%s holds\n%s", file, files[file])
		}
	}
	steps := testenv.Sure(Read(tabletest.Folder(files))).Steps
	if !slices.Equal(steps[0].Features, []string{"f0", "f2"}) || !slices.Equal(steps[1].Requires, []string{"all"}) || !steps[1].Default {
		t.Errorf("the steps are %+v", steps)
	}
}

func TestAScenarioWithoutFeatures(t *testing.T) {
	files := handMadeScenario()
	delete(files, featuresFile)
	if got := testenv.Sure(Read(tabletest.Folder(files))); !slices.Equal(got.Charges()[0], []float64{1.5, 50000}) {
		t.Errorf("got %s", tabletest.Dump(got))
	}
}

func FuzzRead(f *testing.F) {
	files := steppedScenario()
	f.Add(files[descriptionFile], files[featuresFile], files[statusFile], files[costsFile])
	f.Fuzz(func(t *testing.T, description, features, statuses, costs string) {
		files := map[string]string{RunsFile: files[RunsFile], descriptionFile: description, featuresFile: features, statusFile: statuses, costsFile: costs}
		got, err := Read(tabletest.Folder(files))
		if err != nil {
			if !usage.Is(err) {
				t.Errorf("got %v", err)
			}
			return
		}
		got.Folds = make([]int, got.Len())
		if _, err := written(got); err != nil && !usage.Is(err) {
			t.Errorf("writing it gives %v", err)
		}
	})
}
