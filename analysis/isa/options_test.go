package isa

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/table/tabletest"
)

func optionsFrom(t *testing.T, text string) (Options, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "options.json")
	rows := filepath.Join(filepath.Dir(path), "rows.csv")
	if err := errors.Join(os.WriteFile(path, []byte(text), 0o600), os.WriteFile(rows, []byte("row\r\n3\r\n1\r\n9999\r\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return ReadOptions(path)
}

func TestOptionsTakeEffect(t *testing.T) {
	input := tabletest.Study(60, 6, 2, 1)
	outcome := func(o Options) string {
		a := testenv.Sure(Run(t.Context(), input, o, quietly))
		return string(testenv.Sure(json.Marshal(a.Space))) + string(testenv.Sure(json.Marshal(a.Scores)))
	}
	seen := map[string]bool{outcome(testenv.Sure(optionsFrom(t, "\ufeff{}"))): true}
	for _, text := range []string{
		`{"PERF": {"maxperf": 1}}`, `{"perf": {"AbsPerf": true, "epsilon": 1}}`, `{"perf": {"epsilon": 0.5}}`, `{"perf": {"betaThreshold": 0.1}}`,
		`{"auto": {"preproc": false}}`, `{"bound": {"flag": false}}`, `{"norm": {"flag": false}}`,
		`{"selvars": {"feats": ["feature_f0", "F2"]}}`, `{"selvars": {"algos": ["algo_s1"]}}`, `{"selvars": {"smallscaleflag": true}}`,
		`{"selvars": {"densityflag": true, "mindistance": 0.04, "type": "Ftr&&AP"}}`,
		`{"sifted": {"rho": 0.99}}`, `{"sifted": {"K": 2}}`, `{"pilot": {"analytic": true}}`, `{"cloister": {"cthres": 0.2}}`,
		`{"pythia": {"cvfolds": 2}}`, `{"pythia": {"ispolykrnl": true}}`, `{"pythia": {"useweights": true}}`, `{"pythia": {"params": [[1, 2], [3, 4]]}}`,
		`{"trace": {"usesim": false}}`, `{"trace": {"usesim": false, "PI": 1}}`,
	} {
		o := testenv.Sure(optionsFrom(t, text))
		result := outcome(o)
		if o.Notes != nil || seen[result] {
			t.Errorf("%s changes nothing; notes: %v", text, o.Notes)
		}
		seen[result] = true
	}
}

func TestIdleOptionsAreReported(t *testing.T) {
	got := testenv.Sure(optionsFrom(t, `{"sifted": {"flag": false, "K": 3}, "pythia": {"useknn": true}, "perf": {"epsilom": 1}, "seed": 4}`))
	want := DefaultOptions()
	want.Sift, want.Notes = false, []string{"These options have no effect here: perf.epsilom, pythia.useknn, seed, sifted.K."}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRowsFromAFile(t *testing.T) {
	o := testenv.Sure(optionsFrom(t, `{"selvars": {"fileidxflag": true, "fileidx": "rows.csv"}}`))
	if got := keptRows(10, o); !slices.Equal(got, []int{0, 2}) || o.Thin {
		t.Errorf("rows %v, thinning %t", got, o.Thin)
	}
}

func TestBadOptions(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"perf\": {,}}":                     "options.json:2:",
		`[]`:                                    "want an object",
		`{"perf": {"epsilon": "5%"}}`:           "perf.epsilon must be a number",
		`{"pythia": {"cvfolds": 1}}`:            "from 2 to 20",
		`{"selvars": {"type": "Good"}}`:         "selvars.type must be one of",
		`{"selvars": {"fileidxflag": true}}`:    "selvars.fileidx",
		`{"trace": {"PI": 0.5, "pi": 0.6}}`:     "twice",
		`{"outputs": {"csv": "yes", "png": 0}}`: "true or false",
	} {
		if _, err := optionsFrom(t, text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
