package mincost

import "github.com/solverfarm/solverfarm/flow/internal/memory"

// tree is the basis of the network simplex algorithm: a spanning tree under an artificial root,
// with depths, threaded in preorder (Glover, Klingman and Stutz 1974). The root is the last node.
//
// Now and then the nodes are renumbered in preorder. A subtree is then a few runs of neighbours
// in memory, which the processor walks many times faster than a linked list.
type tree struct {
	numbered
	next, previous []int32
	// spare and renamed serve renumber.
	spare   numbered
	renamed []int32
	// jumps counts the steps along the thread that left a run.
	jumps int
}

// numbered is what moves with a node when its number changes.
type numbered struct {
	parent, depth []int32
	branches      []branch
	// potential is in units of 1/lane, as the candidates' prices are.
	potential []int64
}

// branch is the arc from a node to its parent.
type branch struct {
	// up and down are the rooms towards the parent and from it.
	up, down int64
	// half leads to the parent. It is none for an artificial arc.
	half int32
	// node is the child's number in the network.
	node int32
}

func (n *numbered) reserve(size int) {
	n.parent, n.depth = memory.Zeroed(n.parent, size), memory.Zeroed(n.depth, size)
	n.branches, n.potential = memory.Zeroed(n.branches, size), memory.Zeroed(n.potential, size)
}

func (t *tree) reserve(nodes int) {
	t.numbered.reserve(nodes + 1)
	t.spare.reserve(nodes + 1)
	t.next, t.previous = memory.Zeroed(t.next, nodes+1), memory.Zeroed(t.previous, nodes+1)
	t.renamed, t.jumps = memory.Zeroed(t.renamed, nodes+1), 0
}

func (t *tree) root() int32 { return int32(len(t.next) - 1) }

func (t *tree) link(before, after int32) {
	*memory.At(t.next, before), *memory.At(t.previous, after) = after, before
}

// addLeaf puts v into the tree below parent.
func (t *tree) addLeaf(v, parent int32, b branch, potential int64) {
	t.parent[v], t.depth[v], t.branches[v], t.potential[v] = parent, t.depth[parent]+1, b, potential
	t.link(v, t.next[parent])
	t.link(parent, v)
}

// rehang cuts the branch above the last node of stem, which is a path up the tree, and hangs the
// first one below parent by the branch b. The potentials of all that moves change by shift.
// It returns the number of nodes moved.
func (t *tree) rehang(stem []int32, parent int32, b branch, shift int64) (moved int) {
	for _, v := range stem {
		last, count := t.shiftSubtree(v, shift, *memory.At(t.depth, parent)+1)
		moved += count
		t.link(*memory.At(t.previous, v), *memory.At(t.next, last))
		t.link(last, *memory.At(t.next, parent))
		t.link(parent, v)
		own := memory.At(t.branches, v)
		up, down, half := own.up, own.down, own.half
		own.up, own.down, own.half = b.up, b.down, b.half
		*memory.At(t.parent, v) = parent
		parent, b.up, b.down, b.half = v, down, up, half^1
	}
	return moved
}

// shiftSubtree moves top to another depth and its potential by shift, along with its descendants.
// It returns the last of them in preorder, and their number.
//
//go:noinline
func (t *tree) shiftSubtree(top int32, shift int64, newDepth int32) (last int32, count int) {
	next, depth, potential := t.next, t.depth, t.potential
	above := *memory.At(depth, top)
	deeper, v := newDepth-above, int(top)
	for {
		// Within a run the next node is known without waiting for its link to load.
		count -= v - 1
		for {
			*memory.At(depth, v) += deeper
			*memory.At(potential, v) += shift
			if int(*memory.At(next, v)) != v+1 || *memory.At(depth, v+1) <= above {
				break
			}
			v++
		}
		count += v
		after := int(*memory.At(next, v))
		if *memory.At(depth, after) <= above {
			return int32(v), count
		}
		v = after
		t.jumps++
	}
}

// renumber numbers the nodes in preorder, and returns each one's new number.
func (t *tree) renumber() []int32 {
	root, from, to := t.root(), &t.numbered, &t.spare
	t.renamed[root] = root
	for i, v := int32(0), t.next[root]; v != root; i, v = i+1, t.next[v] {
		t.renamed[v] = i
		to.parent[i], to.depth[i] = t.renamed[from.parent[v]], from.depth[v]
		to.branches[i], to.potential[i] = from.branches[v], from.potential[v]
	}
	t.numbered, t.spare = t.spare, t.numbered
	for v := range root {
		t.link(v, v+1)
	}
	t.link(root, 0)
	return t.renamed
}
