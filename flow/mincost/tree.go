package mincost

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// tree is the basis of the network simplex algorithm: a spanning tree under an artificial root,
// threaded in preorder, with subtree sizes (Barr, Glover and Klingman 1979).
type tree struct {
	// The root is the last node.
	nodes          []treeNode
	next, previous []int32
	// potential is in units of 1/tags, as the prices of the candidates are.
	potential []int64
}

type treeNode struct {
	parent, size int32
	// last ends the node's subtree in preorder.
	last int32
	// half leads to the parent. It is none for an artificial arc.
	half int32
	// up and down are the rooms towards the parent and from it.
	up, down int64
}

func (t *tree) reserve(nodes int) {
	t.nodes = memory.Zeroed(t.nodes, nodes+1)
	t.next = memory.Zeroed(t.next, nodes+1)
	t.previous = memory.Zeroed(t.previous, nodes+1)
	t.potential = memory.Zeroed(t.potential, nodes+1)
}

func (t *tree) link(before, after int32) { t.next[before], t.previous[after] = after, before }

// thread derives sizes and preorder from the parents. order lists every node after its parent.
func (t *tree) thread(order []int32) {
	root := int32(len(order))
	for v := range root + 1 {
		t.nodes[v].size, t.nodes[v].last = 1, v
	}
	for i := len(order) - 1; i >= 0; i-- {
		node := &t.nodes[order[i]]
		parent := &t.nodes[node.parent]
		t.link(parent.last, order[i])
		parent.last = node.last
		parent.size += node.size
	}
	t.link(t.nodes[root].last, root)
}

// rehang cuts the arc above the last node of stem, which is a path up the tree, and hangs the subtree
// by stem's first node as described by top. losing continues stem, and gaining leads up from the new
// parent; both end just below the apex.
func (t *tree) rehang(stem, losing, gaining []int32, top treeNode) {
	nodes := t.nodes
	cut := nodes[stem[len(stem)-1]]
	for _, v := range losing {
		nodes[v].size -= cut.size
	}
	for _, v := range gaining {
		nodes[v].size += cut.size
	}
	before := t.previous[stem[len(stem)-1]]
	t.link(before, t.next[cut.last])
	t.replaceLast(cut.parent, cut.last, before)

	// The new preorder takes each stem node with all that it keeps: the stretches of its old subtree
	// before and after that of the stem node below it.
	below := nodes[stem[0]]
	end, beforeBelow, afterBelow := below.last, t.previous[stem[0]], t.next[below.last]
	for i, v := range stem[1:] {
		old := nodes[v]
		beforeOld, afterOld := t.previous[v], afterBelow
		t.link(end, v)
		end = beforeBelow
		if old.last != below.last {
			afterOld = t.next[old.last]
			t.link(end, afterBelow)
			end = old.last
		}
		nodes[v] = treeNode{parent: stem[i], size: cut.size - below.size, half: below.half ^ 1, up: below.down, down: below.up}
		below, beforeBelow, afterBelow = old, beforeOld, afterOld
	}
	top.size = cut.size
	nodes[stem[0]] = top
	for _, v := range stem {
		nodes[v].last = end
	}
	t.link(end, t.next[top.parent])
	t.link(top.parent, stem[0])
	t.replaceLast(top.parent, top.parent, end)
}

// replaceLast corrects v and those of its ancestors whose subtree used to end at old.
func (t *tree) replaceLast(v, old, last int32) {
	for ; v != none && t.nodes[v].last == old; v = t.nodes[v].parent {
		t.nodes[v].last = last
	}
}

// shift raises the potentials in v's subtree or, if that is less work, lowers all others. Only their
// differences matter, so they may wrap round. It returns the number of nodes changed.
func (t *tree) shift(v int32, amount int64) int {
	first, last, count := v, t.nodes[v].last, int(t.nodes[v].size)
	if 2*count > len(t.nodes) {
		first, last, count, amount = t.next[last], t.previous[first], len(t.nodes)-count, -amount
	}
	// Each step waits for a load, so two walks from opposite ends take the time of one.
	next, previous, potential := t.next, t.previous, t.potential
	for range count / 2 {
		potential[first] += amount
		potential[last] += amount
		first, last = next[first], previous[last]
	}
	potential[first] += amount * int64(count&1)
	return count
}
