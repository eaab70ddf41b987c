package generate

import "github.com/solverfarm/solverfarm/flow"

// Matching is a bipartite matching in which a few nodes on each side have most of the arcs, as in
// social graphs. Both ends of each arc are drawn by a node's popularity (Chung and Lu, "Connected
// components in random graphs with given expected degree sequences", 2002). Repeated arcs are left out.
func Matching() Generator[*flow.Network] {
	return maxFlowGenerator{
		Name: "matching", Summary: "bipartite matching with skewed degrees",
		Parameters: []Parameter{
			count("n", 1, "nodes on each side"),
			count("deg", 1, "arcs drawn for each node of a side"),
			whole("skew", 0, 8, "0 for even degrees; each step makes the popular nodes more so").withDefault(2),
		},
		files: []string{"network.go", "matching.go"},
		measure: func(v Values) (float64, float64, error) {
			return 2*v["n"] + 2, v["n"] * (v["deg"] + 2), nil
		},
		build: buildMatching,
	}
}

func buildMatching(v Values, size Size, random *random) *flow.Network {
	net, n, skew := newNetwork(size), v.int("n"), v.int("skew")
	// Each further draw below the last one favours the low ranks more.
	popular := func(byRank []int32) int {
		rank := random.below(n)
		for range skew {
			rank = random.below(rank + 1)
		}
		return int(byRank[rank])
	}
	lefts, rights := random.sample(sequence(0, n), n), random.sample(sequence(0, n), n)
	degrees, lastTail := make([]int32, n), make([]int32, n)
	for range n * v.int("deg") {
		degrees[popular(lefts)]++
	}
	for left, degree := range degrees {
		tail := 1 + left
		net.add(0, tail, 1)
		net.add(tail+n, net.sink(), 1)
		for range degree {
			right := popular(rights)
			if lastTail[right] != int32(tail) {
				lastTail[right] = int32(tail)
				net.add(tail, 1+n+right, 1)
			}
		}
	}
	return net.Network
}
