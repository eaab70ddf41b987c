package learn

import "slices"

// cacheBytes bounds the memory of one kernelCache.
const cacheBytes = 256 << 20

// A kernelCache computes rows of the kernel matrix on demand. When full it drops a row that was not used lately
// (the clock rule), and never one of the last workingSetSize rows that it returned.
type kernelCache struct {
	kernel Kernel
	points pointSet
	query  []float32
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

func newKernelCache(p pointSet) *kernelCache {
	return &kernelCache{
		points: p, query: make([]float32, p.dims), slotOf: slices.Repeat([]int{-1}, p.count),
		limit: max(4*workingSetSize, cacheBytes/(4*p.padded())),
	}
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
		for axis := range c.query {
			c.query[axis] = c.points.at(i, axis)
		}
		c.kernel.fill(slot.values, c.points.panels, c.query)
	}
	slot := &c.slots[c.slotOf[i]]
	c.clock++
	slot.lastUsed = c.clock
	return slot.values
}

func (c *kernelCache) vacate() int {
	for ; ; c.hand++ {
		if c.hand %= c.limit; c.hand == len(c.slots) {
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
