package load

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/metadata"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func smallBundle() map[string]string {
	return map[string]string{
		"manifest.json": `{"format": 1, "sweep": "demo", "measure": "time", "feature_set": "published", "timeout_seconds": 10, "jobs": 4,
			"counters": ["pushes"], "solvers": [{"name": "a"}, {"name": "b", "unchecked": true}], "warnings": ["Mind this."]}`,
		"metadata.csv": "Instances,Source,feature_n,algo_a,algo_b\ng_1,g,1,2,\ng_2,g,2,2,\n'=file,files,3,,5\n",
		"instances.csv": "instance,source,parameters,feature_seconds\n" +
			"g_1,g,n=1,0.5\ng_2,g,n=1,0.25\n'=file,files,,1\npending,g,n=2,\n",
		"runs.csv": "instance,solver,run,status,cpu_seconds,pushes\n" +
			"g_1,a,1,ok,1,10\ng_1,a,2,ok,3,20\ng_1,b,1,cutoff,6,\n" +
			"g_2,a,1,ok,2,30\ng_2,b,1,ok,9,\ng_2,b,2,timeout,10,\n" +
			"'=file,a,1,wrong,0.1,1\n'=file,a,2,ok,0.1,1\n'=file,b,1,ok,5,\n",
	}
}

func TestBundle(t *testing.T) {
	got, err := Table(saved(t, smallBundle()))
	if err != nil {
		t.Fatal(err)
	}
	a, b := got.Solvers[0], got.Solvers[1]
	for what, ok := range map[string]bool{
		"statuses":  slices.Equal(slices.Concat(a.Statuses, b.Statuses), []table.Status{table.Measured, table.Measured, table.Failed, table.Cutoff, table.Timeout, table.Measured}),
		"charges":   slices.Equal(slices.Concat(got.Charges()...), []float64{2, 2, 100, 6, 100, 5}),
		"counters":  slices.Equal(a.Counters[0].Values, []float64{15, 30, 1}) && b.Counters == nil,
		"groups":    slices.Equal(got.Groups(), []int{0, 0, 1}),
		"costs":     slices.Equal(got.FeatureCosts, []float64{0.5, 0.25, 1}),
		"unchecked": slices.Equal(got.UncheckedSolvers(), []string{"b"}),
		"manifest":  got.Name == "demo" && got.FeatureSet == "published" && got.Notes[0] == "Mind this.",
	} {
		if !ok {
			t.Errorf("wrong %s in %s", what, tabletest.Dump(got))
		}
	}
}

func TestSpacesAroundANameBelongToIt(t *testing.T) {
	files := smallBundle()
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "g_2,", `" g_1 ",`)
	}
	got, err := Table(saved(t, files))
	if err != nil || got.Instances[1] != " g_1 " || got.Solvers[1].Statuses[1] != table.Timeout || got.FeatureCosts[1] != 0.25 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestATimeIsNoOperationCount(t *testing.T) {
	files := smallBundle()
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, "pushes", "cut_nanoseconds")
	}
	if got, err := Table(saved(t, files)); err != nil || got.Solvers[0].Counters != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRepetitionsAmongFilesAreGrouped(t *testing.T) {
	files := smallBundle()
	for i := range 8 {
		name := fmt.Sprintf("road%d_seed%d.max", i/2, i%2)
		files["metadata.csv"] += fmt.Sprintf("%s,files,%d,1,1\n", name, 10+i)
		files["instances.csv"] += name + ",files,,1\n"
	}
	got, err := Table(saved(t, files))
	if err != nil {
		t.Fatal(err)
	}
	if groups := got.Groups(); !slices.Equal(groups, []int{0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 5}) {
		t.Errorf("groups %v", groups)
	}
}

func TestEveryWayToNameABundle(t *testing.T) {
	dir := saved(t, smallBundle())
	parent := filepath.Dir(dir)
	zipped := func(from string) string {
		file, err := os.Create(filepath.Join(t.TempDir(), "demo.ZIP"))
		if err != nil {
			t.Fatal(err)
		}
		archive := zip.NewWriter(file)
		if err := errors.Join(archive.AddFS(os.DirFS(from)), archive.Close(), file.Close()); err != nil {
			t.Fatal(err)
		}
		return file.Name()
	}
	want, _ := Table(dir)
	for _, path := range []string{dir, filepath.Join(dir, "metadata.csv"), zipped(dir), zipped(parent)} {
		if got, err := Table(path); err != nil || tabletest.Dump(got) != tabletest.Dump(want) {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
	if err := metadata.Save(want, filepath.Join(dir, "metadata.csv"), "other.csv"); !usage.Is(err) {
		t.Errorf("saving over a bundle's table gives %v", err)
	}
}

func TestBadBundles(t *testing.T) {
	for _, test := range []struct{ file, old, changed, want string }{
		{"manifest.json", `"format": 1`, `"format": 99`, "use a newer solverfarm"},
		{"manifest.json", `"measure": "time",`, "", "lacks the format or the measure"},
		{"runs.csv", "cutoff,6", "cutoff,six", `runs.csv:4: "six" is not`},
		{"runs.csv", "g_1,b,1,cutoff,6,\n", "", `does not say why b has no result on "g_1"`},
		{"runs.csv", "status", "state", "no column status"},
		{"instances.csv", "n=1,0.5", "n=1", "instances.csv: record on line 2"},
	} {
		files := smallBundle()
		files[test.file] = strings.Replace(files[test.file], test.old, test.changed, 1)
		if _, err := Table(saved(t, files)); !usage.Is(err) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

// saved writes the files to a new folder.
func saved(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "bundle")
	if err := os.CopyFS(dir, tabletest.Folder(files).FS); err != nil {
		t.Fatal(err)
	}
	return dir
}
