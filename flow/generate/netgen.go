package generate

import "slices"

// netgen is the method of Klingman, Napier and Stutz, "NETGEN: a program for generating large scale
// capacitated assignment, transportation, and minimum cost flow network problems" (1974): a skeleton
// of paths that can carry the supply, and random arcs around it. There are no loops or parallel arcs.
//
// Departures: a single sink gets all the supply, where the original feeds part of it back into the
// source and often loses a unit; and there are exactly as many arcs as asked for, unless the skeleton
// alone has more.
type netgen struct {
	nodes, arcs int
	// Sources are the first nodes and sinks the last.
	sources, sinks int
	// Arcs may enter this many of the sources, and leave this many of the sinks.
	openSources, openSinks int
	supply                 int64
}

// netgenArc receives an arc. load is the supply of its path if it is in the skeleton, and otherwise 0.
type netgenArc func(tail, head int, load int64)

func (g netgen) firstHead() int { return g.sources - g.openSources }
func (g netgen) tails() int     { return g.nodes - g.sinks + g.openSinks }

// possibleArcs is the most that arcs may be.
func (g netgen) possibleArcs() float64 {
	return float64(g.tails())*float64(g.nodes-g.firstHead()) - float64(g.tails()-g.firstHead())
}

// mostArcs bounds the number of arcs that build makes.
func (g netgen) mostArcs() int {
	toSinks := min(g.sources*g.sinks, 2*g.sources+3*g.sinks)
	return max(g.arcs, g.nodes-g.sources-g.sinks+toSinks)
}

// build passes the arcs to add, in the order of their tails, and returns every node's supply.
func (g netgen) build(random *random, add netgenArc) []int64 {
	supply := make([]int64, g.nodes)
	scatter(random, g.supply, sequence(0, g.sources), func(source int32, amount int64) { supply[source] += amount })
	g.fill(random, g.skeleton(random, supply), add)
	return supply
}

// scatter deals total out in equal shares, of which each node keeps a random part and gives the
// rest to a random one.
func scatter(random *random, total int64, nodes []int32, give func(node int32, amount int64)) {
	share := total / int64(len(nodes))
	for _, node := range nodes {
		kept := random.between(min(share, 1), share)
		give(node, kept)
		give(nodes[random.below(len(nodes))], share-kept)
	}
	give(nodes[random.below(len(nodes))], total%int64(len(nodes)))
}

type skeletonArc struct {
	tail, head int32
	load       int64
}

// skeleton leads a path from each source, joins it to some sinks, and sets their demands.
func (g netgen) skeleton(random *random, supply []int64) []skeletonArc {
	inner := g.nodes - g.sources - g.sinks
	paths := make([][]int32, g.sources)
	for i, node := range random.sample(sequence(g.sources, inner), inner) {
		path := i % g.sources
		if 10*i >= 6*inner {
			path = random.below(g.sources)
		}
		paths[path] = append(paths[path], node)
	}
	arcs := make([]skeletonArc, 0, g.nodes)
	sinks := sequence(g.nodes-g.sinks, g.sinks)
	for source, path := range paths {
		load, end := supply[source], int32(source)
		for _, node := range path {
			arcs = append(arcs, skeletonArc{end, node, load})
			end = node
		}
		count := g.sinks/g.sources + 1
		if inner > 0 {
			count = 2 * len(path) * g.sinks / inner
		}
		count = min(max(count, 2), g.sinks)
		fed := slices.Clone(random.sample(sinks, count))
		if source == g.sources-1 {
			for _, sink := range sinks[count:] {
				if supply[sink] == 0 {
					fed = append(fed, sink)
				}
			}
		}
		for _, sink := range fed {
			arcs = append(arcs, skeletonArc{end, sink, load})
			if len(path) > 0 {
				end = path[random.below(len(path))]
			}
		}
		scatter(random, load, fed, func(sink int32, amount int64) { supply[sink] -= amount })
	}
	slices.SortStableFunc(arcs, func(a, b skeletonArc) int { return int(a.tail - b.tail) })
	return arcs
}

// fill emits the skeleton, and gives each tail in turn a random share of the arcs still owed.
func (g netgen) fill(random *random, skeleton []skeletonArc, add netgenArc) {
	heads := sequence(g.firstHead(), g.nodes-g.firstHead())
	// barred[head] is tail+1 while that arc exists or would be a loop.
	barred := make([]int32, g.nodes)
	owed := max(g.arcs-len(skeleton), 0)
	possible := g.tails()*len(heads) - (g.tails() - g.firstHead()) - len(skeleton)
	for tail := range g.tails() {
		free, mark := len(heads), int32(tail+1)
		barred[tail] = mark
		if tail >= g.firstHead() {
			free--
		}
		for ; len(skeleton) > 0 && int(skeleton[0].tail) == tail; skeleton = skeleton[1:] {
			add(tail, int(skeleton[0].head), skeleton[0].load)
			barred[skeleton[0].head] = mark
			free--
		}
		possible -= free
		count := max(owed-possible, 0) // what the later tails could not hold
		if left := g.tails() - tail; owed > 2*(left-1) {
			least := max(count, 1)
			count = min(free, owed, int(random.between(int64(least), int64(max(least, 2*(owed/left-1))))))
		}
		owed -= count
		for pool := heads; count > 0; pool = pool[1:] {
			head := random.sample(pool, 1)[0]
			if barred[head] != mark {
				add(tail, int(head), 0)
				count--
			}
		}
	}
}
