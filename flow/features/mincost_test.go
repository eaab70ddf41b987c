package features

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

func TestMinCostEqualsTheAuthorsValues(t *testing.T) {
	set, compared := MinCostPaper(), 0
	for _, row := range flowtest.MinCostFiles(t, testenv.Data(t, "mincost/instances")) {
		if row["repeated_arcs"] != "0" || row["feature_supply"] == "" {
			continue
		}
		net, err := dimacs.ReadMinCost(row["path"])
		if err != nil {
			t.Fatal(err)
		}
		for i, got := range set.Compute(net)[:21] {
			name := set.Columns[i]
			want := row["feature_"+name]
			switch ofTree := strings.HasPrefix(name, "mst_"); {
			case ofTree && row["antiparallel_pairs"] != "0":
				continue
			case name == "mst_sum_cap":
				want = row["mst_sum_cap_lowest"]
			case ofTree && strings.HasSuffix(name, "_cap") && row["mst_sum_cap_lowest"] != row["mst_sum_cap_highest"]:
				continue
			}
			if !(math.Abs(got-flowtest.Number(t, want)) <= 1e-14*math.Abs(got)) {
				t.Errorf("%s: %s is %v, want %s", row["file"], name, got, want)
			}
			compared++
		}
	}
	if compared < 250 {
		t.Errorf("compared only %d values", compared)
	}
}

func kruskalWeights(net *flow.CostNetwork) (cost, capacity int64) {
	arcs := slices.SortedFunc(slices.Values(net.Arcs), func(a, b flow.CostArc) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(a.Capacity, b.Capacity))
	})
	component := make([]int, len(net.Supply))
	for node := range component {
		component[node] = node
	}
	for _, arc := range arcs {
		if a, b := component[arc.Tail], component[arc.Head]; a != b {
			cost, capacity = cost+arc.Cost, capacity+arc.Capacity
			for node := range component {
				if component[node] == a {
					component[node] = b
				}
			}
		}
	}
	return cost, capacity
}

func TestMinCostForestIsLeastInAnyOrder(t *testing.T) {
	set := MinCostPaper()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		nodes, spread := 1+random.Int32N(40), []int64{2, 5, 1 << 40}[seed%3]
		net := &flow.CostNetwork{Supply: make([]int64, nodes)}
		net.Supply[0], net.Supply[nodes-1] = 3, -3
		for range random.Int32N(4 * nodes) {
			net.Arcs = append(net.Arcs, flow.CostArc{
				Tail: random.Int32N(nodes), Head: random.Int32N(nodes), Cost: random.Int64N(spread) - 1, Capacity: random.Int64N(spread),
			})
		}
		got := set.Compute(net)
		cost, capacity := kruskalWeights(net)
		if got[slices.Index(set.Columns, "mst_sum_cost")] != float64(cost) || got[slices.Index(set.Columns, "mst_sum_cap")] != float64(capacity) {
			t.Fatalf("seed %d: got %v, want a forest of cost %d and capacity %d", seed, got, cost, capacity)
		}
		random.Shuffle(len(net.Arcs), func(i, j int) { net.Arcs[i], net.Arcs[j] = net.Arcs[j], net.Arcs[i] })
		if again := set.Compute(net); slices.Compare(got, again) != 0 {
			t.Fatalf("seed %d: %v became %v", seed, got, again)
		}
	}
}

func TestMinCostUndefinedFeaturesAreMissing(t *testing.T) {
	set := MinCostPaper()
	for want, net := range map[string]*flow.CostNetwork{
		"min_cost max_cost mean_cost std_cost min_cap max_cap mean_cap std_cap arcs_source_sink " +
			"mst_mean_cost mst_std_cost mst_mean_cap mst_std_cap": {},
		"mean_cost std_cost arcs_source_sink mst_mean_cost mst_std_cost": {
			Supply: []int64{1, -1}, Arcs: []flow.CostArc{{Tail: 1, Capacity: 2}},
		},
		"max_cap sum_cap mean_cap std_cap": {
			Supply: []int64{1, -1}, Arcs: []flow.CostArc{{Head: 1, Capacity: 2, Cost: 1}, {Head: 1, Capacity: flow.Unlimited, Cost: 2}},
		},
	} {
		var missing []string
		for i, value := range set.Compute(net) {
			if math.IsNaN(value) {
				missing = append(missing, set.Columns[i])
			}
		}
		if got := strings.Join(missing, " "); got != want {
			t.Errorf("missing: %s\nwant:    %s", got, want)
		}
	}
}
