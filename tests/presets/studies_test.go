package presets

import (
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/farmtest"
)

const mipStudy = `problem   = "mip"
solvers   = ["cbc", "glpk"]
runs      = 1
timeout   = "0.3s"
answers   = "data/miplib3.solu"
tolerance = 1e-5 # The catalogue's values are rounded.

commands.cbc.preset  = "cbc"
commands.glpk.preset = "glpk"

[[instances]]
files = "data/*.gz"
`

const satStudy = `problem = "sat"
solvers = ["minisat", "cadical"]
runs    = 1
timeout = "0.15s"

commands.minisat = { preset = "sat", run = ["minisat", "{instance}", "model.txt"], outputs = "model.txt" }
commands.cadical = { preset = "sat", run = ["cadical", "{instance}"] }

[[instances]]
files  = "data/*/*.cnf.xz"
source = "{folder}"
`

func runStudy(t *testing.T, name, text string, programs ...string) *farmtest.Bundle {
	f := newFarm(t, programs...)
	testenv.Sure(0, os.Symlink(testenv.Data(t, name), f.Path("data")))
	f.Write(name+".toml", text)
	return f.Run(0, name, "--slots", "1")
}

// How many runs finish depends on the machine, so these tests check each status against the truth.
func TestMipStudy(t *testing.T) {
	optima := map[string]float64{}
	for line := range strings.Lines(string(testenv.Sure(os.ReadFile(filepath.Join(testenv.Data(t, "mip"), "miplib3.solu"))))) {
		if fields := strings.Fields(line); len(fields) == 3 {
			optima["data/"+fields[1]+".gz"] = testenv.Sure(strconv.ParseFloat(fields[2], 64))
		}
	}
	bundle := runStudy(t, "mip", mipStudy, "cbc", "glpsol")
	for _, run := range bundle.RunLines {
		optimum := optima[run["instance"]]
		slack := 1e-5 * max(1, math.Abs(optimum))
		objective, noObjective := strconv.ParseFloat(run["objective"], 64)
		bound, noBound := strconv.ParseFloat(run["bound"], 64)
		var right bool
		switch run["status"] {
		case "ok":
			right = noObjective == nil && math.Abs(objective-optimum) <= slack && run["nodes"] != "" && noBound == nil && math.Abs(bound-optimum) <= slack
		case "timeout":
			right = (run["objective"] == "" || objective >= optimum-slack) && (run["bound"] == "" || bound <= optimum+slack)
		}
		known := map[string]string{"data/p0033.gz": "ok", "data/markshare1.gz": "timeout"}[run["instance"]]
		if !right || known != "" && run["status"] != known {
			t.Errorf("%s on %s, whose optimum is %v: %s\n%s", run["solver"], run["instance"], optimum, describe(run), run["reason"])
		}
	}
	if len(bundle.RunLines) != 2*26 {
		t.Errorf("%d runs", len(bundle.RunLines))
	}
}

// satTruth knows the families whose answers follow from how they are made.
func satTruth(instance string) string {
	family, name := path.Base(path.Dir(instance)), path.Base(instance)
	pigeons, holes, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(name, "php"), ".cnf.xz"), "_")
	switch {
	case family == "uf" || family == "php" && pigeons == holes:
		return "SATISFIABLE"
	case family == "uuf" || family == "php":
		return "UNSATISFIABLE"
	}
	return ""
}

func TestSatStudy(t *testing.T) {
	bundle := runStudy(t, "sat", satStudy, "minisat", "cadical")
	answers := map[string]int{}
	for _, run := range bundle.RunLines {
		truth := satTruth(run["instance"])
		answered := run["status"] == "ok" && strings.HasSuffix(run["objective"], "SATISFIABLE") && (truth == "" || run["objective"] == truth)
		if !answered && run["status"] != "timeout" {
			t.Errorf("%s on %s: %s\n%s", run["solver"], run["instance"], describe(run), run["reason"])
		}
		answers[run["status"]+" "+run["objective"]]++
	}
	if answers["ok SATISFIABLE"] == 0 || answers["ok UNSATISFIABLE"] == 0 || answers["timeout "] == 0 {
		t.Errorf("the runs are %v", answers)
	}
	for _, instance := range bundle.InstanceLines {
		if instance["source"] != path.Base(path.Dir(instance["instance"])) {
			t.Errorf("the source of %s is %s", instance["instance"], instance["source"])
		}
	}
}

func TestTheSweepsOfInitRunAsTheyAre(t *testing.T) {
	for name, programs := range map[string][]string{"sat": {"minisat", "cadical", "picosat"}, "mip": {"cbc", "glpsol"}} {
		f := newFarm(t, programs...)
		f.Expect(0, "init", name)
		bundle := f.Run(0, name, "--slots", "1")
		if bundle.RunCounts["ok"] != 6*len(programs) {
			t.Errorf("the runs of %s are %v", name, bundle.RunCounts)
		}
	}
}
