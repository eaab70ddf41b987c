package features

import (
	"math"
	"math/bits"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// MaxFlowPaper has the 14 features as Table 1 defines them in Alipour, Muñoz and Smith-Miles,
// "Enhanced instance space analysis for the maximum flow problem" (2023). Every arc counts as it
// stands, loops and parallel arcs too.
func MaxFlowPaper() Set[*flow.Network] {
	return Set[*flow.Network]{
		Name: "paper", Summary: "the 14 features as Alipour et al. define them",
		Columns: maxFlowColumns("AvNdDg", "cvNdDg"),
		files:   []string{"maxflow.go", "median.go"},
		compute: func(net *flow.Network) []float64 {
			s := summarize(net)
			return s.features(conventions{
				typicalCapacity: medianCapacity(net.Arcs, s.least, s.most),
				meanDegree:      2 * s.arcs / s.nodes,
				potentialExcess: s.innerExcess,
				whole:           100,
			})
		},
	}
}

// MaxFlowPublished has the values and column names of the same authors' tables, which depart from
// their paper in four ways: the midrange stands for the median, the spread of degrees is divided by
// half their mean, the terminals can add to the potential excess, and percentages are fractions.
func MaxFlowPublished() Set[*flow.Network] {
	return Set[*flow.Network]{
		Name: "published", Summary: "the 14 features as the tables of Alipour et al. hold them",
		Columns: maxFlowColumns("AvNdDgr", "cvAvNdDg"),
		files:   []string{"maxflow.go", "median.go"},
		compute: func(net *flow.Network) []float64 {
			s := summarize(net)
			return s.features(conventions{
				typicalCapacity: (float64(s.least) + float64(s.most)) / 2,
				meanDegree:      s.arcs / s.nodes,
				potentialExcess: s.innerExcess + max(s.sourceBalance, 0) + max(-s.sinkBalance, 0),
				whole:           1,
			})
		},
	}
}

func maxFlowColumns(meanDegree, degreeSpread string) []string {
	return []string{
		"Order", "Size", "Density", meanDegree, "PercLoCap", "PercHiCap", "ScAvNdCap", "ScPotNetExcess",
		"AVScPotNetExcess", "cvCap", degreeSpread, "ScRngCap", "ScAvCap", "ScCapDens",
	}
}

// conventions holds what the paper and its tables disagree on.
type conventions struct {
	typicalCapacity, meanDegree, potentialExcess, whole float64
}

// summary holds the statistics behind the features. Deviations are those of a sample.
type summary struct {
	nodes, arcs                             float64
	least, most                             int64
	mean, deviation, below, above           float64
	degreeDeviation                         float64
	innerExcess, sourceBalance, sinkBalance float64
}

func (s summary) features(c conventions) []float64 {
	density := s.arcs / (s.nodes * (s.nodes - 1))
	scaledMean, scaledExcess := s.mean/c.typicalCapacity, c.potentialExcess/s.mean
	values := []float64{
		s.nodes, s.arcs, density, s.arcs / s.nodes,
		c.whole * s.below / s.arcs, c.whole * s.above / s.arcs,
		scaledMean * s.arcs / s.nodes, scaledExcess, scaledExcess / (s.nodes - 2),
		s.deviation / s.mean, s.degreeDeviation / c.meanDegree,
		float64(s.most-s.least) / s.mean, scaledMean, scaledMean * density,
	}
	for i, value := range values {
		if math.IsInf(value, 0) {
			values[i] = math.NaN()
		}
	}
	return values
}

func summarize(net *flow.Network) summary {
	s := summary{nodes: float64(net.Nodes), arcs: float64(len(net.Arcs)), mean: math.NaN()}
	if len(net.Arcs) > 0 {
		s.addCapacities(net.Arcs)
		s.addNodes(net)
	}
	return s
}

// addCapacities finds the mean exactly, as a quotient and a remainder: a rounded one could put
// capacities on the wrong side of it.
func (s *summary) addCapacities(arcs []flow.Arc) {
	least, most := arcs[0].Capacity, arcs[0].Capacity
	var high, low, carry uint64
	for _, arc := range arcs {
		least, most = min(least, arc.Capacity), max(most, arc.Capacity)
		low, carry = bits.Add64(low, uint64(arc.Capacity), 0)
		high += carry
	}
	quotient, remainder := bits.Div64(high, low, uint64(len(arcs)))
	floor, ceiling, fraction := int64(quotient), int64(quotient+min(remainder, 1)), float64(remainder)/s.arcs
	var below, above uint64
	var squares float64
	for _, arc := range arcs {
		below += uint64(arc.Capacity-ceiling) >> 63
		above += uint64(floor-arc.Capacity) >> 63
		deviation := float64(arc.Capacity-floor) - fraction
		squares += deviation * deviation
	}
	s.least, s.most, s.below, s.above = least, most, float64(below), float64(above)
	s.mean, s.deviation = float64(floor)+fraction, math.Sqrt(squares/(s.arcs-1))
}

func (s *summary) addNodes(net *flow.Network) {
	type node struct{ balance, degree float64 }
	nodes := memory.Zeroed[node](nil, net.Nodes)
	for _, arc := range net.Arcs {
		tail, head := &nodes[arc.Tail], &nodes[arc.Head]
		tail.balance -= float64(arc.Capacity)
		tail.degree++
		head.balance += float64(arc.Capacity)
		head.degree++
	}
	source, sink := &nodes[net.Source], &nodes[net.Sink]
	s.sourceBalance, s.sinkBalance = source.balance, sink.balance
	source.balance, sink.balance = 0, 0
	meanDegree := 2 * s.arcs / s.nodes
	var excess, squares float64
	for _, v := range nodes {
		excess += max(v.balance, 0)
		squares += (v.degree - meanDegree) * (v.degree - meanDegree)
	}
	s.innerExcess, s.degreeDeviation = excess, math.Sqrt(squares/(s.nodes-1))
}
