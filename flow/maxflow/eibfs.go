package maxflow

// EIBFS is Goldberg, Hed, Kaplan, Kohli, Tarjan and Werneck, "Faster and more dynamic maximum flow by
// incremental breadth-first search" (2015). Two forests of shortest residual paths grow a level at a
// time, one from the excesses and one towards the deficits. A push between them may exceed what the
// paths to their roots can carry; a node that is left owing, and is cut off, becomes a root of the
// other forest. An orphan that loses its level counts as a relabel, and a level's growth as a global update.
//
// Departures, each of which measured faster: excess first goes straight to neighbours with a deficit.
// A push between the forests is limited by the tree arcs next to it. Nodes that owe are drained in
// the order in which they came to, which is farthest first along each path. An orphan that must rise by more
// than one level goes to the bottom-up pass at once. The forest that has cost less so far grows next.
// With capacities of over 32 bits, pushes are those of plain IBFS.
func EIBFS() Algorithm {
	return Algorithm{
		Name: "eibfs", Summary: "excesses incremental breadth-first search, for vision graphs (Goldberg and others)",
		files: []string{"eibfs.go", "levels.go", "levels_adopt.go", "greedy.go"}, bytesPerNode: 33,
		narrow: func() engine { return new(eibfs[uint32]) },
		wide:   func() engine { return new(eibfs[int64]) },
	}
}
