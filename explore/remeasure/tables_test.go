package remeasure

import (
	"reflect"
	"testing"

	"github.com/solverfarm/solverfarm/explore"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/results/bundle"
)

func TestTablesKeepCompanionsAndRepetitions(t *testing.T) {
	with := map[string]string{"domain": "{folder}/domain"}
	origin := explore.Origin{
		Spec: &sweep.Spec{Instances: []sweep.Instances{{Files: []string{"plain/*"}}, {Files: []string{"./bench/**/task*"}, With: with}}},
		Provenance: &bundle.Provenance{Recipes: []bundle.Recipe{
			{Name: "bench/a/task[1]", Source: "a"},
			{Name: "plain/unwanted", Source: "files"},
			{Name: "g_n=2_1", Source: "g", Generator: "g", Parameters: "n=2", Repetition: 1},
			{Name: "g_n=2_3", Source: "g", Generator: "g", Parameters: "n=2", Repetition: 3},
		}},
	}
	got := tablesFor(origin, map[string]bool{"bench/a/task[1]": true, "g_n=2_1": true, "g_n=2_3": true}, t.TempDir())
	want := []sweep.Instances{
		{Files: []string{`bench/a/task\[1\]`}, Source: "a", With: with},
		{Generator: "g", Repetitions: 3, Params: map[string]sweep.Param{"n": sweep.Numbers(2)}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
