package generate

import (
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func maxFlowFamily(name string) maxFlowGenerator {
	all := MaxFlow()
	return all[slices.IndexFunc(all, func(g maxFlowGenerator) bool { return g.Name == name })]
}

// maxFlowInstance takes a recipe such as "rmf a=2 b=6".
func maxFlowInstance(t *testing.T, recipe string, seed uint64) *flow.Network {
	t.Helper()
	name, settings, _ := strings.Cut(recipe, " ")
	net, err := maxFlowFamily(name).Generate(flowtest.Values(t, settings), seed)
	if err != nil {
		t.Fatal(err)
	}
	return net
}

func TestDeterministicFamiliesEqualTheOriginalsArcForArc(t *testing.T) {
	dir := testenv.Data(t, "maxflow/instances")
	for _, row := range flowtest.Table(t, filepath.Join(dir, "expected.csv")) {
		if deterministic := maxFlowFamily(row["family"]).Deterministic; deterministic != (row["deterministic"] == "1") {
			t.Errorf("%s: Deterministic is %t", row["family"], deterministic)
		} else if deterministic {
			want, err := dimacs.ReadMaxFlow(filepath.Join(dir, row["file"]))
			if err != nil || !reflect.DeepEqual(maxFlowInstance(t, row["family"]+" "+row["parameters"], 1), want) {
				t.Errorf("%s differs: %v", row["file"], err)
			}
		}
	}
}

// A change here changes published instances.
func TestMaxFlowGoldenHashes(t *testing.T) {
	golden := map[string]string{
		"ac n=20 cap=1000":                              "cfc155d4d801",
		"ac_dense_special n=21":                         "5e4e222af271",
		"ac_sparse_special n=20":                        "ad8f94983df7",
		"ak k=9":                                        "ec9bdeb068fa",
		"netgen n=30 m=200 cap=1000":                    "372d9b1d18c9",
		"random n=30 m=200 cap=1e12":                    "e40c3d80c523",
		"rmf a=4 b=5":                                   "e484f6ec72e3",
		"tg side=6 cap=100":                             "455a80ecb89b",
		"tg_oneway side=6 cap=100":                      "5584777f40ac",
		"mesh rows=5 cols=6 cap=100":                    "dfae42ae886f",
		"rlg rows=5 cols=6 cap=100":                     "b998572464dd",
		"rlg2 rows=5 cols=6 cap=100":                    "30d76c8ad0ca",
		"sqmesh side=6 deg=4 cap=100":                   "ec62a557751b",
		"line rows=9 cols=4 deg=3":                      "b97286db839e",
		"expline rows=30 cols=2 deg=22":                 "efc9afa4103d",
		"dexpline rows=9 cols=4 deg=3":                  "ce1b40379fdb",
		"dinicbad k=9":                                  "00e33b60f57a",
		"goldbad k=9":                                   "ff0e20312fd2",
		"cheriyan w=3 g=4 len=5":                        "2490c905e368",
		"segment width=12 height=10 depth=3 diagonal=1": "368d8292b59a",
		"stereo width=9 height=7 labels=5":              "381042dd0207",
		"matching n=30 deg=3":                           "b64611abd67c",
		"pit side=9 depth=4":                            "18123dad2d6e",
		"roads side=9 main=4":                           "192c023df4da",
	}
	for recipe, want := range golden {
		hash := sha256.New()
		err := dimacs.WriteMaxFlow(hash, maxFlowInstance(t, recipe, 42), "")
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != want {
			t.Errorf("%q: %q, want %s", recipe, got, want)
		}
	}
	if len(golden) != len(MaxFlow()) {
		t.Errorf("%d hashes for %d generators", len(golden), len(MaxFlow()))
	}
}

// drawValues favours the edges of the ranges.
func drawValues(random *rand.Rand, parameters []Parameter) Values {
	values := Values{}
	for _, p := range parameters {
		values[p.Name] = min(p.Max, p.Min+float64(random.IntN(1<<random.IntN(5))))
		if p.Max != flow.MaxArcs && random.IntN(4) == 0 {
			values[p.Name] = p.Max
		}
	}
	return values
}

func TestAcceptedValuesGiveValidNetworksOfTheStatedSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, g := range MaxFlow() {
		accepted := 0
		for seed := range uint64(200) {
			values := drawValues(random, g.Parameters)
			size, err := g.Size(values)
			if err != nil {
				continue
			}
			accepted++
			net, _ := g.Generate(values, seed)
			bounded := (strings.HasSuffix(g.Name, "line") || g.Name == "matching" || g.Name == "roads") && len(net.Arcs) < size.Arcs
			err = net.Validate()
			if err != nil || net.Nodes != size.Nodes || len(net.Arcs) != size.Arcs && !bounded {
				t.Fatalf("%s %v: %d nodes and %d arcs, stated as %+v: %v", g.Name, values, net.Nodes, len(net.Arcs), size, err)
			}
			pairs := map[[2]int32]bool{}
			for _, arc := range net.Arcs {
				if pair := [2]int32{arc.Tail, arc.Head}; arc.Tail == arc.Head || pairs[pair] {
					t.Fatalf("%s %v: %v is a loop or comes twice", g.Name, values, arc)
				}
				pairs[[2]int32{arc.Tail, arc.Head}] = true
			}
			if other, _ := g.Generate(values, seed+1); g.Deterministic && !reflect.DeepEqual(net, other) {
				t.Fatalf("%s depends on its seed", g.Name)
			}
		}
		if accepted < 20 {
			t.Errorf("%s accepted only %d sets of values", g.Name, accepted)
		}
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for want, values := range map[string]Values{
		`unknown parameter "c"`: {"a": 2, "b": 2, "c": 1},
		"b (frames) is missing": {"a": 2},
		"a = NaN is outside":    {"a": math.NaN(), "b": 2},
		"not a whole number":    {"a": 2.5, "b": 2},
		"the limit is":          {"a": 1e6, "b": 1e9},
		"more than 2^63-1":      {"a": 100, "b": 2, "c2": 1e15},
	} {
		_, err := RMF().Generate(values, 1)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheOriginalsDefectsAreLeftOut(t *testing.T) {
	has := func(recipe string, match func(flow.Arc) bool) bool {
		return slices.ContainsFunc(maxFlowInstance(t, recipe, 1).Arcs, match)
	}
	skipsALayer := func(a flow.Arc) bool { return a.Tail > 0 && (a.Head-1)/10-(a.Tail-1)/10 == 2 }
	if !has("rlg2 rows=10 cols=5 cap=9", skipsALayer) || has("rlg rows=10 cols=5 cap=9", skipsALayer) {
		t.Error("rlg2, and it alone, should span two layers")
	}
	if !has("rmf a=10 b=2 c2=1e9", func(a flow.Arc) bool { return a.Capacity == 1e11 }) {
		t.Error("rmf's grids should have the capacity c2·a²")
	}
	if has("netgen n=40 m=1560 cap=9", func(a flow.Arc) bool { return a.Head == 0 }) {
		t.Error("netgen has an arc into the source")
	}
}

func TestSegmentationFindsTheObject(t *testing.T) {
	img, object := image.NewGray(image.Rect(5, 5, 35, 25)), image.Rect(12, 10, 26, 20)
	random := rand.New(rand.NewPCG(1, 1))
	pixel := func(i int) image.Point { return img.Rect.Min.Add(image.Pt(i%30, i/30)) }
	for i := range img.Pix {
		level := 40 + random.IntN(40)
		if pixel(i).In(object) {
			level += 120
		}
		img.SetGray(pixel(i).X, pixel(i).Y, color.Gray{Y: uint8(level)})
	}
	img.SetGray(18, 15, color.Gray{Y: 100}) // a blemish that only its neighbours can bring in
	net, err := SegmentImage(img).Generate(nil, 1)
	if err != nil {
		t.Fatal(err)
	}
	solution, err := maxflow.Solve(t.Context(), net)
	if err != nil {
		t.Fatal(err)
	}
	for i := range img.Pix {
		if solution.OnSourceSide(int32(i+2)) != pixel(i).In(object) {
			t.Errorf("pixel %v is on the wrong side", pixel(i))
		}
	}
}

func TestVersionsCoverTheSource(t *testing.T) {
	lists := slices.Concat(sourceLists(MaxFlow()), sourceLists(MinCost()))
	for _, listed := range slices.CompactFunc(slices.Clone(lists), slices.Equal) {
		flowtest.SelfContained(t, listed)
	}
	flowtest.NoSourceLeftOut(t, sources, slices.Concat(lists...), "generate.go", "maxflow.go", "mincost.go")
}

func sourceLists[N any](generators []Generator[N]) (lists [][]string) {
	for _, g := range generators {
		lists = append(lists, g.sourceFiles())
	}
	return lists
}
