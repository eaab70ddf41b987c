package mincost

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// buckets is a priority queue of nodes with small whole ranks, popped in rising order (Dial 1969).
// A node whose rank is lowered leaves a stale entry behind, which is cheaper than unlinking it.
type buckets struct {
	// rank is len(first) for a node that has not been queued.
	rank []int32
	// first heads each rank's list. Entry 0 ends the lists.
	first   []int32
	entries []bucketEntry
	// level is the rank of the last node popped.
	level  int32
	queued int
}

type bucketEntry struct{ node, rank, next int32 }

func (b *buckets) reserve(nodes, ranks, pushes int) {
	b.rank = memory.Zeroed(b.rank, nodes)
	b.first = memory.Zeroed(b.first, min(ranks, unreachable))
	b.entries = memory.Zeroed(b.entries, pushes+1)[:1]
}

func (b *buckets) reset() {
	for _, entry := range b.entries {
		b.first[entry.rank] = 0
	}
	fill(b.rank, int32(len(b.first)))
	b.entries, b.level, b.queued = b.entries[:1], 0, 0
}

// lower queues v, or moves it to a lower rank.
func (b *buckets) lower(v, rank int32) {
	at, first := len(b.entries), memory.At(b.first, rank)
	b.entries = b.entries[:at+1]
	b.entries[at] = bucketEntry{v, rank, *first}
	*first, *memory.At(b.rank, v) = int32(at), rank
	b.queued++
}

// upcoming returns a node that will soon be popped or, if the level is empty, any node.
func (b *buckets) upcoming() int32 { return memory.At(b.entries, *memory.At(b.first, b.level)).node }

// pop removes a node of least rank, or returns none.
func (b *buckets) pop() int32 {
	for b.queued > 0 {
		for *memory.At(b.first, b.level) == 0 {
			b.level++
		}
		first := memory.At(b.first, b.level)
		entry := memory.At(b.entries, *first)
		*first = entry.next
		b.queued--
		if *memory.At(b.rank, entry.node) == b.level {
			return entry.node
		}
	}
	return none
}
