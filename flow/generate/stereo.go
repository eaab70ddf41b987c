package generate

import "github.com/solverfarm/solverfarm/flow"

// Stereo gives each pixel one of several disparities, with a linear penalty on steps between
// neighbours: Ishikawa, "Exact optimization for Markov random fields with convex priors" (2003).
// A pixel is a chain from the source to the sink, and is cut at its disparity. The scene is a
// smooth background with nearer objects, and the matching costs are noisy.
func Stereo() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "stereo", Summary: "disparities of a stereo pair, one layer for each",
		Parameters: []Parameter{
			count("width", 1, "pixels in a row"),
			count("height", 1, "rows"),
			whole("labels", 2, 1024, "disparities").withDefault(16),
			whole("smooth", 1, 1e4, "penalty for a step of one between neighbours").withDefault(20),
			whole("noise", 0, 1e4, "largest random part of a matching cost; the rest is at most 120").withDefault(150),
		},
		files: []string{"network.go", "field.go", "stereo.go"},
		measure: func(v Values) (float64, float64, error) {
			pixels, layers := v["width"]*v["height"], v["labels"]-1
			return pixels*layers + 2, 2 * layers * (3*pixels - v["width"] - v["height"]), nil
		},
		build: buildStereo,
	}
}

func buildStereo(v Values, size Size, random *random) *flow.Network {
	net := newNetwork(size)
	width, height, layers, smooth := v.int("width"), v.int("height"), v.int("labels")-1, v.int64("smooth")
	background := newField(width, height, 1, max(width, height)/2, random)
	objects := newField(width, height, 1, max(width, height)/8, random)
	// Cutting a chain twice must cost more than any other way of cutting around it.
	uncuttable := int64(layers+1) * (121 + v.int64("noise") + 4*smooth)
	for pixel := range width * height {
		x, y := pixel%width, pixel/width
		depth := background.at(x, y, 0) / 2
		if objects.at(x, y, 0) > fieldTop*3/5 {
			depth += fieldTop / 2
		}
		truth := depth * int64(layers) / fieldTop
		cost := func(label int) int64 {
			return 1 + 40*min(distance(int64(label), truth), 3) + random.between(0, v.int64("noise"))
		}
		first := 1 + pixel*layers
		net.add(0, first, cost(0))
		net.add(first+layers-1, net.sink(), cost(layers))
		for layer := range layers {
			node := first + layer
			if layer+1 < layers {
				net.addPair(node, node+1, cost(layer+1), uncuttable)
			}
			if x+1 < width {
				net.addPair(node, node+layers, smooth, smooth)
			}
			if y+1 < height {
				net.addPair(node, node+width*layers, smooth, smooth)
			}
		}
	}
	return net.Network
}
