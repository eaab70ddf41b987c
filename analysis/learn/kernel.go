package learn

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// A KernelKind names the form of a kernel.
type KernelKind string

// The kernels, of two points u and v.
const (
	Gaussian KernelKind = "gaussian" // exp(−γ‖u−v‖²)
	Cubic    KernelKind = "cubic"    // (γ u·v + offset)³
	Sigmoid  KernelKind = "sigmoid"  // tanh(γ u·v + offset)
	Linear   KernelKind = "linear"   // γ u·v + offset
)

// A Kernel measures the likeness of two points, whose coordinates should be of order one.
type Kernel struct {
	Kind   KernelKind `json:"kind"`
	Gamma  float64    `json:"gamma"`
	Offset float64    `json:"offset,omitempty"`
}

// columns holds points by coordinate, so that the loops over them are long ones.
type columns [][]float32

func columnsOf(x *mat.Dense, rows []int) columns {
	points := make(columns, x.RawMatrix().Cols)
	for axis := range points {
		points[axis] = make([]float32, len(rows))
		for i, row := range rows {
			points[axis][i] = float32(x.At(row, axis))
		}
	}
	return points
}

// fill sets out to the kernel between query and each of the points.
func (k Kernel) fill(out []float32, points columns, query []float64) {
	if k.Kind == Gaussian {
		squaredDistances(out, points, query)
		decay(out, k.Gamma)
		return
	}
	clear(out)
	for axis, column := range points {
		addScaled(out, float32(query[axis]), column)
	}
	for i, dot := range out {
		x := k.Gamma*float64(dot) + k.Offset
		switch k.Kind {
		case Cubic:
			x = x * x * x
		case Sigmoid:
			x = math.Tanh(x)
		}
		out[i] = float32(x)
	}
}

// squaredDistances takes two axes in a pass, which halves the loads and stores of out.
func squaredDistances(out []float32, points columns, query []float64) {
	clear(out)
	if last := len(points) - 1; last%2 == 0 {
		q := float32(query[last])
		for i, x := range points[last][:len(out)] {
			out[i] = (x - q) * (x - q)
		}
	}
	for axis := 1; axis < len(points); axis += 2 {
		p, q, xs, ys := float32(query[axis-1]), float32(query[axis]), points[axis-1][:len(out)], points[axis][:len(out)]
		for i := range out {
			dx, dy := xs[i]-p, ys[i]-q
			out[i] += dx*dx + dy*dy
		}
	}
}

// decayTable holds exp(−i/decaySteps). Its last entry is zero, which keeps denormal numbers out of later sums.
var decayTable = sync.OnceValue(func() *[decayEntries]float32 {
	var table [decayEntries]float32
	for i := range decayEntries - 1 {
		table[i] = float32(math.Exp(-float64(i) / decaySteps))
	}
	return &table
})

const decaySteps, decayEntries = 128, 4096

// decay replaces each x ≥ 0 by exp(−γx), to single precision and several times faster than math.Exp.
func decay(values []float32, gamma float64) {
	// Adding it rounds to a whole number, which is then the low bits.
	const rounder = 1 << 23
	table, scale := decayTable(), float32(gamma*decaySteps)
	for i, value := range values {
		x := float32(value * scale) // the conversion forbids fusing
		rounded := x + rounder
		step := min(math.Float32bits(rounded)-math.Float32bits(rounder), decayEntries-1)
		rest := rounded - rounder - x
		values[i] = table[step] * (1 + rest*(1.0/decaySteps+rest*(0.5/decaySteps/decaySteps)))
	}
}

// cacheBytes bounds the memory of one kernelCache.
const cacheBytes = 256 << 20

// A kernelCache computes rows of the kernel matrix on demand. When full it drops a row that was not used lately
// (the clock rule), and never one of the last workingSetSize rows that it returned.
type kernelCache struct {
	kernel Kernel
	x      *mat.Dense
	points columns
	slotOf []int // by row; -1 if absent
	slots  []cacheSlot
	limit  int
	hand   int
	clock  int
}

type cacheSlot struct {
	values   []float32
	row      int // -1 if free
	lastUsed int
}

func newKernelCache(x *mat.Dense) *kernelCache {
	n := x.RawMatrix().Rows
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return &kernelCache{x: x, points: columnsOf(x, rows), slotOf: rows, limit: max(4*workingSetSize, cacheBytes/(4*n))}
}

// use must come before row. It keeps the memory, and the rows too if the kernel is the same.
func (c *kernelCache) use(kernel Kernel) {
	if kernel == c.kernel {
		return
	}
	c.kernel, c.hand = kernel, 0
	for i := range c.slotOf {
		c.slotOf[i] = -1
	}
	for i := range c.slots {
		c.slots[i].row = -1
	}
}

func (c *kernelCache) row(i int) []float32 {
	if c.slotOf[i] < 0 {
		c.slotOf[i] = c.vacate()
		slot := &c.slots[c.slotOf[i]]
		slot.row = i
		c.kernel.fill(slot.values, c.points, c.x.RawRowView(i))
	}
	slot := &c.slots[c.slotOf[i]]
	c.clock++
	slot.lastUsed = c.clock
	return slot.values
}

func (c *kernelCache) vacate() int {
	for ; ; c.hand++ {
		if c.hand %= c.limit; c.hand == len(c.slots) {
			c.slots = append(c.slots, cacheSlot{values: make([]float32, len(c.slotOf)), row: -1})
		}
		slot := &c.slots[c.hand]
		if slot.row >= 0 {
			if c.clock-slot.lastUsed < c.limit/2 {
				continue
			}
			c.slotOf[slot.row] = -1
		}
		c.hand++
		return c.hand - 1
	}
}
