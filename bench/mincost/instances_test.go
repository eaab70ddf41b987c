package mincost

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/flow/generate"
)

type recipe struct {
	name, family string
	values       generate.Values
	seed         uint64
}

type instance struct {
	recipe
	net  *flow.CostNetwork
	path string
}

// baseline has the usual families of Kovács, "Minimum-cost flow algorithms: an experimental
// evaluation" (2015), where 8 or sr is the mean degree, 8 or √n, and the last number is log₂ n.
func baseline(seed uint64) []recipe {
	multi := func(name, family string, n, degree float64) recipe {
		root := math.Sqrt(n)
		values := generate.Values{"n": n, "sources": root, "sinks": root, "supply": 1000 * root, "cost": 10000, "cap": 1000}
		if family == "netgen" {
			values["m"] = degree * n
		} else {
			values["degree"], values["width"] = degree, root
		}
		return recipe{name, family, values, seed}
	}
	torus := func(name string, n, degree float64) recipe {
		return recipe{name, "goto", generate.Values{"n": n, "m": degree * n, "cap": 10000, "cost": 1000}, seed}
	}
	grid := func(name string, side float64) recipe {
		return recipe{name, "gridgraph", generate.Values{"rows": side, "cols": side, "supply": 100 * side, "cost": 10000, "cap": 1000}, seed}
	}
	return []recipe{
		multi("netgen_8_10", "netgen", 1<<10, 8), multi("netgen_sr_10", "netgen", 1<<10, 32),
		multi("gridgen_8_10", "gridgen", 1<<10, 8), torus("goto_8_10", 1<<10, 8), torus("goto_sr_10", 1<<10, 32),
		grid("gridgraph_100x100", 100), multi("netgen_8_14", "netgen", 1<<14, 8), multi("gridgen_8_14", "gridgen", 1<<14, 8),
		torus("goto_8_14", 1<<14, 8), grid("gridgraph_256x256", 256), multi("netgen_8_16", "netgen", 1<<16, 8),
	}
}

// gridSample draws from the grid of Herrmann et al., with each family's share of it.
func gridSample(count int, seed uint64) []recipe {
	random := rand.New(rand.NewPCG(seed, 0))
	families := []string{"netgen", "gridgen", "gridgraph", "goto", "gridgraph", "netgen", "gridgen", "goto", "gridgraph"}
	sample := make([]recipe, count)
	for i := range sample {
		family := families[i%len(families)]
		values := gridValues(family, random)
		for name, value := range values {
			values[name] = math.Trunc(value)
		}
		sample[i] = recipe{fmt.Sprint(family, "_", i), family, values, random.Uint64()}
	}
	return sample
}

func gridValues(family string, random *rand.Rand) generate.Values {
	pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
	n := pick(64, 128, 256, 512, 1024)
	root := math.Sqrt(n)
	if family == "goto" {
		return generate.Values{"n": n, "m": n * pick(8, root), "cap": pick(10, 100, 1000, 10000), "cost": pick(10, 100, 1000, 10000)}
	}
	v := generate.Values{"cost": pick(2, 10, 100, 1000, 10000), "cap": pick(1, 10, 100, 1000, 10000)}
	load := pick(1, 10, 100, 1000)
	if family == "gridgraph" {
		v["rows"], v["cols"] = pick(5, 10, 20, 30, 50, 70, 100), pick(5, 10, 20, 30, 50, 70, 100)
		v["supply"] = load * math.Sqrt(v["rows"]*v["cols"])
		most, limited := map[float64]float64{1: 25, 10: 350, 100: 2500, 1000: 23000}[v["cap"]]
		if v["supply"] > v["rows"]*v["cap"] || limited && v["supply"] > most {
			return gridValues(family, random)
		}
		return v
	}
	terminals, degree := pick(1, math.Sqrt(root), root), pick(8, math.Sqrt(root), root)
	v["n"], v["supply"], v["sources"], v["sinks"] = n, load*root, terminals, terminals
	if family == "netgen" {
		v["m"] = n * degree
	} else {
		v["degree"], v["width"], v["twoway"] = degree, pick(root, math.Sqrt(n/2)), pick(0, 1)
	}
	return v
}

func (r recipe) generate(tb testing.TB) *flow.CostNetwork {
	tb.Helper()
	all := generate.MinCost()
	generator := all[slices.IndexFunc(all, func(g generate.Generator[*flow.CostNetwork]) bool { return g.Name == r.family })]
	net, err := generator.Generate(r.values, r.seed)
	if err != nil {
		tb.Fatal(err)
	}
	return net
}

// write makes the instances, in memory for us and as files for LEMON.
func write(tb testing.TB, recipes []recipe) []instance {
	tb.Helper()
	folder, instances := tb.TempDir(), make([]instance, len(recipes))
	for i, r := range recipes {
		instances[i] = instance{r, r.generate(tb), filepath.Join(folder, r.name+".min")}
		file, err := os.Create(instances[i].path)
		if err != nil {
			tb.Fatal(err)
		}
		err = errors.Join(dimacs.WriteMinCost(file, instances[i].net, ""), file.Close())
		if err != nil {
			tb.Fatal(err)
		}
	}
	return instances
}
