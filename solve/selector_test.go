package solve

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/analysis/selector"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table"
)

// lastPicker writes a model that always picks the last of its solvers, and was trained on values from 0 to 100.
func lastPicker(t *testing.T, origin table.Origin, features, solvers string) string {
	t.Helper()
	model := &selector.Model{Origin: origin, Solvers: strings.Fields(solvers)}
	for name := range strings.FieldsSeq(features) {
		model.Features = append(model.Features, selector.Feature{Name: name, High: 100})
		model.Scaler = append(model.Scaler, learn.Scale{Unit: 1, Deviation: 1})
	}
	scores := make([]float32, len(model.Solvers))
	scores[len(scores)-1] = 1
	model.Classifier = &learn.Ensemble{Features: len(model.Features), Base: scores}
	file, err := os.Create(filepath.Join(t.TempDir(), selector.ModelFile))
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(model.Write(file), file.Close())
	if err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func instanceFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "instance")
	err := os.WriteFile(path, []byte(text), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAModelFindsItsFeatureSet(t *testing.T) {
	path := instanceFile(t, "p max 200 1\nn 1 s\nn 2 t\na 1 2 3\n")
	for _, c := range []struct {
		origin              table.Origin
		features, set, want string
	}{
		{table.Origin{Problem: "maxflow", FeatureSet: "published"}, "Size Order", "", "published"},
		{table.Origin{}, "order avnddgr", "", "published"},
		{table.Origin{}, "AvNdDg Order", "", "paper"},
		{table.Origin{}, "Order cvCap", "published", "published"},
	} {
		report, err := File(t.Context(), path, Options{Model: lastPicker(t, c.origin, c.features, "hipr PAR"), FeatureSet: c.set})
		if err != nil {
			t.Fatal(err)
		}
		s := report.Selection
		if report.Solver != "par" || s.FeatureSet != c.want || len(s.Outside) != 1 || !strings.EqualFold(s.Outside[0], "Order") {
			t.Errorf("%s: %s by %+v", c.features, report.Solver, s)
		}
		if !(0 < s.Seconds && s.Seconds < report.CPUSeconds) {
			t.Errorf("the pick took %v of %v seconds", s.Seconds, report.CPUSeconds)
		}
	}
}

func TestAnUnfitModelIsRefusedBeforeTheInstanceIsRead(t *testing.T) {
	path := instanceFile(t, "p max 2 1\nthe rest is never read\n")
	for _, c := range []struct {
		origin                       table.Origin
		features, solvers, set, want string
	}{
		{table.Origin{Problem: "mincost"}, "nodes", "ns ssp", "", "made for mincost, but the instance is of maxflow"},
		{table.Origin{}, "nodes", "hipr mine yours", "", "not built in: mine, yours"},
		{table.Origin{FeatureSet: "mine"}, "nodes", "hipr par", "", `"mine", which is not built in`},
		{table.Origin{FeatureSet: "quick"}, "nodes girth", "hipr par", "", "girth"},
		{table.Origin{FeatureSet: "quick"}, "nodes", "hipr par", "paper", `"quick", not "paper"`},
		{table.Origin{}, "nodes arcs girth", "hipr par", "", `"quick" lacks girth`},
		{table.Origin{}, "Order ScAvCap", "hipr par", "", "paper and published, whose values differ"},
	} {
		_, err := File(t.Context(), path, Options{Model: lastPicker(t, c.origin, c.features, c.solvers), FeatureSet: c.set})
		if !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAModelIsNotOverwritten(t *testing.T) {
	path, model := instanceFile(t, "p max 2 1\nn 1 s\nn 2 t\na 1 2 3\n"), lastPicker(t, table.Origin{}, "nodes", "hipr par")
	for _, named := range []string{model, filepath.Dir(model)} {
		_, err := File(t.Context(), path, Options{Model: named, FlowPath: model})
		if !usage.Is(err) {
			t.Errorf("got %v", err)
		}
	}
	_, err := selector.Load(model)
	if err != nil {
		t.Error(err)
	}
}
