package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// queue is a first-in first-out queue that holds each node at most once.
type queue struct {
	ring       []int32
	head, tail int
}

func (q *queue) reserve(nodes int) {
	*q = queue{ring: memory.Zeroed(q.ring, 1<<bits.Len(uint(nodes)))}
}

func (q *queue) clear()   { q.head = q.tail }
func (q *queue) len() int { return q.tail - q.head }

func (q *queue) push(v int32) {
	q.ring[q.tail&(len(q.ring)-1)] = v
	q.tail++
}

// upcoming returns a node that will soon be popped or, if the queue is short, any node.
func (q *queue) upcoming() int32 { return q.ring[(q.head+2)&(len(q.ring)-1)] }

func (q *queue) pop() int32 {
	v := q.ring[q.head&(len(q.ring)-1)]
	q.head++
	return v
}
