package generate

// spot is a point in a cube of side cubeSide. In the plane, its last coordinate is 0.
type spot [3]int64

const (
	cubeSide = 1000
	// farthest bounds the squared distance between two spots.
	farthest = 3 * cubeSide * cubeSide
)

func dimensions() Parameter { return whole("dims", 1, 3, "dimensions of the space").withDefault(2) }

// cloud draws spots around a few random centres, so that two clouds overlap only in part.
func cloud(size, dims int, random *random) []spot {
	const clusters, radius = 5, cubeSide / 8
	var centres [clusters]spot
	for c := range centres {
		for d := range dims {
			centres[c][d] = random.between(2*radius, cubeSide-2*radius)
		}
	}
	spots := make([]spot, size)
	for i := range spots {
		spots[i] = centres[random.below(clusters)]
		for d := range dims {
			spots[i][d] += random.between(-radius, radius) + random.between(-radius, radius)
		}
	}
	return spots
}

func (a spot) squaredDistance(b spot) (sum int64) {
	for d := range a {
		sum += (a[d] - b[d]) * (a[d] - b[d])
	}
	return sum
}
