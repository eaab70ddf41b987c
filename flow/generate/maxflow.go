package generate

import "github.com/solverfarm/solverfarm/flow"

// MaxFlow lists the generators of maximum-flow instances.
func MaxFlow() []Generator[*flow.Network] {
	return []maxFlowGenerator{
		AC(), ACDenseSpecial(), ACSparseSpecial(),
		AK(),
		Netgen(), Random(),
		RMF(),
		TransitGrid(), OneWayTransitGrid(),
		Mesh(), RLG(), RLG2(), SquareMesh(),
		Line(), ExpLine(), DoubleExpLine(),
		DinicBad(), GoldBad(), Cheriyan(),
		Segment(), Stereo(), Matching(), Pit(), Roads(),
	}
}
