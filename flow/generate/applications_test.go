package generate

import (
	"runtime"
	"testing"

	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/flow/maxflow"
	"github.com/solverfarm/solverfarm/flow/mincost"
)

func TestStereoCutsEveryChainOnce(t *testing.T) {
	const pixels, layers = 30 * 20, 7
	solution, err := maxflow.Solve(t.Context(), maxFlowInstance(t, "stereo width=30 height=20 labels=8", 1))
	if err != nil {
		t.Fatal(err)
	}
	disparities := map[int32]bool{}
	for pixel := range int32(pixels) {
		disparity := int32(0)
		for layer := range int32(layers) {
			if !solution.OnSourceSide(1 + pixel*layers + layer) {
				continue
			}
			if disparity != layer {
				t.Fatalf("pixel %d is cut twice", pixel)
			}
			disparity++
		}
		disparities[disparity] = true
	}
	if len(disparities) < 3 {
		t.Errorf("the scene is flat: %v", disparities)
	}
}

func TestPitIsNeitherEmptyNorEverything(t *testing.T) {
	net := maxFlowInstance(t, "pit side=40 depth=12", 1)
	solution, err := maxflow.Solve(t.Context(), net)
	if err != nil {
		t.Fatal(err)
	}
	dug := 0
	for block := range int32(net.Nodes) {
		if solution.OnSourceSide(block) {
			dug++
		}
	}
	if dug < net.Nodes/20 || dug > net.Nodes*19/20 {
		t.Errorf("%d of %d blocks are dug out", dug, net.Nodes)
	}
}

func TestTrackingFindsAboutOneTrackForEachObject(t *testing.T) {
	net := generateMinCost(t, "tracking", flowtest.Values(t, "frames=50 objects=10"), 1)
	solution, err := mincost.Solve(t.Context(), net)
	if err != nil {
		t.Fatal(err)
	}
	if tracks := net.Supply[0] - solution.Flow[0]; tracks < 7 || tracks > 15 || solution.Cost >= 0 {
		t.Errorf("%d tracks at a cost of %d", tracks, solution.Cost)
	}
}

// Generate refuses a network by its Footprint, so no generator may take more.
func TestFootprintCoversTheHungriestGenerators(t *testing.T) {
	checkFootprint(t, Random(), "n=20000 m=100000 cap=9")
	checkFootprint(t, Netgen(), "n=20000 m=40000 cap=9")
	checkFootprint(t, Pit(), "side=7 depth=1000")
	checkFootprint(t, CostNetgen(), "n=20000 m=40000 sources=5000 sinks=5000 supply=90000 cost=9 cap=9")
	checkFootprint(t, Assignment(), "n=20000 degree=1")
	checkFootprint(t, Transport(), "sources=1 sinks=20000")
}

func checkFootprint[N any](t *testing.T, g Generator[N], settings string) {
	t.Helper()
	values := flowtest.Values(t, settings)
	size, _ := g.Size(values)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := g.Generate(values, 1)
	runtime.ReadMemStats(&after)
	if used, stated := int64(after.TotalAlloc-before.TotalAlloc), g.Footprint().Bytes(size.Nodes, size.Arcs); err != nil || used > stated {
		t.Errorf("%s %s: %d bytes, stated as %d: %v", g.Name, settings, used, stated, err)
	}
}
