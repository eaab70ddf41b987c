package generate

import (
	"errors"

	"github.com/solverfarm/solverfarm/flow"
)

// Tracking links detections in video frames into tracks: Zhang, Li and Nevatia, "Global data association
// for multi-object tracking using network flows" (2008). A detection is an arc whose cost is negative if it
// is likely to be true. Objects wander in lanes, so that those in neighbouring lanes can be mistaken for each other.
func Tracking() Generator[*flow.CostNetwork] {
	return minCostGenerator{
		Name: "tracking", Summary: "linking detections into tracks, with negative costs",
		Parameters: []Parameter{
			count("frames", 1, "frames of the video"),
			count("objects", 1, "detections in each frame"),
			count("gap", 1, "most frames that a link spans").withDefault(5),
			count("links", 1, "links from a detection into each of those frames").withDefault(3),
			whole("clutter", 0, 100, "percentage of false detections").withDefault(20),
		},
		files: []string{"network.go", "costnetwork.go", "field.go", "tracking.go"},
		measure: func(v Values) (float64, float64, error) {
			if v["links"] > v["objects"] {
				return 0, 0, errors.New("links is above objects")
			}
			detections, gap := v["frames"]*v["objects"], min(v["gap"], v["frames"]-1)
			framePairs := gap*v["frames"] - gap*(gap+1)/2
			nodes, arcs := 2*detections+2, 1+3*detections+framePairs*v["objects"]*v["links"]
			return nodes, arcs, costsFit(nodes, arcs, 2*detections, trackEnd+frameSkip*gap+2*laneWidth*(v["links"]+3))
		},
		build: buildTracking,
	}
}

// The costs of starting or ending a track, of skipping a frame, and of changing lanes.
const trackEnd, frameSkip, laneWidth = 10000, 500, 2000

func buildTracking(v Values, size Size, random *random) *flow.CostNetwork {
	const source, sink = 0, 1
	net, frames, objects, links := newCostNetwork(size), v.int("frames"), v.int("objects"), v.int("links")
	detections := frames * objects
	net.Supply[source], net.Supply[sink] = int64(detections), -int64(detections)
	net.add(source, sink, int64(detections), 0)
	wandering, places := newField(frames, objects, 1, 4, random), make([]int64, detections)
	for d := range detections {
		lane := d % objects
		places[d] = laneWidth*int64(lane) + 2*laneWidth*wandering.at(d/objects, lane, 0)/fieldTop
		score := -random.between(1000, 6000)
		if random.below(100) < v.int("clutter") {
			places[d], score = laneWidth*int64(lane)+random.between(0, 2*laneWidth), random.between(-1000, 3000)
		}
		net.add(source, 2+2*d, 1, trackEnd)
		net.add(2+2*d, 3+2*d, 1, score)
		net.add(3+2*d, sink, 1, trackEnd)
	}
	for d := range detections {
		frame, firstLane := d/objects, min(max(d%objects-links/2, 0), objects-links)
		for skipped := range min(v.int("gap"), frames-1-frame) {
			for lane := firstLane; lane < firstLane+links; lane++ {
				next := (frame+1+skipped)*objects + lane
				net.add(3+2*d, 2+2*next, 1, frameSkip*int64(skipped)+distance(places[d], places[next]))
			}
		}
	}
	return net.CostNetwork
}
