package proc

import (
	"cmp"
	"slices"
)

// Pick chooses count of the free CPUs for one run, or returns nil if there are too few. They share
// one cache if they can, or else one NUMA node. Of the places that fit it takes the tightest, which
// leaves the roomy ones to wider runs.
func (t Topology) Pick(free []int, count int) []int {
	isFree := map[int]bool{}
	for _, cpu := range free {
		isFree[cpu] = true
	}
	cores := slices.DeleteFunc(slices.Clone(t), func(core Core) bool { return !isFree[core.CPU] })
	if count < 1 || len(cores) < count {
		return nil
	}
	nodes := cores.split(func(core Core) int { return core.Node })
	slices.SortStableFunc(nodes, bySize)
	var caches []Topology
	for _, node := range nodes {
		caches = append(caches, node.caches()...)
	}
	slices.SortStableFunc(caches, bySize)
	for _, place := range slices.Concat(caches, nodes) {
		if len(place) >= count {
			return fewestCaches([]Topology{place}, count)
		}
	}
	slices.SortStableFunc(nodes, largestFirst)
	return fewestCaches(nodes, count)
}

// fewestCaches takes cores from the places in turn, and from the largest caches of each first.
func fewestCaches(places []Topology, count int) []int {
	var ordered Topology
	for _, place := range places {
		caches := place.caches()
		slices.SortStableFunc(caches, largestFirst)
		ordered = append(ordered, slices.Concat(caches...)...)
	}
	return slices.Sorted(slices.Values(ordered[:count].CPUs()))
}

func bySize(a, b Topology) int { return cmp.Compare(len(a), len(b)) }

func largestFirst(a, b Topology) int { return bySize(b, a) }

func (t Topology) caches() []Topology { return t.split(func(core Core) int { return core.Cache }) }

// split groups the cores by a key, in the order of each group's first core.
func (t Topology) split(key func(Core) int) []Topology {
	var groups []Topology
	positions := map[int]int{}
	for _, core := range t {
		position, known := positions[key(core)]
		if !known {
			position = len(groups)
			positions[key(core)] = position
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], core)
	}
	return groups
}
