package generate

import (
	"errors"
	"image"
	"image/color"

	"github.com/solverfarm/solverfarm/flow"
)

// Segmentation graphs after Boykov and Jolly, "Interactive graph cuts for optimal boundary and
// region segmentation of objects in N-D images" (2001). The source is node 0, the sink node 1, and
// the pixels follow row by row; the source's side of a minimum cut is the bright object.
//
// Departures: the two levels of brightness come from the picture, not from a user's strokes; and
// the boundary term is a Lorentzian, not a Gaussian, which integers give exactly on any platform.

// Segment is the segmentation graph of a synthetic picture or volume: bright balls and noise.
func Segment() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "segment", Summary: "segmentation of a noisy picture or volume",
		Parameters: append([]Parameter{
			count("width", 1, "pixels in a row"),
			count("height", 1, "rows"),
			count("depth", 1, "slices of a volume").withDefault(1),
			whole("objects", 0, 100, "bright balls").withDefault(6),
			whole("noise", 0, 255, "largest change of a pixel's brightness").withDefault(120),
		}, boundaryParameters()...),
		files: []string{"network.go", "segment.go"},
		measure: func(v Values) (float64, float64, error) {
			return measureGrid(v, v["width"], v["height"], v["depth"])
		},
		build: func(v Values, size Size, random *random) *flow.Network {
			p := newPicture(v.int("width"), v.int("height"), v.int("depth"))
			p.paint(v.int("objects"), v.int64("noise"), random)
			return p.network(v, size)
		},
	}
}

// SegmentImage is [Segment] for a given image, taken in shades of grey.
func SegmentImage(img image.Image) Generator[*flow.Network] {
	bounds := img.Bounds()
	return maxFlowGenerator{
		Name: "segment", Summary: "segmentation of an image", Deterministic: true,
		Parameters: boundaryParameters(),
		files:      []string{"network.go", "segment.go"},
		measure: func(v Values) (float64, float64, error) {
			return measureGrid(v, float64(bounds.Dx()), float64(bounds.Dy()), 1)
		},
		build: func(v Values, size Size, _ *random) *flow.Network {
			p := newPicture(bounds.Dx(), bounds.Dy(), 1)
			for i := range p.pixels {
				p.pixels[i] = color.GrayModel.Convert(img.At(bounds.Min.X+i%p.size.x, bounds.Min.Y+i/p.size.x)).(color.Gray).Y
			}
			return p.network(v, size)
		},
	}
}

func boundaryParameters() []Parameter {
	return []Parameter{
		whole("smooth", 1, 1e9, "capacity between equal neighbours; terminal arcs have at most 255").withDefault(100),
		whole("contrast", 1, 255, "difference in brightness that halves that capacity").withDefault(50),
		whole("diagonal", 0, 1, "1 for 8 or 26 neighbours, 0 for 4 or 6").withDefault(0),
	}
}

func measureGrid(v Values, width, height, depth float64) (nodes, arcs float64, err error) {
	pixels := width * height * depth
	if pixels == 0 {
		return 0, 0, errors.New("the image is empty")
	}
	neighbours := 6*pixels - 2*(width*height+width*depth+height*depth)
	if v["diagonal"] == 1 {
		neighbours = (3*width-2)*(3*height-2)*(3*depth-2) - pixels
	}
	return pixels + 2, pixels + neighbours, nil
}

type point struct{ x, y, z int }

type picture struct {
	size   point
	pixels []uint8
}

func newPicture(width, height, depth int) picture {
	return picture{point{width, height, depth}, make([]uint8, width*height*depth)}
}

func (p picture) position(i int) point {
	return point{i % p.size.x, i / p.size.x % p.size.y, i / (p.size.x * p.size.y)}
}

func (p picture) paint(objects int, noise int64, random *random) {
	const background, object = 96, 160
	type ball struct {
		centre point
		radius int64
	}
	balls, side := make([]ball, objects), int64(min(p.size.x, p.size.y))
	for i := range balls {
		balls[i] = ball{p.position(random.below(len(p.pixels))), random.between(side/10, side/4)}
	}
	for i := range p.pixels {
		at, level := p.position(i), int64(background)
		for _, b := range balls {
			dx, dy, dz := int64(at.x-b.centre.x), int64(at.y-b.centre.y), int64(at.z-b.centre.z)
			if dx*dx+dy*dy+dz*dz <= b.radius*b.radius {
				level = object
			}
		}
		level += (random.between(-noise, noise) + random.between(-noise, noise)) / 2
		p.pixels[i] = uint8(min(max(level, 0), 255))
	}
}

// threshold lies midway between the mean brightness below it and that above it (Ridler and
// Calvard, "Picture thresholding using an iterative selection method", 1978).
func (p picture) threshold() int64 {
	var counts, sums [257]int64 // of the pixels darker than the index
	for _, level := range p.pixels {
		counts[int(level)+1]++
	}
	for level := range int64(256) {
		sums[level+1] = sums[level] + level*counts[level+1]
		counts[level+1] += counts[level]
	}
	threshold := sums[256] / counts[256]
	for range 256 {
		dark, darkSum := counts[threshold+1], sums[threshold+1]
		if dark == counts[256] {
			break
		}
		threshold = (darkSum/dark + (sums[256]-darkSum)/(counts[256]-dark)) / 2
	}
	return threshold
}

func (p picture) network(v Values, size Size) *flow.Network {
	const firstPixel = 2
	net := newNetwork(size)
	net.Sink = 1
	threshold := p.threshold()
	for i, level := range p.pixels {
		if lead := int64(level) - threshold; lead > 0 {
			net.add(0, firstPixel+i, lead)
		} else {
			net.add(firstPixel+i, net.sink(), -lead)
		}
	}
	steps := []point{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	if v["diagonal"] == 1 {
		steps = nil
		for cell := 14; cell < 27; cell++ { // the later half of a 3×3×3 cube
			steps = append(steps, point{cell%3 - 1, cell/3%3 - 1, cell/9 - 1})
		}
	}
	smooth, spread := v.int64("smooth"), v.int64("contrast")*v.int64("contrast")
	for i, level := range p.pixels {
		at := p.position(i)
		for _, step := range steps {
			x, y, z := at.x+step.x, at.y+step.y, at.z+step.z
			if x < 0 || y < 0 || x >= p.size.x || y >= p.size.y || z >= p.size.z {
				continue
			}
			j := (z*p.size.y+y)*p.size.x + x
			difference := int64(level) - int64(p.pixels[j])
			// A hundred times the distance between the two pixels.
			length := [...]int64{1: 100, 141, 173}[step.x*step.x+step.y*step.y+step.z*step.z]
			weight := 100 * smooth * spread / (length * (spread + difference*difference))
			net.add(firstPixel+i, firstPixel+j, weight)
			net.add(firstPixel+j, firstPixel+i, weight)
		}
	}
	return net.Network
}
