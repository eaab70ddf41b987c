package mincost

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// buckets is a priority queue of nodes with small whole ranks, popped in rising order (Dial 1969).
type buckets struct {
	// rank is len(first) for a node that has not been queued.
	rank           []int32
	first          []int32
	next, previous []int32
	// level is the rank of the last node popped.
	level  int32
	queued int
}

func (b *buckets) reserve(nodes, ranks int) {
	b.rank = memory.Zeroed(b.rank, nodes)
	// Lists hold node+1, so that zero is an empty bucket and entry 0 takes the writes past a list's end.
	b.first = memory.Zeroed(b.first, min(ranks, unreachable))
	b.next = memory.Zeroed(b.next, nodes+1)
	b.previous = memory.Zeroed(b.previous, nodes+1)
}

func (b *buckets) reset() {
	unqueued := int32(len(b.first))
	for v, rank := range b.rank {
		if rank != unqueued {
			b.first[rank] = 0
			b.rank[v] = unqueued
		}
	}
	b.level, b.queued = 0, 0
}

// lower queues v, or moves it to a lower rank.
func (b *buckets) lower(v, rank int32) {
	entry := v + 1
	if old := b.rank[v]; int(old) == len(b.first) {
		b.queued++
	} else if next, previous := b.next[entry], b.previous[entry]; b.first[old] == entry {
		b.first[old] = next
	} else {
		b.next[previous], b.previous[next] = next, previous
	}
	b.rank[v] = rank
	b.next[entry], b.previous[b.first[rank]] = b.first[rank], entry
	b.first[rank] = entry
}

// pop removes a node of least rank, or returns none.
func (b *buckets) pop() int32 {
	if b.queued == 0 {
		return none
	}
	for b.first[b.level] == 0 {
		b.level++
	}
	entry := b.first[b.level]
	b.first[b.level] = b.next[entry]
	b.queued--
	return entry - 1
}
