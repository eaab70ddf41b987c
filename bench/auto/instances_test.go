package auto

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/solverfarm/solverfarm/flow/dimacs"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins"
)

// A recipe makes its instance only when that is needed, since all of them would fill the memory.
type recipe struct {
	name, family string
	make         func() (plugins.Instance, error)
}

// newFamilies has each family at every power of two from 2⁹ arcs to beyond the largest in the training sweep.
func newFamilies(tb testing.TB, problem plugins.Problem) (recipes []recipe) {
	families, largest := minCostFamilies(), 18
	if problem.Name == "maxflow" {
		families, largest = maxFlowFamilies(), 19
	}
	path := filepath.Join(tb.TempDir(), "instance")
	for _, f := range families {
		for power := 9; power <= largest; power++ {
			for draw := range min(1+(largest-power)/2, 4) { // more of those that are quick
				stream := uint64(len(recipes))
				recipes = append(recipes, recipe{fmt.Sprintf("%s_%d_%d", f.name, power, draw), f.name, func() (plugins.Instance, error) {
					d := &draft{Rand: rand.New(rand.NewPCG(*seed, stream))}
					f.build(d, 1<<power)
					return throughFile(d, problem, path)
				}})
			}
		}
	}
	return recipes
}

func throughFile(d *draft, problem plugins.Problem, path string) (plugins.Instance, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if problem.Name == "maxflow" {
		err = dimacs.WriteMaxFlow(file, d.maxFlow(), "")
	} else {
		err = dimacs.WriteMinCost(file, &d.CostNetwork, "")
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return problem.Read(path, "")
}

type values map[string]float64

// largerSizes has families of the training sweep, with about twice the arcs of their largest there, or more.
// Auto keeps to the default solver on them; the oracle shows what that forgoes.
func largerSizes(_ testing.TB, problem plugins.Problem) (recipes []recipe) {
	add := func(family string, v values) {
		recipes = append(recipes, recipe{fmt.Sprint(family, " ", v), family, func() (plugins.Instance, error) { return generate(problem, family, v) }})
	}
	if problem.Name == "mincost" {
		for _, load := range []float64{0.02, 1, 50} {
			for _, terminals := range []float64{1, 180} {
				supply := max(terminals, 1000*load*math.Sqrt(terminals))
				add("netgen", values{"n": 32768, "m": 262144, "sources": terminals, "sinks": terminals, "supply": supply, "cost": 10000, "cap": 1000})
				add("gridgen", values{"n": 32768, "width": 181, "degree": 8, "sources": terminals, "sinks": terminals, "supply": supply, "cost": 10000, "cap": 1000})
			}
			add("gridgraph", values{"rows": 200, "cols": 200, "supply": 400 * load, "cost": 10000, "cap": 1000})
			add("gridgraph", values{"rows": 400, "cols": 100, "supply": 1000 * load, "cost": 100, "cap": 1000})
		}
		add("goto", values{"n": 16384, "m": 131072, "cap": 10000, "cost": 1000})
		add("goto", values{"n": 4096, "m": 131072, "cap": 100, "cost": 100})
		return recipes
	}
	add("ac", values{"n": 1200, "cap": 10000})
	add("ak", values{"k": 60000})
	add("cheriyan", values{"w": 300, "g": 300, "len": 100})
	add("goldbad", values{"k": 100000})
	add("netgen", values{"n": 5000, "m": 500000, "cap": 100000})
	add("random", values{"n": 100000, "m": 600000, "cap": 1000})
	add("rmf", values{"a": 16, "b": 400})
	add("rmf", values{"a": 64, "b": 16})
	add("tg", values{"side": 350, "cap": 1000})
	add("tg_oneway", values{"side": 400, "cap": 1000})
	add("mesh", values{"rows": 300, "cols": 300, "cap": 1000})
	add("rlg", values{"rows": 64, "cols": 2000, "cap": 1000})
	add("rlg2", values{"rows": 2000, "cols": 64, "cap": 1000})
	add("sqmesh", values{"side": 300, "deg": 8, "cap": 1000})
	add("line", values{"rows": 4096, "cols": 16, "deg": 8})
	add("expline", values{"rows": 256, "cols": 256, "deg": 8})
	add("dexpline", values{"rows": 1024, "cols": 64, "deg": 8})
	add("segment", values{"width": 400, "height": 300})
	add("segment", values{"width": 50, "height": 50, "depth": 40, "smooth": 30})
	return recipes
}

func generate(problem plugins.Problem, family string, given values) (plugins.Instance, error) {
	generator, err := problem.Generator(family)
	if err != nil {
		return nil, err
	}
	var ordered []float64
	for _, parameter := range generator.Parameters {
		value, ok := given[parameter.Name]
		if !ok {
			value = *parameter.Default
		}
		ordered = append(ordered, math.Trunc(value))
	}
	return generator.Generate(ordered, *seed)
}

// originalFiles are the output of the original generators, and small constructed cases. Each counts as a family.
func originalFiles(tb testing.TB, problem plugins.Problem) (recipes []recipe) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Data(tb, problem.Name+"/instances"), "*.[ma][ais][xn]"))
	for _, path := range paths {
		name := filepath.Base(path)
		recipes = append(recipes, recipe{name, name, func() (plugins.Instance, error) { return problem.Read(path, "") }})
	}
	return recipes
}
