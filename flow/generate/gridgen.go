package generate

import (
	"errors"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
)

// exponentialTail is the multiple of its mean at which an exponential value is cut off.
const exponentialTail = 64

// Gridgen is the family of Lee and Orlin (first DIMACS challenge, 1991): a grid with random further
// arcs, which may be parallel, and a hub whose dear arcs make it feasible. Unlike the original, it
// lets costs and capacities have different distributions.
func Gridgen() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "gridgen", Summary: "a grid with random further arcs and a hub that makes it feasible",
		Parameters: []Parameter{
			count("n", 2, "nodes, roughly: the nearest full grid and a hub"),
			count("width", 1, "one side of the grid"),
			count("degree", 0, "arcs per node, unless the grid alone has more"),
			whole("twoway", 0, 1, "1 joins neighbours in both directions").withDefault(1),
			count("sources", 1, "nodes with supply").withDefault(1),
			count("sinks", 1, "nodes with demand").withDefault(1),
			totalSupply(), largestCost(), largestCapacity(), leastCost(), leastCapacity(),
			whole("expcost", 0, 1, "1 makes costs exponential, with cost as their mean").withDefault(0),
			whole("expcap", 0, 1, "1 makes capacities exponential, with cap as their mean").withDefault(0),
		},
		files:   []string{"network.go", "costnetwork.go", "gridgen.go"},
		measure: measureGridgen,
		build:   buildGridgen,
	}
}

// gridgenSides makes the rows the longer side.
func gridgenSides(v Values) (rows, columns int) {
	width := v.int("width")
	other := (2*v.int("n") + width) / (2 * width)
	return min(width, other), max(width, other)
}

func measureGridgen(v Values) (nodes, arcs float64, err error) {
	if v["width"] > v["n"] {
		return 0, 0, errors.New("width is above n")
	}
	rows, columns := gridgenSides(v)
	grid := float64(rows * columns)
	err = checkTerminalsAndRanges(v, grid)
	if err != nil {
		return 0, 0, err
	}
	neighbours := (2*grid - float64(rows+columns)) * (1 + v["twoway"])
	nodes, arcs = grid+1, max((grid+1)*v["degree"], neighbours+v["sources"]+v["sinks"])
	return nodes, arcs, costsFit(nodes, arcs, v["supply"], 2*v["cost"]*max(1, v["expcost"]*exponentialTail))
}

func buildGridgen(v Values, size Size, random *random) *flow.CostNetwork {
	net, hub, supply := newCostNetwork(size), size.Nodes-1, v.int64("supply")
	drawCost := gridgenDistribution(random, v["expcost"] == 1, v.int64("mincost"), v.int64("cost"))
	drawCapacity := gridgenDistribution(random, v["expcap"] == 1, v.int64("mincap"), v.int64("cap"))
	var dearest int64
	add := func(tail, head int) {
		cost := drawCost()
		dearest = max(dearest, cost)
		net.add(tail, head, drawCapacity(), cost)
	}
	_, columns := gridgenSides(v)
	twoWay := v["twoway"] == 1
	for node := range hub {
		if node%columns == columns-1 {
			continue
		}
		rightwards := node/columns%2 == 0
		if twoWay || rightwards {
			add(node, node+1)
		}
		if twoWay || !rightwards {
			add(node+1, node)
		}
	}
	for node := range hub - columns {
		add(node, node+columns)
		if twoWay {
			add(node+columns, node)
		}
	}

	terminals := random.sample(sequence(0, hub), v.int("sources")+v.int("sinks"))
	sources, sinks := terminals[:v.int("sources")], terminals[v.int("sources"):]
	for _, source := range sources {
		net.add(int(source), hub, supply, 2*dearest)
	}
	for _, sink := range sinks {
		net.add(hub, int(sink), supply, 2*dearest)
	}
	splitSupply(random, net.Supply, sources, supply, 1)
	splitSupply(random, net.Supply, sinks, supply, -1)

	for len(net.Arcs) < size.Arcs {
		tail, head := random.below(hub), random.below(hub)
		if tail != head {
			add(tail, head)
		}
	}
	return net.CostNetwork
}

// splitSupply gives each node but the first a rounded uniform real of up to twice the mean, until
// something is left for the first. About every second try succeeds.
func splitSupply(random *random, supply []int64, nodes []int32, total, sign int64) {
	count := int64(len(nodes))
	for rest := int64(0); rest <= 0; {
		rest = total
		for _, node := range nodes[1:] {
			share := (random.between(0, 4*total-1) + count) / (2 * count)
			supply[node] = sign * share
			rest -= share
		}
		supply[nodes[0]] = sign * rest
	}
}

// gridgenDistribution draws a real and rounds it, as the original does: the two ends of a uniform
// range are half as likely as the values between.
func gridgenDistribution(random *random, exponential bool, least, most int64) func() int64 {
	switch {
	case exponential:
		return func() int64 { return max(least, roundedExponential(random, most)) }
	case least == most:
		return func() int64 { return least }
	}
	return func() int64 { return least + random.between(1, 2*(most-least))/2 }
}

// roundedExponential uses von Neumann's method (1951), since logarithms differ between platforms:
// a uniform fraction is accepted if the falling run that it starts has odd length.
func roundedExponential(random *random, mean int64) int64 {
	for whole := range int64(exponentialTail) {
		fraction, odd := random.bits.Uint64(), true
		for last, next := fraction, random.bits.Uint64(); next < last; last, next = next, random.bits.Uint64() {
			odd = !odd
		}
		if odd {
			part, rest := bits.Mul64(fraction, uint64(mean))
			return whole*mean + int64(part+rest>>63)
		}
	}
	return exponentialTail * mean
}
