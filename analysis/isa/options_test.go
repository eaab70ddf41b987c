package isa

import (
	"encoding/json"
	"errors"
	"math"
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
	return ReadOptions(path, DefaultOptions())
}

func TestOptionsTakeEffect(t *testing.T) {
	input := tabletest.Study(60, 6, 2, 1)
	input.Features[5].Values[0] = math.NaN()
	outcome := func(o Options) string {
		if o.Method == BestMethod {
			o.Method = Pilot // Most options do not reach the separating projection.
		}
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
		`{"general": {"seed": 42}, "sifted": {"K": 3}}`, `{"prelim": {"iqrMultiplier": 1}}`, `{"prelim": {"nanThreshold": 0.01}}`, `{"sifted": {"pval": 1, "rho": 0}}`,
		`{"pilot": {"dims": 3}}`, `{"pilot": {"dims": 3, "viewGroups": [[1, 2]]}}`, `{"pilot": {"method": "PLS"}}`, `{"pilot": {"alpha": 9}}`,
		`{"pythia": {"classifier": "nb"}}`, `{"pythia": {"classifier": "linear"}}`, `{"pythia": {"classifier": "tree"}}`, `{"trace": {"minInstances": 1000}, "pythia": {"classifier": "linear"}}`, `{"trace": {"minAreaFrac": 0.9}, "pythia": {"classifier": "tree"}}`,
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
	got := testenv.Sure(optionsFrom(t, `{"sifted": {"flag": false, "K": 3}, "pythia": {"tuning": "bayes"}, "parallel": {"n_cores": 4}}`))
	want := DefaultOptions()
	want.Sift, want.Notes = false, []string{"These options have no effect here: parallel.n_cores, pythia.tuning, sifted.K."}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestEveryReleasesSpellingMeansTheSame(t *testing.T) {
	want := PaperOptions()
	want.Maximize, want.Goodness.Absolute, want.Goodness.EasyShare, want.Theta, want.Redundancy = new(true), true, 0.4, new(0.2), Close
	want.Clusters, want.Analytic, want.Significance, want.StrongCorrelation, want.Folds, want.MinPurity = 6, true, 0.01, 0.8, 4, 0.7
	for release, text := range map[string]string{
		"2020": `{"perf": {"MaxPerf": true, "AbsPerf": true}, "general": {"betaThreshold": 0.4}, "selvars": {"mindistance": 0.2, "type": "Ftr"},
			"corr": {"flag": true}, "clust": {"flag": true, "KDEFAULT": 6}, "pbldr": {"analytic": true}, "sbound": {"pval": 0.01, "cthres": 0.8},
			"oracle": {"cvfolds": 4, "uselibsvm": true}, "footprint": {"usesim": true, "PI": 0.7}}`,
		"2024": `{"perf": {"MaxPerf": 1, "AbsPerf": 1.0, "betaThreshold": 0.4}, "selvars": {"densityflag": true, "mindistance": 0.2, "type": "Ftr"},
			"sifted": {"K": 6}, "pilot": {"analytic": true}, "cloister": {"pval": 0.01, "cthres": 0.8},
			"pythia": {"cvfolds": 4.0, "ispolykrnl": false}, "trace": {"usesim": true, "PI": 0.7}}`,
		"0.9": `{"general": {"seed": 1}, "perf": {"MaxPerf": true, "AbsPerf": true, "betaThreshold": 0.4}, "selvars": {"mindistance": 0.2, "type": "Ftr"},
			"sifted": {"K": 6}, "pilot": {"analytic": true, "method": "standard", "dims": 2}, "cloister": {"pval": 0.01, "corrThreshold": 0.8},
			"pythia": {"kFold": 4, "classifier": "svm"}, "trace": {"method": "legacy", "PI": 0.7}}`,
		"Python": `{"perf": {"max_perf": true, "abs_perf": true, "beta_threshold": 0.4},
			"selvars": {"small_scale_flag": false, "file_idx_flag": false, "density_flag": true, "min_distance": 0.2, "selvars_type": "Ftr", "feats": null},
			"sifted": {"k": 6}, "pilot": {"analytic": true}, "cloister": {"p_val": 0.01, "c_thres": 0.8},
			"pythia": {"cv_folds": 4, "is_poly_krnl": false, "use_weights": false}, "trace": {"use_sim": true, "purity": 0.7}}`,
	} {
		if got, err := optionsFrom(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", release, got, err)
		}
	}
}

func FuzzReadOptions(f *testing.F) {
	f.Add(`{"perf": {"max_perf": true, "epsilon": 0.1}, "pilot": {"viewGroups": [[1]], "dims": 3.0}, "pythia": {"params": [[1, 2]]}}`)
	f.Add(`{"selvars": {"type": "Ftr&&Good", "mindistance": 0}, "x": [], "trace": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(keyOf(text), "fileidx") {
			t.Skip("it would name a file to read")
		}
		if _, err := optionsFrom(t, text); err != nil && !usage.Is(err) {
			t.Errorf("got %v", err)
		}
	})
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
		`{"perf": {"epsilom": 1}}`:              `"perf.epsilom" is unknown and might change the result: did you mean perf.epsilon?`,
		`{"max_perf": true}`:                    "did you mean perf.maxperf?",
		`{"pythia": {"cvfolds": 5.5}}`:          "a whole number",
		`{"outputs": {"csv": "yes", "png": 0}}`: "true or false",
	} {
		if _, err := optionsFrom(t, text); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
