package generate

// A road map is a square grid of crossings, on which every few rows and columns are main roads.
// Each crossing has a street to the west or to the north, so that all are joined, and some have both.

// street joins two crossings in both directions.
type street struct {
	from, to       int
	capacity, time int64
}

func streetParameters() []Parameter {
	return []Parameter{
		count("side", 2, "crossings along each side"),
		whole("cap", 1, 1e9, "least capacity of a street; main roads have four times as much").withDefault(100),
		whole("loops", 0, 100, "percentage of crossings with a second street").withDefault(30),
		count("main", 1, "distance between main roads").withDefault(16),
	}
}

// mostStreetArcs counts both directions of a full grid.
func mostStreetArcs(v Values) float64 { return 4 * v["side"] * (v["side"] - 1) }

const longestStreet = 1000

func eachStreet(v Values, random *random, visit func(street)) {
	side, spacing, least, loops := v.int("side"), v.int("main"), v.int64("cap"), v.int("loops")
	lay := func(from, to int, main bool) {
		s := street{from, to, random.between(least, 2*least), random.between(longestStreet/10, longestStreet)}
		if main {
			s.capacity, s.time = 4*s.capacity, s.time/3
		}
		visit(s)
	}
	for crossing := range side * side {
		x, y := crossing%side, crossing/side
		west, both := random.coin(), random.below(100) < loops
		if x > 0 && (west || both || y%spacing == 0) {
			lay(crossing-1, crossing, y%spacing == 0)
		}
		if y > 0 && (!west || both || x%spacing == 0) {
			lay(crossing-side, crossing, x%spacing == 0)
		}
	}
}
