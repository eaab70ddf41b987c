package features

import (
	"math"

	"github.com/solverfarm/solverfarm/flow"
)

// MaxFlowQuick has features for picking a solver in about a microsecond. It reads only a sample of the arcs.
func MaxFlowQuick() Set[*flow.Network] {
	return Set[*flow.Network]{
		Name: "quick", Summary: "cheap estimates from a sample of the arcs",
		Columns: []string{
			"nodes", "arcs", "degree", "terminal_arcs", "terminal_balance", "terminal_capacity",
			"capacity", "capacity_spread", "span", "span_spread", "length", "one_way",
		},
		files:   []string{"maxflow_quick.go", "sample.go"},
		compute: quickMaxFlowFeatures,
	}
}

func quickMaxFlowFeatures(net *flow.Network) []float64 {
	var capacities, spans magnitudes
	var rising int
	var fromSource, toSink, terminalArcs float64
	for arc := range sample(net.Arcs) {
		capacity := float64(max(arc.Capacity, 1))
		capacities.add(capacity)
		// In most files the nodes' numbers follow the network's geometry.
		spans.add(float64(max(arc.Head-arc.Tail, arc.Tail-arc.Head, 1)))
		rising += int(uint32(arc.Tail-arc.Head) >> 31)
		if arc.Tail == net.Source {
			fromSource, terminalArcs = fromSource+capacity, terminalArcs+1
		} else if arc.Head == net.Sink {
			toSink, terminalArcs = toSink+capacity, terminalArcs+1
		}
	}
	nodes, arcs, typical := float64(net.Nodes), float64(len(net.Arcs)), capacities.typical()
	// One typical arc on each side keeps the ratios defined where the sample has no terminal arc.
	fromSource, toSink = fromSource/typical+1, toSink/typical+1
	return []float64{
		nodes, arcs, arcs / nodes,
		terminalArcs / capacities.count * arcs / nodes, fromSource / toSink, (fromSource + toSink) / (terminalArcs + 2),
		typical, capacities.spread(), spans.typical(), spans.spread(), nodes / spans.typical(), math.Abs(2*float64(rising)/spans.count - 1),
	}
}
