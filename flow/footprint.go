package flow

import (
	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// Footprint is the most memory that something takes, in bytes for each node and each arc.
type Footprint struct{ PerNode, PerArc int64 }

// The footprints of a [Network] and a [CostNetwork].
var (
	NetworkFootprint     = Footprint{PerArc: 16}
	CostNetworkFootprint = Footprint{PerNode: 8, PerArc: 32}
)

// Plus is the footprint of both.
func (f Footprint) Plus(other Footprint) Footprint {
	return Footprint{f.PerNode + other.PerNode, f.PerArc + other.PerArc}
}

// Bytes is the memory for a network of that size.
func (f Footprint) Bytes(nodes, arcs int) int64 {
	return int64(nodes)*f.PerNode + int64(arcs)*f.PerArc
}

// Check returns an error if the machine, a control group or a ulimit leaves no room for a network
// of that size. Go cannot recover from a failed allocation, so this must come first.
func (f Footprint) Check(nodes, arcs int) error {
	var nothing memory.Budget
	return nothing.Grow(f.Bytes(nodes, arcs), nodes, arcs)
}
