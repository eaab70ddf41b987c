package generate

// field is a smooth random function of a place in a box, from 0 to fieldTop: random values on a
// coarse lattice, blended linearly in between (Perlin, "An image synthesizer", 1985).
type field struct {
	// cell is the lattice's spacing, and across and down count its points.
	cell, across, down int
	values             []uint16
}

const fieldTop = 1000

func newField(width, height, depth, cell int, random *random) field {
	cell = min(max(cell, 1), 1<<10)
	f := field{cell: cell, across: width/cell + 2, down: height/cell + 2}
	f.values = make([]uint16, f.across*f.down*(depth/cell+2))
	for i := range f.values {
		f.values[i] = uint16(random.between(0, fieldTop))
	}
	return f
}

func (f field) at(x, y, z int) int64 {
	weight := func(place, side int) int64 {
		if side == 0 {
			return int64(f.cell - place%f.cell)
		}
		return int64(place % f.cell)
	}
	var sum int64
	for corner := range 8 {
		dx, dy, dz := corner&1, corner>>1&1, corner>>2
		value := f.values[((z/f.cell+dz)*f.down+y/f.cell+dy)*f.across+x/f.cell+dx]
		sum += int64(value) * weight(x, dx) * weight(y, dy) * weight(z, dz)
	}
	return sum / int64(f.cell*f.cell*f.cell)
}

func distance(a, b int64) int64 { return max(a-b, b-a) }
