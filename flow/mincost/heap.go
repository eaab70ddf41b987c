package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// radixHeap is a priority queue of nodes whose keys never fall below the last one popped (Ahuja,
// Mehlhorn, Orlin and Tarjan 1990). It has no decrease-key: push the node again and skip the stale
// entry. Most entries of a search that ends early are never touched after the push, and those equal
// to the minimum, which reduced costs make common, cost no comparison.
type radixHeap struct {
	entries []heapEntry
	// bucket[b] lists the entries whose key first differs from floor in bit b-1.
	bucket [64]int32
	filled uint64
	floor  int64
}

type heapEntry struct {
	key        int64
	node, next int32
}

// reserve makes room for that many pushes between two resets.
func (h *radixHeap) reserve(pushes int) { h.entries = memory.Zeroed(h.entries, pushes+1) }

func (h *radixHeap) reset() {
	h.entries = h.entries[:1] // entry 0 ends the lists
	for ; h.filled != 0; h.filled &= h.filled - 1 {
		h.bucket[bits.TrailingZeros64(h.filled)&63] = 0
	}
	h.floor = 0
}

func (h *radixHeap) push(key int64, node int32) {
	b, at := bits.Len64(uint64(key^h.floor))&63, len(h.entries)
	h.entries = h.entries[:at+1]
	h.entries[at] = heapEntry{key, node, h.bucket[b]}
	h.bucket[b] = int32(at)
	h.filled |= 1 << b
}

// pop removes a node of least key, which floor then holds. It returns none if the heap is empty.
func (h *radixHeap) pop() int32 {
	if h.bucket[0] == 0 {
		h.filled &^= 1
		if h.filled == 0 {
			return none
		}
		h.spread()
	}
	entry := &h.entries[h.bucket[0]]
	h.bucket[0] = entry.next
	return entry.node
}

// spread raises the floor to the least key and deals its bucket out to the lower ones.
func (h *radixHeap) spread() {
	entries, b := h.entries, bits.TrailingZeros64(h.filled)&63
	first, floor := h.bucket[b], int64(infinity)
	for at := first; at != 0; at = entries[at].next {
		floor = min(floor, entries[at].key)
	}
	filled := h.filled &^ (1 << b)
	h.bucket[b] = 0
	for at := first; at != 0; {
		entry := &entries[at]
		b := bits.Len64(uint64(entry.key^floor)) & 63
		at, entry.next, h.bucket[b] = entry.next, h.bucket[b], at
		filled |= 1 << b
	}
	h.floor, h.filled = floor, filled
}
