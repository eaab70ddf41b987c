package learn

import "slices"

// cacheBytes bounds the memory of one kernelCache.
const cacheBytes = 256 << 20

// A kernelCache computes rows of the kernel matrix on demand. When full it drops a row that was not used lately
// (the clock rule), and never one of the last workingSetSize rows that it returned.
type kernelCache struct {
	kernel Kernel
	points pointSet
	slotOf []int // by row; -1 if absent
	slots  []cacheSlot
	limit  int
	hand   int
	clock  int

	absent  [][]float32 // the rows that fetch is filling
	queries []float32   // their points
}

type cacheSlot struct {
	values   []float32
	row      int // -1 if free
	lastUsed int
}

func newKernelCache(p pointSet) *kernelCache {
	c := &kernelCache{points: p, slotOf: slices.Repeat([]int{-1}, p.count)}
	c.hold(cacheBytes)
	return c
}

// hold sets the size of a cache that is still empty. It always has room for a few working sets.
func (c *kernelCache) hold(bytes int) { c.limit = max(4*workingSetSize, bytes/(4*c.points.padded())) }

// use sets the kernel, and must be called before row. It keeps the cached rows only if the kernel is the same.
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
	c.fetch([]int{i})
	return c.slots[c.slotOf[i]].values
}

// fetch brings in up to workingSetSize rows. The absent ones share a single pass over the points.
func (c *kernelCache) fetch(rows []int) {
	dims := c.points.dims
	c.absent, c.queries = c.absent[:0], c.queries[:0]
	for _, row := range rows {
		if c.slotOf[row] < 0 {
			c.slotOf[row] = c.vacate()
			c.slots[c.slotOf[row]].row = row
			c.absent = append(c.absent, c.slots[c.slotOf[row]].values)
			for axis := range dims {
				c.queries = append(c.queries, c.points.at(row, axis))
			}
		}
		c.clock++
		c.slots[c.slotOf[row]].lastUsed = c.clock
	}
	for first := 0; len(c.absent) > 0 && first < c.points.count; first += pointsAtOnce {
		for i, values := range c.absent {
			c.kernel.fill(values[first:min(len(values), first+pointsAtOnce)], c.points.panels[first*dims:], c.queries[i*dims:][:dims])
		}
	}
}

func (c *kernelCache) vacate() int {
	for ; ; c.hand++ {
		c.hand %= c.limit
		if c.hand == len(c.slots) {
			c.slots = append(c.slots, cacheSlot{values: make([]float32, c.points.padded()), row: -1})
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
