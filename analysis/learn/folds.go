// Package learn holds classifiers and the means to score them out of sample.
// Results depend on the input and the random source alone, never on the number of cores.
package learn

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Folds gives each row's fold, from 0.
type Folds []int

// GroupedFolds deals the rows into k folds, or one per group if there are fewer. Rows of one group stay together, and
// each stratum is spread as evenly as the groups allow. strata may be nil.
func GroupedFolds(groups, strata []int, k int, rng *rand.Rand) Folds {
	members := shuffledGroups(groups, rng)
	// Small groups go last, where they even out the sizes.
	slices.SortStableFunc(members, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	if strata == nil {
		strata = make([]int, len(groups))
	}
	type cell struct{ fold, stratum int }
	counts, sizes := map[cell]int{}, make([]int, min(k, len(members)))
	folds := make(Folds, len(groups))
	for _, rows := range members {
		best, least := 0, 0
		for fold := range sizes {
			crowding := 0
			for _, row := range rows {
				crowding += counts[cell{fold, strata[row]}]
			}
			if fold == 0 || crowding < least || crowding == least && sizes[fold] < sizes[best] {
				best, least = fold, crowding
			}
		}
		for _, row := range rows {
			folds[row] = best
			counts[cell{best, strata[row]}]++
		}
		sizes[best] += len(rows)
	}
	return folds
}

// Count returns the number of folds.
func (f Folds) Count() int { return slices.Max(f) + 1 }

// Split returns the rows outside a fold and those in it.
func (f Folds) Split(fold int) (train, test []int) {
	for row, own := range f {
		if own == fold {
			test = append(test, row)
		} else {
			train = append(train, row)
		}
	}
	return train, test
}

// Sample returns n of the rows below total, or all if there are no more, in rising order.
func Sample(total, n int, rng *rand.Rand) []int {
	rows := rng.Perm(total)[:min(n, total)]
	slices.Sort(rows)
	return rows
}

func shuffledGroups(groups []int, rng *rand.Rand) [][]int {
	members := groupMembers(groups)
	rng.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members
}

// groupMembers lists each group's rows, in order of first appearance.
func groupMembers(groups []int) [][]int {
	var members [][]int
	places := map[int]int{}
	for row, group := range groups {
		place, ok := places[group]
		if !ok {
			place, places[group], members = len(members), len(members), append(members, nil)
		}
		members[place] = append(members[place], row)
	}
	return members
}
