package mincost

import (
	"math/bits"

	"github.com/solverfarm/solverfarm/flow/internal/memory"
)

// inlets lists the arcs that enter each node. They are the network simplex algorithm's only adjacency lists.
type inlets struct {
	// A node's inlets lie from its first to the next node's.
	first []int32
	// packed has each inlet's cost above its tail. That fits, since nodes × cost is limited.
	// It borrows the memory of the flows, which are written last.
	packed   []int64
	tailBits uint
	arcs     []int32
}

func (in *inlets) build(p *problem) {
	arcs := p.net.Arcs
	in.first, in.tailBits = memory.Zeroed(in.first, p.nodes+2), uint(bits.Len(uint(p.nodes)))
	for i := range arcs {
		if linked(&arcs[i]) {
			in.first[arcs[i].Head+2]++
		}
	}
	for v := range p.nodes {
		in.first[v+2] += in.first[v+1]
	}
	total := int(in.first[p.nodes+1])
	in.packed, in.arcs = p.flow[:total], memory.Resized(in.arcs, total)
	// Each node's place moves on from its own first to the next node's.
	places := in.first[1:]
	for i := range arcs {
		if arc := &arcs[i]; linked(arc) {
			at := places[arc.Head]
			in.packed[at], in.arcs[at] = arc.Cost<<in.tailBits|int64(arc.Tail), int32(i)
			places[arc.Head]++
		}
	}
}

func (in *inlets) unpack(at int32) (tail int32, cost int64) {
	packed, shift := *memory.At(in.packed, at), in.tailBits&63
	return int32(packed & (1<<shift - 1)), packed >> shift
}

// arcSet has a bit for each arc.
type arcSet []uint64

func (s arcSet) has(arc int32) bool { return s[arc>>6]>>(arc&63)&1 != 0 }
func (s arcSet) add(arc int32)      { s[arc>>6] |= 1 << (arc & 63) }
func (s arcSet) remove(arc int32)   { s[arc>>6] &^= 1 << (arc & 63) }
